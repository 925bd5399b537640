//! The samples of `perf record --off-cpu`, each of which tells of a wait that is over.

use super::format::records::Mode;
use super::format::sample::{SampleRecord, Stamp};

/// From this made-up moment on, a sample is the sum of one thread's waits at one stack.
const FIRST_SUM: u64 = u64::MAX << 32;

/// The moment at which the wait ended. `None` for a sum, which perf writes as it ends.
pub(super) fn end(sample: &SampleRecord<'_>) -> Option<u64> {
    sample.stamp.moment.filter(|&it| it < FIRST_SUM)
}

/// The sample with the thread, the period and the chain of the wait. A newer perf has those in the
/// raw data, since the sample's own are of whichever thread gave up the core. `None` if it is damaged.
pub(super) fn unpack(sample: SampleRecord<'_>) -> Option<SampleRecord<'_>> {
    let Some(mut raw) = sample.raw else {
        return Some(sample);
    };
    let (pid, tid, period, length) = (raw.i32()?, raw.i32()?, raw.u64()?, raw.u64()?);
    let chain = raw.take_words(length)?;
    Some(SampleRecord {
        stamp: Stamp {
            pid,
            tid,
            ..sample.stamp
        },
        period: Some(period),
        ip: chain.words().nth(1).unwrap_or(0),
        chain: Some(chain),
        mode: Mode::User,
        branches: None,
        registers: None,
        ..sample
    })
}

//! The samples of `perf record --off-cpu`, each of which tells of a wait that is over.

use byteorder::{BigEndian, LittleEndian};
use linux_perf_data::Endianness;
use linux_perf_data::linux_perf_event_reader::{CpuMode, RawData, RawDataU64, SampleRecord};

use super::cursor::Cursor;

/// From this made-up moment on, a sample is the sum of one thread's waits at one stack.
const FIRST_SUM: u64 = u64::MAX << 32;

/// The moment at which the wait ended. `None` for a sum, which perf writes as it ends.
pub(super) fn end(sample: &SampleRecord<'_>) -> Option<u64> {
    sample.timestamp.filter(|&it| it < FIRST_SUM)
}

/// The sample with the thread, the period and the chain of the wait. A newer perf has those in the
/// raw data, since the sample's own are of whichever thread gave up the core. `None` if it is damaged.
pub(super) fn unpack<'r>(sample: &SampleRecord<'r>, order: Endianness) -> Option<SampleRecord<'r>> {
    let Some(RawData::Single(raw)) = sample.raw else {
        return Some(sample.clone());
    };
    let mut raw = Cursor::new(raw, order);
    let (pid, tid, period, length) = (raw.u32()?, raw.u32()?, raw.u64()?, raw.u64()?);
    let chain = RawData::Single(raw.take(length.checked_mul(8)?)?.rest);
    let chain = match order {
        Endianness::LittleEndian => RawDataU64::from_raw_data::<LittleEndian>(chain),
        Endianness::BigEndian => RawDataU64::from_raw_data::<BigEndian>(chain),
    };
    Some(SampleRecord {
        pid: Some(pid as i32),
        tid: Some(tid as i32),
        period: Some(period),
        ip: chain.get(1),
        callchain: Some(chain),
        cpu_mode: CpuMode::User,
        user_regs: None,
        ..sample.clone()
    })
}

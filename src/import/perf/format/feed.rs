//! Reads and sorts records on a thread of their own, which takes as long as using them does.

use std::sync::mpsc::{self, SyncSender};
use std::{mem, panic, thread};

use super::queue::Queue;
use super::records::{Record, Records, kind};
use crate::import::fault::Fault;

/// Few enough that copies of stacks are still in the cache when they are unwound.
const BYTES_IN_A_BATCH: usize = 256 << 10;
const BATCHES_AHEAD: usize = 4;

/// Finds a record's time.
pub(crate) type Timer<'t> = &'t (dyn Fn(&Record<'_>) -> Option<u64> + Sync);

/// By their times, or without a timer in the file's order. The records that come before a fault are
/// played too.
pub(crate) fn in_order(
    records: Records<'_>,
    timer: Option<Timer<'_>>,
    mut play: impl FnMut(&Record<'_>) -> Result<(), Fault>,
) -> Result<(), Fault> {
    thread::scope(|scope| {
        let (send, batches) = mpsc::sync_channel(BATCHES_AHEAD);
        let reader = scope.spawn(move || read(records, timer, &send));
        for batch in batches {
            batch.iter().try_for_each(&mut play)?;
        }
        reader.join().unwrap_or_else(|it| panic::resume_unwind(it))
    })
}

/// Stops early if nobody takes its batches.
fn read<'f>(
    mut records: Records<'f>,
    timer: Option<Timer<'_>>,
    batches: &SyncSender<Vec<Record<'f>>>,
) -> Result<(), Fault> {
    let (mut queue, mut batch, mut bytes) = (Queue::default(), Vec::new(), 0);
    loop {
        let (mut unsorted, mut end) = (None, None);
        match (records.next(), timer) {
            (Ok(Some(record)), None) => unsorted = Some(record),
            (Ok(Some(record)), _) if record.kind == kind::END_OF_ROUND => queue.end_round(),
            (Ok(Some(record)), Some(timer)) => queue.push(timer(&record), record),
            (last, _) => {
                queue.release(u64::MAX);
                end = Some(last.map(drop));
            }
        }
        while let Some(record) = unsorted.take().or_else(|| queue.pop()) {
            bytes += record.size();
            batch.push(record);
            if bytes >= BYTES_IN_A_BATCH {
                let next = Vec::with_capacity(batch.len());
                if batches.send(mem::replace(&mut batch, next)).is_err() {
                    return Ok(());
                }
                bytes = 0;
            }
        }
        if let Some(end) = end {
            return batches.send(batch).map_or(Ok(()), |()| end);
        }
    }
}

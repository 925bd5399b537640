//! Hands a file's records on in their order.

use std::sync::mpsc;
use std::{iter, thread};

use super::queue::Queue;
use super::records::{Record, Records, kind};
use crate::import::fault::Fault;

const BYTES_IN_A_BATCH: usize = 512 << 10;
const BATCHES_AHEAD: usize = 2;

/// By the times that `timer` finds in them. A fault comes last, after the records before it.
pub(crate) fn by_time<'f>(
    mut records: Records<'f>,
    timer: impl Fn(&Record<'_>) -> Option<u64>,
) -> impl Iterator<Item = Result<Record<'f>, Fault>> {
    let (mut queue, mut fault, mut has_ended) = (Queue::default(), None, false);
    iter::from_fn(move || {
        loop {
            if let Some(record) = queue.pop() {
                return Some(Ok(record));
            } else if has_ended {
                return fault.take().map(Err);
            }
            match records.next() {
                Some(Ok(record)) if record.kind == kind::END_OF_ROUND => queue.end_round(),
                Some(Ok(record)) => queue.push(timer(&record), record),
                end => {
                    (fault, has_ended) = (end.and_then(Result::err), true);
                    queue.release(u64::MAX);
                }
            }
        }
    })
}

/// Reads on a thread of its own. Between copies of stacks, finding a record takes as long as using it.
pub(crate) fn ahead<'f>(
    mut records: impl Iterator<Item = Result<Record<'f>, Fault>> + Send,
    mut play: impl FnMut(Result<Record<'f>, Fault>) -> Result<(), Fault>,
) -> Result<(), Fault> {
    thread::scope(|scope| {
        let (send, batches) = mpsc::sync_channel(BATCHES_AHEAD);
        scope.spawn(move || {
            loop {
                let (mut batch, mut bytes) = (Vec::new(), 0);
                while bytes < BYTES_IN_A_BATCH
                    && let Some(record) = records.next()
                {
                    bytes += record.as_ref().map_or(0, Record::size);
                    batch.push(record);
                }
                if batch.is_empty() || send.send(batch).is_err() {
                    return;
                }
            }
        });
        batches.into_iter().flatten().try_for_each(&mut play)
    })
}

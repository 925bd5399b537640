//! Reads and sorts records on a thread of their own, which takes as long as using them does.

use std::io::Read;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::{mem, panic, thread};

use super::events::Events;
use super::queue::Queue;
use super::records::{Record, Records};
use crate::import::fault::Fault;

const END_OF_ROUND: u32 = 68;
/// Small enough that copies of stacks are still in the cache when they are unwound.
const RECORDS_IN_A_BATCH: usize = 128;
const BATCHES_AHEAD: usize = 2;

/// By the times that `timed_by` finds in them, or else in the file's order. The records that come
/// before a fault are played too.
pub(super) fn in_order(
    records: Records<impl Read + Send>,
    timed_by: Option<&Events>,
    mut play: impl FnMut(&mut Record) -> Result<(), Fault>,
) -> Result<(), Fault> {
    thread::scope(|scope| {
        let (send, batches) = mpsc::sync_channel(BATCHES_AHEAD);
        let (give_back, played) = mpsc::channel();
        let reader = scope.spawn(move || read(records, timed_by, &send, &played));
        for mut batch in batches {
            batch.iter_mut().try_for_each(&mut play)?;
            // The reader may have finished.
            let _ = give_back.send(batch);
        }
        reader.join().unwrap_or_else(|it| panic::resume_unwind(it))
    })
}

/// Stops early if nobody takes its batches.
fn read(
    mut records: Records<impl Read>,
    timed_by: Option<&Events>,
    batches: &SyncSender<Vec<Record>>,
    played: &Receiver<Vec<Record>>,
) -> Result<(), Fault> {
    let (mut queue, mut batch, mut spare) = (Queue::default(), Vec::new(), Vec::new());
    loop {
        if spare.is_empty() {
            spare = played.try_recv().unwrap_or_default();
        }
        let mut record = spare.pop().unwrap_or_default();
        let has_more = records.next(&mut record);
        match (&has_more, timed_by) {
            (Ok(true), None) => batch.push(record),
            (Ok(true), Some(_)) if record.kind == END_OF_ROUND => queue.end_round(),
            (Ok(true), Some(events)) => queue.push(events.open(&record).1.timestamp(), record),
            (Ok(false) | Err(_), _) => queue.release(u64::MAX),
        }
        let is_last = !matches!(has_more, Ok(true));
        loop {
            let room = RECORDS_IN_A_BATCH - batch.len();
            batch.extend(std::iter::from_fn(|| queue.pop()).take(room));
            let is_due = batch.len() == RECORDS_IN_A_BATCH || is_last && !batch.is_empty();
            if !is_due {
                break;
            } else if batches.send(mem::take(&mut batch)).is_err() {
                return Ok(());
            }
        }
        if is_last {
            return has_more.map(drop);
        }
    }
}

//! Puts records in the order of time. perf writes each processor's in turn, a round at a time.

use std::collections::VecDeque;

use super::records::{Record, Records, kind};
use crate::import::fault::Fault;

/// What may wait for its turn. Beyond it the older half goes on, though a round is unfinished.
const MOST_BYTES: usize = 48 << 20;

#[derive(Default)]
struct Queue {
    waiting: VecDeque<(u64, Record)>,
    bytes: usize,
    /// How many at the front are in their final order.
    ready: usize,
    latest: u64,
    /// No later round has anything before this time.
    latest_of_last_round: u64,
}

/// By the times that `timer` finds in them. A fault comes last, after the records before it.
pub(crate) fn by_time(
    mut records: Records<'_>,
    timer: impl Fn(&Record) -> Option<u64>,
) -> impl Iterator<Item = Result<Record, Fault>> {
    let (mut queue, mut fault, mut has_ended) = (Queue::default(), None, false);
    std::iter::from_fn(move || {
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

impl Queue {
    /// A record without a time follows all that came before it.
    fn push(&mut self, time: Option<u64>, record: Record) {
        let time = time.filter(|&it| it != u64::MAX).unwrap_or(self.latest);
        self.latest = self.latest.max(time);
        self.bytes += record.size();
        self.waiting.push_back((time, record));
        if self.bytes > MOST_BYTES {
            self.release(u64::MAX);
            self.ready = self.ready.div_ceil(2);
        }
    }

    fn end_round(&mut self) {
        let settled = std::mem::replace(&mut self.latest_of_last_round, self.latest);
        self.release(settled);
    }

    fn release(&mut self, until: u64) {
        let waiting = self.waiting.make_contiguous();
        waiting.sort_by_key(|it| it.0);
        self.ready = waiting.partition_point(|it| it.0 <= until);
    }

    fn pop(&mut self) -> Option<Record> {
        self.ready = self.ready.checked_sub(1)?;
        let (_, record) = self.waiting.pop_front()?;
        self.bytes -= record.size();
        Some(record)
    }
}

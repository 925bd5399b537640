//! Puts records in the order of time. perf writes each processor's in turn, a round at a time.

use std::collections::VecDeque;

use super::records::Record;

/// What may wait for its turn. Beyond it the older half goes on, though a round is unfinished.
const MOST_BYTES: usize = 48 << 20;

#[derive(Default)]
pub(super) struct Queue<'f> {
    waiting: VecDeque<(u64, Record<'f>)>,
    bytes: usize,
    /// How many at the front are in their final order.
    ready: usize,
    latest: u64,
    /// No later round has anything before this time.
    latest_of_last_round: u64,
}

impl<'f> Queue<'f> {
    /// A record without a time follows all that came before it.
    pub fn push(&mut self, time: Option<u64>, record: Record<'f>) {
        let time = time.filter(|&it| it != u64::MAX).unwrap_or(self.latest);
        self.latest = self.latest.max(time);
        self.bytes += record.size();
        self.waiting.push_back((time, record));
        if self.bytes > MOST_BYTES {
            self.release(u64::MAX);
            self.ready = self.ready.div_ceil(2);
        }
    }

    pub fn end_round(&mut self) {
        let settled = std::mem::replace(&mut self.latest_of_last_round, self.latest);
        self.release(settled);
    }

    pub fn release(&mut self, until: u64) {
        let waiting = self.waiting.make_contiguous();
        waiting.sort_by_key(|it| it.0);
        self.ready = waiting.partition_point(|it| it.0 <= until);
    }

    pub fn pop(&mut self) -> Option<Record<'f>> {
        self.ready = self.ready.checked_sub(1)?;
        let (_, record) = self.waiting.pop_front()?;
        self.bytes -= record.size();
        Some(record)
    }
}

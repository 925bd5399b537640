//! A stack as the unwinder reads it, fetched ahead in as few round trips as can be.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::record::memory::Memory;

/// Memory ends at a multiple of this, so reading up to one is safe. Reading further is not: where
/// part of a read fails, OpenOCD gives zeros for all of it.
const GRANULE: u64 = 1024;
/// A frame's saved registers lie this close below its return address.
const SAVED_REGISTERS: u64 = 64;
/// Reads that are further apart are taken to be of different stacks.
const LARGE_FRAME: u64 = 4096;
/// Through a full-speed probe, this takes three packets.
const SHORT_READ: u64 = 160;
const MOST_TOPS: usize = 1 << 14;
const MOST_READS: usize = 256;

/// Where earlier walks stopped reading, so that one request fetches just what the next will need.
#[derive(Default)]
pub(super) struct StackTops(BTreeSet<u64>);

/// It serves one walk. When it is dropped, it notes where that stopped reading.
pub(super) struct StackMemory<'m, 'a> {
    pub memory: &'m mut Memory<'a>,
    tops: &'m mut StackTops,
    /// What has been needed, for each stack that the walk was on.
    used: Vec<Range<u64>>,
    reads: usize,
    /// The most that one request fetches.
    longest_read: u64,
}

impl<'m, 'a> StackMemory<'m, 'a> {
    pub fn new(memory: &'m mut Memory<'a>, tops: &'m mut StackTops) -> Self {
        Self {
            longest_read: memory.client().read_size() as u64,
            memory,
            tops,
            used: Vec::new(),
            reads: 0,
        }
    }

    /// For a stack that is likely to be shallow, or to have only a few large frames.
    pub fn with_short_reads(mut self) -> Self {
        self.longest_read = self.longest_read.min(SHORT_READ);
        self
    }

    pub fn has(&self, address: u64, length: usize) -> bool {
        self.memory.cached(address, length as u64).is_some()
    }

    /// Nothing is saved below the stack pointer `sp`, so nothing there is fetched ahead.
    pub fn read(&mut self, address: u64, length: usize, sp: Option<u64>) -> Option<&[u8]> {
        let end = address.checked_add(length as u64)?;
        if !self.has(address, length) {
            (self.reads < MOST_READS).then_some(())?;
            self.reads += 1;
            self.memory.fetch(self.around(address..end, sp)?);
        }
        self.memory.bytes(address, length as u64)?;
        let is_near = |used: &Range<u64>| {
            used.start.saturating_sub(SAVED_REGISTERS) <= address
                && address <= used.end.saturating_add(LARGE_FRAME)
        };
        match self.used.last_mut().filter(|used| is_near(used)) {
            Some(used) => used.end = used.end.max(end),
            None => self.used.push(address..end),
        }
        self.memory.cached(address, length as u64)
    }

    /// What the walk is likely to need along with `wanted`.
    fn around(&self, wanted: Range<u64>, sp: Option<u64>) -> Option<Range<u64>> {
        let granule = wanted.start - wanted.start % GRANULE;
        let start = (wanted.start.saturating_sub(SAVED_REGISTERS) & !7).max(granule);
        let start = start.max(sp.filter(|&sp| sp <= wanted.start).unwrap_or(0));
        let top = self.tops.0.range(wanted.end..).next().copied();
        let end = match top.filter(|top| top - start <= 2 * LARGE_FRAME) {
            Some(top) => top,
            None => wanted.end.checked_next_multiple_of(GRANULE)?,
        };
        let end = end.min(start.saturating_add(self.longest_read));
        Some(start..end.max(wanted.end))
    }
}

impl Drop for StackMemory<'_, '_> {
    fn drop(&mut self) {
        let tops = &mut self.tops.0;
        if tops.len() > MOST_TOPS {
            tops.clear();
        }
        for used in self.used.drain(..) {
            while let Some(&passed) = tops.range(used.clone()).next() {
                tops.remove(&passed);
            }
            tops.insert(used.end);
        }
    }
}

//! The kernel's high-water marks: how much of each stack has lost the paint that it was filled with.
//!
//! That takes reading all the paint that is left, so a pass over the stacks is spread over halts.
//!
//! A mark is as old as the last reading of its stack.

use std::ops::Range;
use std::time::{Duration, Instant};

use crate::record::memory::Memory;
use crate::recording::{Recording, StackOwner};

/// The bytes that one halt reads, through a probe and from an emulator.
const THROUGH_PROBE: u64 = 1 << 10;
const FROM_EMULATOR: u64 = 256 << 10;
const BETWEEN_PASSES: Duration = Duration::from_secs(1);

/// A stack that is to be read.
pub(super) struct Scan {
    pub owner: StackOwner,
    pub bounds: Range<u64>,
    pub paint: u32,
    /// The kernel paints it if it paints any task's.
    pub is_like_the_others: bool,
    /// Where its paint begins.
    pub start: u64,
}

#[derive(Default)]
pub(super) struct Marks {
    /// The rest of this pass. The last one is being read.
    pending: Vec<Scan>,
    /// The bytes of paint that it has shown so far.
    painted: u64,
    /// Those of this pass that have no paint, though the others' would imply it.
    bare: Vec<Scan>,
    kernel_paints: bool,
    /// When the latest pass ended.
    finished: Option<Instant>,
}

impl Marks {
    pub fn has_finished_a_pass(&self) -> bool {
        self.finished.is_some()
    }

    pub fn is_between_passes(&self) -> bool {
        self.pending.is_empty()
    }

    pub fn has_rested(&self) -> bool {
        (self.finished).is_none_or(|it| it.elapsed() >= BETWEEN_PASSES)
    }

    pub fn begin_pass(&mut self, scans: Vec<Scan>) {
        self.pending = scans;
        self.painted = 0;
    }

    /// Reads one halt's share of this pass.
    pub fn read(&mut self, memory: &mut Memory, recording: &mut Recording) {
        let (mut allowance, chunk) = match memory.client().is_qemu() {
            true => (FROM_EMULATOR, 2048),
            false => (THROUGH_PROBE, 256),
        };
        while allowance > 0
            && let Some(scan) = self.pending.pop()
        {
            let next = scan.start + self.painted;
            let length = chunk.min(scan.bounds.end.saturating_sub(next) & !3);
            allowance = allowance.saturating_sub(chunk);
            let order = memory.order();
            let Some(bytes) = memory.bytes(next, length) else {
                self.painted = 0;
                continue;
            };
            let words = bytes.chunks(4).map(|it| order.number(it));
            let painted = 4 * words.take_while(|&it| it == u64::from(scan.paint)).count() as u64;
            self.painted += painted;
            match painted == chunk && next + chunk + 4 <= scan.bounds.end {
                true => self.pending.push(scan),
                false => self.finish(scan, recording),
            }
        }
        if self.pending.is_empty() {
            // A stack that has lost all its paint is full, or has overflowed.
            for scan in self.bare.drain(..).filter(|_| self.kernel_paints) {
                mark(&scan, 0, recording);
            }
            self.finished = Some(Instant::now());
        }
    }

    fn finish(&mut self, scan: Scan, recording: &mut Recording) {
        match std::mem::take(&mut self.painted) {
            0 if scan.is_like_the_others => self.bare.push(scan),
            0 => {}
            painted => {
                self.kernel_paints |= matches!(scan.owner, StackOwner::Thread(_));
                mark(&scan, painted, recording);
            }
        }
    }
}

fn mark(scan: &Scan, painted: u64, recording: &mut Recording) {
    let size = scan.bounds.end - scan.bounds.start;
    recording.stack_use.entry(scan.owner).or_default().marked = Some(size - painted);
}

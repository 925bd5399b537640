//! The time that threads spent on no core: where a file tells of it, and the samples that it makes.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::events::{EventKind, Events};
use super::format::attribute::flag;
use super::format::header::Header;
use crate::recording::{Recording, Sample, StackId};

/// A piece of a wait is no longer than the recording so far, divided by this. That is fine enough
/// for a timeline, and the later a wait comes, the fewer pieces it needs.
const PIECES_IN_A_RECORDING: f64 = 512.0;
/// The usual period of a clock's samples, in seconds.
const SHORTEST_PIECE: f64 = 250e-6;
/// Once there are this many pieces, waits stay whole.
const MOST_PIECES: u32 = 1 << 23;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Source {
    /// The samples of `perf record --off-cpu`.
    OffCpu,
    /// The moments at which threads leave a core and come back. The samples of the event at this
    /// index give the stacks.
    Switches(Option<usize>),
}

/// A wait that has begun.
pub(super) struct Wait {
    pub since: u64,
    pub stack: Option<StackId>,
}

pub(super) struct Waits {
    /// `None` if the file does not tell of waiting, or the event shown is not time.
    pub source: Option<Source>,
    /// By the number of the thread.
    begun: FxHashMap<i32, Wait>,
    pieces: u32,
}

impl Waits {
    pub fn new(header: &Header, events: &Events) -> Self {
        let first = |kind| events.list.iter().position(|it| it.kind == kind);
        let has_switches = (events.list.iter()).any(|it| it.attribute.has(flag::CONTEXT_SWITCH));
        let source = match first(EventKind::OffCpu) {
            _ if !events.shown().is_time() => None,
            Some(_) => Some(Source::OffCpu),
            None => (has_switches || header.traces_off_cpu)
                .then(|| Source::Switches(first(EventKind::Switch))),
        };
        Self {
            source,
            begun: FxHashMap::default(),
            pieces: 0,
        }
    }

    pub fn follows_switches(&self) -> bool {
        matches!(self.source, Some(Source::Switches(_)))
    }

    /// A switch's sample comes just before its record, so the first news of a wait is kept. The idle
    /// task does not wait, and a thread that has ended has the number -1.
    pub fn begin(&mut self, tid: i32, wait: Wait) {
        if self.follows_switches() && tid > 0 {
            self.begun.entry(tid).or_insert(wait);
        }
    }

    pub fn end(&mut self, tid: i32) -> Option<Wait> {
        self.begun.remove(&tid)
    }

    pub fn unended(&self) -> usize {
        self.begun.len()
    }

    /// Adds `wait` to the recording, spread evenly over the times `during`. `elapsed` is the length
    /// of the recording so far.
    pub fn add(&mut self, wait: Sample, during: Range<f64>, elapsed: f64, to: &mut Recording) {
        let length = during.end - during.start;
        let longest = SHORTEST_PIECE.max(elapsed / PIECES_IN_A_RECORDING);
        let pieces = (wait.weight.min(length) / longest).ceil() as u32;
        let pieces = pieces.min(MOST_PIECES.saturating_sub(self.pieces)).max(1);
        self.pieces += pieces - 1;
        for piece in 0..pieces {
            to.add(Sample {
                is_waiting: true,
                count: u64::from(piece == 0),
                weight: wait.weight / f64::from(pieces),
                time: during.start + length * (f64::from(piece) + 0.5) / f64::from(pieces),
                ..wait
            });
        }
    }
}

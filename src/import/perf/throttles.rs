//! The pauses in which the kernel takes no samples, because they came too fast.
//!
//! It stops a counter that has used up a tick's allowance, and starts it at the next tick. If the
//! thread leaves its core first, the counter starts only when the thread is back.

use rustc_hash::FxHashMap;

use super::clock::Clock;
use crate::base::finding::{Finding, FindingCode, Severity};
use crate::base::wording::{percent, plural};
use crate::recording::{Recording, Sample};

/// The nanoseconds that a kernel's tick can last, the longest last.
const TICKS: [u64; 4] = [1_000_000, 3_333_333, 4_000_000, 10_000_000];
/// How far from its tick a counter may be started.
const JITTER: u64 = 100_000;
/// Bounds the search for the samples before a pause.
const MOST_SEARCHED: usize = 4096;
const MATERIAL_SHARE: f64 = 0.05;

/// Whose samples a counter takes.
#[derive(Clone, Copy)]
pub(super) enum Owner {
    Core(u16),
    Thread(u32),
}

#[derive(Default)]
struct Counter {
    /// The moment at which its last pause ended.
    started: Option<u64>,
    stopped: Option<(u64, Owner)>,
}

#[derive(Default)]
pub(super) struct Throttles {
    counters: FxHashMap<u64, Counter>,
    pauses: u64,
    /// The weight that was added for pauses, and the most that the other pauses can have cost.
    made_up: f64,
    doubtful: f64,
}

impl Throttles {
    pub fn stop(&mut self, counter: u64, moment: u64, owner: Owner) {
        self.counters.entry(counter).or_default().stopped = Some((moment, owner));
    }

    /// A pause that ends one tick after the last did has lasted from tick to tick on a core, so the
    /// samples of that tick stand for all of it. In any other, the thread may not have run.
    pub fn start(&mut self, counter: u64, moment: u64, clock: &Clock, samples: &mut [Sample]) {
        let counter = self.counters.entry(counter).or_default();
        let last_start = counter.started.replace(moment);
        let Some((stopped, owner)) = counter.stopped.take() else {
            return;
        };
        let started = last_start
            .unwrap_or(0)
            .max(stopped.saturating_sub(TICKS[3]));
        let missed = moment.saturating_sub(stopped) as f64;
        let ratio = missed / stopped.saturating_sub(started).max(JITTER / 10) as f64;
        let is_tick = |tick| moment.saturating_sub(started).abs_diff(tick) <= JITTER;
        let is_proven = last_start == Some(started) && TICKS.into_iter().any(is_tick);

        let since = clock.time_of(started);
        let latest = samples.iter_mut().rev().take(MOST_SEARCHED);
        let in_time = (latest.filter(|it| !it.is_waiting)).take_while(|it| it.time >= since);
        for sample in in_time.filter(|it| owner.took(it)) {
            let weight = sample.weight * ratio;
            if is_proven {
                sample.weight += weight;
                self.made_up += weight;
            } else {
                self.doubtful += weight;
            }
        }
        self.pauses += 1;
    }

    /// `lost-samples`. `flag` is the recorder's for the rate.
    pub fn finding(&self, recording: &Recording, flag: &str) -> Option<Finding> {
        if self.pauses == 0 {
            return None;
        }
        let all: f64 = recording.on_core().map(|it| it.weight).sum();
        let (pauses, what) = (plural(self.pauses, "time"), recording.unit.quantity());
        let start = format!("the kernel throttled sampling {pauses}, so");
        let cure = format!("Record at a lower rate ({flag})");
        if self.doubtful >= all * MATERIAL_SHARE / 10.0 && self.doubtful > self.made_up {
            let share = percent(self.doubtful, all + self.doubtful);
            let message = format!(
                "{start} up to {share} of the {what} may be missing, all from busy moments. {cure}"
            );
            let severity = Severity::warning_if(self.doubtful >= all * MATERIAL_SHARE);
            return Some(severity.of(FindingCode::LostSamples, message));
        }
        let share = percent(self.made_up, all);
        let message = format!(
            "{start} {share} of the {what} had no samples; those just before each pause count for \
             it here. {cure}"
        );
        let is_material = self.made_up >= all * MATERIAL_SHARE / 10.0 && self.made_up > 0.0;
        is_material.then(|| Finding::correction(FindingCode::LostSamples, message))
    }
}

impl Owner {
    fn took(self, sample: &Sample) -> bool {
        match self {
            Self::Core(core) => sample.core == core,
            Self::Thread(thread) => sample.thread == thread,
        }
    }
}

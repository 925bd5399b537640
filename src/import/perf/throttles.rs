//! The pauses in which the kernel takes no samples, because they came too fast.
//!
//! It stops a counter that has used up a tick's allowance, and starts it at the next tick. If the
//! thread leaves its core first, the counter starts only when the thread is back.

use rustc_hash::FxHashMap;

use super::clock::Clock;
use crate::base::finding::{Finding, FindingCode, Severity};
use crate::base::wording::{percent, plural};
use crate::recording::{Recording, Sample};

/// The nanoseconds that a kernel's tick can last.
const TICKS: [u64; 4] = [1_000_000, 3_333_333, 4_000_000, LONGEST_TICK];
const LONGEST_TICK: u64 = 10_000_000;
/// How far from its tick a counter may be started.
const JITTER: u64 = 100_000;
/// Bounds the search for the samples before a pause.
const MOST_SEARCHED: usize = 4096;
/// Each thread has its own on each core. Beyond this many, those so far are forgotten.
const MOST_COUNTERS: usize = 1 << 20;
/// Most recordings pause a few times at their start, while the kernel looks for a period.
const WORTH_A_NOTE: f64 = 0.01;
const WORTH_A_WARNING: f64 = 0.05;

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
    /// The weights that make up for pauses, as samples that count for none.
    made_up: Recording,
    /// The most weight that the other pauses can have cost.
    doubtful: f64,
}

impl Throttles {
    pub fn stop(&mut self, counter: u64, moment: u64, owner: Owner) {
        if self.counters.len() == MOST_COUNTERS {
            self.counters.clear();
        }
        self.counters.entry(counter).or_default().stopped = Some((moment, owner));
    }

    /// A pause that ends one tick after the last did has lasted from tick to tick on a core, so the
    /// samples of that tick stand for all of it. In any other, the thread may not have run.
    pub fn start(&mut self, counter: u64, moment: u64, clock: &Clock, samples: &[Sample]) {
        let Some(counter) = self.counters.get_mut(&counter) else {
            return;
        };
        let last_start = counter.started.replace(moment);
        let Some((stopped, owner)) = counter.stopped.take() else {
            return;
        };
        let started = last_start
            .unwrap_or(0)
            .max(stopped.saturating_sub(LONGEST_TICK));
        // However long the pause, its thread cannot have run past a tick in it.
        let missed = moment.saturating_sub(stopped).min(LONGEST_TICK) as f64;
        let ratio = missed / stopped.saturating_sub(started).max(JITTER / 10) as f64;
        let is_tick = |tick| moment.saturating_sub(started).abs_diff(tick) <= JITTER;
        let is_proven = last_start == Some(started) && TICKS.into_iter().any(is_tick);

        let since = clock.time_of(started);
        let latest = samples.iter().rev().take(MOST_SEARCHED);
        let in_time = (latest.filter(|it| !it.is_waiting)).take_while(|it| it.time >= since);
        for sample in in_time.filter(|it| owner.took(it)) {
            let weight = sample.weight * ratio;
            match is_proven {
                true => self.made_up.add(Sample {
                    count: 0,
                    weight,
                    ..*sample
                }),
                false => self.doubtful += weight,
            }
        }
        self.pauses += 1;
    }

    /// Makes up for the pauses, and gives `lost-samples`. `flag` is the recorder's for the rate.
    pub fn finish(&self, recording: &mut Recording, flag: &str) -> Option<Finding> {
        let made_up = self.made_up.weight_on_core();
        let all = (self.pauses > 0).then(|| recording.weight_on_core() + made_up)?;
        let is_corrected = made_up > all * WORTH_A_NOTE;
        if is_corrected {
            (self.made_up.samples.iter()).for_each(|&it| recording.add(it));
        }
        let (what, doubtful) = (recording.unit.quantity(), self.doubtful);
        let corrected = is_corrected.then(|| {
            let share = percent(made_up, all);
            format!(
                "{share} of the {what} had no samples, and is estimated from the samples before \
                 each pause"
            )
        });
        let missing = (doubtful > all * WORTH_A_NOTE).then(|| {
            let share = percent(doubtful, all + doubtful);
            format!("up to {share} of the {what} may be missing, which skews the percentages")
        });
        let effects = corrected
            .into_iter()
            .chain(missing)
            .reduce(|a, b| format!("{a}; {b}"))?;
        let message = format!(
            "the kernel throttled sampling {}: {effects}. Record at a lower rate ({flag})",
            plural(self.pauses, "time")
        );
        let is_warning = doubtful > all * WORTH_A_WARNING;
        Some(match is_corrected && !is_warning {
            true => Finding::correction(FindingCode::LostSamples, message),
            false => Severity::warning_if(is_warning).of(FindingCode::LostSamples, message),
        })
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

//! Periods that no counter can have counted. One of them would outweigh a whole recording.

use super::events::Event;
use crate::base::finding::{Finding, FindingCode};
use crate::base::wording::plural;
use crate::recording::{Recording, Sample};

/// No counter of a processor's gains this much in a nanosecond.
const FASTEST_COUNT: f64 = 100.0;
/// Threads hand their counters to each other, so no shorter time between two samples is trusted.
const SHORTEST_NANOSECONDS: u64 = 1_000_000;
/// A glitch also weighs this many times as much as the other samples do on average.
const LEAST_EXCESS: f64 = 1000.0;
/// Where more than one sample in this many seems impossible, the times are at fault.
const RARITY: u64 = 20;
const MOST_SUSPECTS: usize = 1 << 20;

#[derive(Default)]
pub(super) struct Glitches {
    /// The moment of each thread's latest sample, by the thread's number.
    latest: Vec<Option<u64>>,
    first: Option<u64>,
    /// They are not in the recording yet.
    pub suspects: Vec<Sample>,
}

impl Glitches {
    /// Whether `weight` is more than the time since the thread's last sample could hold.
    pub fn is_suspect(&mut self, event: &Event, weight: f64, thread: u32, at: Option<u64>) -> bool {
        let (thread, now) = (thread as usize, at.unwrap_or(0));
        if self.latest.len() <= thread {
            self.latest.resize(thread + 1, None);
        }
        let since = (self.latest[thread].replace(now)).unwrap_or(*self.first.get_or_insert(now));
        let elapsed = now.saturating_sub(since).max(SHORTEST_NANOSECONDS);
        let count = if event.is_time() {
            weight * 1e9
        } else {
            weight
        };
        count > elapsed as f64 * FASTEST_COUNT
            && event.has_speed_limit()
            && self.suspects.len() < MOST_SUSPECTS
    }

    /// Adds the suspects to the recording, each glitch with the weight of an ordinary sample.
    pub fn finish(&mut self, recording: &mut Recording) -> Option<Finding> {
        if self.suspects.is_empty() {
            return None;
        }
        let others = recording.count_on_core();
        let ordinary = recording.weight_on_core() / others as f64;
        let are_rare = self.suspects.len() as u64 <= others.div_ceil(RARITY);
        let (mut glitches, mut largest) = (0, 0.0_f64);
        for mut sample in self.suspects.drain(..) {
            if are_rare && sample.weight > ordinary * LEAST_EXCESS {
                (glitches, largest) = (glitches + 1, largest.max(sample.weight));
                sample.weight = ordinary;
            }
            recording.add(sample);
        }
        let message = format!(
            "{} claimed a period of up to {largest:.1e} {}, more than any counter could reach in \
             the time that had passed; rgprof gave each such sample the average period instead",
            plural(glitches, "sample"),
            recording.unit,
        );
        (glitches > 0).then(|| Finding::correction(FindingCode::HugePeriods, message))
    }
}

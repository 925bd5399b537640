//! When the next sample is due, and whether one came too late to count.
//!
//! Each interval is drawn at random, between half and one and a half times the mean.

use std::collections::VecDeque;
use std::time::Duration;

/// The target is halted for at most a fifth of the time.
const LEAST_RUN_PER_HALT: f64 = 4.0;
/// What is aimed at, which leaves room for chance.
const RUN_PER_HALT: f64 = 4.5;
/// Halts that cost more than expected are made up for over about so many samples.
const CATCHING_UP: f64 = 3.0;
/// Meanwhile intervals are at most so many times as long, so that no sample weighs very much.
const MOST_STRETCH: f64 = 2.5;
const REMEMBERED_HALTS: usize = 16;

/// A busy host delays a sample by less than this.
const LONGEST_DELAY: f64 = 0.2;

/// Times are in seconds.
pub(super) struct Pace {
    random: fastrand::Rng,
    /// The mean interval at the rate that is wanted.
    wanted: f64,
    /// The user chose that rate, so it holds whatever the halts cost.
    is_fixed: bool,
    halts: VecDeque<f64>,
    /// For how much longer the target should have run, given its halts so far. That includes the
    /// latest, which the next interval pays for in any case.
    owed: f64,
    halted: f64,
    ran: f64,
    runs: f64,
}

impl Pace {
    pub fn new(chosen: Option<f64>, usual: f64) -> Self {
        Self {
            random: fastrand::Rng::new(),
            wanted: chosen.unwrap_or(usual).recip(),
            is_fixed: chosen.is_some(),
            halts: VecDeque::new(),
            owed: 0.0,
            halted: 0.0,
            ran: 0.0,
            runs: 0.0,
        }
    }

    /// The time until the next sample.
    pub fn interval(&mut self) -> Duration {
        let steady = self.steady();
        let catching_up = steady + (self.owed - steady).max(0.0) / CATCHING_UP;
        let mean = match self.is_fixed {
            true => self.wanted,
            false => catching_up.clamp(self.wanted, self.longest_mean()),
        };
        // A fixed interval would miss work that keeps in step with it.
        Duration::from_secs_f64((0.5 + self.random.f64()) * mean)
    }

    /// The same, where only `left` remains of the recording. The last interval is all of that, or
    /// longer if the halts would otherwise have taken too much of the time.
    pub fn interval_within(&mut self, left: Duration) -> Duration {
        let interval = self.interval();
        if self.is_fixed {
            return interval.min(left);
        }
        // No halt is made so near the end that the last interval would be a stub.
        if interval + Duration::from_secs_f64(self.steady()) < left {
            return interval;
        }
        // The last halt may meet a deeper stack than any before it.
        let lacking = LEAST_RUN_PER_HALT * (self.halted + 2.0 * self.longest_halt()) - self.ran;
        left.max(Duration::from_secs_f64(
            lacking.clamp(0.0, 2.0 * self.longest_mean()),
        ))
    }

    /// The interval that pays for a usual halt.
    fn steady(&self) -> f64 {
        RUN_PER_HALT * self.usual_halt()
    }

    fn longest_mean(&self) -> f64 {
        MOST_STRETCH * self.steady().max(self.wanted)
    }

    fn longest_halt(&self) -> f64 {
        self.halts.iter().copied().fold(0.0, f64::max)
    }

    /// The longest is left out, since this process may have been paused in it.
    fn usual_halt(&self) -> f64 {
        let sum: f64 = self.halts.iter().sum();
        match self.halts.len() {
            0 | 1 => sum,
            count => (sum - self.longest_halt()) / (count - 1) as f64,
        }
    }

    pub fn note_halt(&mut self, length: Duration) {
        if self.halts.len() == REMEMBERED_HALTS {
            self.halts.pop_front();
        }
        self.halts.push_back(length.as_secs_f64());
        self.halted += length.as_secs_f64();
        self.owed += RUN_PER_HALT * length.as_secs_f64();
    }

    /// Tells whether a sample can stand for the time that the target `ran`. It cannot after a pause
    /// of this process or of the server, since it would then outweigh many others.
    pub fn note_run(&mut self, ran: Duration, planned: Duration) -> bool {
        let ran = ran.as_secs_f64();
        // Some servers are late every time.
        let is_usual = ran * self.runs < 3.0 * self.ran;
        self.owed = (self.owed - ran).max(0.0);
        (self.ran, self.runs) = (self.ran + ran, self.runs + 1.0);
        is_usual || ran < planned.as_secs_f64() + LONGEST_DELAY
    }

    /// Whether the halts have made the rate clearly lower than is usual.
    pub fn is_slowed(&self) -> bool {
        !self.is_fixed && self.steady() > 1.25 * self.wanted
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Gives the share halted, the longest run and the number of samples. `halt` is in milliseconds.
    fn simulate(mut pace: Pace, seconds: f64, mut halt: impl FnMut(u32) -> f64) -> (f64, f64, u32) {
        let (mut ran, mut halted, mut longest, mut count) = (0.0, 0.0, 0.0_f64, 0);
        while ran + halted < seconds {
            let run = pace.interval_within(Duration::from_secs_f64(seconds - ran - halted));
            let stop = Duration::from_secs_f64(halt(count) / 1e3);
            assert!(pace.note_run(run, run));
            pace.note_halt(stop);
            (ran, halted) = (ran + run.as_secs_f64(), halted + stop.as_secs_f64());
            (longest, count) = (longest.max(run.as_secs_f64()), count + 1);
        }
        (halted / (ran + halted), longest, count)
    }

    fn seeded(seed: u64, chosen: Option<f64>) -> Pace {
        Pace {
            random: fastrand::Rng::with_seed(seed),
            ..Pace::new(chosen, 100.0)
        }
    }

    #[test]
    fn halts_of_any_cost_take_at_most_a_fifth_of_the_time() {
        let costs: [fn(u32) -> f64; 4] = [
            |_| 20.0,
            |count| if count == 0 { 90.0 } else { 4.0 },
            |count| if count % 3 == 0 { 40.0 } else { 2.0 },
            |count| if count < 200 { 0.5 } else { 25.0 },
        ];
        for seed in 0..50 {
            for (cost, seconds) in costs.into_iter().flat_map(|it| [(it, 2.0), (it, 6.0)]) {
                let (share, ..) = simulate(seeded(seed, None), seconds, cost);
                assert!((0.03..=0.2).contains(&share), "{seed}: {share}");
            }
        }
    }

    #[test]
    fn most_of_that_fifth_is_used() {
        let (share, ..) = simulate(seeded(1, None), 60.0, |_| 20.0);
        assert!(share > 0.17, "{share}");
    }

    #[test]
    fn cheap_halts_and_a_chosen_rate_are_not_slowed() {
        let (.., count) = simulate(seeded(1, None), 11.0, |_| 1.0);
        assert!((950..1050).contains(&count), "{count}");
        let (share, ..) = simulate(seeded(1, Some(100.0)), 10.0, |_| 30.0);
        assert!((0.73..0.77).contains(&share), "{share}");
    }

    #[test]
    fn a_pause_gives_no_sample_its_weight() {
        let paused = |count| if count == 50 { 3000.0 } else { 1.0 };
        let (_, longest, _) = simulate(seeded(1, None), 10.0, paused);
        assert!(longest < 0.06, "{longest}");

        let (mut pace, ms) = (seeded(1, None), Duration::from_millis);
        assert!(pace.note_run(ms(100), ms(10)) && !pace.note_run(ms(3000), ms(10)));
        let mut always_late = seeded(1, None);
        always_late.note_run(ms(500), ms(10));
        assert!(always_late.note_run(ms(500), ms(10)));
    }
}

//! The finding `halted`: how long and how often the target was stopped.

use std::time::Duration;

use crate::base::finding::{Finding, FindingCode, Severity};
use crate::base::wording::{percent, plural};

#[derive(Default)]
pub(super) struct HaltTime {
    running: Duration,
    halted: Duration,
    longest: Duration,
    halts: u64,
}

impl HaltTime {
    /// Gives the seconds that the target has run so far.
    pub fn ran(&mut self, length: Duration) -> f64 {
        self.running += length;
        self.running.as_secs_f64()
    }

    pub fn halted(&mut self, length: Duration) {
        self.halted += length;
        self.longest = self.longest.max(length);
        self.halts += 1;
    }

    pub fn finding(&self) -> Finding {
        let (running, halted) = (self.running.as_secs_f64(), self.halted.as_secs_f64());
        let message = format!(
            "the target was stopped {}, for {:.2} ms on average and {:.2} ms at most, which is {} \
             of the {:.2} s; times count only the {running:.2} s that it ran",
            plural(self.halts, "time"),
            1e3 * halted / self.halts.max(1) as f64,
            1e3 * self.longest.as_secs_f64(),
            percent(halted, running + halted),
            running + halted,
        );
        Severity::Note.of(FindingCode::Halted, message)
    }
}

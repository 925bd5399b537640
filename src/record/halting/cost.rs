//! The finding `halted`: how long and how often the target was stopped.

use std::time::Duration;

use crate::base::finding::{Finding, FindingCode, Severity};
use crate::base::numbers::ratio;
use crate::base::wording::{percent, plural};

/// From this share of the time on, a way to do without halts is worth a mention.
const HIGH: f64 = 0.1;

/// `running` is always the seconds that the target has run.
#[derive(Default)]
pub(super) struct HaltTime {
    /// The first halt, in which the server is asked what it has.
    pub connecting: Duration,
    /// The target could be sampled with `--no-halt`.
    pub is_avoidable: bool,
    halted: Duration,
    longest: Duration,
    halts: u64,
}

impl HaltTime {
    pub fn add(&mut self, halt: Duration) {
        self.halted += halt;
        self.longest = self.longest.max(halt);
        self.halts += 1;
    }

    pub fn share(&self, running: f64) -> f64 {
        let halted = self.halted.as_secs_f64();
        ratio(halted, running + halted)
    }

    /// `is_slowed` says that the rate was lowered to spare the target.
    pub fn finding(&self, running: f64, is_slowed: bool) -> Finding {
        let halted = self.halted.as_secs_f64();
        let mut message = format!(
            "the target was stopped {}, for {:.2} ms on average and {:.2} ms at most. That is {} \
             of the {:.2} s, plus up to {} ms on connecting. Reported times count only the \
             {running:.2} s that it ran",
            plural(self.halts, "time"),
            1e3 * halted / self.halts.max(1) as f64,
            1e3 * self.longest.as_secs_f64(),
            percent(halted, running + halted),
            running + halted,
            self.connecting.as_millis() + 1,
        );
        if is_slowed {
            message += ". The sampling rate was lowered to keep the target halted for at most 20% \
                 of the time";
        }
        if self.is_avoidable && self.share(running) >= HIGH {
            message += ". --no-halt takes more samples without stopping it, but gives no stacks";
        }
        Severity::Note.of(FindingCode::Halted, message)
    }
}

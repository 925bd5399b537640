//! How long a target really ran, given when it was asked to resume and to stop.
//!
//! A server may take longer over one request than over the other: pyOCD resumes after six packets,
//! and st-util looks for an interrupt every 100 ms. That is measured by an empty run, which is
//! interrupted as soon as it is resumed. Whatever a real run takes longer, the target ran.

use std::collections::VecDeque;
use std::time::Duration;

const REMEMBERED_STOPS: usize = 15;
/// A stop that takes this much longer than twice the usual time had not happened meanwhile.
const SLACK: f64 = 0.02;

/// Times are in seconds. Without an empty run, both requests are taken to be equally slow.
#[derive(Default)]
pub(super) struct Stopwatch {
    /// From resuming until the stop is reported, less the time that the target runs meanwhile.
    overhead: Option<f64>,
    /// From asking for a stop until it is reported.
    delays: VecDeque<f64>,
}

impl Stopwatch {
    /// In each of the `empty_runs`, the target ran for the `transfer` of the command that halted it.
    pub fn calibrated(empty_runs: &[Duration], transfer: Duration) -> Self {
        let shortest = empty_runs.iter().min();
        Self {
            overhead: shortest.map(|it| it.saturating_sub(transfer).as_secs_f64()),
            delays: VecDeque::new(),
        }
    }

    /// By how much a run is shorter than the time between the two requests.
    pub fn lag(&self) -> Duration {
        let lag = self.overhead.zip(median(self.delays.iter().copied()));
        seconds(lag.map_or(0.0, |(overhead, delay)| overhead - delay))
    }

    /// The stop was asked for `waited` after the resume, and was reported `delay` after that.
    pub fn ran(&mut self, waited: Duration, delay: Duration) -> Duration {
        let Some(overhead) = self.overhead else {
            return waited;
        };
        let delay = delay.as_secs_f64();
        if self.delays.len() == REMEMBERED_STOPS {
            self.delays.pop_front();
        }
        self.delays.push_back(delay);
        // A busy host also delays reports, but the target does not run longer for that.
        let usual = median(self.delays.iter().copied()).unwrap_or(delay);
        let delay = if delay > 2.0 * usual + SLACK {
            delay
        } else {
            usual
        };
        seconds(waited.as_secs_f64() + delay - overhead).max(waited / 100)
    }
}

fn seconds(seconds: f64) -> Duration {
    Duration::try_from_secs_f64(seconds).unwrap_or_default()
}

fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    values.get(values.len().saturating_sub(1) / 2).copied()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ms(count: u64) -> Duration {
        Duration::from_millis(count)
    }

    fn ran(watch: &mut Stopwatch, waited: u64, delay: u64) -> f64 {
        (watch.ran(ms(waited), ms(delay)).as_secs_f64() * 1e3).round()
    }

    #[test]
    fn a_server_that_resumes_late_shortens_the_run() {
        // It resumes after 6 ms, halts after 1 ms, and reports 7 ms after that.
        let mut watch = Stopwatch::calibrated(&[ms(14), ms(60), ms(14)], ms(1));
        assert_eq!(ran(&mut watch, 10, 8), 5.0);
        assert_eq!((watch.lag().as_secs_f64() * 1e3).round(), 5.0);
        assert_eq!(ran(&mut watch, 10, 20), 5.0);
        // The debug port was deaf for 300 ms.
        assert_eq!(ran(&mut watch, 10, 308), 305.0);
    }

    #[test]
    fn a_server_that_stops_late_lengthens_it() {
        let mut watch = Stopwatch::calibrated(&[ms(1)], ms(0));
        assert_eq!(ran(&mut watch, 10, 91), 100.0);
        assert_eq!(watch.lag(), ms(0));
    }
}

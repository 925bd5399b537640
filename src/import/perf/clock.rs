//! A recording's time axis, from the nanoseconds in its records.

use std::ops::Range;

use crate::recording::Recording;

#[derive(Default)]
pub(super) struct Clock {
    /// The first moment that was seen. Samples count from it until the true start is known.
    origin: Option<u64>,
    span: Range<u64>,
}

impl Clock {
    /// Makes `moment` part of the recording, and gives its time.
    pub fn at(&mut self, moment: u64) -> f64 {
        if self.origin.is_none() {
            self.span = moment..moment;
        }
        self.span = self.span.start.min(moment)..self.span.end.max(moment);
        between(*self.origin.get_or_insert(moment), moment)
    }

    /// The time of a moment that need not be part of the recording.
    pub fn time_of(&self, moment: u64) -> f64 {
        between(self.origin.unwrap_or(moment), moment)
    }

    /// For a moment that may end the recording, and cannot start it.
    pub fn extend(&mut self, moment: u64) {
        if self.origin.is_some() {
            self.span.end = self.span.end.max(moment);
        }
    }

    /// The times of the earliest moment so far, and of the latest.
    pub fn span(&self) -> Range<f64> {
        let origin = self.origin.unwrap_or(0);
        between(origin, self.span.start)..between(origin, self.span.end)
    }

    /// Sets the recording's length, and makes its times count from its start.
    pub fn finish(&self, recording: &mut Recording) {
        let Range { start, end } = self.span();
        recording.length = end - start;
        if start < 0.0 {
            for sample in &mut recording.samples {
                sample.time -= start;
            }
        }
    }
}

fn between(from: u64, to: u64) -> f64 {
    let seconds = to.abs_diff(from) as f64 / 1e9;
    if to < from { -seconds } else { seconds }
}

//! The time in which a target ran but could not be sampled.

use std::ops::Range;

use super::Recording;
use crate::base::finding::{Finding, FindingCode, Severity};
use crate::base::wording::percent;

/// The share of the time without samples from which the shares of the rest may mislead.
const WORTH_A_WARNING: f64 = 0.2;

impl Recording {
    /// The seconds of `span` that are in gaps.
    pub fn gaps_within(&self, span: Range<f64>) -> f64 {
        let overlap = |gap: &Range<f64>| gap.end.min(span.end) - gap.start.max(span.start);
        self.gaps.iter().map(|gap| overlap(gap).max(0.0)).sum()
    }

    /// Sets its length. In a sum, a gap beyond that would fall on the next recording.
    pub fn end_at(&mut self, length: f64) {
        self.length = length;
        self.gaps.retain_mut(|gap| {
            gap.end = gap.end.min(length);
            !gap.is_empty()
        });
    }

    /// The finding `lost-samples`, if there are gaps.
    pub fn time_without_samples(&self) -> Option<Finding> {
        let length = self.length;
        let missing = self.gaps_within(0.0..length);
        let message = format!(
            "{missing:.2} s of the {length:.2} s that the target ran, or {}, have no samples, because \
             rgprof was paused or the debug port did not answer. Percentages and load cover only the \
             remaining time. If the chip enters deep sleep, keep its debug port powered",
            percent(missing, length),
        );
        let severity = Severity::warning_if(missing >= WORTH_A_WARNING * length);
        (missing > 0.0).then(|| severity.of(FindingCode::LostSamples, message))
    }
}

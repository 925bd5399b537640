//! What the runs of a comparison are measured against.

use crate::model::Samples;
use crate::recording::Recording;

/// A finished job has a time. A recording of a target is only a window, whose length says nothing.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) enum Basis {
    /// Each run is one job.
    #[default]
    Job,
    /// Costs are shares of the time that the target ran.
    Load,
    /// Costs are times for each step of the counter that has this name.
    Work(String),
}

impl Basis {
    /// The samples of `run` that come to a cost of one.
    pub(super) fn rate(&self, run: &Samples<'_>) -> f64 {
        let sampled = |it: &Recording| it.length - it.gaps_within(0.0..it.length);
        let length = run.observed.recording().map_or(0.0, sampled);
        let rate = match (self, run.observed.work()) {
            (Self::Job, _) => None,
            // The counter is first read a moment after the start.
            (Self::Work(_), Some(work)) => {
                Some(run.rate() * work.count as f64 * length / work.seconds)
            }
            _ => run.window(),
        };
        rate.filter(|it| it.is_normal()).unwrap_or(run.rate())
    }

    /// The fraction by which the costs of `run` may be off because its counter has only whole steps.
    pub(super) fn coarseness(&self, run: &Samples<'_>) -> f64 {
        match (self, run.observed.work()) {
            (Self::Work(_), Some(work)) => 1.0 / work.count.max(1) as f64,
            _ => 0.0,
        }
    }
}

//! What was read, before it has names or filters.

use crate::base::state::State;
use crate::base::unit::Unit;
use crate::estimate::dumps::Dumps;
use crate::recording::{Measure, Recording, Work};

pub(crate) struct Observed {
    pub data: Data,
    /// In place of the profiles' own.
    pub given_rate: Option<Rate>,
}

pub(crate) enum Data {
    /// Histograms and arcs.
    Counted(Dumps),
    Measured(Recording),
}

/// What the user knows better than the profile.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Rate {
    /// Samples a second (`--rate`).
    Hertz(f64),
    /// The true length in seconds of a run that was sampled throughout (`--run-time`).
    RunTime(f64),
}

impl Rate {
    /// `None` for a run without samples, whose length says nothing of the rate.
    pub(crate) fn hertz(self, samples: u64) -> Option<f64> {
        match self {
            Self::Hertz(hertz) => Some(hertz),
            Self::RunTime(seconds) => (samples > 0).then(|| samples as f64 / seconds),
        }
    }
}

impl Observed {
    pub fn samples(&self) -> u64 {
        match &self.data {
            Data::Counted(dumps) => dumps.sum.total_samples(),
            Data::Measured(recording) => recording.count(),
        }
    }

    pub fn recording(&self) -> Option<&Recording> {
        match &self.data {
            Data::Counted(_) => None,
            Data::Measured(recording) => Some(recording),
        }
    }

    pub fn measure(&self) -> Measure {
        self.recording()
            .map_or(Measure::Histogram, |it| it.measure.clone())
    }

    /// Whether whole cores were sampled, and not the threads of some programs.
    pub fn has_cores(&self) -> bool {
        self.recording().is_some_and(|it| it.cores > 0)
    }

    /// Whether it was exported with filters, and so may lack some of the samples of its time.
    pub fn is_filtered(&self) -> bool {
        self.recording().is_some_and(|it| it.is_filtered)
    }

    pub fn work(&self) -> Option<&Work> {
        self.recording()?.work.as_ref()
    }

    /// Whether the time in `states` was counted in samples. Some pprof files give only amounts, and
    /// perf times each wait.
    pub fn counts_samples(&self, states: &[State]) -> bool {
        self.recording().is_none_or(|it| {
            let times_waits = it.measure != Measure::TargetTime && states.contains(&State::Waiting);
            it.resolution.is_none() && !(times_waits && it.samples.iter().any(|it| it.is_waiting))
        })
    }

    pub fn given_hertz(&self) -> Option<f64> {
        let samples = self
            .recording()
            .map_or_else(|| self.samples(), Recording::count_on_core);
        self.given_rate?.hertz(samples)
    }

    /// Samples for each unit, and that unit. `None` if samples are all that is known.
    pub fn rate(&self) -> Option<(f64, &Unit)> {
        match &self.data {
            Data::Counted(dumps) => {
                let unit = if dumps.sum.has_histogram {
                    &dumps.sum.unit
                } else {
                    &Unit::Seconds
                };
                Some((self.given_hertz().or(dumps.rate())?, unit))
            }
            Data::Measured(recording) => recording.rate(self.given_rate),
        }
    }
}

/// Unequal weights are scaled by this, so that those on a core add up to the number of their samples.
/// One sample of waiting may stand for any length of time, so those count only if there are no others.
pub(crate) fn samples_per_weight(recording: &Recording) -> Option<f64> {
    if recording.resolution.is_some() {
        return recording.resolution;
    }
    let has_on_core = recording.on_core().next().is_some();
    let samples = (recording.samples.iter()).filter(|it| it.is_waiting != has_on_core);
    let (count, weight) = samples.fold((0.0, 0.0), |sum, it| {
        (sum.0 + it.count as f64, sum.1 + it.weight)
    });
    Some(crate::base::numbers::tidy(count / weight)).filter(|ratio| ratio.is_normal())
}

impl Recording {
    /// As [`Observed::rate`].
    pub fn rate(&self, given: Option<Rate>) -> Option<(f64, &Unit)> {
        match given.and_then(|rate| rate.hertz(self.count_on_core())) {
            Some(hertz) => Some((hertz, &Unit::Seconds)),
            None if self.unit == Unit::Samples => None,
            None => Some((samples_per_weight(self)?, &self.unit)),
        }
    }
}

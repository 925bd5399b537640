//! How busy the cores were during a recording.

use super::Samples;
use crate::base::numbers::ratio;
use crate::base::state::{ByState, State};
use crate::base::unit::Unit;
use crate::recording::{Measure, Recording, Sample};

/// A core or a thread that is busy for this share of the time has none to spare.
const ALWAYS: f64 = 0.98;

/// What the chosen seconds of a recording were spent on, before any other filter. It is in samples.
pub(crate) struct Load {
    /// The length of those seconds, without gaps. `None` if it is unknown, or the samples are not of time.
    pub window: Option<f64>,
    /// Empty unless whole cores were sampled.
    pub cores: Vec<ByState>,
    pub all: ByState,
    /// Only sleep could be told from the rest, so that holds interrupts and an idle task's loop too.
    pub knows_only_sleep: bool,
}

impl Samples<'_> {
    /// `None` for a `gmon.out`, and for a filtered export, whose missing samples would pass for idle time.
    pub fn load(&self) -> Option<Load> {
        let measured = self.measured().filter(|it| !it.recording.is_filtered)?;
        let recording = measured.recording;
        let mut load = Load {
            window: self.window(),
            cores: vec![ByState::default(); recording.cores.into()],
            all: ByState::default(),
            knows_only_sleep: recording.measure == Measure::TargetTime
                && self.lacks_stacks()
                && recording.threads.iter().all(|it| it.core().is_some()),
        };
        for sample in measured.in_span() {
            let (state, samples) = (recording.state_of(sample), measured.weigh(sample));
            load.all.add(state, samples);
            (load.cores.get_mut(usize::from(sample.core)).into_iter())
                .for_each(|it| it.add(state, samples));
        }
        Some(load)
    }

    /// As [`Load::window`].
    pub fn window(&self) -> Option<f64> {
        let measured = self
            .measured()
            .filter(|it| it.recording.unit == Unit::Seconds)?;
        let length = length_of(measured.recording);
        let span = match &self.options.between {
            Some(span) => span.start.max(0.0)..span.end.min(length),
            None => 0.0..length,
        };
        let seconds = span.end - span.start - measured.recording.gaps_within(span);
        Some(seconds * measured.scale?).filter(|&it| it > 0.0)
    }

    /// By how much the unequal weights of a recording's samples raise the variance of their sum.
    pub fn extra_variance(&self) -> f64 {
        let Some(measured) = self.measured() else {
            return 0.0;
        };
        let square =
            |(sample, samples): (&Sample, f64)| samples * samples / sample.count.max(1) as f64;
        let squares: f64 = measured.samples(&self.options.states).map(square).sum();
        (ratio(squares, self.total_samples) - 1.0).max(0.0)
    }

    /// Whether a core, or a chosen thread of a process, had no time to spare. Slower code then does
    /// less work, and its load stays the same. Hidden functions count as spare time, so that a user
    /// can name a loop that only waits.
    pub fn is_always_busy(&self) -> bool {
        let Some((measured, window)) = self.measured().zip(self.window()) else {
            return false;
        };
        let recording = measured.recording;
        let mut busy = vec![0.0; recording.threads.len().max(recording.cores.into())];
        for sample in measured.in_span() {
            let lane = match recording.cores {
                0 => Some(sample.thread as usize).filter(|&it| measured.is_kept[it]),
                _ => Some(sample.core.into()),
            };
            if let (Some(lane), State::Running | State::Interrupt) =
                (lane, recording.state_of(sample))
                && !measured.is_hidden(sample.stack, &self.located.filter)
            {
                busy[lane] += measured.weigh(sample);
            }
        }
        self.options.states.contains(&State::Running)
            && busy.into_iter().any(|it| ratio(it, window) >= ALWAYS)
    }
}

/// Some exports of a target state no length. Their samples are taken to be of one core.
fn length_of(recording: &Recording) -> f64 {
    match recording.length {
        0.0 if recording.measure == Measure::TargetTime => recording.weight_on_core(),
        length => length,
    }
}

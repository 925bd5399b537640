//! How the samples divide among the states.

use super::Samples;
use crate::base::numbers::tidy;
use crate::base::state::{ByState, State};

impl Samples<'_> {
    /// The samples of each state that the filters other than `--state` keep.
    pub fn by_state(&self) -> ByState {
        match self.measured() {
            Some(measured) => measured.by_state(),
            None => ByState::only(State::Running, self.total_samples),
        }
    }

    pub fn is_empty_in_every_state(&self) -> bool {
        self.rows.is_empty() && self.by_state().total() == 0.0
    }

    /// What a share of the filters is of: the samples on a core, and the waiting ones if they are shown.
    pub fn unfiltered_samples(&self) -> f64 {
        let Some(measured) = self.measured() else {
            return self.observed.samples() as f64;
        };
        let shows_waiting = self.options.states.contains(&State::Waiting);
        let samples =
            (measured.recording.samples.iter()).filter(|it| shows_waiting || !it.is_waiting);
        tidy(samples.fold(0.0, |sum, it| sum + measured.weigh(it)))
    }

    /// The same without its idle time. `None` if it has none.
    pub fn without_idle(&self) -> Option<Self> {
        let mut options = self.options.clone();
        options.states.retain(|&it| it != State::Idle);
        let has_idle =
            options.states != self.options.states && self.by_state().of(State::Idle) > 0.0;
        has_idle.then(|| {
            Self::of(
                self.program.clone(),
                self.observed,
                &options,
                self.located.clone(),
                None,
            )
        })
    }
}

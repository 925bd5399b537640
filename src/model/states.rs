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
        self.without(&[State::Idle])
    }

    /// The same without its time in `states`. `None` if it shows none.
    pub(super) fn without(&self, states: &[State]) -> Option<Self> {
        let mut options = self.options.clone();
        let dropped = options.states.extract_if(.., |it| states.contains(it));
        let dropped: Vec<_> = dropped.collect();
        let has_any = !dropped.is_empty() && self.by_state().of_all(&dropped) > 0.0;
        has_any.then(|| {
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

//! What kind of time a sample is.

use super::numbers::{percent, tidy};

/// What a thread or a core was doing when it was sampled. It is displayed in lower case.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    Hash,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
)]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum State {
    /// A thread's own code is on a core, or a system call or fault that it caused. All of a
    /// `gmon.out` is this.
    #[default]
    Running,
    /// The handler of an asynchronous interrupt is on a core.
    Interrupt,
    /// The idle task is on a core, or the core sleeps.
    Idle,
    /// The thread is on no core.
    Waiting,
}

impl State {
    /// Every state (`--state all`).
    pub const ALL: [Self; 4] = [Self::Running, Self::Interrupt, Self::Idle, Self::Waiting];

    /// The states that add up to the cores' time.
    pub(crate) const ON_CORE: [Self; 3] = [Self::Running, Self::Interrupt, Self::Idle];
}

/// An amount for each state.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct ByState([f64; State::ALL.len()]);

impl ByState {
    pub fn only(state: State, amount: f64) -> Self {
        let mut amounts = Self::default();
        amounts.add(state, amount);
        amounts
    }

    pub fn add(&mut self, state: State, amount: f64) {
        self.0[state as usize] += amount;
    }

    pub fn of(&self, state: State) -> f64 {
        tidy(self.0[state as usize])
    }

    pub fn of_all(&self, states: &[State]) -> f64 {
        tidy(
            self.among(states)
                .fold(0.0, |sum, (_, amount)| sum + amount),
        )
    }

    /// Those of `states` that have an amount.
    pub fn among(&self, states: &[State]) -> impl Iterator<Item = (State, f64)> + Clone {
        self.iter()
            .filter(|(state, amount)| *amount > 0.0 && states.contains(state))
    }

    /// `60.0% running, 40.0% idle`, of `whole`. `None` if all that `states` have is running.
    pub fn shares(&self, states: &[State], whole: f64) -> Option<String> {
        let mut present = self.among(states);
        let shares =
            (present.clone()).map(|(state, it)| format!("{:.1}% {state}", percent(it, whole)));
        (present.any(|(state, _)| state != State::Running))
            .then(|| Vec::from_iter(shares).join(", "))
    }

    pub fn total(&self) -> f64 {
        self.of_all(&State::ALL)
    }

    /// The part that is work: in threads and in interrupts.
    pub fn busy(&self) -> f64 {
        self.of_all(&[State::Running, State::Interrupt])
    }

    pub fn iter(&self) -> impl Iterator<Item = (State, f64)> + Clone {
        State::ALL.into_iter().map(|state| (state, self.of(state)))
    }
}

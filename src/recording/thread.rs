//! What a sample is of.

use rustc_hash::FxHashMap;

use crate::base::state::State;

/// A thread, a task, an interrupt's handler, or a core that runs no task.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Thread {
    pub name: String,
    pub id: Option<u64>,
    /// The name and number of its process.
    pub process: Option<(String, u64)>,
    /// That of its samples while it is on a core.
    pub state: State,
}

/// Gives each of a recording's threads one number.
#[derive(Default)]
pub(crate) struct ThreadNumbers(FxHashMap<Thread, u32>);

impl Thread {
    /// A core stands for itself where it runs no task.
    pub fn of_core(core: u16) -> Self {
        Self::named(format!("core {core}"), State::Running)
    }

    /// A core that sleeps outside an idle task.
    pub fn of_idle_core(core: u16) -> Self {
        Self::named(format!("core {core} (idle)"), State::Idle)
    }

    pub fn of_handler(name: String) -> Self {
        Self::named(name, State::Interrupt)
    }

    /// The number of the core that it stands for, if it is no task.
    pub fn core(&self) -> Option<u16> {
        let rest = self.name.strip_prefix("core ")?;
        let number = rest.strip_suffix(" (idle)").unwrap_or(rest);
        number.parse().ok().filter(|_| self.id.is_none())
    }

    fn named(name: String, state: State) -> Self {
        Self {
            name,
            state,
            ..Self::default()
        }
    }
}

impl ThreadNumbers {
    pub fn of(threads: &[Thread]) -> Self {
        Self(threads.iter().cloned().zip(0..).collect())
    }

    /// The position of `thread` in `threads`, to which it is added if it is new.
    pub fn number(&mut self, thread: Thread, threads: &mut Vec<Thread>) -> u32 {
        *self.0.entry(thread).or_insert_with_key(|thread| {
            threads.push(thread.clone());
            threads.len() as u32 - 1
        })
    }
}

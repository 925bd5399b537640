//! Numbers the threads, tasks and cores that samples are taken of.

use rustc_hash::FxHashMap;

use super::remote::Stop;
use crate::recording::Thread;

#[derive(Default)]
pub(super) struct Threads {
    list: Vec<Thread>,
    numbers: FxHashMap<Thread, u32>,
}

impl Threads {
    /// A thread is named some time after it starts, so it is known by its id, and its last name holds.
    pub fn of_process(&mut self, stop: &Stop) -> u32 {
        let id = stop.thread.map(|thread| thread.number);
        let number = self.number(Thread {
            name: format!("thread {}", id.unwrap_or(1)),
            id,
            ..Thread::default()
        });
        if let Some(name) = stop.name.as_ref().filter(|name| !name.is_empty()) {
            self.list[number as usize].name.clone_from(name);
        }
        number
    }

    /// A core stands for itself where it runs no task.
    pub fn of_board(&mut self, core: usize, task: Option<Thread>) -> u32 {
        self.number(task.unwrap_or_else(|| Thread {
            name: format!("core {core}"),
            ..Thread::default()
        }))
    }

    fn number(&mut self, thread: Thread) -> u32 {
        *self.numbers.entry(thread).or_insert_with_key(|thread| {
            self.list.push(thread.clone());
            self.list.len() as u32 - 1
        })
    }

    pub fn list(&self) -> &[Thread] {
        &self.list
    }

    pub fn into_list(self) -> Vec<Thread> {
        self.list
    }
}

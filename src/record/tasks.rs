//! The tasks of a board's kernel, and the objects that they wait for, by name.

use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use super::kernel::{self, Kernel, Object, StackBounds, TaskList, UNKNOWN_QUEUE, is_pointer};
use super::memory::Memory;
use super::variables::VariableNames;
use crate::base::state::State;
use crate::image::Image;
use crate::recording::{StackEntry, Thread};

/// How long a name is trusted.
const FRESH: Duration = Duration::from_secs(1);
/// Through a slow probe a second has few halts, and reading names anew would lengthen most of them.
const FEWEST_HALTS: u32 = 50;
/// So many outer entries of a stack reach the function that its task was started with.
const IDENTIFYING_STEPS: usize = 3;

#[derive(Debug, Clone)]
pub(super) struct Task {
    pub block: u64,
    pub thread: Thread,
    pub stack: StackBounds,
}

/// Something that a task waits for.
#[derive(Debug, Clone)]
pub(super) struct NamedObject {
    pub address: u64,
    pub name: String,
}

pub(super) struct Tasks {
    pub kernel: Box<dyn Kernel>,
    variables: VariableNames,
    /// By control block and outermost entries: a new task often gets the block of one that has just
    /// ended, but seldom its function too.
    known: FxHashMap<(u64, Vec<StackEntry>), Task>,
    /// By the queue of their waiters.
    objects: FxHashMap<u64, NamedObject>,
    /// By name: the control blocks of all tasks that have had it.
    namesakes: FxHashMap<String, Vec<u64>>,
    refreshed: Instant,
    /// How often the running task was asked for since then.
    halts: u32,
}

impl Tasks {
    pub fn of(image: &Image) -> Option<Self> {
        Some(Self {
            kernel: kernel::find(image)?,
            variables: VariableNames::new(image),
            known: FxHashMap::default(),
            objects: FxHashMap::default(),
            namesakes: FxHashMap::default(),
            refreshed: Instant::now(),
            halts: 0,
        })
    }

    /// Without one, the kernel has no current task while it is idle.
    pub fn has_idle_task(&self) -> bool {
        self.kernel.facts().has_idle_task
    }

    /// Where the pointer is to the task of the chip's core of this number, which the server calls
    /// its core `position`. A kernel for one core may run on any.
    pub fn address_of_current(&self, number: u16, position: u16) -> Option<u64> {
        let running = &self.kernel.facts().running;
        (running
            .get(usize::from(number))
            .or(running.get(usize::from(position))))
        .copied()
    }

    /// The task that a core runs, given its control block and its stack, innermost first. `None` if
    /// it has none, as before the kernel has started.
    pub fn running(
        &mut self,
        block: u64,
        entries: &[StackEntry],
        memory: &mut Memory,
    ) -> Option<Task> {
        self.halts += 1;
        if self.refreshed.elapsed() > FRESH && self.halts > FEWEST_HALTS {
            self.known.clear();
            self.objects.clear();
            (self.refreshed, self.halts) = (Instant::now(), 0);
        }
        is_pointer(block).then(|| self.named(block, entries, memory))
    }

    pub fn named(&mut self, block: u64, entries: &[StackEntry], memory: &mut Memory) -> Task {
        // The program counter would make most keys new ones.
        let callers = entries
            .get(1..)
            .filter(|it| !it.is_empty())
            .unwrap_or(entries);
        let outermost = &callers[callers.len().saturating_sub(IDENTIFYING_STEPS)..];
        let key = (block, outermost.to_vec());
        if let Some(task) = self.known.get(&key) {
            return task.clone();
        }
        let task = self.read(block, memory);
        self.known.insert(key, task.clone());
        task
    }

    /// Also tells whether the kernel's lists were whole.
    pub fn list(&self, memory: &mut Memory) -> (TaskList, bool) {
        let mut list = TaskList::default();
        list.seen = self.namesakes.values().flatten().copied().collect();
        let is_whole = self.kernel.list(&mut list, memory).is_some();
        (list, is_whole)
    }

    /// The object whose waiters are in `queue`.
    pub fn object(&mut self, queue: u64, memory: &mut Memory) -> NamedObject {
        let read = || {
            let Object {
                address,
                name,
                handle,
            } = self.kernel.object(queue, memory);
            let unknown = (queue == UNKNOWN_QUEUE).then(|| "an object".to_owned());
            let name = (name.or(unknown)).or_else(|| self.variables.of(handle.unwrap_or(address)));
            NamedObject {
                address,
                name: name.unwrap_or_else(|| format!("{address:#x}")),
            }
        };
        self.objects.entry(queue).or_insert_with(read).clone()
    }

    fn read(&mut self, block: u64, memory: &mut Memory) -> Task {
        let identity = self.kernel.identity(block, memory);
        let name = (identity.name)
            .or_else(|| Some(format!("task {}", identity.id?)))
            .or_else(|| self.variables.of(block))
            .unwrap_or_else(|| format!("task at {block:#x}"));
        // Where the kernel gives no ids, the second task of a name gets the id 2, and so on.
        let namesakes = self.namesakes.entry(name.clone()).or_default();
        let earlier = namesakes.iter().take_while(|&&it| it != block).count();
        if earlier == namesakes.len() {
            namesakes.push(block);
        }
        let mut thread = Thread {
            name,
            id: identity.id.or((earlier > 0).then_some(earlier as u64 + 1)),
            process: None,
            state: if identity.is_idle {
                State::Idle
            } else {
                State::Running
            },
        };
        // A core has no id, so an id keeps a task that is named like one from being taken for it.
        if thread.core().is_some() {
            thread.id = Some(1);
        }
        Task {
            block,
            thread,
            stack: identity.stack,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kernel_for_one_core_may_run_on_any() {
        let tasks = Tasks::of(&Image::open("testdata/recorded/image").unwrap()).unwrap();
        let only = tasks.address_of_current(0, 0);
        assert!(only.is_some() && tasks.address_of_current(1, 0) == only);
        assert_eq!(tasks.address_of_current(1, 1), None);
    }
}

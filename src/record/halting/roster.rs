//! Every task of a kernel at one halt, with where it stands.
//!
//! Most tasks have not run since the halt before, and unwinding them again would only lengthen this
//! one. A task's [`Status`] nearly always shows whether it has. But it can run and block elsewhere
//! with the same status, so it is still unwound now and then, and at every halt once it has done so.

use rustc_hash::FxHashMap;

use super::depths::Depths;
use super::stack_memory::{StackMemory, StackTops};
use super::thread::SwitchedOut;
use super::walk::Walk;
use crate::base::state::State;
use crate::modules::Modules;
use crate::record::collector::Draft;
use crate::record::kernel::{SavedRegisters, Status};
use crate::record::map::Map;
use crate::record::memory::Memory;
use crate::record::tasks::{NamedObject, Task, Tasks};
use crate::recording::{StackEntry, StackId, StackOwner};
use crate::unwind::Unwinder;

/// A task is unwound again after one in so many of the halts for which it has stood still.
const STILL_PER_CHECK: u32 = 2;
const MOST_UNCHECKED: u32 = 64;

/// What a core was found to be doing.
pub(super) struct CoreSample {
    pub task: Option<Task>,
    /// The thread that got its sample, which may be a handler.
    pub thread: u32,
    /// In an interrupt: the code that it fell on, as far as that is known.
    pub interrupted: Option<Walk>,
}

/// A task at one halt.
pub(super) struct Entry {
    pub status: Status,
    pub thread: u32,
    pub is_idle: bool,
    /// `None` while it runs.
    pub stack: Option<StackId>,
    pub object: Option<NamedObject>,
    /// The control block of the task that holds the object.
    pub holder: Option<u64>,
}

#[derive(Default)]
pub(super) struct Roster {
    /// By control block.
    known: FxHashMap<u64, Known>,
    pub counts: Counts,
}

#[derive(Default)]
pub(super) struct Counts {
    pub halts: u64,
    /// The halts at which the kernel's lists made no sense.
    pub broken: u64,
    pub unwound: u64,
    /// Those of the unwound tasks whose saved registers could not be found.
    pub without_context: u64,
}

struct Known {
    entry: Entry,
    /// The halts for which its status has stayed the same. `None` if it was on a core.
    still: Option<u32>,
    /// The halts since it was unwound.
    unchecked: u32,
    /// It has moved without a change in its status.
    is_restless: bool,
}

/// All that it takes to look at the tasks during one halt.
pub(super) struct Inspector<'a> {
    pub memory: Memory<'a>,
    pub tasks: &'a mut Tasks,
    pub unwinder: &'a mut Unwinder,
    pub tops: &'a mut StackTops,
    pub depths: &'a mut Depths,
    pub draft: &'a mut Draft,
    pub map: &'a Map,
    pub modules: &'a Modules,
}

impl Roster {
    pub fn take(&mut self, cores: &[CoreSample], inspector: &mut Inspector) -> Vec<&Entry> {
        let Inspector { tasks, memory, .. } = inspector;
        let (list, is_whole) = tasks.list(memory);
        self.counts.halts += 1;
        self.counts.broken += u64::from(!is_whole);
        let running = tasks.kernel.facts().running.iter();
        let running: Vec<_> = running.filter_map(|&it| memory.word(it)).collect();
        let mut earlier = std::mem::take(&mut self.known);
        for &status in &list.tasks {
            let before = earlier.remove(&status.block);
            let is_restless = before.as_ref().is_some_and(|it| it.is_restless);
            let new = |entry, still| Known {
                entry,
                still,
                unchecked: 0,
                is_restless,
            };
            let known = match before.filter(|it| it.still.is_some() && it.entry.status == status) {
                _ if running.contains(&status.block) => {
                    new(inspector.on_core(status, cores, &mut self.counts), None)
                }
                Some(known) => known.carried_over(inspector, &mut self.counts),
                None => new(inspector.switched_out(status, &mut self.counts), Some(0)),
            };
            self.known.insert(status.block, known);
        }
        let listed = list.tasks.iter().filter_map(|it| self.known.get(&it.block));
        listed.map(|it| &it.entry).collect()
    }
}

impl Known {
    /// For a task whose status is as it was at the halt before.
    fn carried_over(mut self, inspector: &mut Inspector, counts: &mut Counts) -> Self {
        let still = self.still.unwrap_or(0).saturating_add(1);
        (self.still, self.unchecked) = (Some(still), self.unchecked + 1);
        if self.is_restless || self.unchecked > (still / STILL_PER_CHECK).min(MOST_UNCHECKED) {
            let entry = inspector.switched_out(self.entry.status, counts);
            self.is_restless |= entry.stack != self.entry.stack;
            (self.entry, self.unchecked) = (entry, 0);
        } else if self.entry.holder.is_some() {
            self.entry.holder = inspector.holder(self.entry.object.as_ref());
        }
        self
    }
}

impl Inspector<'_> {
    /// A task that an interrupt fell on is waiting too.
    fn on_core(&mut self, status: Status, cores: &[CoreSample], counts: &mut Counts) -> Entry {
        let tasks = cores
            .iter()
            .filter_map(|it| Some((it.task.as_ref()?, &it.interrupted)));
        let Some((task, interrupted)) = tasks.clone().find(|it| it.0.block == status.block) else {
            let task = self.tasks.named(status.block, &[], &mut self.memory);
            return self.entry(status, &task, &[]);
        };
        let owner = StackOwner::Thread(self.draft.thread(task.thread.clone()));
        let root = interrupted.as_ref().and_then(Walk::root);
        match self.depths.bounds_of(owner).zip(root) {
            // The kernel has chosen this task, and is yet to leave the stack of another.
            Some((own, root)) if !(own.start..=own.end).contains(&root.start) => {
                self.switched_out(status, counts)
            }
            _ => self.entry(
                status,
                task,
                interrupted.as_ref().map_or(&[], |it| &it.entries),
            ),
        }
    }

    fn switched_out(&mut self, status: Status, counts: &mut Counts) -> Entry {
        let context = self.tasks.kernel.context(status.block, &mut self.memory);
        counts.unwound += 1;
        counts.without_context += u64::from(context.is_none());
        let mut walk = context
            .as_ref()
            .map_or_else(Walk::unknown, |it| self.unwind(it));
        let task = self
            .tasks
            .named(status.block, &walk.entries, &mut self.memory);
        // Some ports switch tasks within the handler of the interrupt that preempts one.
        let own = walk.interrupted().filter(|_| status.is_ready);
        let entry = self.entry(status, &task, &own.as_ref().unwrap_or(&walk).entries);
        context.inspect(|it| walk.add_saved_registers(it));
        self.depths
            .note(&walk, Some((&task.thread, &task.stack)), self.draft);
        entry
    }

    fn unwind(&mut self, context: &SavedRegisters) -> Walk {
        let stack = StackMemory::new(&mut self.memory, self.tops).with_short_reads();
        let mut task = SwitchedOut { stack, context };
        let locate = |address| self.map.locate(address);
        Walk::of(context.pc, &mut task, self.unwinder, self.modules, locate).0
    }

    /// `entries` is empty for a task that runs.
    fn entry(&mut self, status: Status, task: &Task, entries: &[StackEntry]) -> Entry {
        let object = status
            .queue
            .map(|it| self.tasks.object(it, &mut self.memory));
        Entry {
            status,
            thread: self.draft.thread(task.thread.clone()),
            is_idle: task.thread.state == State::Idle,
            stack: self.draft.stack(entries),
            holder: self.holder(object.as_ref()),
            object,
        }
    }

    fn holder(&mut self, object: Option<&NamedObject>) -> Option<u64> {
        self.tasks.kernel.holder(object?.address, &mut self.memory)
    }
}

//! Tells what kind of time a stack is: a thread's own, an interrupt's, sleep or waiting.
//!
//! The registers of a stopped core are asked first, then the image's code, and names only last.

mod infer;
mod names;
mod registers;
#[cfg(test)]
mod tests;
mod vectors;
pub(crate) mod waiting;

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::base::state::State;
use crate::image::code::Before;
use crate::modules::{Address, Identity, ModuleId, Modules};
use crate::program::names::spelled;
use crate::recording::save::names::ModuleSymbols;
use crate::recording::{StackEntry, Thread};
pub(crate) use infer::{find_kernel_interrupts, find_sleep, infer_all};
use names::Role;
pub(crate) use registers::cause_in_registers;
pub(crate) use vectors::cause_of_number;
use vectors::{PEND_SV, Vectors};

/// Why a core runs the innermost code of a stack.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cause {
    /// It handles no exception.
    Thread,
    /// It handles a system call or a fault, which belongs to the code that caused it.
    Synchronous,
    /// With the number of the exception on a Cortex-M.
    Interrupt(Option<u16>),
}

/// What is known of a core besides its stack.
#[derive(Debug, Clone, Default)]
pub(crate) struct Moment {
    pub core: u16,
    /// What its registers say.
    pub cause: Option<Cause>,
    /// Its stack could be followed to the start of a handler, and no further.
    pub ends_at_handler: bool,
    /// The task that its kernel has as the current one.
    pub task: Option<Thread>,
    /// Its kernel says that no task is ready.
    pub has_nothing_to_run: bool,
}

/// Reads the stacks of a board, and remembers what it has found at each address.
pub(crate) struct Classifier {
    vectors: Vectors,
    symbols: FxHashMap<ModuleId, ModuleSymbols>,
    sleeps: FxHashMap<Address, bool>,
    roles: FxHashMap<Address, Option<Role>>,
}

impl Classifier {
    pub fn new(modules: &Modules) -> Self {
        Self {
            vectors: modules.main_image().map(Vectors::of).unwrap_or_default(),
            symbols: FxHashMap::default(),
            sleeps: FxHashMap::default(),
            roles: FxHashMap::default(),
        }
    }

    /// Reads the main module's symbols now, and not while a target stands still.
    pub fn prepare(&mut self, modules: &Modules) {
        self.function_at(Address::default(), modules);
    }

    /// Whose time a stack is: a task's, a handler's or an idle core's. `entries` has the innermost
    /// first. The interrupt in it gets its mark, and sleep in a handler loses the code outside that.
    pub fn owner(
        &mut self,
        entries: &mut Vec<StackEntry>,
        moment: Moment,
        modules: &Modules,
    ) -> Thread {
        if self.is_idle(entries, &moment, modules) {
            let ends_handler = |it: &StackEntry| {
                *it == StackEntry::Exception
                    || *it == StackEntry::Unfinished && moment.ends_at_handler
            };
            let exception = entries.iter().position(ends_handler);
            entries.truncate(exception.unwrap_or(entries.len()));
            let idle_task = moment.task.filter(|task| task.state == State::Idle);
            return idle_task.unwrap_or_else(|| Thread::of_idle_core(moment.core));
        }
        match self.mark_interrupt(entries, &moment, modules) {
            Some(handler) => Thread::of_handler(handler),
            None => moment.task.unwrap_or_else(|| Thread::of_core(moment.core)),
        }
    }

    fn is_idle(&mut self, entries: &[StackEntry], moment: &Moment, modules: &Modules) -> bool {
        let Some(pc) = entries.first().and_then(|it| it.address()) else {
            return false;
        };
        // ThreadX has no idle task, and waits in its scheduler instead.
        let waits_for_a_task = moment.has_nothing_to_run
            && (moment.cause == Some(Cause::Interrupt(Some(PEND_SV)))
                || self.role(pc, modules) == Some(Role::Scheduler));
        waits_for_a_task || self.sleeps_at(pc, modules)
    }

    fn sleeps_at(&mut self, pc: Address, modules: &Modules) -> bool {
        if let Some(&sleeps) = self.sleeps.get(&pc) {
            return sleeps;
        }
        let start = self.function_at(pc, modules).map(|it| it.0.start);
        let sleeps = (modules[pc.module].image.as_ref()).is_some_and(|image| match start {
            Some(start) => image.sleeps_at(start, pc.offset),
            None => image.waits_by(pc.offset..=pc.offset),
        });
        self.sleeps.insert(pc, sleeps);
        sleeps
    }

    /// Marks the innermost asynchronous interrupt of a stack, and gives the name of its handler.
    fn mark_interrupt(
        &mut self,
        entries: &mut Vec<StackEntry>,
        moment: &Moment,
        modules: &Modules,
    ) -> Option<String> {
        let (mut start, mut known) = (0, moment.cause);
        while start < entries.len() {
            let frames: Vec<_> = entries[start..]
                .iter()
                .map_while(|it| it.address())
                .collect();
            let end = start + frames.len();
            let cause = known.take();
            match cause.unwrap_or_else(|| self.cause_in_stack(&frames, &entries[end..], modules)) {
                Cause::Thread => return None,
                Cause::Synchronous => start = end + 1,
                Cause::Interrupt(number) => {
                    let entry = frames
                        .last()
                        .and_then(|&it| self.cause_of_vector(it, modules));
                    match entries.get(end) {
                        Some(StackEntry::Exception) => entries[end] = StackEntry::Interrupt,
                        Some(StackEntry::Unfinished)
                            if !moment.ends_at_handler && entry.is_none() => {}
                        _ => entries.insert(end, StackEntry::Interrupt),
                    }
                    return Some(self.handler_name(&frames, number, modules));
                }
            }
        }
        None
    }

    /// `frames` called each other, and `outside` is the rest of their stack.
    fn cause_in_stack(
        &mut self,
        frames: &[Address],
        outside: &[StackEntry],
        modules: &Modules,
    ) -> Cause {
        let roles: Vec<_> = frames
            .iter()
            .filter_map(|&it| self.role(it, modules))
            .collect();
        let is_in_dispatcher = roles.contains(&Role::Dispatcher);
        // A kernel may declare its entry code a root. Any other whole stack is a thread's.
        let Some(&entry) = frames
            .last()
            .filter(|_| is_in_dispatcher || !outside.is_empty())
        else {
            return Cause::Thread;
        };
        if let Some(cause) = self.cause_of_vector(entry, modules) {
            return cause;
        }
        let is_in_handler = outside.first() == Some(&StackEntry::Exception);
        let interrupted = outside.get(1).filter(|_| is_in_handler);
        if roles.contains(&Role::Synchronous) {
            Cause::Synchronous
        } else if roles.contains(&Role::Handler) || self.dispatched(frames, modules).is_some() {
            Cause::Interrupt(None)
        } else if interrupted.is_some_and(|&it| is_by_system_call(it, modules)) {
            Cause::Synchronous
        } else if is_in_handler || is_in_dispatcher {
            Cause::Interrupt(None)
        } else {
            Cause::Thread
        }
    }

    /// Why the function that holds `at` runs, if the vector table says.
    fn cause_of_vector(&mut self, at: Address, modules: &Modules) -> Option<Cause> {
        let start = self.function_at(at, modules)?.0.start;
        (self.vectors.cause_of(start)).filter(|_| at.module == ModuleId::MAIN)
    }

    /// The function that a kernel dispatched the interrupt to, or else the one that the core did.
    fn handler_name(
        &mut self,
        frames: &[Address],
        number: Option<u16>,
        modules: &Modules,
    ) -> String {
        let dispatched = self.dispatched(frames, modules);
        // The function of the vector is not on the stack if it ended in a jump to another.
        let of_vector = number.and_then(|number| self.vectors.own_handler(number));
        let handler = (dispatched.or(of_vector)).or(frames.last().copied());
        let function = handler.and_then(|it| self.function_at(it, modules));
        function.map_or_else(|| "interrupt".to_owned(), |it| spelled(&it.1))
    }

    /// The frame of the handler that a kernel's dispatcher called.
    fn dispatched(&mut self, frames: &[Address], modules: &Modules) -> Option<Address> {
        let mut calls = frames.windows(2);
        Some(calls.find(|it| self.dispatches(it[1], it[0], modules))?[0])
    }

    /// A dispatcher reaches handlers through a table, so what it calls by name is only its helper.
    fn dispatches(&mut self, site: Address, callee: Address, modules: &Modules) -> bool {
        self.role(site, modules) == Some(Role::Dispatcher) && {
            let start = self.function_at(callee, modules).map(|it| it.0.start);
            let image = modules[site.module].image.as_ref();
            let call = image.map(|it| it.call_before(site.offset.wrapping_add(1)));
            call.is_none() || call != start.map(Before::Call)
        }
    }

    fn role(&mut self, at: Address, modules: &Modules) -> Option<Role> {
        if let Some(&role) = self.roles.get(&at) {
            return role;
        }
        let role = self.function_at(at, modules).and_then(|it| Role::of(&it.1));
        self.roles.insert(at, role);
        role
    }

    fn is_named(&mut self, at: Address, test: fn(&[u8]) -> bool, modules: &Modules) -> bool {
        self.function_at(at, modules).is_some_and(|it| test(&it.1))
    }

    fn function_at(&mut self, at: Address, modules: &Modules) -> Option<&(Range<u64>, Vec<u8>)> {
        let symbols = self.symbols.entry(at.module);
        let symbols = symbols.or_insert_with(|| ModuleSymbols::of(&modules[at.module]));
        symbols.function_at(at.offset)
    }
}

/// The frame and the thread of a core that gave no program counter, as it was asleep or halted.
pub(crate) fn without_address(core: u16, modules: &mut Modules) -> (StackEntry, Thread) {
    let module = modules.locate(&Identity {
        path: "[asleep or halted]".to_owned(),
        ..Identity::default()
    });
    let entry = StackEntry::Code(Address { module, offset: 0 });
    (entry, Thread::of_idle_core(core))
}

/// Whether code that was left at `entry` has just made a system call, or is making one.
fn is_by_system_call(entry: StackEntry, modules: &Modules) -> bool {
    let place = entry
        .address()
        .and_then(|at| waiting::place_in_image(at, modules));
    place.is_some_and(|it| it != waiting::SystemCall::Elsewhere)
}

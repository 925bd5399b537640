//! From the registers and memory of a stopped thread to its stack.
//!
//! Nothing is guessed. A caller is taken only where the image's tables or its instructions say how
//! to find it, and where its code has a call just before the return address.
//!
//! A stack is complete if it reaches the image's entry point, a Cortex-M's reset vector, or a function
//! in which a known kernel or C library starts its threads. It is also complete in a function that can
//! begin a thread, if the return address is zero, all ones, marked as absent, or the start of a
//! function. On x86-64 and AArch64, tables that mark the return address as absent are always trusted.

mod cfi;
mod exidx;
mod frame;
mod functions;
#[cfg(any(test, feature = "fuzzing"))]
pub(crate) mod fuzzing;
mod machine;
mod reading;
mod routines;
mod rule;
mod short_stacks;
mod skipped;
mod tables;
#[cfg(test)]
mod tests;

use std::ops::Range;

use object::Architecture;
use rustc_hash::FxHashMap;

use crate::base::target::ByteOrder;
use crate::image::Image;
use crate::image::code::Before;
use crate::modules::{Address, ModuleId, Modules};
use crate::recording::StackEntry;
use frame::{Activation, MemoryReader};
pub(crate) use functions::Functions;
use machine::Machine;
pub(crate) use machine::cortex_m;
use rule::{Entered, Exit, Origin};
pub(crate) use short_stacks::{ShortStacks, WORTH_A_NOTE};
pub(crate) use skipped::SkippedCallers;
use tables::{UnwindTables, Unwinding};

const MOST_STEPS: usize = 4096;

/// A thread that stands still, or a copy of one.
pub(crate) trait Stopped {
    /// By its number in DWARF.
    fn register(&mut self, number: u16) -> Option<u64>;

    /// All of `length` bytes, or nothing.
    fn memory(&mut self, address: u64, length: usize) -> Option<&[u8]>;

    /// A register that exceptions use, by its name in lower case: `psp`, `mepc`, `elr_el1`.
    fn system_register(&mut self, _name: &str) -> Option<u64> {
        None
    }

    /// Whether its program counter is a return address, as where a kernel has switched it out.
    fn is_returning(&self) -> bool {
        false
    }
}

/// Why a stack goes no further.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum End {
    /// It is whole: nothing called its outermost function.
    Root,
    UnknownMachine,
    /// The code belongs to a module whose file is missing.
    NoImage,
    /// The code was generated as the program ran, and has no file.
    Generated,
    /// The image does not say how to find this code's caller.
    NoRules,
    /// The next address is in no module's code.
    Outside,
    /// The rules lead to a place that no call returns to.
    Astray,
    /// The function never returns, so it did not keep its return address.
    NoReturn,
    /// The rest of the stack could not be read.
    Unreadable,
    /// This system register holds the way out of an exception, and could not be read.
    NoRegister(&'static str),
    TooDeep,
}

/// Remembers the rules of every address that it has seen.
pub(crate) struct Unwinder {
    machine: Option<&'static Machine>,
    order: ByteOrder,
    tables: FxHashMap<ModuleId, UnwindTables>,
    /// By address, and whether that is a return address.
    sites: FxHashMap<(Address, bool), Unwinding>,
    /// By the outermost address of a stack: whether a thread can begin in its function.
    starts: FxHashMap<Address, bool>,
    extents: Vec<Option<Range<u64>>>,
}

impl Unwinder {
    pub fn new(machine: Architecture, order: ByteOrder) -> Self {
        Self {
            machine: Machine::of(machine),
            order,
            tables: FxHashMap::default(),
            sites: FxHashMap::default(),
            starts: FxHashMap::default(),
            extents: Vec::new(),
        }
    }

    /// Reads a module's tables now, and not when a stack first needs them.
    pub fn prepare(&mut self, module: ModuleId, image: &Image) {
        if let Some(machine) = self.machine {
            let tables = UnwindTables::new(image, machine);
            tables.prepare(image);
            self.tables.insert(module, tables);
        }
    }

    /// Whether the stack is of a thread that has just taken an exception, and run none of its handler.
    pub fn is_at_vector(&self, entries: &[StackEntry], modules: &Modules) -> bool {
        let [
            StackEntry::Code(at),
            StackEntry::Exception | StackEntry::Unfinished,
            ..,
        ] = *entries
        else {
            return false;
        };
        let known = (self.tables.get(&at.module)).zip(modules[at.module].image.as_ref());
        let function = known.and_then(|(tables, image)| tables.functions(image).extent(at.offset));
        let spacing = self.machine.and_then(|machine| machine.vector_spacing);
        function.is_some_and(|it| it.start == at.offset)
            || spacing.is_some_and(|it| at.offset.is_multiple_of(it))
    }

    /// Replaces `entries` by the stack, innermost first. Unless it ends at [`End::Root`], its last
    /// entry is [`StackEntry::Unfinished`], which is the only one if `locate` does not know `pc`.
    pub fn unwind(
        &mut self,
        pc: u64,
        stopped: &mut impl Stopped,
        modules: &Modules,
        locate: impl Fn(u64) -> Option<Address>,
        entries: &mut Vec<StackEntry>,
    ) -> End {
        entries.clear();
        self.extents.clear();
        let mut end = match self.machine {
            Some(machine) => {
                let is_returning = stopped.is_returning();
                let mut frame =
                    Activation::new(pc, MemoryReader::new(stopped, machine, self.order));
                match is_returning && frame.finish_return().is_err() {
                    true => End::Astray,
                    false => self.walk(frame, modules, &locate, entries),
                }
            }
            None => {
                entries.extend(locate(pc).map(StackEntry::Code));
                End::UnknownMachine
            }
        };
        if end != End::Root && self.reaches_root(end, modules, entries) {
            end = End::Root;
        }
        if end != End::Root {
            entries.push(StackEntry::Unfinished);
        }
        self.extents.resize(entries.len(), None);
        end
    }

    /// For each entry of the latest stack: its frame's addresses, from its stack pointer to its
    /// caller's. A mark has none.
    pub fn extents(&self) -> &[Option<Range<u64>>] {
        &self.extents
    }

    fn walk(
        &mut self,
        mut frame: Activation<'_>,
        modules: &Modules,
        locate: &dyn Fn(u64) -> Option<Address>,
        entries: &mut Vec<StackEntry>,
    ) -> End {
        let machine = frame.machine();
        let mut unproven_callee = None;
        while entries.len() < MOST_STEPS {
            let is_return = frame.entered != Entered::Interrupted;
            let Some(at) = machine.unsigned_forms(frame.pc).find_map(locate) else {
                return End::Outside;
            };
            let offset = at.offset & machine.address_mask;
            let step = StackEntry::Code(Address {
                offset: offset.wrapping_sub(is_return.into()),
                ..at
            });
            let Some(image) = &modules[at.module].image else {
                entries.push(step);
                return End::NoImage;
            };
            let site =
                (self.sites.entry((Address { offset, ..at }, is_return))).or_insert_with(|| {
                    let tables = self.tables.entry(at.module);
                    let tables = tables.or_insert_with(|| UnwindTables::new(image, machine));
                    tables.site(image, offset, is_return)
                });
            if let Some((callee, has_saved_link)) = unproven_callee.take().filter(|_| is_return)
                && !matches!(site, Unwinding::Planted)
                && let call = image.call_before(offset)
                && call != Before::Call(callee)
                && !(has_saved_link && call == Before::IndirectCall)
            {
                return End::NoRules;
            }
            let way = match site {
                Unwinding::NoCode => return End::Outside,
                Unwinding::Planted if frame.entered == Entered::Called => {
                    return self.begin(modules, entries);
                }
                Unwinding::Planted => return End::Astray,
                Unwinding::AfterNoCall(_) if frame.entered != Entered::Switched => {
                    return End::Astray;
                }
                // The kernel chose this return address, so it stands for no call.
                Unwinding::Trampoline(way) if is_return => way,
                Unwinding::Trampoline(way)
                | Unwinding::Plain(way)
                | Unwinding::AfterNoCall(way) => {
                    entries.push(step);
                    way
                }
            };
            let exit = way.rule.as_ref().map(|rule| &rule.exit);
            let has_saved_link = matches!(exit, Some(Exit::To(Origin::Saved(_), _)));
            unproven_callee = way.if_called.map(|callee| (callee, has_saved_link));
            let is_outermost = matches!(exit, Some(Exit::To(Origin::Lost, _)));
            let outcome = (way.rule.as_ref().ok_or(End::NoRules)).and_then(|it| frame.leave(it));
            // A frame that could not even begin to be left still has its own stack pointer.
            let extent =
                (frame.left.take()).or_else(|| frame.register(machine.sp).ok().map(|sp| sp..sp));
            if entries.last() == Some(&step) {
                self.extents.resize(entries.len() - 1, None);
                self.extents.push(extent);
            }
            match outcome {
                // Every stack of a process ends so, and most need no symbols until then.
                Err(End::Root) if is_outermost && !machine.is_read() => return End::Root,
                Err(End::Root) => return self.begin(modules, entries),
                Err(end) => {
                    entries.extend(way.is_handler.then_some(StackEntry::Exception));
                    return end;
                }
                Ok(()) => {}
            }
            if frame.entered == Entered::Interrupted {
                entries.push(StackEntry::Exception);
            }
        }
        End::TooDeep
    }

    /// The end of a stack whose outermost function has no return address. A wrong rule finds zeros
    /// and pointers to functions too, so this is a root only where a thread can begin.
    fn begin(&mut self, modules: &Modules, entries: &[StackEntry]) -> End {
        let can_start = entries
            .last()
            .and_then(|it| it.address())
            .is_some_and(|at| {
                *self.starts.entry(at).or_insert_with(|| {
                    let known =
                        (self.tables.get_mut(&at.module)).zip(modules[at.module].image.as_ref());
                    known.is_some_and(|(tables, image)| tables.can_start(image, at.offset))
                })
            });
        if can_start { End::Root } else { End::Astray }
    }

    /// Whether a walk that failed did so in the function where its thread began.
    fn reaches_root(&mut self, end: End, modules: &Modules, entries: &mut Vec<StackEntry>) -> bool {
        let Some(&StackEntry::Code(last)) = entries.last() else {
            return false;
        };
        let (Some(image), Some(tables)) =
            (&modules[last.module].image, self.tables.get(&last.module))
        else {
            return false;
        };
        let functions = tables.functions(image);
        // Where the return address is not kept, its register is left over from the last call made.
        if let [.., StackEntry::Code(inner), _] = entries[..]
            && matches!(end, End::NoReturn | End::NoRules)
            && inner.module == last.module
            && functions.are_one(inner.offset, last.offset)
        {
            entries.pop();
            self.extents.truncate(entries.len());
        }
        functions.is_root(last.offset)
    }
}

/// The names that servers give to the program counter.
pub(crate) const PC_NAMES: [&str; 4] = ["pc", "rip", "eip", "r15"];

/// By number in DWARF: the names that servers give to each general register.
pub(crate) fn register_names(machine: Architecture) -> Vec<Vec<String>> {
    let names = |machine: &Machine| (0..machine.registers).map(machine.names).collect();
    Machine::of(machine).map(names).unwrap_or_default()
}

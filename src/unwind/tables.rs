//! All that one image says about unwinding, and what follows from it for one address.
//!
//! The rule from the code is used if the function's returns agree with its start, or if its tables do.
//! A function that never returns uses its tables, or else the code if the caller is seen to call it.
//! Where the paths disagree or lose the frame, the code from the address to the nearest returns is
//! tried before the tables. An address that no path or symbol covers, or one in a very long function,
//! uses DWARF, then the code up to the nearest returns or `.ARM.exidx`.

use std::cell::OnceCell;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Functions;
use super::cfi::{Cfi, FrameSection};
use super::exidx::Exidx;
use super::machine::Machine;
use super::reading::{FrameRule, Kind, Reader, Reading};
use super::rule::{Entered, Exit, Origin, Rule};
use crate::image::Image;
use crate::image::code::Before;

/// A longer function is no handler of traps, and no leaf in assembly. This bounds what is scanned.
const LONGEST_SCAN: u64 = 16 << 10;

/// libgcc's helpers for a `switch` in Thumb, which return to the case that they pick.
const CASE_HELPERS: &str = "__gnu_thumb1_case_";
/// FreeRTOS's return address for tasks. It may follow a call that ends the function before it.
const TASK_EXIT: &str = "prvTaskExitError";

/// What an address in a stack is.
pub(super) enum Unwinding {
    NoCode,
    Plain(Way),
    /// It asks the kernel to return from a signal.
    Trampoline(Way),
    /// The start of a function that no call precedes. A kernel gives such a return address to a
    /// new task, to catch it if it returns.
    Planted,
    AfterNoCall(Way),
}

/// The way out of a frame.
#[derive(Default)]
pub(super) struct Way {
    /// Without one, the stack ends here.
    pub rule: Option<Rule>,
    /// The rule holds only if the caller that it leads to has called this address, for the code may
    /// be an exception's vector, or a part of another function.
    pub if_called: Option<u64>,
    /// The code returns from a trap.
    pub is_handler: bool,
}

pub(super) struct UnwindTables {
    machine: &'static Machine,
    /// The more exact first.
    cfi: Vec<Cfi>,
    exidx: Option<Exidx>,
    /// Most stacks can do without.
    functions: OnceCell<Functions>,
    /// By the start of the function.
    readings: FxHashMap<u64, Reading>,
}

impl From<Option<Rule>> for Way {
    fn from(rule: Option<Rule>) -> Self {
        let is_handler = matches!(
            rule,
            Some(Rule {
                exit: Exit::ExceptionLink,
                ..
            })
        );
        Self {
            rule,
            if_called: None,
            is_handler,
        }
    }
}

impl UnwindTables {
    pub fn new(image: &Image, machine: &'static Machine) -> Self {
        let mut tables = Self {
            machine,
            cfi: Vec::new(),
            exidx: machine.has_exidx.then(|| Exidx::new(image)).flatten(),
            functions: OnceCell::new(),
            readings: FxHashMap::default(),
        };
        // The linker moves what it drops to address zero, where firmware has real code.
        let is_live = |range: &Range<u64>| {
            range.start != 0
                || image.has_function_at_zero()
                    && (tables.functions(image).extent(0)).is_some_and(|it| it == *range)
        };
        let kinds = [FrameSection::Debug, FrameSection::Exceptions].into_iter();
        let cfi = kinds.filter_map(|kind| Cfi::new(kind, image, machine, is_live));
        tables.cfi = cfi.collect();
        tables
    }

    pub fn functions(&self, image: &Image) -> &Functions {
        self.functions.get_or_init(|| match self.machine.is_read() {
            true => Functions::new(image),
            false => Functions::listed(image),
        })
    }

    /// Does now what would otherwise lengthen the first halts.
    pub fn prepare(&self, image: &Image) {
        let functions = self.functions(image);
        if self.machine.is_read() {
            functions.targets(image);
        }
    }

    pub fn site(&mut self, image: &Image, address: u64, is_return: bool) -> Unwinding {
        if let Some(rule) = self.signal_frame(image, address, is_return) {
            return Unwinding::Trampoline(Some(rule).into());
        }
        let starts_function =
            |tables: &Self| is_return && tables.functions(image).starts_at(address);
        if !image.is_code_at(address.wrapping_sub(is_return.into())) {
            return match starts_function(self) {
                true => Unwinding::Planted,
                false => Unwinding::NoCode,
            };
        }
        let way = self.way(image, address, is_return);
        if !is_return || image.call_before(address) != Before::NoCall {
            let is_exit = self.machine.is_read()
                && starts_function(self)
                && self.functions(image).has_prefix(address, TASK_EXIT);
            return if is_exit {
                Unwinding::Planted
            } else {
                Unwinding::Plain(way)
            };
        }
        match &way.rule {
            Some(Rule {
                exit: Exit::To(_, Entered::Interrupted),
                ..
            }) if !way.is_handler => Unwinding::Trampoline(way),
            _ if starts_function(self) => Unwinding::Planted,
            _ => Unwinding::AfterNoCall(way),
        }
    }

    /// Whether a thread can begin in the function that holds `address`. It cannot in a handler, nor
    /// in an ordinary function: one that is called by name, and returns.
    pub fn can_start(&mut self, image: &Image, address: u64) -> bool {
        let kind = self.read(image, address).map(|it| it.kind);
        let functions = self.functions(image);
        let Some(Range { start, .. }) = functions.routine(address) else {
            return true;
        };
        let is_ordinary = || {
            kind != Some(Kind::Unproven)
                && functions.is_called(image, start)
                && !functions.is_jumped_to(image, start)
        };
        functions.is_root(address)
            || kind != Some(Kind::Handler) && !functions.is_vector(start) && !is_ordinary()
    }

    /// A signal's handler returns to the first of two instructions. A thread may stop at either.
    fn signal_frame(&self, image: &Image, address: u64, is_return: bool) -> Option<Rule> {
        let lengths: &[u64] = if is_return { &[0] } else { &[0, 2, 4, 7] };
        lengths.iter().find_map(|&first| {
            let start = address.checked_sub(first)?;
            let up_to = |end| (self.machine.signal_frame)(image.bytes_at(start..end));
            up_to(address.saturating_add(16)).filter(|_| up_to(address).is_none())
        })
    }

    /// What is proven by the code comes first, then what the tables say, then the rest.
    fn way(&mut self, image: &Image, address: u64, is_return: bool) -> Way {
        let within = address.wrapping_sub(is_return.into());
        let described = self.described(image, within);
        if !self.machine.is_read() {
            return match described {
                None if !is_return => self.leaf(image, address),
                _ => described.into(),
            };
        }
        let reading = self.read(image, within);
        let kind = reading.map(|it| it.kind).unwrap_or_default();
        let finding = reading.and_then(|it| it.at(address, is_return).cloned());
        let reader = self.reader(image);
        let start = reader.functions.routine(within).map(|it| it.start);
        let ahead = || {
            let mut rule = reader.ahead(address, is_return)?;
            if reader.functions.has_prefix(within, CASE_HELPERS)
                && let Exit::To(_, entered) = &mut rule.exit
            {
                *entered = Entered::Switched;
            }
            Some(rule)
        };
        let exit = described.as_ref().map(|it| &it.exit);
        let is_context = matches!(exit, Some(Exit::To(_, Entered::Interrupted)));
        let is_outermost = matches!(exit, Some(Exit::To(Origin::Lost, _)));
        // The tables vouch for the start of the function, even if they are wrong further on.
        let is_entry =
            || start.and_then(|at| self.described(image, at)) == Some(self.machine.at_entry());
        let of_body = || self.of_body(image, address, is_return);
        let mut if_called = None;
        let rule = match (kind, finding) {
            (Kind::Handler, Some(FrameRule::Rule(read))) => Some(Rule::clone(&read)),
            // Compilers describe a handler as if it had been called.
            (Kind::Handler, _) => ahead().or(described.filter(|_| is_context)),
            _ if is_context || is_outermost => described,
            (_, Some(FrameRule::Ambiguous)) | (Kind::Leaping, Some(FrameRule::Lost)) => None,
            (_, Some(FrameRule::Rule(read))) if kind == Kind::Returning || is_entry() => {
                Some(Rule::clone(&read))
            }
            (_, Some(FrameRule::Rule(read))) => described.or_else(of_body).or_else(|| {
                if_called = start;
                Some(Rule::clone(&read))
            }),
            (_, Some(FrameRule::Lost)) => ahead().or(described).or_else(of_body),
            (_, None) if is_return => described.or_else(of_body).or_else(ahead),
            (_, None) => described.or_else(ahead).or_else(of_body),
        };
        Way {
            rule,
            if_called,
            is_handler: kind == Kind::Handler,
        }
    }

    fn reader<'a>(&'a self, image: &'a Image) -> Reader<'a> {
        Reader {
            image,
            machine: self.machine,
            functions: self.functions(image),
        }
    }

    /// What the code of the function that holds `address` shows, on a machine whose code is read.
    fn read(&mut self, image: &Image, address: u64) -> Option<&Reading> {
        self.machine.is_read().then_some(())?;
        let start = self.functions(image).routine(address)?.start;
        if !self.readings.contains_key(&start) {
            let reading = self.reader(image).function(address).unwrap_or_default();
            self.readings.insert(start, reading);
        }
        self.readings.get(&start)
    }

    /// By DWARF's tables.
    fn described(&self, image: &Image, address: u64) -> Option<Rule> {
        let (mut rule, function) = self.cfi.iter().find_map(|cfi| cfi.rule(address))?;
        (self.machine.mend)(&mut rule, code_of(image, &function));
        Some(rule)
    }

    /// By ARM's tables, which know neither prologues nor epilogues.
    fn of_body(&self, image: &Image, address: u64, is_return: bool) -> Option<Rule> {
        let rule = (self.exidx.as_ref()?).rule(image, address.wrapping_sub(is_return.into()))?;
        (is_return || self.reader(image).is_in_body(address, &rule)).then_some(rule)
    }

    /// A stub, a leaf in assembly, or any function at its first instruction.
    fn leaf(&self, image: &Image, address: u64) -> Way {
        let is_leaf = |function: &Range<u64>| {
            let code = code_of(image, function);
            function.start == address || !code.is_empty() && (self.machine.keeps_stack)(code)
        };
        let function = self.functions(image).extent(address).filter(is_leaf);
        Way {
            rule: function.as_ref().map(|_| self.machine.at_entry()),
            if_called: function.map(|it| it.start),
            is_handler: false,
        }
    }
}

fn code_of<'a>(image: &'a Image, function: &Range<u64>) -> &'a [u8] {
    match function.end.wrapping_sub(function.start) {
        ..=LONGEST_SCAN => image.bytes_at(function.clone()),
        _ => &[],
    }
}

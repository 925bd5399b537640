//! All that one image says about unwinding, and what follows from it for one address.

use std::cell::OnceCell;
use std::ops::Range;

use super::Functions;
use super::cfi::{Cfi, FrameSection};
use super::exidx::Exidx;
use super::machine::{Machine, arm_edges};
use super::rule::{Entered, Exit, Rule};
use crate::image::Image;
use crate::image::code::Before;

/// A longer function is no handler of traps, and no leaf in assembly. This bounds what is scanned.
const LONGEST_SCAN: u64 = 16 << 10;

/// What an address in a stack is. Without a rule, the stack ends there.
pub(super) enum Unwinding {
    NoCode,
    Plain(Option<Rule>),
    /// It asks the kernel to return from a signal.
    Trampoline(Rule),
    /// The start of a function that no call precedes. A kernel gives such a return address to a
    /// new task, to catch it if it returns.
    Planted,
    AfterNoCall(Option<Rule>),
    /// It has no rules, but has not touched the stack. The rule holds only if the caller that it
    /// leads to has called this address, for the code may be an exception's vector instead.
    Leaf(Rule, u64),
}

pub(super) struct UnwindTables {
    machine: &'static Machine,
    /// The more exact first.
    cfi: Vec<Cfi>,
    exidx: Option<Exidx>,
    /// Most stacks can do without.
    functions: OnceCell<Functions>,
}

impl UnwindTables {
    pub fn new(image: &Image, machine: &'static Machine) -> Self {
        let mut tables = Self {
            machine,
            cfi: Vec::new(),
            exidx: machine.has_exidx.then(|| Exidx::new(image)).flatten(),
            functions: OnceCell::new(),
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
        self.functions.get_or_init(|| Functions::new(image))
    }

    pub fn site(&self, image: &Image, address: u64, is_return: bool) -> Unwinding {
        if let Some(rule) = self.signal_frame(image, address, is_return) {
            return Unwinding::Trampoline(rule);
        }
        let within = address.wrapping_sub(is_return.into());
        let is_after_call = !is_return || image.call_before(address) != Before::NoCall;
        let starts_function = || {
            let extent = self.functions(image).extent(address);
            extent.is_some_and(|extent| extent.start == address)
        };
        if !image.is_code_at(within) {
            return match is_return && starts_function() {
                true => Unwinding::Planted,
                false => Unwinding::NoCode,
            };
        }
        match self.rule(image, within, is_return) {
            None if !is_return => self.leaf(image, address).unwrap_or(Unwinding::Plain(None)),
            rule if is_after_call => Unwinding::Plain(rule),
            Some(rule) if matches!(rule.exit, Exit::To(_, Entered::Interrupted)) => {
                Unwinding::Trampoline(rule)
            }
            _ if starts_function() => Unwinding::Planted,
            rule => Unwinding::AfterNoCall(rule),
        }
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

    fn rule(&self, image: &Image, address: u64, is_return: bool) -> Option<Rule> {
        let described = self.cfi.iter().find_map(|cfi| cfi.rule(address));
        let (mut rule, function) = match described {
            Some(found) => found,
            None => (self.arms_rule(image, address, is_return)?, address..address),
        };
        let code = code_of(image, &function);
        match (&rule.exit, (self.machine.trap)(code)) {
            // Compilers describe a handler as if it had been called.
            (Exit::To(_, Entered::Called), Some(trap)) => rule.exit = Exit::Trap(trap),
            (Exit::To(_, Entered::Interrupted), _) => {
                (self.machine.mend_exception)(&mut rule, code)
            }
            _ => {}
        }
        Some(rule)
    }

    fn arms_rule(&self, image: &Image, address: u64, is_return: bool) -> Option<Rule> {
        let of_body = self.exidx.as_ref()?.rule(image, address)?;
        if is_return {
            return Some(of_body);
        }
        let function = self.functions(image).extent(address);
        let done = function.map(|it| image.bytes_at(it.start..address));
        let next = image.bytes_at(address..address.saturating_add(arm_edges::REACH));
        arm_edges::rule(of_body, done, next)
    }

    /// A stub, a leaf in assembly, or any function at its first instruction.
    fn leaf(&self, image: &Image, address: u64) -> Option<Unwinding> {
        let function = self.functions(image).extent(address)?;
        let code = code_of(image, &function);
        (function.start == address || !code.is_empty() && (self.machine.keeps_stack)(code))
            .then(|| Unwinding::Leaf(self.machine.at_entry(), function.start))
    }
}

fn code_of<'a>(image: &'a Image, function: &Range<u64>) -> &'a [u8] {
    match function.end.wrapping_sub(function.start) {
        ..=LONGEST_SCAN => image.bytes_at(function.clone()),
        _ => &[],
    }
}

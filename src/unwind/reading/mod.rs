//! Rules that are worked out from the code itself, for ARM, Thumb and RISC-V.
//!
//! Tables are missing or wrong just where firmware spends much of its time: in epilogues, in the
//! entries of traps, and in the assembly of its libraries. So a function is read once, from its
//! start along all its paths, to learn where the caller's registers are at each instruction.
//!
//! GCC's tables do not describe Thumb-1 epilogues. The analysis handles frames that are large, vary in
//! size or exist only on some paths, code that falls through or branches into another function, `bl` as
//! a far jump, `switch` tables, helpers such as `__riscv_save_N` and `__gnu_mcount_nc`, and Zcmp's
//! `cm.push` and `cm.pop`. A RISC-V trap entry is analyzed like any function. It may keep the
//! interrupted stack pointer in a register (NuttX), in `mscratch`, or in the current task (FreeRTOS).
//! Once it has saved `mepc` on a stack, the server need not provide that register. FreeRTOS's port with
//! `configENABLE_FPU` has frames of two sizes, so its traps cannot be unwound.

mod caller;
mod helper;
mod listing;
mod paths;
mod state;

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Functions;
use super::machine::Machine;
use super::rule::{Origin, Rule};
use crate::image::Image;
use crate::image::operation::{FIRST_SYSTEM_REGISTER, Register};
use caller::{Caller, Prefer};
use listing::Listing;
use paths::{Departure, FlowAnalysis};
use state::{MachineState, Term, Value};

/// A longer function is left to its tables. In bytes.
const LONGEST_FUNCTION: u64 = 128 << 10;
/// Loops are read again until nothing changes, which takes a few visits.
const VISITS_PER_BYTE: usize = 16;
/// The visits for code beyond a function's end, and for a reading from the middle of one.
const VISITS_AHEAD: usize = 1024;

/// What the ways out of a function show it to be.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Kind {
    /// It returns, with the frame that its start leads one to expect.
    Returning,
    /// It returns from a trap.
    Handler,
    /// It goes on with another stack, as `longjmp` does.
    Leaping,
    /// Nothing shows that it is entered by a call at its start.
    #[default]
    Unproven,
}

/// What was learnt of one function.
#[derive(Default)]
pub(super) struct Reading {
    pub kind: Kind,
    /// By address, and whether that is a return address. Code that no path reaches is missing.
    rules: FxHashMap<(u64, bool), FrameRule>,
}

#[derive(Clone)]
pub(super) enum FrameRule {
    Rule(Rc<Rule>),
    /// The return address or the stack pointer is in no place that is known.
    Lost,
    /// The frame depends on the processor's flags.
    Ambiguous,
}

/// An image's code, with what is needed to read it.
#[derive(Clone, Copy)]
pub(super) struct Reader<'a> {
    pub image: &'a Image,
    pub machine: &'static Machine,
    pub functions: &'a Functions,
}

impl Reading {
    pub fn at(&self, address: u64, is_return: bool) -> Option<&FrameRule> {
        self.rules.get(&(address, is_return))
    }
}

impl<'a> Reader<'a> {
    /// Reads the function that holds `address`, from its start.
    pub fn function(self, address: u64) -> Option<Reading> {
        let extent = self.functions.routine(address)?;
        let size = Some(extent.end - extent.start).filter(|&it| it <= LONGEST_FUNCTION)?;
        let mut listing = self.listing(address)?;
        let starts = listing.inner_starts();
        let budget = VISITS_AHEAD + VISITS_PER_BYTE * size as usize;
        let mut paths = FlowAnalysis::from(extent.start, &mut listing, budget);
        paths.add_cases(&starts);
        (paths.budget > 0).then_some(())?;
        paths.budget = paths.budget.min(16 * VISITS_AHEAD);
        paths.leave_function();

        let (kind, caller) = self.caller(&paths, extent.start);
        let stops = paths.states.range(extent.clone());
        let stops = stops.map(|(&at, state)| ((at, false), state, Prefer::Stack));
        let returns = paths.returns.range(extent.start..=extent.end);
        let returns = returns.map(|(&at, it)| ((at, true), &it.state, it.prefer));
        let mut last = FrameRule::Lost;
        let rules = stops.chain(returns).map(|(key, state, prefer)| {
            let rule = caller
                .as_ref()
                .and_then(|it| it.rule(state, &paths.formulas, prefer));
            last = match (rule, &last) {
                _ if !key.1 && paths.ambiguous.contains(&key.0) => FrameRule::Ambiguous,
                (Some(rule), FrameRule::Rule(same)) if rule == **same => last.clone(),
                (rule, _) => rule.map_or(FrameRule::Lost, |it| FrameRule::Rule(it.into())),
            };
            (key, last.clone())
        });
        let rules = rules.collect();
        Some(Reading { kind, rules })
    }

    /// The rule that follows from the code between `address` and the nearest ways out.
    pub fn ahead(self, address: u64, is_return: bool) -> Option<Rule> {
        let mut listing = self.listing(address.wrapping_sub(is_return.into()))?;
        if is_return {
            listing.past_padding(address)?;
        }
        let mut paths = FlowAnalysis::from(address, &mut listing, VISITS_AHEAD);
        paths.leave_function();
        let departure =
            agreed(paths.departures.values()).filter(|it| !it.leaps(&paths.formulas))?;
        let caller = Caller::on_departure(departure)?;
        caller.rule(
            &MachineState::at_origin(self.machine),
            &paths.formulas,
            Prefer::Stack,
        )
    }

    /// Whether a rule that holds at a function's calls also holds at `address`. It does if the
    /// register of its base stays the same until the next calls.
    pub fn is_in_body(self, address: u64, rule: &Rule) -> bool {
        let (Origin::Register(base, _), Some(mut listing)) = (&rule.base, self.listing(address))
        else {
            return false;
        };
        let paths = FlowAnalysis::from(address, &mut listing, VISITS_AHEAD);
        let is_built = |state: &MachineState| state.get(*base) == Some(Value::initial(*base));
        !paths.returns.is_empty() && paths.returns.values().all(|it| is_built(&it.state))
    }

    fn listing(self, address: u64) -> Option<Listing<'a>> {
        self.machine.is_read().then_some(())?;
        Listing::new(self.image, self.machine, self.functions, address)
    }

    /// What kind of function begins at `start`, and what its caller held, if that is certain.
    fn caller(self, paths: &FlowAnalysis<'_, '_>, start: u64) -> (Kind, Option<Caller>) {
        let machine = self.machine;
        let called = Caller::on_arrival(machine, None).filter(|_| !paths.has_clash);
        let (traps, returns): (Vec<_>, Vec<_>) =
            paths.departures.values().partition(|it| it.trap.is_some());
        let is_on_same_stack =
            |it: &&Departure| (it.state.sp()).is_some_and(|sp| matches!(sp.term, Term::Initial(_)));
        let leaps = |it: &Departure| it.leaps(&paths.formulas);
        let returns: Vec<_> = returns.into_iter().filter(is_on_same_stack).collect();
        if !returns.is_empty() {
            let by_other_link = machine.other_link.map(Value::initial);
            let caller = match agreed(returns.into_iter()).filter(|_| !paths.has_clash) {
                // Helpers of prologues share their last instructions, with frames of different sizes.
                Some(departure) if departure.to == by_other_link => None,
                Some(departure) if departure.state.has_initial_sp() => called,
                departure => departure.and_then(Caller::on_departure),
            };
            return (Kind::Returning, caller);
        }
        match traps.first() {
            // Start-up code may change its privilege by a return from no trap.
            Some(_) if self.functions.is_root(start) => (Kind::Unproven, called),
            Some(trap) if begins_trap(paths, trap) => {
                (Kind::Handler, Caller::on_arrival(machine, trap.trap))
            }
            Some(_) if !self.functions.is_called(self.image, start) => (
                Kind::Handler,
                agreed(traps.into_iter()).and_then(Caller::on_departure),
            ),
            None if paths.departures.values().any(leaps) => (Kind::Leaping, called),
            _ => (Kind::Unproven, called),
        }
    }
}

/// One of the ways out, if they all lead to the same place.
fn agreed<'d>(mut departures: impl Iterator<Item = &'d Departure>) -> Option<&'d Departure> {
    let key = |it: &Departure| (it.to, it.state.sp(), it.trap);
    let first = departures.next()?;
    departures.all(|it| key(it) == key(first)).then_some(first)
}

/// Whether the origin is where a trap enters. Such code takes note of the interrupted address or
/// returns to it, and it saves the registers or keeps to the interrupted stack.
fn begins_trap(paths: &FlowAnalysis<'_, '_>, departure: &Departure) -> bool {
    let initial = |register: Option<Register>| register.map(Value::initial);
    let (pc, link) = (
        initial(departure.trap),
        initial(departure.state.machine.link),
    );
    let holds_pc = |state: &MachineState| (0..FIRST_SYSTEM_REGISTER).any(|it| state.get(it) == pc);
    let saves_link = |state: &MachineState| state.slots().iter().any(|it| Some(it.1) == link);
    (departure.to == pc || paths.states.values().any(holds_pc))
        && (departure.state.has_initial_sp() || paths.states.values().any(saves_link))
}

//! Turns what a caller's registers held into a rule, by finding where those values are now.

use super::paths::Departure;
use super::state::{Formula, Formulas, MachineState, Term, Value};
use crate::image::operation::{FIRST_SYSTEM_REGISTER, Register, TEMPORARY};
use crate::unwind::machine::Machine;
use crate::unwind::rule::{Entered, Exit, Origin, Rule};

/// A kernel keeps a task's registers behind a pointer to a pointer, at an address.
const MOST_INDIRECTIONS: u32 = 4;

/// The code that a function returns to.
pub(super) struct Caller {
    pc: Value,
    state: MachineState,
    entered: Entered,
}

/// Where to look first for a saved register.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Prefer {
    Stack,
    /// The callee is a helper that saves them, and may not have done so yet.
    Registers,
}

impl Caller {
    /// For an origin that was called, or that a trap has entered and noted in the register `trap`.
    pub fn on_arrival(machine: &'static Machine, trap: Option<Register>) -> Option<Self> {
        let to = trap.or(machine.link).map(Value::initial);
        let state = MachineState::at_origin(machine);
        Self::on_departure(&Departure { to, state, trap })
    }

    pub fn on_departure(departure: &Departure) -> Option<Self> {
        let (pc, mut state) = (departure.to?, departure.state.clone());
        let link = state.get(state.machine.link?);
        let entered = match departure.trap {
            Some(register) => {
                // What it held for an outer trap is gone.
                state.set(register, None);
                Entered::Interrupted
            }
            None if link.is_some_and(|it| it != pc) => Entered::Linked,
            None => Entered::Called,
        };
        Some(Self { pc, state, entered })
    }

    pub fn rule(&self, now: &MachineState, formulas: &Formulas, prefer: Prefer) -> Option<Rule> {
        let (machine, sp) = (now.machine, self.state.sp()?);
        // A system register costs a round trip, which is worth it only to get out of a trap.
        let registers = match self.entered {
            Entered::Interrupted => TEMPORARY,
            _ => FIRST_SYSTEM_REGISTER,
        };
        let places = Places {
            now,
            formulas,
            sp,
            registers,
        };
        let saved = |value: Option<Value>| {
            let value = value.filter(|it| it.term != Term::Zero)?;
            let exact = (now.slots().iter()).filter(|it| it.1 == value && prefer == Prefer::Stack);
            let mut on_stack = exact.filter_map(|it| places.word_at(it.0, MOST_INDIRECTIONS));
            on_stack
                .next()
                .or_else(|| places.find(value, MOST_INDIRECTIONS))
        };
        let matters = |&register: &Register| match self.entered {
            Entered::Called => machine.preserves(register),
            _ => machine.has(register) && register != machine.sp,
        };
        let moved = (0..TEMPORARY).filter(matters).filter_map(|register| {
            let origin = saved(self.state.get(register)).unwrap_or(Origin::Lost);
            (origin != Origin::Register(register, 0)).then_some((register, origin))
        });
        Some(Rule {
            base: Places {
                sp: Value::constant(0),
                ..places
            }
            .find(sp, MOST_INDIRECTIONS)?,
            exit: Exit::To(saved(Some(self.pc))?, self.entered),
            saved: moved.collect(),
        })
    }
}

#[derive(Clone, Copy)]
struct Places<'a> {
    now: &'a MachineState,
    formulas: &'a Formulas,
    /// The value of the rule's base.
    sp: Value,
    /// The registers below this number are searched.
    registers: Register,
}

impl Places<'_> {
    /// Follows at most `depth` pointers.
    fn find(&self, value: Value, depth: u32) -> Option<Origin> {
        if let Some(constant) = value.as_constant() {
            return Some(Origin::Constant(constant));
        }
        let machine = self.now.machine;
        let distance =
            |held: Value| (held.term == value.term).then(|| value.offset.wrapping_sub(held.offset));
        let in_register = |register| {
            Some(Origin::Register(
                register,
                distance(self.now.get(register)?)?,
            ))
        };
        let own = match value.term {
            Term::Initial(register) => register,
            _ => machine.sp,
        };
        let mut registers = [machine.sp, own].into_iter().chain(0..self.registers);
        let in_slot = || {
            // Trying more than the first could take exponential time.
            let mut slots = self.now.slots().iter();
            let &(address, held) =
                slots.find(|it| it.1.term == value.term && it.0.term != value.term)?;
            Some(self.word_at(address, depth)?.plus(distance(held)?))
        };
        let worked_out = || match self.formulas.of(value.term)? {
            Formula::WordAt(address) => self.word_at(address, depth),
            Formula::Combined(operator, a, b) => {
                let depth = depth.checked_sub(1)?;
                Some(Origin::Combined(
                    operator,
                    [self.find(a, depth)?, self.find(b, depth)?].into(),
                ))
            }
        };
        (registers.find_map(in_register).or_else(in_slot))
            .or_else(|| Some(worked_out()?.plus(value.offset)))
    }

    fn word_at(&self, address: Value, depth: u32) -> Option<Origin> {
        match address.term == self.sp.term && address.term != Term::Zero {
            true => Some(Origin::Saved(address.offset.wrapping_sub(self.sp.offset))),
            false => Some(Origin::At(
                self.find(address, depth.checked_sub(1)?)?.into(),
            )),
        }
    }
}

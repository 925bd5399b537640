//! What the registers and the stack hold at one instruction, in terms of what they held at the
//! origin, where the reading began.

use rustc_hash::FxHashMap;

use crate::image::operation::{
    Control, Destination, Effect, FIRST_SYSTEM_REGISTER, Operation, Register, Source, TEMPORARY,
};
use crate::unwind::machine::Machine;
use crate::unwind::rule::Operator;

/// A prologue's stores come first, and no machine saves more registers than this.
const MOST_SLOTS: usize = 48;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Term {
    Zero,
    /// What a register held at the origin.
    Initial(Register),
    /// The result of the formula that has this number.
    Derived(u32),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Value {
    pub term: Term,
    pub offset: i64,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Formula {
    WordAt(Value),
    Combined(Operator, Value, Value),
}

/// Gives each formula a number, so that values stay small.
#[derive(Default)]
pub(super) struct Formulas {
    list: Vec<Formula>,
    numbers: FxHashMap<Formula, u32>,
}

#[derive(Clone)]
pub(super) struct MachineState {
    pub machine: &'static Machine,
    registers: [Option<Value>; TEMPORARY as usize + 1],
    /// The addresses that have been stored to, and their contents, oldest first. A store to an
    /// unknown address is taken to miss these, as it does in any program that works.
    slots: Vec<(Value, Value)>,
}

impl Value {
    pub fn initial(register: Register) -> Self {
        let term = Term::Initial(register);
        Self { term, offset: 0 }
    }

    pub fn constant(offset: i64) -> Self {
        let term = Term::Zero;
        Self { term, offset }
    }

    pub fn as_constant(self) -> Option<i64> {
        (self.term == Term::Zero).then_some(self.offset)
    }

    pub fn is_below(self, other: Self) -> bool {
        self.term == other.term && self.offset < other.offset
    }
}

impl Formulas {
    fn result(&mut self, formula: Formula) -> Value {
        let number = *self.numbers.entry(formula).or_insert_with(|| {
            self.list.push(formula);
            self.list.len() as u32 - 1
        });
        let term = Term::Derived(number);
        Value { term, offset: 0 }
    }

    pub fn of(&self, term: Term) -> Option<Formula> {
        match term {
            Term::Derived(number) => self.list.get(number as usize).copied(),
            _ => None,
        }
    }
}

impl MachineState {
    pub fn at_origin(machine: &'static Machine) -> Self {
        let initial = |number| machine.has(number).then(|| Value::initial(number));
        Self {
            machine,
            registers: std::array::from_fn(|number| initial(number as Register)),
            slots: Vec::new(),
        }
    }

    pub fn get(&self, register: Register) -> Option<Value> {
        *self.registers.get(usize::from(register))?
    }

    pub fn sp(&self) -> Option<Value> {
        self.get(self.machine.sp)
    }

    pub fn has_initial_sp(&self) -> bool {
        self.sp() == Some(Value::initial(self.machine.sp))
    }

    pub fn slots(&self) -> &[(Value, Value)] {
        &self.slots
    }

    pub fn set(&mut self, register: Register, value: Option<Value>) {
        // An interrupt may overwrite what has been popped.
        if register == self.machine.sp
            && let (Some(old), Some(new)) = (self.sp(), value)
            && old.is_below(new)
        {
            self.slots.retain(|(address, _)| !address.is_below(new));
        }
        if let Some(place) = self.registers.get_mut(usize::from(register)) {
            *place = value;
        }
    }

    /// Applies an instruction's effects, and gives the address that it jumps to or calls.
    pub fn execute(&mut self, operation: &Operation, formulas: &mut Formulas) -> Option<Value> {
        self.apply(&operation.effects, formulas);
        let (Control::Jump(destination) | Control::Call(destination, _)) = operation.control else {
            return None;
        };
        let target = match destination {
            Destination::Fixed(address) => Some(Value::constant(address.cast_signed())),
            Destination::In(register) => self.get(register),
        };
        self.set(self.machine.pc, None);
        target
    }

    fn apply(&mut self, effects: &[Effect], formulas: &mut Formulas) {
        for effect in effects {
            match *effect {
                Effect::Set(register, source) => {
                    let value = self.evaluate(source, formulas);
                    self.set(register, value);
                }
                Effect::Store(register, base, offset) => {
                    if let Some(address) = self.plus(base, offset) {
                        self.slots.retain(|slot| slot.0 != address);
                        let value = self.get(register).filter(|_| self.slots.len() < MOST_SLOTS);
                        self.slots.extend(value.map(|value| (address, value)));
                    }
                }
            }
        }
    }

    /// Forgets what a function may change: the registers that it need not preserve, and variables.
    pub fn after_call(&mut self) {
        let machine = self.machine;
        // Assembly code keeps its return address there, around a callee that it knows.
        let holds_link = |it: &Register| self.get(*it) == machine.link.map(Value::initial);
        let spared = machine.other_link.filter(holds_link);
        for register in 0..FIRST_SYSTEM_REGISTER {
            if register != machine.sp && !machine.preserves(register) && Some(register) != spared {
                self.set(register, None);
            }
        }
        let stack = self.sp().map(|it| it.term);
        (self.slots)
            .retain(|(at, _)| matches!(at.term, Term::Initial(_)) || Some(at.term) == stack);
    }

    /// Keeps what also holds in `other`, and says whether anything was lost.
    pub fn merge(&mut self, other: &Self) -> bool {
        let (slots, mut has_changed) = (self.slots.len(), false);
        for (ours, theirs) in self.registers.iter_mut().zip(&other.registers) {
            has_changed |= ours.take_if(|it| Some(*it) != *theirs).is_some();
        }
        self.slots.retain(|slot| other.slots.contains(slot));
        has_changed || self.slots.len() < slots
    }

    fn evaluate(&self, source: Source, formulas: &mut Formulas) -> Option<Value> {
        match source {
            Source::Unknown | Source::Literal(_) => None,
            Source::Constant(value) => Some(self.wrapped(Term::Zero, value)),
            Source::Plus(register, offset) => self.plus(register, offset),
            Source::Sum(a, b) => {
                Some(self.combine(Operator::Add, self.get(a)?, self.get(b)?, formulas))
            }
            Source::Difference(a, b) => {
                Some(self.combine(Operator::Subtract, self.get(a)?, self.get(b)?, formulas))
            }
            Source::ShiftedLeft(register, by) => {
                let by = Value::constant(by.into());
                Some(self.combine(Operator::ShiftLeft, self.get(register)?, by, formulas))
            }
            Source::Memory(base, offset) => {
                let address = self.plus(base, offset)?;
                match self.slots.iter().find(|slot| slot.0 == address) {
                    Some(slot) => Some(slot.1),
                    // That part of the stack held nothing at the origin.
                    None if address.is_below(Value::initial(self.machine.sp)) => None,
                    None => Some(formulas.result(Formula::WordAt(address))),
                }
            }
        }
    }

    fn combine(&self, operator: Operator, a: Value, b: Value, formulas: &mut Formulas) -> Value {
        let term = match (operator, a.term, b.term) {
            (Operator::Add, Term::Zero, term)
            | (Operator::Add | Operator::Subtract, term, Term::Zero) => term,
            (Operator::ShiftLeft, Term::Zero, Term::Zero) => Term::Zero,
            _ => return formulas.result(Formula::Combined(operator, a, b)),
        };
        let offset = operator.apply(a.offset.cast_unsigned(), b.offset.cast_unsigned());
        self.wrapped(term, offset.cast_signed())
    }

    fn plus(&self, register: Register, offset: i64) -> Option<Value> {
        let value = self.get(register)?;
        Some(self.wrapped(value.term, value.offset.wrapping_add(offset)))
    }

    fn wrapped(&self, term: Term, offset: i64) -> Value {
        let unused = 64 - 8 * self.machine.word;
        let offset = offset << unused >> unused;
        Value { term, offset }
    }
}

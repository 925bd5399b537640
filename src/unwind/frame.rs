//! The registers of one frame, and the step to the next.

use std::ops::Range;

use gimli::{EndianSlice, EvaluationResult, Value};

use super::machine::{Machine, aarch64, cortex_m};
use super::rule::{Entered, Exit, Origin, Rule};
use super::{End, Stopped};
use crate::base::target::ByteOrder;
use crate::image::operation::TEMPORARY;

const MOST_REGISTERS: usize = TEMPORARY as usize;
const MOST_OPERATIONS: u32 = 200;

/// A walk moves down only from one stack to another, as out of a handler's. More is a loop.
const MOST_DESCENTS: u32 = 8;

/// Nothing is read until it is needed, since a read may be a round trip to a halted board.
#[derive(Debug, Clone, Copy)]
pub(super) enum Slot {
    Lost,
    /// In this register of the stopped thread.
    Live(u16),
    /// In the system register of this name.
    Named(&'static str),
    At(u64),
    Is(u64),
}

pub(super) struct MemoryReader<'a> {
    stopped: &'a mut dyn Stopped,
    machine: &'static Machine,
    order: ByteOrder,
}

pub(super) struct Activation<'a> {
    pub pc: u64,
    pub entered: Entered,
    /// The stack memory of the frame that was left last, as far as that is known.
    pub left: Option<Range<u64>>,
    slots: [Slot; MOST_REGISTERS],
    /// The slots that differ in the next frame.
    changes: Vec<(u16, Slot)>,
    reader: MemoryReader<'a>,
    descents: u32,
    /// The registers of a trap describe only the latest one.
    has_left_trap: bool,
    /// How far the walk has got on the main stack of TrustZone's other state, if it has been there.
    pub other_main_stack: Option<u64>,
}

impl<'a> MemoryReader<'a> {
    pub fn new(stopped: &'a mut dyn Stopped, machine: &'static Machine, order: ByteOrder) -> Self {
        Self {
            stopped,
            machine,
            order,
        }
    }

    fn number(&mut self, address: u64, size: usize) -> Result<u64, End> {
        let bytes = self.stopped.memory(address, size).ok_or(End::Unreadable)?;
        Ok(self.order.number(bytes))
    }

    fn value(&mut self, slot: Slot) -> Result<u64, End> {
        match slot {
            Slot::Lost => Err(End::Astray),
            Slot::Live(number) => self.stopped.register(number).ok_or(End::Unreadable),
            Slot::Named(name) => (self.stopped.system_register(name)).ok_or(End::NoRegister(name)),
            Slot::At(address) => self.number(address, self.machine.word.into()),
            Slot::Is(value) => Ok(value),
        }
    }
}

impl<'a> Activation<'a> {
    pub fn new(pc: u64, reader: MemoryReader<'a>) -> Self {
        let machine = reader.machine;
        let slot = |number| match machine.system_register(number) {
            Some(name) => Slot::Named(name),
            None if number < machine.registers => Slot::Live(number),
            None => Slot::Lost,
        };
        Self {
            pc,
            entered: Entered::Interrupted,
            left: None,
            slots: std::array::from_fn(|number| slot(number as u16)),
            changes: Vec::with_capacity(machine.registers.into()),
            reader,
            descents: 0,
            has_left_trap: false,
            other_main_stack: None,
        }
    }

    pub fn machine(&self) -> &'static Machine {
        self.reader.machine
    }

    /// Becomes the frame of the caller, or of the code that was interrupted.
    pub fn leave(&mut self, rule: &Rule) -> Result<(), End> {
        let machine = self.machine();
        if matches!(rule.exit, Exit::To(Origin::Lost, _)) {
            return Err(End::Root);
        }
        let before = (self.pc, self.register(machine.sp)?);
        let base = self.value(&rule.base, 0)?;
        self.left = Some(before.1..base);
        // Every rule is about this frame's registers, so none changes until all are found.
        self.changes.clear();
        self.changes.push((machine.sp, Slot::Is(base)));
        for (number, source) in &rule.saved {
            let found = self.find(source, base).unwrap_or(Slot::Lost);
            // In an x86's epilogue, the rules go on naming the places of what has been popped.
            let is_popped = machine.link.is_none()
                && matches!((source, found), (Origin::Saved(_), Slot::At(at)) if at < before.1);
            if !is_popped {
                self.changes.push((*number, found));
            }
        }
        match &rule.exit {
            Exit::To(source, entered) => {
                let Some(slot) = self.find(source, base)?.if_kept() else {
                    return Err(End::NoReturn);
                };
                (self.pc, self.entered) = (self.reader.value(slot)?, *entered);
                self.apply_changes();
            }
            Exit::ExceptionLink if self.has_left_trap => return Err(End::NoRules),
            Exit::ExceptionLink => {
                (self.entered, self.has_left_trap) = (Entered::Interrupted, true);
                self.apply_changes();
                aarch64::leave_exception(self)?;
            }
        }
        if self.entered == Entered::Called {
            self.finish_return()?;
        }
        let after = (self.pc, self.register(machine.sp)?);
        self.descents += u32::from(after.1 < before.1);
        match after == before || self.descents > MOST_DESCENTS {
            true => Err(End::Astray),
            false => Ok(()),
        }
    }

    fn apply_changes(&mut self) {
        for &(number, found) in &self.changes {
            if let Some(slot) = self.slots.get_mut(usize::from(number)) {
                *slot = found;
            }
        }
    }

    /// Does the rest of what a return to `pc` does.
    pub fn finish_return(&mut self) -> Result<(), End> {
        let machine = self.machine();
        self.entered = Entered::Called;
        // The call overwrote it.
        if let Some(link) = machine.link {
            self.set(link, Slot::Lost);
        }
        if self.pc == 0 || self.pc == self.wrap(u64::MAX) {
            return Err(End::Root);
        }
        if machine.has_exception_returns && cortex_m::is_exception_return(self.pc) {
            cortex_m::leave_exception(self)?;
        }
        Ok(())
    }

    pub fn register(&mut self, number: u16) -> Result<u64, End> {
        self.reader.value(self.slot(number))
    }

    pub fn system_register(&mut self, name: &'static str) -> Result<u64, End> {
        self.reader.value(Slot::Named(name))
    }

    pub fn word_at(&mut self, address: u64) -> Result<u64, End> {
        self.reader.value(Slot::At(address))
    }

    pub fn set(&mut self, number: u16, slot: Slot) {
        self.slots[usize::from(number)] = slot;
    }

    fn slot(&self, number: u16) -> Slot {
        *self.slots.get(usize::from(number)).unwrap_or(&Slot::Lost)
    }

    fn wrap(&self, address: u64) -> u64 {
        self.machine().wrap(address)
    }

    fn value(&mut self, source: &Origin, base: u64) -> Result<u64, End> {
        let slot = self.find(source, base)?;
        self.reader.value(slot)
    }

    fn find(&mut self, source: &Origin, base: u64) -> Result<Slot, End> {
        Ok(match *source {
            Origin::Lost => Slot::Lost,
            Origin::Register(number, 0) => self.slot(number),
            Origin::Register(number, offset) => {
                let value = self.register(number)?;
                Slot::Is(self.wrap(value.wrapping_add_signed(offset)))
            }
            Origin::Base(offset) => Slot::Is(self.wrap(base.wrapping_add_signed(offset))),
            Origin::Saved(offset) => Slot::At(self.wrap(base.wrapping_add_signed(offset))),
            Origin::Constant(value) => Slot::Is(self.wrap(value.cast_unsigned())),
            Origin::At(ref address) => Slot::At(self.value(address, base)?),
            Origin::Combined(operator, ref operands) => {
                let (a, b) = (
                    self.value(&operands[0], base)?,
                    self.value(&operands[1], base)?,
                );
                Slot::Is(self.wrap(operator.apply(a, b)))
            }
            Origin::Computed(ref code) => Slot::Is(self.evaluate(code, base)?),
            Origin::SavedAt(ref code) => Slot::At(self.evaluate(code, base)?),
        })
    }

    fn evaluate(&mut self, code: &[u8], base: u64) -> Result<u64, End> {
        let endian = self.reader.order.for_gimli();
        let encoding = gimli::Encoding {
            address_size: self.machine().word,
            format: gimli::Format::Dwarf32,
            version: 4,
        };
        let mut evaluation = gimli::Expression(EndianSlice::new(code, endian)).evaluation(encoding);
        evaluation.set_initial_value(base);
        evaluation.set_max_iterations(MOST_OPERATIONS);
        let mut state = evaluation.evaluate();
        loop {
            state = match state.map_err(|_| End::NoRules)? {
                EvaluationResult::Complete => break,
                EvaluationResult::RequiresMemory { address, size, .. } => {
                    let value = self.reader.number(address, size.min(8).into())?;
                    evaluation.resume_with_memory(Value::Generic(value))
                }
                EvaluationResult::RequiresRegister { register, .. } => {
                    // The stubs of x86's PLT tell from the program counter how far they have got.
                    let value = match register.0 == self.machine().pc {
                        true => self.pc,
                        false => self.register(register.0)?,
                    };
                    evaluation.resume_with_register(Value::Generic(value))
                }
                _ => return Err(End::NoRules),
            };
        }
        let result = evaluation.value_result().ok_or(End::NoRules)?;
        result.to_u64(self.wrap(u64::MAX)).map_err(|_| End::NoRules)
    }
}

impl Slot {
    fn if_kept(self) -> Option<Self> {
        (!matches!(self, Self::Lost)).then_some(self)
    }
}

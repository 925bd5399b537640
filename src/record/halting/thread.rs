//! Threads as the unwinder sees them: one that is halted, and one that its kernel has switched out.

use super::stack_memory::StackMemory;
use crate::record::fault::Fault;
use crate::record::kernel::SavedRegisters;
use crate::record::remote::debug_registers::{self, FPCCR};
use crate::record::remote::{Client, Description, Register, Stop};
use crate::unwind::Stopped;

/// A probe that has sent the main registers reads only those that are asked for. Up to so many cost
/// less one by one than all together.
const MOST_SINGLE_REGISTERS: usize = 2;

pub(super) struct Halted<'m, 'a> {
    stack: StackMemory<'m, 'a>,
    description: &'m Description,
    stop: &'m Stop,
    must_select: bool,
    /// The registers that were read one by one.
    single: Vec<(u32, Vec<u8>)>,
    /// The reply to `g`.
    general: Option<Vec<u8>>,
}

pub(super) struct SwitchedOut<'m, 'a> {
    pub stack: StackMemory<'m, 'a>,
    pub context: &'m SavedRegisters,
}

impl<'m, 'a> Halted<'m, 'a> {
    pub fn new(
        stack: StackMemory<'m, 'a>,
        description: &'m Description,
        stop: &'m Stop,
        must_select: bool,
    ) -> Self {
        Self {
            stack,
            description,
            stop,
            must_select,
            single: Vec::new(),
            general: None,
        }
    }

    pub fn pc(&mut self) -> Option<u64> {
        self.value(&self.description.pc)
    }

    fn ask<T>(&mut self, ask: impl FnOnce(&mut Client) -> Result<T, Fault>) -> Option<T> {
        self.stack.memory.ask(ask)
    }

    fn value(&mut self, register: &Register) -> Option<u64> {
        let bytes = self.bytes_of(register)?;
        (1..=8)
            .contains(&bytes.len())
            .then(|| self.stack.memory.order().number(&bytes))
    }

    fn bytes_of(&mut self, register: &Register) -> Option<Vec<u8>> {
        let Register { number, bytes, .. } = register;
        let mut known = self.stop.registers.iter().chain(&self.single);
        if let Some((_, known)) = known.find(|it| it.0 == *number) {
            return Some(known.clone());
        }
        if let Some(thread) = self.stop.thread.filter(|_| self.must_select) {
            self.ask(|client| client.select(&thread))?.then_some(())?;
            self.must_select = false;
        }
        let is_worth_asking_alone = self.general.is_none()
            && self.single.len() < MOST_SINGLE_REGISTERS
            && !(self.stop.registers.is_empty() || self.stack.memory.client().has_process());
        if is_worth_asking_alone && let Some(value) = self.ask_alone(register) {
            return Some(value);
        }
        if self.general.is_none() {
            self.general = self.ask(Client::general_registers);
        }
        match self.general.as_ref()?.get(2 * bytes.start..2 * bytes.end) {
            Some(digits) => hex::decode(digits).ok(),
            None => self.ask_alone(register),
        }
    }

    fn ask_alone(&mut self, register: &Register) -> Option<Vec<u8>> {
        let value = self.ask(|client| client.register(register))?;
        let value = value.filter(|it| it.len() == register.bytes.len())?;
        self.single.push((register.number, value.clone()));
        Some(value)
    }
}

impl Stopped for Halted<'_, '_> {
    fn register(&mut self, number: u16) -> Option<u64> {
        self.value(
            self.description
                .general
                .get(usize::from(number))?
                .as_ref()?,
        )
    }

    fn memory(&mut self, address: u64, length: usize) -> Option<&[u8]> {
        let sp = (!self.stack.has(address, length)).then(|| self.system_register("sp"));
        self.stack.read(address, length, sp.flatten())
    }

    fn system_register(&mut self, name: &str) -> Option<u64> {
        // Servers give this one only as memory.
        if name == "fpccr_s" && self.description.has_trustzone() {
            return self
                .ask(|client| debug_registers::read(client, FPCCR))?
                .map(u64::from);
        }
        self.value(self.description.named.get(name)?)
    }
}

impl Stopped for SwitchedOut<'_, '_> {
    fn register(&mut self, number: u16) -> Option<u64> {
        let mut saved = self.context.registers.iter();
        saved.find(|it| it.0 == number).map(|it| it.1)
    }

    fn memory(&mut self, address: u64, length: usize) -> Option<&[u8]> {
        self.stack.read(address, length, Some(self.context.sp))
    }

    fn system_register(&mut self, name: &str) -> Option<u64> {
        (name == "psp").then_some(self.context.sp)
    }

    fn is_returning(&self) -> bool {
        self.context.is_returning
    }
}

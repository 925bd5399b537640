//! A halted thread as the unwinder sees it, read in as few round trips as can be.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::base::target::ByteOrder;
use crate::record::fault::Fault;
use crate::record::remote::debug_registers::{self, FPCCR};
use crate::record::remote::{Client, Description, Register, Stop};
use crate::unwind::Stopped;

/// Memory ends at a multiple of this, so reading up to one is safe. Reading further is not: where
/// part of a read fails, OpenOCD gives zeros for all of it.
const GRANULE: u64 = 1024;
/// A frame's saved registers lie this close below its return address.
const SAVED_REGISTERS: u64 = 64;
/// Reads that are further apart are taken to be of different stacks.
const LARGE_FRAME: u64 = 4096;
const MOST_TOPS: usize = 1 << 14;
const MOST_READS: usize = 256;
/// A probe that has sent the main registers reads only those that are asked for. Up to so many cost
/// less one by one than all together.
const MOST_SINGLE_REGISTERS: usize = 2;

/// Reading a Cortex-M's peripherals can change them, and no stack lies there.
const PERIPHERALS: [Range<u64>; 2] = [0x4000_0000..0x6000_0000, 0xe000_0000..0x1_0000_0000];

/// Where earlier walks stopped reading, so that one request fetches just what the next will need.
#[derive(Default)]
pub(super) struct StackTops(BTreeSet<u64>);

pub(super) struct Halted<'a> {
    client: &'a mut Client,
    description: &'a Description,
    order: ByteOrder,
    stop: &'a Stop,
    must_select: bool,
    /// The registers that were read one by one.
    single: Vec<(u32, Vec<u8>)>,
    /// The reply to `g`.
    general: Option<Vec<u8>>,
    tops: &'a mut StackTops,
    /// What has been read, by address.
    blocks: Vec<(u64, Vec<u8>)>,
    /// What has been needed, for each stack that the walk was on.
    used: Vec<Range<u64>>,
    fault: Option<Fault>,
}

impl<'a> Halted<'a> {
    pub fn new(
        client: &'a mut Client,
        description: &'a Description,
        order: ByteOrder,
        stop: &'a Stop,
        must_select: bool,
        tops: &'a mut StackTops,
    ) -> Self {
        Self {
            client,
            description,
            order,
            stop,
            must_select,
            single: Vec::new(),
            general: None,
            tops,
            blocks: Vec::new(),
            used: Vec::new(),
            fault: None,
        }
    }

    pub fn pc(&mut self) -> Option<u64> {
        self.value(&self.description.pc)
    }

    /// Gives the fault, if any, that made a read fail.
    pub fn finish(self) -> Result<(), Fault> {
        let tops = &mut self.tops.0;
        if tops.len() > MOST_TOPS {
            tops.clear();
        }
        for used in self.used {
            while let Some(&passed) = tops.range(used.clone()).next() {
                tops.remove(&passed);
            }
            tops.insert(used.end);
        }
        self.fault.map_or(Ok(()), Err)
    }

    fn ask<T>(&mut self, ask: impl FnOnce(&mut Client) -> Result<T, Fault>) -> Option<T> {
        if self.fault.is_some() {
            return None;
        }
        ask(self.client).map_err(|it| self.fault = Some(it)).ok()
    }

    fn value(&mut self, register: &Register) -> Option<u64> {
        let bytes = self.bytes_of(register)?;
        (1..=8)
            .contains(&bytes.len())
            .then(|| self.order.number(&bytes))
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
            && !(self.stop.registers.is_empty() || self.client.has_process());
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

    fn fetch(&mut self, wanted: Range<u64>) -> Option<()> {
        let is_peripheral = PERIPHERALS.iter().any(|it| it.contains(&wanted.start));
        if is_peripheral && self.description.is_cortex_m() || self.blocks.len() >= MOST_READS {
            return None;
        }
        let granule = wanted.start - wanted.start % GRANULE;
        // Nothing is saved below the stack pointer.
        let sp = self.system_register("sp").filter(|&sp| sp <= wanted.start);
        let start = (wanted.start.saturating_sub(SAVED_REGISTERS) & !7).max(granule);
        let start = start.max(sp.unwrap_or(0));
        let top = self.tops.0.range(wanted.end..).next().copied();
        let end = match top.filter(|top| top - start <= 2 * LARGE_FRAME) {
            Some(top) => top,
            None => wanted.end.checked_next_multiple_of(GRANULE)?,
        };
        let end = end.min(start.saturating_add(self.client.read_size() as u64));
        for attempt in [start..end.max(wanted.end), wanted.clone()] {
            let length = (attempt.end - attempt.start) as usize;
            let bytes = self.ask(|client| client.memory(attempt.start, length))?;
            if attempt.start + bytes.len() as u64 >= wanted.end {
                self.blocks.push((attempt.start, bytes));
                return Some(());
            }
        }
        None
    }

    fn cached(&self, address: u64, length: usize) -> Option<&[u8]> {
        self.blocks.iter().rev().find_map(|(start, bytes)| {
            let offset = usize::try_from(address.checked_sub(*start)?).ok()?;
            bytes.get(offset..)?.get(..length)
        })
    }
}

impl Stopped for Halted<'_> {
    fn register(&mut self, number: u16) -> Option<u64> {
        self.value(
            self.description
                .general
                .get(usize::from(number))?
                .as_ref()?,
        )
    }

    fn memory(&mut self, address: u64, length: usize) -> Option<&[u8]> {
        let end = address.checked_add(length as u64)?;
        if self.cached(address, length).is_none() {
            self.fetch(address..end)?;
        }
        let is_near = |used: &Range<u64>| {
            used.start.saturating_sub(SAVED_REGISTERS) <= address
                && address <= used.end.saturating_add(LARGE_FRAME)
        };
        match self.used.last_mut().filter(|used| is_near(used)) {
            Some(used) => used.end = used.end.max(end),
            None => self.used.push(address..end),
        }
        self.cached(address, length)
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

//! The registers and the top of the stack that `--call-graph dwarf` copies with each sample.

use object::Architecture;

use crate::import::perf::format::sample::{Registers, SampleRecord};
use crate::unwind::Stopped;

/// How a kernel numbers registers, in `asm/perf_regs.h`.
#[derive(Clone, Copy)]
pub(super) enum Numbering {
    X86,
    Aarch64,
    Arm,
    Riscv,
}

impl Numbering {
    /// A file that lost its end names no machine, but each machine has its own set of registers.
    pub fn of(machine: Option<&str>, registers: u64) -> Option<Self> {
        match (machine, registers & 0x1_ffff_ffff) {
            (Some("x86_64" | "x86" | "i386" | "i686"), _) | (None, 0xff_0fff) => Some(Self::X86),
            (Some("aarch64" | "arm64" | "armv8l"), _) | (None, 0x1_ffff_ffff | 0x4000_0000) => {
                Some(Self::Aarch64)
            }
            (Some("riscv64" | "riscv32"), _) | (None, 0xffff_ffff) => Some(Self::Riscv),
            (Some(name), _) if name.starts_with("arm") => Some(Self::Arm),
            (None, 0xffff) => Some(Self::Arm),
            _ => None,
        }
    }

    /// The program counter and the stack pointer.
    fn pc_and_sp(self) -> (u8, u8) {
        match self {
            Self::X86 => (8, 7),
            Self::Aarch64 => (32, 31),
            Self::Arm => (15, 13),
            Self::Riscv => (0, 2),
        }
    }

    /// The link register, on the machine for which perf records it beside a chain.
    pub fn link(self) -> Option<u8> {
        matches!(self, Self::Aarch64).then_some(30)
    }

    fn of_dwarf(self, number: u16) -> Option<u8> {
        const X86_64: [u8; 17] = [0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 8];
        match (self, number) {
            (Self::X86, _) => X86_64.get(usize::from(number)).copied(),
            (Self::Aarch64, ..=32) | (Self::Arm, ..=15) | (Self::Riscv, 1..=31) => {
                number.try_into().ok()
            }
            _ => None,
        }
    }

    /// A 64-bit kernel also runs 32-bit programs, so an image's own machine goes first.
    pub fn machine(self) -> Architecture {
        match self {
            Self::X86 => Architecture::X86_64,
            Self::Aarch64 => Architecture::Aarch64,
            Self::Arm => Architecture::Arm,
            Self::Riscv => Architecture::Riscv64,
        }
    }
}

pub(super) struct Copied<'a> {
    pub pc: u64,
    pub numbering: Numbering,
    registers: Registers<'a>,
    pub stack_pointer: u64,
    stack: &'a [u8],
    /// All that unwinding has asked for.
    pub readings: Vec<Reading>,
}

/// A value that a copy had.
#[derive(Clone, Copy)]
pub(super) enum Reading {
    Register(u16, Option<u64>),
    /// By the address and the length. No rule reads more than a word.
    Memory(u64, u8, Option<[u8; 8]>),
}

impl<'a> Copied<'a> {
    /// `None` for a thread of the kernel's own.
    pub fn of(sample: &SampleRecord<'a>, numbering: Numbering) -> Option<Self> {
        let (registers, stack) = sample.registers.zip(sample.stack)?;
        let (pc, sp) = numbering.pc_and_sp();
        Some(Self {
            pc: registers.get(pc)?,
            numbering,
            registers,
            stack_pointer: registers.get(sp)?,
            stack,
            readings: Vec::new(),
        })
    }

    pub fn agrees_with(&self, readings: &[Reading]) -> bool {
        readings.iter().all(|&reading| match reading {
            Reading::Register(number, value) => self.value_of(number) == value,
            Reading::Memory(address, length, word) => self.word_at(address, length) == word,
        })
    }

    fn value_of(&self, number: u16) -> Option<u64> {
        self.registers.get(self.numbering.of_dwarf(number)?)
    }

    fn bytes_from(&self, address: u64) -> Option<&'a [u8]> {
        (self.stack).get(usize::try_from(address.checked_sub(self.stack_pointer)?).ok()?..)
    }

    fn word_at(&self, address: u64, length: u8) -> Option<[u8; 8]> {
        let bytes = self.bytes_from(address)?.get(..length.into())?;
        let padded = || std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(0));
        Some(bytes.try_into().unwrap_or_else(|_| padded()))
    }
}

impl Stopped for Copied<'_> {
    fn register(&mut self, number: u16) -> Option<u64> {
        let value = self.value_of(number);
        self.readings.push(Reading::Register(number, value));
        value
    }

    fn memory(&mut self, address: u64, length: usize) -> Option<&[u8]> {
        let size = u8::try_from(length).ok().filter(|&it| it <= 8)?;
        (self.readings).push(Reading::Memory(address, size, self.word_at(address, size)));
        self.bytes_from(address)?.get(..length)
    }
}

//! The registers and the top of the stack that `--call-graph dwarf` copies with each sample.

use linux_perf_data::linux_perf_event_reader::{RawData, Regs, SampleRecord};
use object::Architecture;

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
            (Some("aarch64" | "arm64" | "armv8l"), _) | (None, 0x1_ffff_ffff) => {
                Some(Self::Aarch64)
            }
            (Some("riscv64" | "riscv32"), _) | (None, 0xffff_ffff) => Some(Self::Riscv),
            (Some(name), _) if name.starts_with("arm") => Some(Self::Arm),
            (None, 0xffff) => Some(Self::Arm),
            _ => None,
        }
    }

    /// The program counter and the stack pointer.
    fn pc_and_sp(self) -> (u64, u64) {
        match self {
            Self::X86 => (8, 7),
            Self::Aarch64 => (32, 31),
            Self::Arm => (15, 13),
            Self::Riscv => (0, 2),
        }
    }

    fn of_dwarf(self, number: u16) -> Option<u64> {
        const X86_64: [u8; 17] = [0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 8];
        match (self, number) {
            (Self::X86, _) => X86_64.get(usize::from(number)).map(|&it| it.into()),
            (Self::Aarch64, ..=32) | (Self::Arm, ..=15) | (Self::Riscv, 1..=31) => {
                Some(number.into())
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
    numbering: Numbering,
    registers: &'a Regs<'a>,
    stack_pointer: u64,
    stack: &'a [u8],
}

impl<'a> Copied<'a> {
    /// `None` for a thread of the kernel's own.
    pub fn of(sample: &'a SampleRecord<'a>, numbering: Numbering) -> Option<Self> {
        let registers = sample.user_regs.as_ref()?;
        let (RawData::Single(stack), filled) = sample.user_stack? else {
            return None;
        };
        let (pc, sp) = numbering.pc_and_sp();
        Some(Self {
            pc: registers.get(pc)?,
            numbering,
            registers,
            stack_pointer: registers.get(sp)?,
            stack: stack.get(..usize::try_from(filled).ok()?)?,
        })
    }
}

impl Stopped for Copied<'_> {
    fn register(&mut self, number: u16) -> Option<u64> {
        self.registers.get(self.numbering.of_dwarf(number)?)
    }

    fn memory(&mut self, address: u64, length: usize) -> Option<&[u8]> {
        let start = usize::try_from(address.checked_sub(self.stack_pointer)?).ok()?;
        self.stack.get(start..)?.get(..length)
    }
}

//! What unwinding must know of each machine.

pub(super) mod aarch64;
pub(super) mod arm;
pub(crate) mod cortex_m;
mod riscv;
mod x86_64;

use object::Architecture;

use super::rule::{Entered, Exit, Origin, Rule};
use crate::image::operation::FIRST_SYSTEM_REGISTER;

/// Registers are numbered as in DWARF.
pub(super) struct Machine {
    /// The bytes in an address.
    pub word: u8,
    /// The general registers are those below this number.
    pub registers: u16,
    pub sp: u16,
    pub pc: u16,
    /// Where a call puts its return address, if not on the stack.
    pub link: Option<u16>,
    /// Where a call of a helper puts it instead.
    pub other_link: Option<u16>,
    /// A bit for each register that a function must preserve. None if the machine's code is not read.
    pub preserved: u64,
    /// What servers call the registers from [`FIRST_SYSTEM_REGISTER`] on.
    pub system_registers: &'static [&'static str],
    /// Rules may give the program counter apart from the return address.
    pub has_pc_column: bool,
    /// A return address may be one of Cortex-M's codes for leaving an exception.
    pub has_exception_returns: bool,
    /// Images may describe their frames in `.ARM.exidx`.
    pub has_exidx: bool,
    /// Corrects what the tables say of a function that leaves an exception, given its code.
    pub mend: fn(&mut Rule, &[u8]),
    /// How far apart the entries of exceptions are, where they have no symbols of their own.
    pub vector_spacing: Option<u64>,
    /// The bits of a return address that say where it is.
    pub address_mask: u64,
    /// The widths that addresses may have, where the bits above can hold a signature.
    pub address_widths: &'static [u32],
    /// What servers call a general register, in lower case.
    pub names: fn(u16) -> Vec<String>,
    /// The rule for code that begins by asking Linux to return from a signal.
    pub signal_frame: fn(&[u8]) -> Option<Rule>,
    /// Whether this code is sure to leave the stack pointer alone, on a machine that is not read.
    pub keeps_stack: fn(&[u8]) -> bool,
    /// `None` if its chains of frames are not mended.
    pub frame_pointer: Option<FramePointer>,
}

/// The register by which a kernel follows a program's frames.
#[derive(Clone, Copy)]
pub(super) struct FramePointer {
    pub register: u16,
    /// How many bytes of a function come before it is set, where the tables do not tell.
    pub set_after: fn(&[u8]) -> Option<usize>,
    /// The addresses that this code, which starts at the second argument, takes into registers.
    pub addresses_taken: fn(&[u8], u64) -> Vec<u64>,
}

impl Machine {
    pub fn of(machine: Architecture) -> Option<&'static Self> {
        match machine {
            Architecture::Aarch64 => Some(&aarch64::MACHINE),
            Architecture::Arm => Some(&arm::MACHINE),
            Architecture::Riscv32 => Some(&riscv::RV32),
            Architecture::Riscv64 => Some(&riscv::RV64),
            Architecture::X86_64 => Some(&x86_64::MACHINE),
            _ => None,
        }
    }

    /// Whether rules are also worked out from the code.
    pub fn is_read(&self) -> bool {
        self.preserved != 0
    }

    pub fn preserves(&self, register: u16) -> bool {
        self.preserved.unbounded_shr(register.into()) & 1 == 1
    }

    pub fn has(&self, register: u16) -> bool {
        register < self.registers || self.system_register(register).is_some()
    }

    pub fn system_register(&self, register: u16) -> Option<&'static str> {
        let index = register.checked_sub(FIRST_SYSTEM_REGISTER)?;
        self.system_registers.get(usize::from(index)).copied()
    }

    pub fn wrap(&self, address: u64) -> u64 {
        address & u64::MAX >> (64 - 8 * self.word)
    }

    /// The rule at a function's first instruction.
    pub fn at_entry(&self) -> Rule {
        let pushed = i64::from(self.word);
        let (size, source) = match self.link {
            Some(link) => (0, Origin::Register(link, 0)),
            None => (pushed, Origin::Saved(-pushed)),
        };
        Rule {
            base: Origin::Register(self.sp, size),
            saved: Vec::new(),
            exit: Exit::To(source, Entered::Called),
        }
    }

    /// `address`, and then what it would be without a signature. Bit 55 tells a kernel's addresses,
    /// whose high bits are set, from a program's.
    pub fn unsigned_forms(&self, address: u64) -> impl Iterator<Item = u64> {
        let stripped = self
            .address_widths
            .iter()
            .map(move |width| match address >> 55 & 1 {
                0 => address & !(u64::MAX << width),
                _ => address | u64::MAX << width,
            });
        std::iter::once(address).chain(stripped)
    }
}

/// Instructions are little-endian even where data is not.
fn halfwords(code: &[u8]) -> impl Iterator<Item = u16> {
    code.as_chunks().0.iter().map(|it| u16::from_le_bytes(*it))
}

fn words(code: &[u8]) -> impl Iterator<Item = u32> {
    code.as_chunks().0.iter().map(|it| u32::from_le_bytes(*it))
}

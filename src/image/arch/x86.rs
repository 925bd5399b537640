//! x86, 32-bit and 64-bit.

use capstone::{Capstone, Mode};
use object::elf;

use super::x86_lengths::{length, without_prefixes};
use super::{Arch, Family, Flow, InstructionSet, StubForm, engine, relative, word, wrapped};
use crate::base::target::ByteOrder;

pub(super) fn arch(is_64: bool) -> Arch {
    Arch {
        family: Family::X86,
        // `sti` or `popf`.
        unmasks: |word| matches!(word >> 24, 0xfb | 0x9d),
        // `hlt`.
        waits: |code| code == [0xf4],
        // `syscall` or `int $0x80`.
        calls_system: |code| matches!(code, [0x0f, 0x05, ..] | [0xcd, 0x80, ..]),
        function_alignment: 16,
        code: Some(Box::new(X86 { is_64 })),
        has_windows_underscore: !is_64,
        stubs: Some(StubForm {
            slot: if is_64 { stub_slot_64 } else { stub_slot_32 },
            alignment: 8,
            longest: 16,
            resolved: match is_64 {
                true => elf::R_X86_64_IRELATIVE,
                false => elf::R_386_IRELATIVE,
            },
        }),
        ..Arch::aligned(1)
    }
}

struct X86 {
    is_64: bool,
}

impl InstructionSet for X86 {
    fn length(&self, code: &[u8]) -> Option<usize> {
        length(code, self.is_64)
    }

    fn flow(&self, instruction: &[u8], address: u64, _previous: &[u8]) -> Flow {
        let end = address.wrapping_add(instruction.len() as u64);
        let target = |offset, length| Some(wrapped(relative(end, offset, length), self.is_64));
        match *without_prefixes(instruction, self.is_64) {
            [0xe8, a, b, c, d] => Flow::Call(target(u32::from_le_bytes([a, b, c, d]), 32)),
            [0xe9, a, b, c, d] | [0x0f, 0x80..=0x8f, a, b, c, d] => {
                Flow::Jump(target(u32::from_le_bytes([a, b, c, d]), 32))
            }
            [0x70..=0x7f | 0xe0..=0xe3 | 0xeb, offset] => Flow::Jump(target(offset.into(), 8)),
            [0xff, mode, ..] if mode >> 3 & 7 == 2 => Flow::Call(None),
            [0xff, mode, ..] if mode >> 3 & 7 == 4 => Flow::Jump(None),
            _ => Flow::Plain,
        }
    }

    /// A direct call comes last: its opcode may be part of an indirect one's operand.
    fn call_lengths(&self) -> &'static [usize] {
        &[2, 3, 4, 6, 7, 5]
    }

    /// `call *slot(%rip)`, which `-fno-plt` puts in place of a stub.
    fn slot(&self, call: &[u8], end: u64) -> Option<u64> {
        let offset = call.strip_prefix(&[0xff, 0x15]).filter(|_| self.is_64)?;
        Some(relative(end, word(offset, 0)?, 32))
    }

    /// New instructions are made of old ones with a prefix, or of those that did nothing.
    fn is_misread(&self, instruction: &[u8]) -> bool {
        match *without_prefixes(instruction, self.is_64) {
            [0x0f, 0x01, 0xc0..=0xff] => matches!(instruction, [0x66 | 0xf2 | 0xf3, ..]),
            [0x0f, 0x18, mode, ..] => mode >> 3 & 7 >= 6,
            [0x0f, 0x1c, mode, ..] => mode >> 3 & 7 == 0,
            _ => false,
        }
    }

    fn engines(&self) -> Vec<Capstone> {
        let mode = match self.is_64 {
            true => Mode::Mode64,
            false => Mode::Mode32,
        };
        let mut engine = engine(capstone::Arch::X86, mode, &[], ByteOrder::Little);
        engine.take_if(|engine| engine.set_syntax(capstone::Syntax::Att).is_err());
        Vec::from_iter(engine)
    }
}

/// The ModR/M byte and displacement of `jmp *…`, and the stub's length up to their end.
fn stub_jump(code: &[u8]) -> Option<(u8, u32, u64)> {
    let after_endbr = match code {
        [0xf3, 0x0f, 0x1e, 0xfa | 0xfb, rest @ ..] => rest,
        _ => code,
    };
    let after_bnd = after_endbr.strip_prefix(&[0xf2]).unwrap_or(after_endbr);
    let [0xff, mode, rest @ ..] = after_bnd else {
        return None;
    };
    let length = code.len() - rest.len() + 4;
    Some((*mode, word(rest, 0)?, length as u64))
}

fn stub_slot_64(code: &[u8], address: u64, _got: u64) -> Option<u64> {
    let (mode, displacement, length) = stub_jump(code)?;
    (mode == 0x25).then(|| relative(address.wrapping_add(length), displacement, 32))
}

fn stub_slot_32(code: &[u8], _address: u64, got: u64) -> Option<u64> {
    match stub_jump(code)? {
        (0x25, absolute, _) => Some(absolute.into()),
        // Position-independent code keeps the table's address in `ebx`.
        (0xa3, offset, _) => Some(relative(got, offset, 32)),
        _ => None,
    }
}

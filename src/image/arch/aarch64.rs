//! 64-bit ARM, whose instructions are little-endian even where its data is not.

use capstone::{Capstone, Mode};
use object::elf;

use super::{Arch, Family, FarCall, Flow, InstructionSet, StubForm, bits, engine, relative, word};
use crate::base::target::ByteOrder;

const WFI: u32 = 0xd503_207f;
const WFE: u32 = 0xd503_205f;

pub(super) fn arch() -> Arch {
    Arch {
        family: Family::Aarch64,
        unmasks,
        waits: |code| matches!(word(code, 0), Some(WFI | WFE)),
        // `svc`.
        calls_system: |code| word(code, 0).is_some_and(|it| it & 0xffe0_001f == 0xd400_0001),
        function_alignment: 16,
        // GNU ld rounds them up to a page, against erratum 843419 of the Cortex-A53.
        far_call: FarCall::Veneer {
            bytes: 24,
            padding: 4096 + 8,
        },
        code: Some(Box::new(Aarch64)),
        has_mapping_symbols: true,
        stubs: Some(StubForm {
            slot: stub_slot,
            alignment: 4,
            longest: 24,
            resolved: elf::R_AARCH64_IRELATIVE,
        }),
        ..Arch::aligned(4)
    }
}

fn unmasks(word: u32) -> bool {
    const MSR_DAIFCLR: u32 = 0xd503_40ff;
    const MSR_DAIF: u32 = 0xd51b_4220;
    const MSR_PRIORITY_MASK: u32 = 0xd518_4600;
    word & !0xf00 == MSR_DAIFCLR || matches!(word & !31, MSR_DAIF | MSR_PRIORITY_MASK)
}

struct Aarch64;

impl InstructionSet for Aarch64 {
    fn length(&self, _code: &[u8]) -> Option<usize> {
        Some(4)
    }

    fn flow(&self, instruction: &[u8], address: u64, _previous: &[u8]) -> Flow {
        let word = word(instruction, 0).unwrap_or(0);
        let target =
            |low, length| Some(relative(address, bits(word, low, length) << 2, length + 2));
        match word >> 24 {
            0x94..=0x97 => Flow::Call(target(0, 26)),
            0x14..=0x17 => Flow::Jump(target(0, 26)),
            // On a condition or on zero; on one bit.
            0x54 | 0x34 | 0x35 | 0xb4 | 0xb5 => Flow::Jump(target(5, 19)),
            0x36 | 0x37 | 0xb6 | 0xb7 => Flow::Jump(target(5, 14)),
            // `blr` and `br`, with or without a signed pointer.
            _ if word & 0xfeff_f000 == 0xd63f_0000 => Flow::Call(None),
            _ if word & 0xfeff_f000 == 0xd61f_0000 => Flow::Jump(None),
            _ => Flow::Plain,
        }
    }

    fn engines(&self) -> Vec<Capstone> {
        let arch = capstone::Arch::ARM64;
        Vec::from_iter(engine(arch, Mode::Arm, &[], ByteOrder::Little))
    }

    fn raw(&self, instruction: &[u8]) -> (&'static str, String) {
        let word = word(instruction, 0).unwrap_or(0);
        (".inst", format!("{word:#010x}"))
    }
}

/// `adrp x16, page`, then `ldr x17, [x16, #offset]`.
fn stub_slot(code: &[u8], address: u64, _got: u64) -> Option<u64> {
    const BTI_C: u32 = 0xd503_245f;
    let skipped = usize::from(word(code, 0)? == BTI_C);
    let (adrp, ldr) = (word(code, skipped)?, word(code, skipped + 1)?);
    if adrp & 0x9f00_001f != 0x9000_0010 || ldr & 0xffc0_03ff != 0xf940_0211 {
        return None;
    }
    let pages = ((adrp << 8) as i32 >> 13 << 2) | (adrp >> 29 & 3) as i32;
    let offset = (i64::from(pages) << 12) + i64::from(ldr >> 10 & 0xfff) * 8;
    (address.checked_add(4 * skipped as u64)? & !0xfff).checked_add_signed(offset)
}

//! PowerPC. GNU ld gives its PLT stubs symbols, so they need no reading.

use super::{Arch, Family, FarCall, Flow, InstructionSet, bits, relative, word_in, wrapped};
use crate::base::target::ByteOrder;

pub(super) fn arch(is_64: bool, order: ByteOrder) -> Arch {
    Arch {
        family: Family::PowerPc,
        order,
        unmasks,
        function_alignment: 16,
        far_call: FarCall::Veneer {
            bytes: 32,
            padding: 32,
        },
        code: Some(Box::new(PowerPc { is_64, order })),
        has_descriptors: is_64,
        ..Arch::aligned(4)
    }
}

fn unmasks(word: u32) -> bool {
    const WRTEEI_1: u32 = 0x7c00_8146;
    const WRTEE: u32 = 0x7c00_0106;
    const MTMSR: u32 = 0x7c00_0124;
    const MTMSRD: u32 = 0x7c00_0164;
    word == WRTEEI_1 || matches!(word & 0xfc1e_ffff, WRTEE | MTMSR | MTMSRD)
}

struct PowerPc {
    is_64: bool,
    order: ByteOrder,
}

impl InstructionSet for PowerPc {
    fn length(&self, _code: &[u8]) -> Option<usize> {
        Some(4)
    }

    fn flow(&self, instruction: &[u8], address: u64, _previous: &[u8]) -> Flow {
        const TO_LINK_REGISTER: u32 = 16;
        const TO_COUNT_REGISTER: u32 = 528;
        let word = word_in(self.order, instruction).unwrap_or(0);
        let (links, is_absolute) = (word & 1 != 0, word & 2 != 0);
        let target = |length| {
            let base = if is_absolute { 0 } else { address };
            Some(wrapped(relative(base, word & !3, length), self.is_64))
        };
        let target = match (word >> 26, bits(word, 1, 10)) {
            (18, _) => target(26),
            (16, _) => target(16),
            (19, TO_LINK_REGISTER) if links => None,
            (19, TO_COUNT_REGISTER) => None,
            _ => return Flow::Plain,
        };
        if links {
            Flow::Call(target)
        } else {
            Flow::Jump(target)
        }
    }
}

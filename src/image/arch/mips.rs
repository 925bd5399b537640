//! MIPS, whose instructions are left to `--objdump`.

use super::Arch;
use crate::base::target::ByteOrder;

pub(super) fn arch(order: ByteOrder) -> Arch {
    Arch {
        // As on ARM, for the 16-bit instruction sets.
        mode_bit: 1,
        order,
        unmasks,
        // `wait`.
        waits: |code| code == [0x20, 0x00, 0x00, 0x42],
        ..Arch::aligned(2)
    }
}

fn unmasks(word: u32) -> bool {
    const EHB: u32 = 0xc0;
    const EI: u32 = 0x4160_6020;
    const MTC0_STATUS: u32 = 0x4080_6000;
    word == EHB || matches!(word & 0xffe0_ffff, EI | MTC0_STATUS)
}

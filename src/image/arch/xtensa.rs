//! Xtensa, whose instructions are left to `--objdump`.

use super::Arch;

pub(super) fn arch() -> Arch {
    Arch {
        unmasks,
        // `waiti`.
        waits: |code| matches!(code, [0x00, 0x70..=0x7f, 0x00]),
        ..Arch::aligned(1)
    }
}

fn unmasks(word: u32) -> bool {
    const RSYNC: u32 = 0x00_2010;
    const RSIL: u32 = 0x00_6000;
    const WSR_PS: u32 = 0x13_e600;
    const XSR_PS: u32 = 0x61_e600;
    let three_bytes = word >> 8;
    three_bytes == RSYNC
        || three_bytes & 0xff_f00f == RSIL
        || matches!(three_bytes & 0xff_ff0f, WSR_PS | XSR_PS)
}

//! Xtensa, whose instructions are left to `--objdump`.

use super::Arch;

pub(super) fn arch() -> Arch {
    Arch {
        unmasks,
        // `waiti`.
        waits: |code| matches!(code, [0x00, 0x70..=0x7f, 0x00]),
        literal_bytes: Some(literal_bytes),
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

/// Any byte may start an instruction, so this counts too many rather than too few.
fn literal_bytes(code: &[u8]) -> u64 {
    const L32R: u8 = 1;
    const CALL: u8 = 5;
    let bytes = code.iter().map(|byte| match byte & 0xf {
        L32R => 4,
        // A far call loads its target with an `l32r` of three bytes.
        CALL => 4 + 3,
        _ => 0,
    });
    bytes.sum()
}

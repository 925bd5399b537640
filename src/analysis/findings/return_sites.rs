//! Tells from a few bytes whether an address is one that a call returns to.
//!
//! A disassembler would have to be set up and to start at a function's entry. These tests look
//! backwards instead, so they can see a call that is not there, but they miss none.

use object::Architecture;

use crate::image::decode::is_x86;
use crate::{ByteOrder, Image};

/// No call instruction is longer.
const WINDOW: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Before {
    /// A call of this address.
    Call(u64),
    /// A call through a register or memory.
    IndirectCall,
    NoCall,
    /// The machine is not known here, or the image has been emptied of its code.
    Unreadable,
}

/// What ends at `address`, which has no Thumb bit.
pub(super) fn before(image: &Image, address: u64) -> Before {
    let mut window = [0; WINDOW];
    // Near the start of a section there are fewer bytes.
    let bytes = (1..=WINDOW as u64).rev().find_map(|length| {
        let bytes = image.bytes_at(address.checked_sub(length)?..address);
        (bytes.len() as u64 == length).then_some(bytes)
    });
    let bytes = bytes.unwrap_or_default();
    window[WINDOW - bytes.len()..].copy_from_slice(bytes);
    if window == [0; WINDOW] {
        return Before::Unreadable;
    }
    let [.., a, b, c, d] = window;
    let (little, big) = (
        u32::from_le_bytes([a, b, c, d]),
        u32::from_be_bytes([a, b, c, d]),
    );
    let is_little = image.target().order == ByteOrder::Little;
    match image.machine() {
        machine if is_x86(machine) => x86(window, address),
        Architecture::Arm if is_little => match thumb(little, address) {
            Before::NoCall if address.is_multiple_of(4) => arm(little, address),
            found => found,
        },
        Architecture::Aarch64 | Architecture::Aarch64_Ilp32 => aarch64(little, address),
        Architecture::Riscv32 => riscv(window, address, true),
        Architecture::Riscv64 => riscv(window, address, false),
        Architecture::PowerPc | Architecture::PowerPc64 => {
            powerpc(if is_little { little } else { big }, address)
        }
        _ => Before::Unreadable,
    }
}

/// `length` bits of `word`, from bit `low` up.
fn bits(word: u32, low: u32, length: u32) -> u32 {
    word >> low & ((1 << length) - 1)
}

/// A call of `base` plus a signed `offset` that is `length` bits long.
fn relative(base: u64, offset: u32, length: u32) -> Before {
    let offset = (offset << (32 - length)).cast_signed() >> (32 - length);
    Before::Call(base.wrapping_add_signed(offset.into()))
}

fn x86(window: [u8; WINDOW], address: u64) -> Before {
    // `ff /2`, whose length follows from the byte or two after the opcode.
    let is_indirect = |length: usize| {
        let [0xff, mode, rest @ ..] = &window[WINDOW - length..] else {
            return false;
        };
        let has_index = mode & 7 == 4 && mode >> 6 != 3;
        let base = if has_index { rest.first() } else { Some(mode) };
        let displacement = match mode >> 6 {
            1 => 1,
            2 => 4,
            0 if base.is_some_and(|base| base & 7 == 5) => 4,
            _ => 0,
        };
        mode >> 3 & 7 == 2 && rest.len() == usize::from(has_index) + displacement
    };
    match window {
        _ if [2, 3, 4, 6, 7].into_iter().any(is_indirect) => Before::IndirectCall,
        [.., 0xe8, a, b, c, d] => relative(address, u32::from_le_bytes([a, b, c, d]), 32),
        _ => Before::NoCall,
    }
}

fn thumb(word: u32, address: u64) -> Before {
    let (first, second) = (word & 0xffff, word >> 16);
    if first & 0xf800 == 0xf000 && second & 0xc000 == 0xc000 {
        let sign = bits(first, 10, 1);
        let high = |bit| !(bits(second, bit, 1) ^ sign) & 1;
        let offset = sign << 24
            | high(13) << 23
            | high(11) << 22
            | bits(first, 0, 10) << 12
            | bits(second, 0, 11) << 1;
        let stays_in_thumb = bits(second, 12, 1) == 1;
        relative(
            if stays_in_thumb {
                address
            } else {
                address & !3
            },
            offset,
            25,
        )
    } else if second & 0xff87 == 0x4780 {
        Before::IndirectCall
    } else {
        Before::NoCall
    }
}

fn arm(word: u32, address: u64) -> Before {
    let (base, offset) = (address.wrapping_add(4), bits(word, 0, 24) << 2);
    match word >> 24 {
        0xfa | 0xfb => relative(base, offset | bits(word, 24, 1) << 1, 26),
        top if top & 0xf == 0xb => relative(base, offset, 26),
        // `blx`, and the `bx` that follows `mov lr, pc` before ARMv5.
        _ if word & 0x0fff_ffd0 == 0x012f_ff10 && word & 0xf != 14 => Before::IndirectCall,
        _ if word & 0x0fff_ffff == 0x012f_ff3e => Before::IndirectCall,
        _ => Before::NoCall,
    }
}

fn aarch64(word: u32, address: u64) -> Before {
    if word >> 26 == 0b10_0101 {
        relative(address.wrapping_sub(4), bits(word, 0, 26) << 2, 28)
    } else if word & 0xfeff_f000 == 0xd63f_0000 {
        Before::IndirectCall
    } else {
        Before::NoCall
    }
}

fn riscv(window: [u8; WINDOW], address: u64, has_short_jal: bool) -> Before {
    const JAL_RA: u32 = 0x0ef;
    const JALR_RA: u32 = 0x0e7;
    const AUIPC_RA: u32 = 0x097;
    let both = u64::from_le_bytes(window);
    let (previous, word) = (both as u32, (both >> 32) as u32);
    let short = word >> 16;
    if word & 0xfff == JAL_RA {
        let offset = bits(word, 31, 1) << 20
            | bits(word, 12, 8) << 12
            | bits(word, 20, 1) << 11
            | bits(word, 21, 10) << 1;
        relative(address.wrapping_sub(4), offset, 21)
    } else if word & 0x7fff == JALR_RA && previous & 0xfff == AUIPC_RA {
        let offset = (previous & !0xfff).wrapping_add_signed(word.cast_signed() >> 20);
        relative(address.wrapping_sub(8), offset, 32)
    } else if word & 0x7fff == JALR_RA
        || short & 0xf07f == 0x9002
        || has_short_jal && short & 0xe003 == 0x2001
    {
        // The target of `c.jal` is not worth unscrambling.
        Before::IndirectCall
    } else {
        Before::NoCall
    }
}

fn powerpc(word: u32, address: u64) -> Before {
    match (word >> 26, word & 3) {
        (18, 1) => relative(address.wrapping_sub(4), word & 0x03ff_fffc, 26),
        (16 | 18 | 19, 1 | 3) => Before::IndirectCall,
        _ => Before::NoCall,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::image::decode::{Decoder, Flow};

    #[test]
    fn every_call_that_the_disassembler_finds_is_seen() {
        for fixture in [
            "cpp", "i686", "mingw64", "firmware", "android", "aarch64", "riscv64",
        ] {
            let image = Image::open(format!("testdata/{fixture}/image")).unwrap();
            let mut direct = 0;
            for instruction in Decoder::new(&image).unwrap().decode(image.text()) {
                let Flow::Call(target) = instruction.flow else {
                    continue;
                };
                let expected = target.map_or(Before::IndirectCall, Before::Call);
                direct += usize::from(target.is_some());
                assert_eq!(
                    before(&image, instruction.end()),
                    expected,
                    "{fixture}: {instruction:?}"
                );
            }
            assert!(direct > 5, "{fixture}");
        }
    }
}

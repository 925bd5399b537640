//! What Thumb's instructions do.

use super::arm_operations::{Addressing, LR, PC, SP, has};
use super::{Flow, bits};
use crate::image::operation::{
    Control, OWN_CONDITION, Operation, PSP, Register, Source, TEMPORARY,
};

const PUSH: [bool; 3] = [true, false, true];
const POP: [bool; 3] = [false, true, true];

pub(super) fn operation(halves: (u32, Option<u32>), address: u64, flow: Flow) -> Operation {
    let mut it = Operation::default();
    let literals = address.wrapping_add(4) & !3;
    match halves {
        (only, None) => narrow(&mut it, only, literals),
        (first, Some(second)) => wide(&mut it, first, second, literals),
    }
    it.follow(flow);
    it
}

/// The conditions that `it` gives to the instructions after it.
pub(super) fn conditions(it: u32) -> Vec<u8> {
    let count = 4 - (it | 16).trailing_zeros();
    let condition = |index| (bits(it, 5, 3) << 1 | bits(it, 4 - index, 1)) as u8;
    (0..count).map(condition).collect()
}

fn narrow(it: &mut Operation, half: u32, literals: u64) {
    let (low, middle, third) = (half & 7, bits(half, 3, 3), bits(half, 6, 3));
    let (upper, byte, five) = (bits(half, 8, 3), half & 0xff, bits(half, 6, 5));
    let (any, any_other) = (bits(half, 7, 1) << 3 | low, bits(half, 3, 4));
    let loads = has(half, 11);
    match half {
        0x0000..=0x003f => it.set(low, Source::plus(middle, 0)),
        0x0040..=0x07ff => it.set(low, Source::ShiftedLeft(middle as Register, five)),
        0x1800..=0x19ff => it.set(low, Source::sum(middle, third)),
        0x1a00..=0x1bff => it.set(low, Source::difference(middle, third)),
        0x1c00..=0x1dff => it.set(low, Source::plus(middle, third)),
        0x1e00..=0x1fff => it.set(low, Source::minus(middle, third)),
        0x2000..=0x27ff => it.set(upper, Source::Constant(byte.into())),
        0x3000..=0x37ff => it.set(upper, Source::plus(upper, byte)),
        0x3800..=0x3fff => it.set(upper, Source::minus(upper, byte)),
        // `tst`, `cmp` and `cmn`.
        0x4200..=0x423f | 0x4280..=0x42ff => {}
        0x4240..=0x427f => {
            it.set(TEMPORARY.into(), Source::Constant(0));
            it.set(low, Source::difference(TEMPORARY.into(), middle));
        }
        0x0800..=0x17ff | 0x4000..=0x43ff | 0xb200..=0xb2ff | 0xba00..=0xbaff => it.forget(low),
        0x4400..=0x44ff => it.set(any, Source::sum(any, any_other)),
        0x4600..=0x46ff => it.set(any, Source::plus(any_other, 0)),
        0x4700..=0x47ff => it.set(PC, Source::plus(any_other, 0)),
        0x4800..=0x4fff => it.set(
            upper,
            Source::Literal(literals.wrapping_add((4 * byte).into())),
        ),
        // Loads of less than a word, or with an index.
        0x5600..=0x5fff | 0x7800..=0x7fff | 0x8800..=0x8fff => it.forget(low),
        0x6000..=0x6fff => it.transfer(loads, &[low], Addressing::offset(middle, 4 * five)),
        0x9000..=0x9fff => it.transfer(loads, &[upper], Addressing::offset(SP, 4 * byte)),
        0xa000..=0xa7ff => it.forget(upper),
        0xa800..=0xafff => it.set(upper, Source::plus(SP, 4 * byte)),
        0xb000..=0xb07f => it.set(SP, Source::plus(SP, 4 * byte)),
        0xb080..=0xb0ff => it.set(SP, Source::minus(SP, 4 * (byte & 0x7f))),
        0xb400..=0xb5ff => it.transfer_list(false, SP, byte | bits(half, 8, 1) << LR, PUSH),
        0xbc00..=0xbdff => it.transfer_list(true, SP, byte | bits(half, 8, 1) << PC, POP),
        0xbe00..=0xbeff | 0xdf00..=0xdfff => it.raise(),
        0xc000..=0xcfff => it.transfer_list(loads, upper, byte, POP),
        0xd000..=0xddff => it.condition = Some(bits(half, 8, 4) as u8),
        0xde00..=0xdeff => it.control = Control::Stop,
        // `cbz` and `cbnz`.
        _ if half & 0xf500 == 0xb100 => it.condition = Some(OWN_CONDITION),
        _ => {}
    }
}

fn wide(it: &mut Operation, first: u32, second: u32, literals: u64) {
    const SECURE_GATEWAY: u32 = 0xe97f;
    const CLEAR_REGISTERS: u32 = 0xe89f;
    let (base, high, result) = (first & 15, second >> 12, bits(second, 8, 4));
    let (flags, loads) = ([8, 7, 5].map(|bit| has(first, bit)), has(first, 4));
    match first {
        SECURE_GATEWAY => {}
        CLEAR_REGISTERS => (0..PC)
            .filter(|&to| has(second, to))
            .for_each(|to| it.forget(to)),
        // `srs` and `rfe`.
        ..=0xe9ff if !has(first, 6) && flags[0] == flags[1] => it.control = Control::Stop,
        ..=0xe9ff if !has(first, 6) => it.transfer_list(loads, base, second, flags),
        ..=0xe9ff if flags[0] || flags[2] => {
            let at = Addressing::indexed(base, 4 * (second & 0xff), flags);
            it.transfer(loads, &[high, result], at);
        }
        // `tbb` and `tbh`.
        0xe8d0..=0xe8df if second & 0xffe0 == 0xf000 => it.set(PC, Source::Unknown),
        // Exclusive loads, and the status of exclusive stores.
        ..=0xe9ff if loads => it.forget_both(high, result),
        ..=0xe9ff => it.forget(if flags[1] { second & 15 } else { result }),
        0xea00..=0xebff => match (bits(first, 5, 4), second & 0x70f0) {
            _ if result == PC => {}
            (2, 0) if base == PC => it.set(result, Source::plus(second & 15, 0)),
            (8, 0) => it.set(result, Source::sum(base, second & 15)),
            (13, 0) => it.set(result, Source::difference(base, second & 15)),
            _ => it.forget(result),
        },
        0xec00..=0xefff | 0xfc00.. => it.coprocessor(first << 16 | second),
        0xf000..=0xf7ff if has(second, 15) => branch_or_system(it, first, second),
        0xf000..=0xf7ff if result == PC => {}
        0xf000..=0xf7ff => it.set(result, with_immediate(first, second)),
        // Neon's loads and stores.
        0xf900..=0xf9ff if !loads && second & 15 == PC => {}
        0xf900..=0xf9ff if !loads => it.forget(base),
        0xf800..=0xf9ff => load_or_store(it, first, second, literals),
        0xfb80..=0xfbff => it.forget_both(high, result),
        _ => it.forget(result),
    }
}

fn with_immediate(first: u32, second: u32) -> Source {
    let (from, byte) = (first & 15, second & 0xff);
    let plain = bits(first, 10, 1) << 11 | bits(second, 12, 3) << 8 | byte;
    let expanded = match plain >> 8 {
        0 => byte,
        1 => byte * 0x0001_0001,
        2 => byte * 0x0100_0100,
        3 => byte * 0x0101_0101,
        _ => (byte | 0x80).rotate_right(plain >> 7),
    };
    match bits(first, 5, 5) {
        2 if from == PC => Source::Constant(expanded.into()),
        3 if from == PC => Source::Constant((!expanded).into()),
        8 => Source::plus(from, expanded),
        13 => Source::minus(from, expanded),
        16 => Source::plus(from, plain),
        21 => Source::minus(from, plain),
        18 => Source::Constant((from << 12 | plain).into()),
        // `movt` follows a `movw`, which has cleared the upper half.
        22 => Source::plus(bits(second, 8, 4), (from << 12 | plain) << 16),
        _ => Source::Unknown,
    }
}

fn branch_or_system(it: &mut Operation, first: u32, second: u32) {
    const NAMES_MSP: u32 = 8;
    const NAMES_PSP: u32 = 9;
    let (result, special) = (bits(second, 8, 4), second & 0xff);
    match (second & 0xd000, first) {
        // The loops of ARMv8.1-M count in the link register.
        (0xc000, _) if has(second, 0) => {
            it.forget(LR);
            it.condition = (!has(second, 13)).then_some(OWN_CONDITION);
        }
        (0x8000, _) if bits(first, 6, 4) < 14 => it.condition = Some(bits(first, 6, 4) as u8),
        (0x8000, 0xf380..=0xf38f) if special == NAMES_MSP => it.forget(SP),
        (0x8000, 0xf380..=0xf38f) if special == NAMES_PSP => {
            it.set(PSP.into(), Source::plus(first & 15, 0));
        }
        (0x8000, 0xf3ef) if special == NAMES_PSP => it.set(result, Source::Plus(PSP, 0)),
        (0x8000, 0xf3e0..=0xf3ff) => it.forget(result),
        // A return from an exception, and `udf`.
        (0x8000, 0xf3de | 0xf7f0..) => it.control = Control::Stop,
        _ => {}
    }
}

fn load_or_store(it: &mut Operation, first: u32, second: u32, literals: u64) {
    let (base, register, loads) = (first & 15, second >> 12, has(first, 4));
    let (is_word, far) = (bits(first, 5, 2) == 2, second & 0xfff);
    let at = match (has(first, 7), has(second, 11)) {
        (upwards, _) if base == PC && is_word => {
            let offset = i64::from(far) * if upwards { 1 } else { -1 };
            return it.set(
                register,
                Source::Literal(literals.wrapping_add_signed(offset)),
            );
        }
        _ if base == PC => return it.forget(register),
        (true, _) => Addressing::offset(base, far),
        (false, true) => Addressing::indexed(base, far & 0xff, [10, 9, 8].map(|it| has(far, it))),
        (false, false) if loads && is_word => return it.set(register, Source::Unknown),
        (false, false) => return it.transfer_part(loads, register, Addressing::offset(base, 0)),
    };
    match is_word {
        true => it.transfer(loads, &[register], at),
        false => it.transfer_part(loads, register, at),
    }
}

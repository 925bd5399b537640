//! What RISC-V's instructions do.

use super::riscv::{Riscv, gather};
use super::{Flow, bits, relative};
use crate::image::operation::{
    Control, Destination, Effect, MEPC, MSCRATCH, OWN_CONDITION, Operation, Register, SEPC,
    SSCRATCH, Source, TEMPORARY,
};

const ZERO: u32 = 0;
const RA: u32 = 1;
const SP: u32 = 2;
const A0: u32 = 10;

impl Operation {
    fn write(&mut self, register: u32, source: Source) {
        match source {
            _ if register == ZERO => {}
            Source::Plus(0, value) => self.set(register, Source::Constant(value)),
            _ => self.set(register, source),
        }
    }

    fn load(&mut self, register: u32, base: u32, offset: i64) {
        self.write(register, Source::Memory(base as Register, offset));
    }

    fn store(&mut self, register: u32, base: u32, offset: i64) {
        (self.effects).push(Effect::Store(
            register as Register,
            base as Register,
            offset,
        ));
    }

    fn jump(&mut self, to: Destination, link: u32) {
        self.control = match link {
            ZERO => Control::Jump(to),
            _ => Control::Call(to, link as Register),
        };
    }
}

/// The value of a field that is `length` bits long.
fn signed(field: u32, length: u32) -> i64 {
    relative(0, field, length).cast_signed()
}

impl Riscv {
    pub(super) fn long_operation(&self, word: u32, address: u64, flow: Flow) -> Operation {
        let mut it = Operation::default();
        let (to, from, other) = (bits(word, 7, 5), bits(word, 15, 5), bits(word, 20, 5));
        let (immediate, upper) = (signed(word >> 20, 12), signed(word & !0xfff, 32));
        let whole = if self.is_64 { 3 } else { 2 };
        match (word & 0x7f, bits(word, 12, 3), flow) {
            (0x6f, _, Flow::Jump(Some(target)) | Flow::Call(Some(target))) => {
                it.jump(Destination::Fixed(target), to);
            }
            (0x63, _, Flow::Jump(Some(target))) => {
                it.jump(Destination::Fixed(target), ZERO);
                it.condition = Some(OWN_CONDITION);
            }
            (0x67, ..) if immediate == 0 => it.jump(Destination::In(from as Register), to),
            (0x67, ..) => {
                it.write(TEMPORARY.into(), Source::plus(from, immediate));
                it.jump(Destination::In(TEMPORARY), to);
            }
            (0x03, size, _) if size == whole => it.load(to, from, immediate),
            (0x23, size, _) if size == whole => {
                it.store(other, from, immediate & !31 | i64::from(to))
            }
            // The second is `addiw`, which completes a constant.
            (0x13 | 0x1b, 0, _) => it.write(to, Source::plus(from, immediate)),
            (0x13, 1, _) if word >> 26 == 0 => {
                it.write(to, Source::ShiftedLeft(from as Register, bits(word, 20, 6)));
            }
            (0x33, 0, _) if word >> 25 == 0 => it.write(to, Source::sum(from, other)),
            (0x33, 0, _) if word >> 25 == 0x20 => it.write(to, Source::difference(from, other)),
            (0x37, ..) => it.write(to, Source::Constant(upper)),
            (0x17, ..) => it.write(to, Source::Constant(upper.wrapping_add_unsigned(address))),
            (0x73, ..) => system(&mut it, word),
            // Comparisons and conversions of floats, and the vector unit's length and scalars.
            (0x53, ..) if matches!(word >> 27, 0x14 | 0x18 | 0x1c) => it.write(to, Source::Unknown),
            (0x57, kind, _) if kind == 7 || (kind, word >> 26) == (2, 0x10) => {
                it.write(to, Source::Unknown);
            }
            (0x53, ..) if self.has_floats_in_integer_registers => it.write(to, Source::Unknown),
            // Other stores, fences, and the rest of the floats and vectors.
            (0x07 | 0x0f | 0x23 | 0x27 | 0x43 | 0x47 | 0x4b | 0x4f | 0x53 | 0x57, ..) => {}
            _ => it.write(to, Source::Unknown),
        }
        it
    }

    pub(super) fn short_operation(&self, half: u32, flow: Flow) -> Operation {
        let mut it = Operation::default();
        let (to, other) = (bits(half, 7, 5), bits(half, 2, 5));
        let (popular, other_popular) = (8 + (to & 7), 8 + (other & 7));
        let immediate = signed(bits(half, 12, 1) << 5 | other, 6);
        let field = |high: &[u32], low: &[u32]| gather(half, 12, high) | gather(half, 6, low);
        let offset = |high, low| i64::from(field(high, low));
        match (half & 3, half >> 13, flow) {
            _ if half == 0 => it.control = Control::Stop,
            (1, kind, Flow::Jump(Some(target))) => {
                it.jump(Destination::Fixed(target), ZERO);
                it.condition = (kind > 5).then_some(OWN_CONDITION);
            }
            (1, _, Flow::Call(Some(target))) => it.jump(Destination::Fixed(target), RA),
            (0, 0, _) => {
                let distance = offset(&[5, 4, 9, 8, 7, 6], &[2, 3]);
                it.write(other_popular, Source::plus(SP, distance));
            }
            (0, 2, _) if !self.is_64 => {
                it.load(other_popular, popular, offset(&[5, 4, 3], &[2, 6]))
            }
            (0, 3, _) if self.is_64 => it.load(other_popular, popular, offset(&[5, 4, 3], &[7, 6])),
            (0, 6, _) if !self.is_64 => {
                it.store(other_popular, popular, offset(&[5, 4, 3], &[2, 6]))
            }
            (0, 7, _) if self.is_64 => {
                it.store(other_popular, popular, offset(&[5, 4, 3], &[7, 6]))
            }
            (0, 2, _) => it.write(other_popular, Source::Unknown),
            (0, 4, _) if bits(half, 11, 1) == 0 => it.write(other_popular, Source::Unknown),
            (1, 0 | 1, _) => it.write(to, Source::plus(to, immediate)),
            (1, 2, _) => it.write(to, Source::Constant(immediate)),
            (1, 3, _) if to == SP => {
                it.write(
                    SP,
                    Source::plus(SP, signed(field(&[9], &[4, 6, 8, 7, 5]), 10)),
                );
            }
            (1, 3, _) => it.write(to, Source::Constant(immediate << 12)),
            (1, 4, _) if half & 0x1c60 == 0x0c00 => {
                it.write(popular, Source::difference(popular, other_popular));
            }
            (1, 4, _) => it.write(popular, Source::Unknown),
            (2, 0, _) => it.write(
                to,
                Source::ShiftedLeft(to as Register, immediate as u32 & 63),
            ),
            (2, 2, _) if !self.is_64 => it.load(to, SP, offset(&[5], &[4, 3, 2, 7, 6])),
            (2, 3, _) if self.is_64 => it.load(to, SP, offset(&[5], &[4, 3, 8, 7, 6])),
            (2, 6, _) if !self.is_64 => it.store(other, SP, offset(&[5, 4, 3, 2, 7, 6], &[])),
            (2, 7, _) if self.is_64 => it.store(other, SP, offset(&[5, 4, 3, 8, 7, 6], &[])),
            (2, 2, _) => it.write(to, Source::Unknown),
            (2, 4, _) => match (bits(half, 12, 1), to, other) {
                (1, ZERO, ZERO) => raise(&mut it),
                (link, _, ZERO) => it.jump(Destination::In(to as Register), link),
                (0, ..) => it.write(to, Source::plus(other, 0)),
                _ => it.write(to, Source::sum(to, other)),
            },
            (2, 5, _) if self.reuses_short_floats => self.push_or_pop(&mut it, half),
            _ => {}
        }
        it
    }

    /// The extension Zcmp. Whatever else has these encodings is not followed.
    fn push_or_pop(&self, it: &mut Operation, half: u32) {
        const LIST: [u32; 13] = [RA, 8, 9, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27];
        let word = if self.is_64 { 8 } else { 4 };
        let count = match bits(half, 4, 4) {
            15 => LIST.len(),
            code => code.saturating_sub(3) as usize,
        };
        let size = ((word * count).next_multiple_of(16) + 16 * bits(half, 2, 2) as usize) as i64;
        let below_top = (1..).map(|index| -index * word as i64);
        let places = LIST.into_iter().take(count).rev().zip(below_top);
        match half >> 8 {
            0xb8 => {
                places.for_each(|(register, offset)| it.store(register, SP, offset));
                it.write(SP, Source::plus(SP, -size));
            }
            kind @ (0xba | 0xbc | 0xbe) => {
                places.for_each(|(register, offset)| it.load(register, SP, size + offset));
                it.write(SP, Source::plus(SP, size));
                if kind != 0xba {
                    it.jump(Destination::In(RA as Register), ZERO);
                }
            }
            // Two moves between the first arguments and saved registers.
            0xac..=0xaf => {
                for (argument, field) in [(A0, 7), (A0 + 1, 2)] {
                    let saved = LIST[1 + bits(half, field, 3) as usize];
                    match bits(half, 6, 1) {
                        0 => it.write(saved, Source::plus(argument, 0)),
                        _ => it.write(argument, Source::plus(saved, 0)),
                    }
                }
            }
            _ => it.control = Control::Stop,
        }
    }
}

fn raise(it: &mut Operation) {
    it.write(A0, Source::Unknown);
    it.control = Control::Raise;
}

fn system(it: &mut Operation, word: u32) {
    const UNIMPLEMENTED: u32 = 0xc000_1073;
    let (to, from, kind) = (bits(word, 7, 5), bits(word, 15, 5), bits(word, 12, 3));
    let register = match (kind, word >> 20) {
        _ if word == UNIMPLEMENTED => return it.control = Control::Stop,
        (0, 0 | 1) => return raise(it),
        (0, 0x302) => return it.control = Control::Resume(MEPC),
        (0, 0x102) => return it.control = Control::Resume(SEPC),
        (1.., 0x341) => MEPC,
        (1.., 0x141) => SEPC,
        (1.., 0x340) => MSCRATCH,
        (1.., 0x140) => SSCRATCH,
        _ => return it.write(to, Source::Unknown),
    };
    it.write(TEMPORARY.into(), Source::Plus(register, 0));
    match (kind, from) {
        (1, _) => it.write(register.into(), Source::plus(from, 0)),
        (2 | 3 | 6 | 7, ZERO) => {}
        _ => it.write(register.into(), Source::Unknown),
    }
    it.write(to, Source::Plus(TEMPORARY, 0));
}

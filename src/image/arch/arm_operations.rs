//! What ARM's instructions do, and the parts of that which Thumb shares.

use super::{Flow, bits};
use crate::image::operation::{
    Control, Destination, Effect, Operation, Register, Source, TEMPORARY,
};

pub(super) const SP: u32 = 13;
pub(super) const LR: u32 = 14;
pub(super) const PC: u32 = 15;
const ALWAYS: u32 = 14;

/// How a load or a store finds its address.
#[derive(Clone, Copy)]
pub(super) struct Addressing {
    base: u32,
    /// From the base to the first word.
    first: i64,
    /// What is added to the base afterwards.
    moved: Option<i64>,
}

impl Addressing {
    pub fn offset(base: u32, offset: u32) -> Self {
        Self::indexed(base, offset, [true, true, false])
    }

    /// The flags are those that ARM's manual calls P, U and W.
    pub fn indexed(base: u32, distance: u32, [before, upwards, moves]: [bool; 3]) -> Self {
        let offset = i64::from(distance) * if upwards { 1 } else { -1 };
        Self {
            base,
            first: if before { offset } else { 0 },
            moved: moves.then_some(offset),
        }
    }
}

pub(super) fn has(word: u32, bit: u32) -> bool {
    word >> bit & 1 == 1
}

impl Operation {
    /// The number of the program counter stands for no register here.
    pub(super) fn forget(&mut self, register: u32) {
        if register != PC {
            self.set(register, Source::Unknown);
        }
    }

    pub(super) fn forget_both(&mut self, a: u32, b: u32) {
        self.forget(a);
        self.forget(b);
    }

    /// Loads or stores whole registers at consecutive words.
    pub(super) fn transfer(&mut self, loads: bool, registers: &[u32], at: Addressing) {
        self.set(TEMPORARY.into(), Source::plus(at.base, 0));
        for (&register, offset) in registers.iter().zip((at.first..).step_by(4)) {
            self.effects.push(match loads {
                true => Effect::Set(register as Register, Source::Memory(TEMPORARY, offset)),
                false => Effect::Store(register as Register, TEMPORARY, offset),
            });
        }
        if let Some(moved) = at
            .moved
            .filter(|_| !(loads && registers.contains(&at.base)))
        {
            self.set(at.base, Source::Plus(TEMPORARY, moved));
        }
    }

    /// Loads or stores less than a word.
    pub(super) fn transfer_part(&mut self, loads: bool, register: u32, at: Addressing) {
        self.transfer(loads, &[], at);
        if loads {
            self.forget(register);
        }
    }

    /// `ldm`, `stm`, `push` or `pop`, with the flags P, U and W.
    pub(super) fn transfer_list(&mut self, loads: bool, base: u32, mask: u32, flags: [bool; 3]) {
        let registers: Vec<_> = (0..16).filter(|&number| has(mask, number)).collect();
        let size = 4 * registers.len() as u32;
        let mut at = Addressing::indexed(base, size, flags);
        at.first = match flags {
            [false, true, _] => 0,
            [true, true, _] => 4,
            [false, false, _] => 4 - i64::from(size),
            [true, false, _] => -i64::from(size),
        };
        self.transfer(loads, &registers, at);
    }

    /// Floating-point instructions are among these.
    pub(super) fn coprocessor(&mut self, word: u32) {
        let (base, register, loads) = (bits(word, 16, 4), bits(word, 12, 4), has(word, 20));
        match bits(word, 21, 7) {
            0x62 if loads => self.forget_both(base, register),
            0x60..=0x6f if has(word, 21) && bits(word, 9, 3) == 5 => {
                let flags = [true, has(word, 23), true];
                let at = Addressing::indexed(base, 4 * bits(word, 0, 8), flags);
                self.transfer(loads, &[], at);
            }
            0x60..=0x6f if has(word, 21) => self.forget(base),
            0x70..=0x77 if loads && has(word, 4) => self.forget(register),
            _ => {}
        }
    }

    pub(super) fn raise(&mut self) {
        self.forget(0);
        self.control = Control::Raise;
    }

    /// Settles where control goes, once the effects are known.
    pub(super) fn follow(&mut self, flow: Flow) {
        let link = LR as Register;
        self.control = match (flow, self.control) {
            (Flow::Call(Some(target)), _) => Control::Call(Destination::Fixed(target), link),
            (Flow::Call(None), _) => Control::Call(Destination::In(PC as Register), link),
            (Flow::Jump(Some(target)), _) => Control::Jump(Destination::Fixed(target)),
            (_, Control::Next) => match self.effects[..] {
                [Effect::Set(15, Source::Plus(from, 0))] => Control::Jump(Destination::In(from)),
                _ if self.sets(PC as Register) => Control::Jump(Destination::In(PC as Register)),
                _ => Control::Next,
            },
            (_, settled) => settled,
        };
    }
}

pub(super) fn operation(word: u32, address: u64, flow: Flow) -> Operation {
    let mut it = Operation::default();
    let (base, register, loads) = (bits(word, 16, 4), bits(word, 12, 4), has(word, 20));
    let flags = [has(word, 24), has(word, 23), has(word, 21)];
    let single = [flags[0], flags[1], flags[2] || !flags[0]];
    it.condition = (word >> 28 < ALWAYS).then_some((word >> 28) as u8);
    match bits(word, 25, 3) {
        _ if word >> 28 > ALWAYS => unconditional(&mut it, word),
        0 if word & 0x90 == 0x90 => multiply_or_odd_size(&mut it, word, single),
        0 | 1 => compute(&mut it, word),
        2 if has(word, 22) => {
            it.transfer_part(
                loads,
                register,
                Addressing::indexed(base, word & 0xfff, single),
            );
        }
        2 => match Addressing::indexed(base, word & 0xfff, single) {
            at if base == PC && loads => {
                let literal = address.wrapping_add_signed(8 + at.first);
                it.set(register, Source::Literal(literal));
            }
            at => it.transfer(loads, &[register], at),
        },
        3 if word & 0x01f0_00f0 == 0x01f0_00f0 => it.control = Control::Stop,
        // Multiplications and divisions have a result where the others have an operand.
        3 if has(word, 4) && matches!(bits(word, 20, 5), 0x10..=0x18) => {
            it.forget_both(base, register)
        }
        3 if has(word, 4) => it.forget(register),
        3 => {
            if single[2] {
                it.forget(base);
            }
            if loads {
                it.set(register, Source::Unknown);
            }
        }
        // This form returns from an exception, or names another mode's registers.
        4 if has(word, 22) => it.control = Control::Stop,
        4 => it.transfer_list(loads, base, word, flags),
        5 => {}
        7 if has(word, 24) => it.raise(),
        _ => it.coprocessor(word),
    }
    it.follow(flow);
    it
}

fn unconditional(it: &mut Operation, word: u32) {
    let changes_mode = word & 0x0ff3_0020 == 0x0102_0000;
    let moves_vectors = word & 0x0f10_0000 == 0x0400_0000 && word & 15 != PC;
    // `srs` and `rfe`.
    if changes_mode || bits(word, 25, 3) == 4 {
        it.control = Control::Stop;
    } else if moves_vectors {
        it.forget(bits(word, 16, 4));
    } else if bits(word, 26, 2) == 3 {
        it.coprocessor(word);
    }
}

fn multiply_or_odd_size(it: &mut Operation, word: u32, flags: [bool; 3]) {
    let (base, register) = (bits(word, 16, 4), bits(word, 12, 4));
    let at = Addressing::indexed(base, bits(word, 8, 4) << 4 | word & 15, flags);
    let pair = [register, (register + 1) & 15];
    match (bits(word, 5, 2), has(word, 20)) {
        (0, _) if has(word, 24) => {
            let is_pair = bits(word, 20, 3) == 3;
            pair[..=usize::from(is_pair)]
                .iter()
                .for_each(|&to| it.forget(to));
        }
        (0, _) if bits(word, 22, 2) != 0 => it.forget_both(base, register),
        (0, _) => it.forget(base),
        (kind @ (2 | 3), false) if has(word, 22) => it.transfer(kind == 2, &pair, at),
        (2, false) => pair.into_iter().for_each(|to| it.forget(to)),
        (_, loads) => it.transfer_part(loads, register, at),
    }
    if bits(word, 5, 2) != 0 && flags[2] && !has(word, 22) {
        it.forget(base);
    }
}

fn compute(it: &mut Operation, word: u32) {
    let (from, to, other) = (bits(word, 16, 4), bits(word, 12, 4), word & 15);
    let (is_immediate, sets_flags) = (has(word, 25), has(word, 20));
    let is_register = !is_immediate && word & 0xff0 == 0;
    let immediate = (word & 0xff).rotate_right(2 * bits(word, 8, 4));
    let half = from << 12 | word & 0xfff;
    let source = match bits(word, 21, 4) {
        8..=11 if sets_flags => return,
        8 if is_immediate => Source::Constant(half.into()),
        10 if is_immediate => Source::plus(to, half << 16),
        9 if word & 0x0fff_ffd0 == 0x012f_ff10 => return it.set(PC, Source::plus(other, 0)),
        8..=11 if !is_immediate && has(word, 7) => return it.forget_both(from, to),
        8..=11 => return it.forget(to),
        // This form returns from an exception.
        _ if to == PC && sets_flags => return it.control = Control::Stop,
        2 if is_immediate => Source::minus(from, immediate),
        4 if is_immediate => Source::plus(from, immediate),
        13 if is_immediate => Source::Constant(immediate.into()),
        2 if is_register => Source::difference(from, other),
        4 if is_register => Source::sum(from, other),
        13 if is_register => Source::plus(other, 0),
        _ => Source::Unknown,
    };
    it.set(to, source);
}

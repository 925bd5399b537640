//! Prologues and epilogues, in which ARM's own tables would give a false caller. The instructions
//! up to the next branch show whether an interrupted function is in one.

use super::arm::{LR, MACHINE, PC, keeps_stack};
use super::{Rule, halfwords, words};
use crate::unwind::exidx::Popping;

/// How many bytes of code are looked at.
pub(in crate::unwind) const REACH: u64 = 64;

enum Effect {
    /// Pushes, makes room or sets the frame pointer.
    Builds,
    Frees(i64),
    Pops(u16),
    /// Sets the stack pointer from a register or by a large amount, as epilogues do first.
    Restores,
    Returns,
    Branches,
    None,
}

/// `of_body` is the table's rule, `done` the function's code so far, if its start is known, and
/// `next` what follows.
pub(in crate::unwind) fn rule(of_body: Rule, done: Option<&[u8]>, next: &[u8]) -> Option<Rule> {
    if done.is_some_and(keeps_stack) {
        return Some(MACHINE.at_entry());
    }
    let (mut stack, mut has_popped) = (Popping::default(), false);
    for effect in effects(next) {
        match effect {
            Effect::Builds => return None,
            Effect::Frees(bytes) => stack.skip(bytes),
            Effect::Pops(mask) if mask >> PC == 0 => {
                stack.pop(mask);
                has_popped = true;
            }
            Effect::Pops(mask) => {
                stack.pop(mask);
                return Some(stack.rule());
            }
            Effect::Returns => return Some(stack.rule()),
            Effect::Restores | Effect::Branches => break,
            Effect::None => {}
        }
    }
    match has_popped {
        true => Some(stack.rule()),
        false => (!done.is_some_and(has_begun_to_leave)).then_some(of_body),
    }
}

/// It has just popped its return address before a tail call, or moved its frame pointer.
fn has_begun_to_leave(done: &[u8]) -> bool {
    let last: Vec<_> = halfwords(&done[done.len().saturating_sub(12)..]).collect();
    let pops_link = |pair: &[u16]| match *pair {
        [0xe8bd, mask] | [mask, 0xe8bd] => mask >> LR == 1,
        _ => pair == [0xf85d, 0xeb04],
    };
    last.windows(2).any(pops_link) || matches!(last.last(), Some(0x3700..=0x37ff))
}

/// Stripped code does not say whether it is Thumb, but most ARM instructions start with "always".
fn effects(code: &[u8]) -> Vec<Effect> {
    if 2 * words(code).filter(|word| word >> 28 == 0xe).count() > code.len() / 4 {
        return words(code).map(arm).collect();
    }
    let mut halves = halfwords(code);
    let next = || match halves.next()? {
        first @ 0xe800.. => Some(long_thumb(first, halves.next()?)),
        only => Some(short_thumb(only)),
    };
    std::iter::from_fn(next).collect()
}

fn short_thumb(half: u16) -> Effect {
    match half {
        0xb400..=0xb5ff | 0xb080..=0xb0ff | 0xaf00..=0xafff | 0x466f => Effect::Builds,
        0xb000..=0xb07f => Effect::Frees(4 * i64::from(half & 0x7f)),
        0xbc00..=0xbdff => Effect::Pops(half & 0xff | (half >> 8 & 1) << PC),
        0x4770 => Effect::Returns,
        _ if half & 0xfd87 == 0x4485 => Effect::Restores,
        0x4700..=0x47ff | 0xd000..=0xe7ff => Effect::Branches,
        // `cbz`, `cbnz` and `it`.
        _ if half & 0xf500 == 0xb100 || half >> 8 == 0xbf && half & 0xf != 0 => Effect::Branches,
        _ => Effect::None,
    }
}

fn long_thumb(first: u16, second: u16) -> Effect {
    let destination = second >> 8 & 0xf;
    // The bit that is dropped belongs to an immediate, or tells `vpush` and `vpop` from the others.
    match (first & !0x400, second) {
        (0xf000..=0xf3ff, 0x8000..) | (0xe8df, _) => Effect::Branches,
        (0xf1ad | 0xf2ad | 0xebad, _) if destination == 13 => Effect::Builds,
        (0xf10d | 0xf20d, _) if destination == 13 => Effect::Restores,
        (0xf10d | 0xf20d, _) if matches!(destination, 7 | 11) => Effect::Builds,
        (0xe92d | 0xe96d, _) => Effect::Builds,
        (0xf84d, _) if destination == 13 => Effect::Builds,
        _ if first == 0xe8bd => Effect::Pops(second),
        (0xf85d, _) if second & 0xfff == 0xb04 => Effect::Pops(1 << (second >> 12)),
        (0xe8bd | 0xe8fd, _) if first & 0x400 != 0 => Effect::Frees(4 * i64::from(second & 0xff)),
        _ => Effect::None,
    }
}

fn arm(word: u32) -> Effect {
    let immediate = (word & 0xff).rotate_right(2 * (word >> 8 & 0xf));
    match word >> 12 {
        _ if word == 0xe12f_ff1e => Effect::Returns,
        _ if word >> 25 & 7 == 5 || word & 0x0fff_ffd0 == 0x012f_ff10 => Effect::Branches,
        0xe92d0..=0xe92df | 0xe52d0..=0xe52df | 0xe16d0..=0xe16df | 0xed2d0..=0xed2df => {
            Effect::Builds
        }
        0xe24dd | 0xe04dd | 0xe28db => Effect::Builds,
        0xe28dd => Effect::Frees(immediate.into()),
        0xe8bd0..=0xe8bdf => Effect::Pops(word as u16),
        0xe49d0..=0xe49df => Effect::Pops(1 << (word >> 12 & 0xf)),
        0xecbd0..=0xecbdf => Effect::Frees(4 * i64::from(word & 0xff)),
        0xe24bd | 0xe1a0d => Effect::Restores,
        _ => Effect::None,
    }
}

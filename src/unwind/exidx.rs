//! ARM's exception tables, `.ARM.exidx` and `.ARM.extab`. They describe a function's body, and
//! neither its prologue nor its epilogue.

use super::machine::arm::{LR, PC, SP};
use super::rule::{Entered, Exit, Origin, Rule};
use crate::image::Image;

const CANNOT_UNWIND: u32 = 1;
const COMPACT: u32 = 1 << 31;
const FINISH: u8 = 0xb0;

/// Ascending: where each entry's code begins, and the address and value of its second word.
pub(super) struct Exidx(Vec<(u64, u64, u32)>);

impl Exidx {
    pub fn new(image: &Image) -> Option<Self> {
        let (start, bytes) = image.unwind_section(".ARM.exidx")?;
        let word = |bytes| image.target().order.number(bytes) as u32;
        let entries = bytes.chunks_exact(8).zip(0..).map(|(entry, index)| {
            let at = start.wrapping_add(8 * index);
            let code = relative(at, word(&entry[..4])) & !1;
            (code, at.wrapping_add(4), word(&entry[4..]))
        });
        let mut entries: Vec<_> = entries.collect();
        entries.sort_unstable();
        Some(Self(entries))
    }

    pub fn rule(&self, image: &Image, address: u64) -> Option<Rule> {
        let after = self.0.partition_point(|entry| entry.0 <= address);
        let operations = match *self.0[..after].last()? {
            (.., CANNOT_UNWIND) => return None,
            (.., word) if word & COMPACT != 0 => word.to_be_bytes()[1..].to_vec(),
            (_, at, word) => operations_at(image, relative(at, word))?,
        };
        interpret(&operations)
    }
}

/// An offset of 31 bits from its own address.
fn relative(at: u64, word: u32) -> u64 {
    (at as u32)
        .wrapping_add_signed((word << 1).cast_signed() >> 1)
        .into()
}

fn operations_at(image: &Image, table: u64) -> Option<Vec<u8>> {
    let words = image.bytes_at(table..u64::MAX).chunks_exact(4);
    let mut words = words.map(|word| (image.target().order.number(word) as u32).to_be_bytes());
    let (more, mut operations) = match words.next()? {
        [0x80, first @ ..] => (0, first.to_vec()),
        [0x81 | 0x82, more, first @ ..] => (more, first.to_vec()),
        [0x83..=0xff, ..] => return None,
        // The address of a personality routine. Those of GCC and LLVM keep the operations next.
        _ => words
            .next()
            .map(|[more, first @ ..]| (more, first.to_vec()))?,
    };
    operations.extend(words.take(more.into()).flatten());
    Some(operations)
}

pub(super) fn interpret(operations: &[u8]) -> Option<Rule> {
    let mut stack = Popping::default();
    let mut bytes = operations.iter().copied();
    while let Some(operation) = bytes.next().filter(|&it| it != FINISH) {
        let low = |bits: u8| operation & ((1 << bits) - 1);
        match operation {
            0x00..=0x3f => stack.skip(4 * i64::from(low(6)) + 4),
            0x40..=0x7f => stack.skip(-4 * i64::from(low(6)) - 4),
            0x80..=0x8f => match u16::from_be_bytes([low(4), bytes.next()?]) {
                0 => return None,
                mask => stack.pop(mask << 4),
            },
            0x90..=0x9f if stack.popped.is_empty() => {
                (stack.from, stack.offset) = (Some(low(4).into()), 0);
            }
            0xa0..=0xaf => stack.pop(((2 << low(3)) - 1) << 4 | u16::from(low(4) >> 3) << LR),
            0xb1 => stack.pop(u16::from(bytes.next()? & 0xf)),
            0xb2 => stack.skip(0x204 + 4 * leb128(&mut bytes)?),
            // Floating-point registers. The older form of their store leaves a word over.
            0xb3 => stack.skip(8 * i64::from(bytes.next()? & 0xf) + 12),
            0xb8..=0xbf => stack.skip(8 * i64::from(low(3)) + 12),
            0xc8 | 0xc9 => stack.skip(8 * i64::from(bytes.next()? & 0xf) + 8),
            0xd0..=0xd7 => stack.skip(8 * i64::from(low(3)) + 8),
            // The code that authenticates the return address, and a note on how it was made.
            0xb4 => stack.skip(4),
            0xb5 => {}
            _ => return None,
        }
    }
    Some(stack.rule())
}

fn leb128(bytes: &mut impl Iterator<Item = u8>) -> Option<i64> {
    let mut value = 0;
    for shift in [0, 7, 14, 21] {
        let byte = bytes.next()?;
        value |= i64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(value);
        }
    }
    None
}

/// The virtual stack pointer that the operations move.
#[derive(Default)]
struct Popping {
    /// The register that it started from, if not the stack pointer.
    from: Option<u16>,
    offset: i64,
    popped: Vec<(u16, i64)>,
}

impl Popping {
    fn skip(&mut self, bytes: i64) {
        self.offset += bytes;
    }

    fn pop(&mut self, mask: u16) {
        for number in (0..16).filter(|number| mask >> number & 1 == 1) {
            self.popped.retain(|&(other, _)| other != number);
            self.popped.push((number, self.offset));
            self.skip(4);
        }
    }

    fn rule(self) -> Rule {
        let saved = |&(number, at): &(u16, i64)| (number, Origin::Saved(at - self.offset));
        let mut rule = Rule {
            base: Origin::Register(self.from.unwrap_or(SP), self.offset),
            saved: self.popped.iter().map(saved).collect(),
            exit: Exit::To(Origin::Register(LR, 0), Entered::Called),
        };
        match (rule.source(PC).cloned(), rule.source(LR).cloned()) {
            (Some(pc), Some(_)) => rule.exit = Exit::To(pc, Entered::Interrupted),
            (Some(to), None) | (None, Some(to)) => rule.exit = Exit::To(to, Entered::Called),
            (None, None) => {}
        }
        rule
    }
}

//! The binary part of a profile: a header, a record for each stack, and a trailer, all in words of
//! the program's own size and byte order.

use crate::base::target::{ByteOrder, Target, WordSize};
use crate::import::fault::Fault;

/// The library keeps 254 frames. This is what its own reader takes for damage.
const DEEPEST: u64 = 1 << 16;

/// A place among the words.
#[derive(Clone)]
pub(super) struct Words<'a> {
    pub target: Target,
    rest: &'a [u8],
    length: usize,
}

/// Some samples of one stack.
pub(super) struct Record {
    pub count: u64,
    /// The program counter, then return addresses outwards. It is never empty.
    pub stack: Vec<u64>,
}

impl<'a> Words<'a> {
    /// The words after the header, and the microseconds between samples. `None` for any other file.
    pub fn after_header(bytes: &'a [u8]) -> Option<(Self, u64)> {
        let orders = [ByteOrder::Little, ByteOrder::Big];
        let targets = [WordSize::Bits32, WordSize::Bits64]
            .map(|word| orders.map(|order| Target::new(word, order)));
        targets.into_iter().flatten().find_map(|target| {
            let (rest, length) = (bytes, bytes.len());
            let mut words = Self {
                target,
                rest,
                length,
            };
            // It is like a record without samples: the version, the period, and any padding.
            match words.record().ok()? {
                Record { count: 0, stack } => match stack[..] {
                    [0, period @ 1..=1_000_000, 0, ..] => Some((words, period)),
                    _ => None,
                },
                _ => None,
            }
        })
    }

    /// `None` at the trailer.
    pub fn next_record(&mut self) -> Result<Option<Record>, Fault> {
        let start = self.offset();
        let record = self.record()?;
        match (record.count, &record.stack[..]) {
            (0, [0]) => Ok(None),
            (0, _) => Err(Fault::damaged(start, "a stack has no samples")),
            _ => Ok(Some(record)),
        }
    }

    /// The records from here to the trailer, or to the first that is damaged.
    pub fn records(&self) -> impl Iterator<Item = Record> {
        let mut words = self.clone();
        std::iter::from_fn(move || words.next_record().ok()?)
    }

    /// The text that follows the trailer.
    pub fn text_at_end(&self) -> Result<&'a [u8], Fault> {
        let mut words = self.clone();
        while words.next_record()?.is_some() {}
        Ok(words.rest)
    }

    fn record(&mut self) -> Result<Record, Fault> {
        let start = self.offset();
        let (count, depth) = (self.word()?, self.word()?);
        if !(1..=DEEPEST).contains(&depth) {
            return Err(Fault::damaged(start, format!("a stack has {depth} frames")));
        }
        let stack = (0..depth).map(|_| self.word()).collect::<Result<_, _>>()?;
        Ok(Record { count, stack })
    }

    fn word(&mut self) -> Result<u64, Fault> {
        let split = self.rest.split_at_checked(self.target.word.bytes());
        let (word, rest) = split.ok_or_else(|| Fault::cut(self.length as u64))?;
        self.rest = rest;
        Ok(self.target.order.number(word))
    }

    fn offset(&self) -> u64 {
        (self.length - self.rest.len()) as u64
    }
}

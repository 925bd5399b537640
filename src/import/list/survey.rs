//! Decides from all its lines whether a text is a list of addresses, and where its counts are.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashSet};

use super::row::{self, Number};
use crate::import::fault::Fault;
use crate::program::modules::Modules;

/// A list of this many rows may have any amount of other text around it.
const MANY_ROWS: u64 = 100;
/// Fewer rows may be in order by chance.
const SOME_ROWS: u64 = 16;
/// The share of the rows that a rule must hold for, which leaves room for a stray line.
const NEARLY_ALL: f64 = 0.9;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Counts {
    None,
    First,
    Last,
}

#[derive(Default)]
pub(super) struct Survey {
    lines: u64,
    pub rows: u64,
    /// Rows of two numbers, and of more.
    pairs: u64,
    longer: u64,
    /// Rows of several numbers that start a constant step after the row before.
    stepping: u64,
    /// The start of the last row, as long as the rows have counted upwards from zero.
    offset: Option<u64>,
    first: Column,
    last: Column,
}

/// The first or the last number of each row that has several.
#[derive(Default)]
struct Column {
    decimal: u64,
    /// It lies in code, and has as many digits as one of the row's other numbers.
    like_address: u64,
    rising: u64,
    latest: u64,
    has_fallen: bool,
    /// Until then: a digest of the other numbers of each row.
    seen: FxHashSet<u64>,
}

impl Survey {
    pub fn of(text: &str, modules: &Modules) -> Self {
        let mut survey = Self::default();
        let (mut numbers, mut start, mut step) = (Vec::new(), 0, 0);
        for (_, line) in row::lines(text) {
            survey.lines += 1;
            if !row::parse(line, &mut numbers) {
                continue;
            }
            let offset = numbers.first().map(|it| it.hexadecimal);
            survey.offset = offset.filter(|&it| match survey.rows {
                0 => it == 0,
                _ => survey.offset.is_some_and(|before| it > before),
            });
            survey.rows += 1;
            if let [first, middle @ .., last] = &numbers[..] {
                survey.pairs += u64::from(middle.is_empty());
                survey.longer += u64::from(!middle.is_empty());
                survey.first.add(first, &numbers[1..], modules);
                survey
                    .last
                    .add(last, &numbers[..numbers.len() - 1], modules);
                let next = first.hexadecimal.wrapping_sub(start);
                survey.stepping += u64::from(next == step && next != 0);
                (start, step) = (first.hexadecimal, next);
            }
        }
        survey
    }

    pub fn is_mostly_rows(&self) -> bool {
        self.rows >= MANY_ROWS || self.rows > 0 && self.rows * 2 >= self.lines
    }

    /// A dump of memory has an offset and then words on each line. So has a histogram, but with counts.
    pub fn is_like_dump(&self) -> bool {
        let has_counts = || matches!(self.counts(), Ok(Counts::First | Counts::Last));
        self.longer * 2 > self.rows && self.stepping * 2 > self.rows
            || self.offset > Some(0) && self.rows >= SOME_ROWS && !has_counts()
    }

    pub fn has_stacks(&self) -> bool {
        self.longer * 2 > self.rows
    }

    pub fn counts(&self) -> Result<Counts, Fault> {
        let holds = |rows: u64| rows as f64 >= self.rows as f64 * NEARLY_ALL;
        let is_count = |it: &Column| holds(it.decimal) && !holds(it.like_address);
        let unclear = |cause: &str| {
            let cure = "write each address with 0x, and beside it nothing but its count";
            Err(Fault::Unusable(cause.to_owned(), cure))
        };
        match (is_count(&self.first), is_count(&self.last)) {
            (true, false) if self.first.is_clock(self.rows) => unclear(
                "is a list whose first column only rises, like a time or an index, not a count",
            ),
            (false, true) if self.last.is_clock(self.rows) => unclear(
                "is a list whose last column only rises, like a time or an index, not a count",
            ),
            (true, false) => Ok(Counts::First),
            (false, true) => Ok(Counts::Last),
            // Addresses can lack letters by chance, but counts do not keep to the code.
            (true, true) if self.first.like_address > self.last.like_address => Ok(Counts::Last),
            (true, true) if self.first.like_address < self.last.like_address => Ok(Counts::First),
            (false, false)
                if !holds(self.pairs) || !holds(self.first.decimal.max(self.last.decimal)) =>
            {
                Ok(Counts::None)
            }
            _ => unclear("is a list in which counts cannot be told from addresses"),
        }
    }
}

impl Column {
    fn add(&mut self, number: &Number, others: &[Number], modules: &Modules) {
        let is_as_long = others.iter().any(|it| it.digits <= number.digits);
        self.like_address += u64::from(is_as_long && modules.has_code_at(number.hexadecimal));
        if let Some(value) = number.decimal {
            self.decimal += 1;
            self.rising += u64::from(value > self.latest);
            self.has_fallen |= value < self.latest;
            self.latest = value;
            if !self.has_fallen {
                let digest = |sum, it: &Number| FxBuildHasher.hash_one((sum, it.hexadecimal));
                self.seen.insert(others.iter().fold(0, digest));
            }
        }
    }

    /// Counts that were sorted do not fall either, but their addresses do not repeat.
    fn is_clock(&self, rows: u64) -> bool {
        let has_repeats = (self.seen.len() as u64) < self.decimal;
        rows >= MANY_ROWS && self.rising + 1 >= rows
            || rows >= SOME_ROWS && !self.has_fallen && self.rising > 1 && has_repeats
    }
}

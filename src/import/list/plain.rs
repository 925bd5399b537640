//! A list without a heading. Each row is `[COUNT] ADDRESS... [COUNT] [NAME]`.
//!
//! Where a row has a `0x`, that tells its addresses from its count. Otherwise the whole list must:
//! a column holds addresses if it has a letter, or if all its numbers are long.

use std::convert::Infallible;

use super::cells::{self, Cells, Flaw, ListLine};
use super::{LineKind, ListRow, MEND_THE_LINE, number};

const SAY_WHICH: &str =
    "write each address with 0x, or start the list with a heading such as PC,Count";
/// With fewer digits, a number without a letter is as likely a count, a time or a date.
const DIGITS_OF_AN_ADDRESS: usize = 6;
/// Fewer rows may be in order by chance.
pub(super) const SOME_ROWS: u64 = 16;

/// What the rows show together.
#[derive(Default)]
pub(super) struct Plain {
    delimiter: u8,
    pub lines: u64,
    pub rows: u64,
    /// Of the rows without `0x`: the ends of those with several numbers, and the others.
    first: Column,
    last: Column,
    only: Column,
    /// The digits of the shortest such number that has a letter.
    shortest_with_letter: Option<usize>,
    /// Some row ends in a count, so a name in its place may be a damaged one.
    has_count_last: bool,
    offsets: Offsets,
}

#[derive(Default)]
struct Column {
    numbers: u64,
    has_letter: bool,
    has_short: bool,
}

/// Whether the rows start as those of a dump of memory do.
#[derive(Default)]
struct Offsets {
    latest: u64,
    step: u64,
    /// Rows of three or more numbers that start a constant step after the row before.
    stepping: u64,
    rise_from_zero: bool,
}

/// A line's words, which start with so many numbers.
struct Words<'c> {
    all: Vec<&'c str>,
    numbers: usize,
    has_prefix: bool,
    /// As in a flame graph's input, semicolons lead from the outermost frame inwards.
    is_outermost_first: bool,
}

/// What parts the first number of `line` from the next word, if it is a row that has one.
pub(super) fn delimiter_of(line: &ListLine<'_>) -> Option<u8> {
    let is_gap = |it: char| it.is_whitespace() || ",;|:=".contains(it);
    let text = line.text.trim_start();
    let (first, rest) = text.split_at(text.find(is_gap)?);
    number::address(first.trim_matches('"'))?;
    let mut gap = rest.chars().take_while(|&it| is_gap(it));
    Some(
        gap.find(|it| !it.is_whitespace())
            .map_or(b' ', |it| it as u8),
    )
}

/// Whether `line` is a row, and no title.
pub(super) fn is_row(line: &ListLine<'_>) -> bool {
    let may_be = line.text.contains(|it: char| it.is_ascii_digit()) && !line.is_comment();
    may_be && {
        let delimiter = delimiter_of(line).unwrap_or(b' ');
        let cells = Cells::of(line.clone(), delimiter);
        Words::of(&Vec::from_iter(cells.iter().map(String::as_str)), delimiter).is_row()
    }
}

/// For a text without rows: the first address, if most lines have one after some other word.
pub(super) fn misplaced_address(text: &str) -> Option<Flaw> {
    let lines = cells::lines(text).filter(|line| !line.is_comment());
    let place_of = |line: ListLine<'_>| {
        let words = line
            .text
            .split(|it: char| it.is_whitespace() || ",;|\"".contains(it));
        let is_address = |it: &str| {
            number::without_prefix(it)
                .and_then(number::address)
                .is_some()
        };
        Some((
            line.number,
            words.filter(|it| !it.is_empty()).position(is_address)?,
        ))
    };
    let mut places = lines.clone().filter_map(place_of);
    let (line, at) = places.next()?;
    (2 * (places.count() + 1) > lines.count()).then(|| Flaw {
        line,
        column: at + 1,
        cause: "this address does not start its line".to_owned(),
        cure: "start the list with a heading such as Function,PC,Count",
    })
}

impl<'c> Words<'c> {
    fn of(cells: &[&'c str], delimiter: u8) -> Self {
        let is_gap = |it: char| it.is_whitespace() || it == ';';
        let words = cells.iter().flat_map(|cell| cell.split(is_gap));
        let all: Vec<_> = words.filter(|it| !it.is_empty()).collect();
        let is_prefixed = |word: &&str| number::without_prefix(word).is_some();
        let is_number = |word: &&str| {
            number::address(word)
                .or(number::count(word, delimiter))
                .is_some()
        };
        let has_prefix = all
            .iter()
            .copied()
            .take_while(is_number)
            .any(|it| is_prefixed(&it));
        // Beside a `0x`, a word such as `add` or `f1` is a name.
        let is_name = |word: &&str| has_prefix && word.starts_with(char::is_alphabetic);
        Self {
            numbers: all
                .iter()
                .copied()
                .take_while(|it| is_number(it) && !is_name(it))
                .count(),
            has_prefix,
            is_outermost_first: delimiter == b';' || cells.iter().any(|it| it.contains(';')),
            all,
        }
    }

    fn numbers(&self) -> &[&'c str] {
        &self.all[..self.numbers]
    }

    /// A message may start with a small number, or with a word such as `add`.
    fn is_row(&self) -> bool {
        let is_telling = |word: &&str| {
            word.contains(|it: char| it.is_ascii_digit()) && (has_letter(word) || is_long(word))
        };
        self.numbers > 0
            && (self.numbers == self.all.len() || self.numbers().iter().any(is_telling))
            || self
                .all
                .first()
                .is_some_and(|it| number::without_prefix(it).is_some())
    }
}

impl Plain {
    pub fn survey(cells: &Cells) -> Self {
        let mut plain = Self {
            delimiter: cells.delimiter,
            ..Self::default()
        };
        let Ok(()) = cells.for_each(|_, cells| {
            plain.look_at(&Words::of(cells, plain.delimiter));
            Ok::<_, Infallible>(())
        });
        plain
    }

    fn look_at(&mut self, words: &Words<'_>) {
        self.lines += 1;
        if !words.is_row() {
            return;
        }
        self.rows += 1;
        match words.numbers() {
            [] => return,
            [.., last] if words.has_prefix => {
                self.has_count_last |= number::without_prefix(last).is_none();
            }
            [only] => self.only.add(only),
            [first, .., last] => {
                self.first.add(first);
                self.last.add(last);
            }
        }
        let lettered = words.numbers().iter().filter(|it| has_letter(it));
        let lengths = lettered.map(|it| it.len()).chain(self.shortest_with_letter);
        self.shortest_with_letter = lengths.min();
        let start = words.all.first().and_then(|it| number::address(it));
        self.offsets
            .add(start.unwrap_or(0), words.numbers, self.rows == 1);
    }

    /// A dump of memory has an offset and then words on each line. So has a histogram, but with counts.
    pub fn is_like_dump(&self) -> bool {
        let has_counts = self.has_count_last || self.last.holds_counts();
        self.offsets.stepping * 2 > self.rows
            || self.offsets.rise_from_zero && self.rows >= SOME_ROWS && !has_counts
    }

    pub fn read(
        &self,
        line: usize,
        cells: &[&str],
        is_code: impl Fn(u64) -> bool,
    ) -> Result<LineKind, Flaw> {
        let words = Words::of(cells, self.delimiter);
        let flaw = |at: usize, cause: &str, cure| Flaw {
            line,
            column: at + 1,
            cause: format!("`{}` {cause}", words.all.get(at).unwrap_or(&"")),
            cure,
        };
        if !words.is_row() {
            let is_sample = |word: &&str| {
                number::without_prefix(word)
                    .and_then(number::address)
                    .is_some_and(&is_code)
            };
            return match words.all.iter().position(is_sample) {
                Some(at) => Err(flaw(
                    at,
                    "is an address that does not start its line",
                    SAY_WHICH,
                )),
                None => Ok(LineKind::Text),
            };
        }
        let numbers = words.numbers();
        if let Some(at) =
            (words.numbers..words.all.len()).find(|&at| number::is_numeric(words.all[at]))
        {
            return Err(flaw(
                at,
                "is neither an address nor clearly a count",
                SAY_WHICH,
            ));
        }
        let last = numbers.len().saturating_sub(1);
        let is_count = |at: usize, column: &Column| match words.has_prefix {
            true => number::without_prefix(numbers[at]).is_none(),
            false => last > 0 && column.holds_counts(),
        };
        let counted = match (is_count(0, &self.first), is_count(last, &self.last)) {
            (true, true) => {
                return Err(flaw(
                    last,
                    "may be the count, but so may the first number",
                    SAY_WHICH,
                ));
            }
            (true, false) => Some(0),
            (false, true) => Some(last),
            (false, false) => None,
        };
        let mut row = ListRow::at(0);
        let has_count_last = self.has_count_last || self.last.holds_counts();
        match counted {
            Some(at) => {
                row.stack.count = number::count(numbers[at], self.delimiter)
                    .ok_or_else(|| flaw(at, "is not clearly a whole count", MEND_THE_LINE))?;
                row.count_column = Some(at + 1);
            }
            None if has_count_last && numbers.len() < words.all.len() => {
                return Err(flaw(
                    last + 1,
                    "is in the column where other lines have a count",
                    MEND_THE_LINE,
                ));
            }
            None => {}
        }
        for at in (0..numbers.len()).filter(|&at| Some(at) != counted) {
            let address = number::address(numbers[at]);
            let is_clear = |&it: &u64| self.is_address(&words, numbers[at], is_code(it));
            let unclear = || flaw(at, "is not clearly an address", SAY_WHICH);
            row.stack
                .callers
                .push(address.filter(is_clear).ok_or_else(unclear)?);
        }
        if words.is_outermost_first {
            row.stack.callers.reverse();
        }
        if row.stack.callers.is_empty() {
            return Err(flaw(0, "is not clearly an address", SAY_WHICH));
        }
        row.stack.address = row.stack.callers.remove(0);
        Ok(LineKind::Row(row))
    }

    /// Whether `word`, which is not its row's count, must be an address.
    fn is_address(&self, words: &Words<'_>, word: &str, is_in_code: bool) -> bool {
        let has_counts = self.first.holds_counts() || self.last.holds_counts();
        if words.has_prefix {
            number::without_prefix(word).is_some()
        } else if words.numbers <= 1 + usize::from(has_counts) {
            [&self.only, &self.first, &self.last]
                .iter()
                .any(|it| it.holds_addresses())
                || word == "0"
        } else if has_letter(word) {
            // In a stack, a short word such as `adc1` may be a name.
            is_in_code || is_long(word)
        } else {
            // And digits alone may be a count.
            let is_like_others = self.shortest_with_letter.is_none_or(|it| word.len() >= it);
            is_in_code && is_like_others || number::address(word) == Some(0)
        }
    }
}

impl Column {
    fn add(&mut self, word: &str) {
        // C prints the address 0 like this even with `%#x`, so it tells nothing of its column.
        if word == "0" {
            return;
        }
        self.numbers += 1;
        self.has_letter |= has_letter(word);
        self.has_short |= !is_long(word) || number::address(word).is_none();
    }

    fn holds_addresses(&self) -> bool {
        self.has_letter || self.numbers > 0 && !self.has_short
    }

    fn holds_counts(&self) -> bool {
        self.numbers > 0 && !self.holds_addresses()
    }
}

impl Offsets {
    fn add(&mut self, start: u64, numbers: usize, is_first: bool) {
        let step = start.wrapping_sub(self.latest);
        self.stepping += u64::from(numbers > 2 && step == self.step && step != 0);
        self.rise_from_zero = match is_first {
            true => start == 0,
            false => self.rise_from_zero && start > self.latest,
        };
        (self.latest, self.step) = (start, step);
    }
}

/// Whether it is hexadecimal, and could not be decimal.
fn has_letter(word: &str) -> bool {
    number::address(word).is_some() && word.contains(char::is_alphabetic)
}

fn is_long(word: &str) -> bool {
    word.len() >= DIGITS_OF_AN_ADDRESS
}

//! The lines from the start of one dump without offsets to the start of the next.

mod end;

use std::collections::VecDeque;

use crate::console::encoding::{BareRow, Digits, LONGEST_WORD, RowEncoding, same_prefix};
use crate::console::text::LogLine;

/// How many pauses, and how many lines of each, are tried as the end of a dump.
const TRIED: usize = 6;

/// What stands after a full row, up to the next. The dump may end here.
#[derive(Default)]
struct Pause<'a> {
    /// The digits of the full rows before it.
    digits_before: usize,
    line_before: usize,
    first_lines: Vec<LogLine<'a>>,
    /// The likeliest last row.
    tail: Option<Digits>,
}

/// A dump without offsets, while its lines are read and its end is not yet known.
pub(super) struct BareDump<'a> {
    pub encoding: RowEncoding,
    pub head: Vec<u8>,
    first_line: LogLine<'a>,
    /// The digits in the first row, and so in every full one.
    width: usize,
    prefix: &'a [u8],
    /// The full rows: most tools fill all rows but the last.
    full: Vec<u8>,
    pause: Pause<'a>,
    earlier_pauses: VecDeque<Pause<'a>>,
    /// Rows of any width: a board may start a new row with each of its writes.
    ragged: Digits,
    /// The digits in each of the last three of those rows, the last one first.
    last_widths: [usize; 3],
    /// The line of the last row but one.
    line_before_last: usize,
    short_rows: usize,
    /// The first short row, which is a garbled one if full rows follow it.
    first_short: Option<usize>,
    /// The digits up to the end of that row.
    first_write: usize,
    /// The first line that looks like a row but is none. It is garbled unless the dump was over.
    misfit: Option<usize>,
    /// A `*` right after a row, which stands for an unknown number of copies.
    star: Option<usize>,
    /// Other output has followed a short row, as it does when the dump is over.
    may_be_over: bool,
    /// The lines after the first, as far as they are near a row.
    lines: Vec<LogLine<'a>>,
}

impl<'a> BareDump<'a> {
    pub fn new(
        encoding: RowEncoding,
        line: LogLine<'a>,
        first: BareRow<'a>,
        head: Vec<u8>,
    ) -> Self {
        let mut dump = Self {
            encoding,
            head,
            first_line: line,
            width: first.digits.len(),
            prefix: first.prefix,
            full: Vec::new(),
            pause: Pause::default(),
            earlier_pauses: VecDeque::new(),
            ragged: Digits::default(),
            last_widths: [0; 3],
            line_before_last: 0,
            short_rows: 0,
            first_short: None,
            first_write: 0,
            misfit: None,
            star: None,
            may_be_over: false,
            lines: Vec::new(),
        };
        dump.add_full(&first, line.number);
        dump
    }

    fn has_likely_tail(&self) -> bool {
        (self.pause.tail.as_ref()).is_some_and(|tail| self.encoding.shows_zeros(&tail.digits))
    }

    fn add_ragged(&mut self, digits: &[u8], line: usize) {
        let [last, before, _] = self.last_widths;
        self.last_widths = [digits.len(), last, before];
        self.line_before_last = self.ragged.last_line;
        self.ragged.push(digits, line);
    }

    fn add_full(&mut self, row: &BareRow<'a>, line: usize) {
        self.full.extend_from_slice(&row.digits);
        self.add_ragged(&row.digits, line);
        self.prefix = row.prefix;
        let next = Pause {
            digits_before: self.full.len(),
            line_before: line,
            ..Pause::default()
        };
        let pause = std::mem::replace(&mut self.pause, next);
        if !pause.first_lines.is_empty() {
            self.earlier_pauses.truncate(TRIED - 1);
            self.earlier_pauses.push_front(pause);
        }
    }

    pub fn add(&mut self, line: LogLine<'a>) {
        let row = self.encoding.split(line.text);
        let shows_zeros = self.encoding.shows_zeros(&row.digits);
        let is_blank = same_prefix(line.text, self.prefix.trim_ascii_end());
        if !is_blank && line.number <= self.ragged.last_line + 2 * TRIED {
            self.lines.push(line);
        }
        if self.may_be_over && !shows_zeros {
            return;
        }
        if row.digits.len() == self.width {
            return self.add_full(&row, line.number);
        }
        let BareRow { prefix, digits } = row;
        let is_next = self.pause.first_lines.is_empty();
        if is_next && self.encoding == RowEncoding::SpacedHex && line.text.ends_with(b"*") {
            self.star.get_or_insert(line.number);
        }
        if self.pause.first_lines.len() < TRIED {
            self.pause.first_lines.push(line);
        }
        if (1..self.width).contains(&digits.len()) && same_prefix(prefix, self.prefix) {
            if shows_zeros {
                if self.first_short.is_none() {
                    self.first_short = Some(line.number);
                    self.first_write = self.ragged.digits.len() + digits.len();
                }
                self.short_rows += 1;
            }
            if shows_zeros || self.ragged.last_line + 1 == line.number && digits.len() % 2 == 0 {
                self.add_ragged(&digits, line.number);
            }
            let is_likelier = |tail: &Digits| match self.has_likely_tail() {
                true => false,
                false => shows_zeros || digits.len() > tail.digits.len().max(LONGEST_WORD),
            };
            if self.pause.tail.as_ref().is_none_or(is_likelier) {
                let last_line = line.number;
                self.pause.tail = Some(Digits { digits, last_line });
            }
        } else {
            self.may_be_over |= self.has_likely_tail();
            if self.encoding.resembles_row(line.text, self.width) {
                self.misfit.get_or_insert(line.number);
            }
        }
    }
}

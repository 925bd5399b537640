//! The lines from the start of one dump without offsets to the start of the next.

use std::collections::VecDeque;
use std::iter;

use crate::console::encoding::{BareRow, Digits, LONGEST_WORD, RowEncoding, same_prefix};
use crate::console::text::LogLine;
use crate::console::{Dump, Flaw, Judge, mend};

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
    first_line: usize,
    /// The digits in the first row, and so in every full one.
    width: usize,
    prefix: &'a [u8],
    /// The full rows: most tools fill all rows but the last.
    full: Vec<u8>,
    pause: Pause<'a>,
    earlier_pauses: VecDeque<Pause<'a>>,
    /// Rows of any width: a board may start a new row with each of its writes.
    ragged: Digits,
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
}

impl<'a> BareDump<'a> {
    pub fn new(encoding: RowEncoding, line: usize, first: BareRow<'a>, head: Vec<u8>) -> Self {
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
            short_rows: 0,
            first_short: None,
            first_write: 0,
            misfit: None,
            star: None,
            may_be_over: false,
        };
        dump.add_full(&first, line);
        dump
    }

    fn has_likely_tail(&self) -> bool {
        (self.pause.tail.as_ref()).is_some_and(|tail| self.encoding.shows_zeros(&tail.digits))
    }

    fn add_full(&mut self, row: &BareRow<'a>, line: usize) {
        self.full.extend_from_slice(&row.digits);
        self.ragged.push(&row.digits, line);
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
                self.ragged.push(&digits, line.number);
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

    /// Takes the first choice of rows that makes a sound profile, or else the likeliest.
    pub fn finish(self, judge: &impl Judge) -> Result<Dump, Flaw> {
        let is_sound = |dump: &Dump| judge.is_sound(&dump.bytes);
        let lines = &self.pause.first_lines;
        let ends = mend::possible_ends(lines, self.encoding, self.prefix, self.width);
        let mut mended = ends.iter().map(|end| self.up_to(&self.pause, Some(end)));
        let has_flaw_before = |line| {
            let mut flaws = [self.first_short, self.misfit].into_iter().flatten();
            flaws.any(|flaw| flaw <= line)
        };
        if !has_flaw_before(self.pause.line_before)
            && let Some(dump) = mended.find(is_sound)
        {
            return Ok(dump);
        }
        let likeliest = self.likeliest(judge);
        if likeliest.as_ref().is_ok_and(is_sound) {
            return likeliest;
        }
        // The last rows may be of another file, or of a dump that has lost its first.
        let pauses = iter::once(&self.pause).chain(&self.earlier_pauses);
        let mut shorter = (pauses.filter(|pause| !has_flaw_before(pause.line_before)))
            .filter_map(|pause| self.ended_by(pause));
        shorter.find(is_sound).map_or(likeliest, Ok)
    }

    fn likeliest(&self, judge: &impl Judge) -> Result<Dump, Flaw> {
        if let Some(line) = self.star {
            return Err(Flaw::Folded { line });
        }
        let is_ragged = self.short_rows > 2;
        let end = self.ragged.last_line + usize::from(is_ragged || !self.has_likely_tail());
        if let Some(line) = self.misfit.filter(|&line| line <= end) {
            return Err(Flaw::Garbled { line });
        }
        if self.short_rows > 1 {
            let ragged = self.dump(&self.ragged.digits, self.ragged.last_line);
            let first_write = self
                .encoding
                .decode(&self.ragged.digits[..self.first_write]);
            if is_ragged || judge.ends_a_part(&first_write) && judge.is_sound(&ragged.bytes) {
                return Ok(ragged);
            }
        }
        if let Some(line) = (self.first_short).filter(|&line| line < self.pause.line_before) {
            return Err(Flaw::Garbled { line });
        }
        let with_tail = self.up_to(&self.pause, self.pause.tail.as_ref());
        if self.pause.tail.is_none() || self.has_likely_tail() || judge.is_sound(&with_tail.bytes) {
            return Ok(with_tail);
        }
        Ok(self.up_to(&self.pause, None))
    }

    /// The dump, if a prompt in this pause ends it: right after the full rows, or after a short one.
    fn ended_by(&self, pause: &Pause<'_>) -> Option<Dump> {
        let (first, later) = pause.first_lines.split_first()?;
        let BareRow { prefix, digits } = self.encoding.split(first.text);
        if !digits.is_empty() && same_prefix(prefix, self.prefix) {
            let last_line = first.number;
            let tail = Digits { digits, last_line };
            return later.first().map(|_| self.up_to(pause, Some(&tail)));
        }
        // A line that starts with many digits may be a row that a message broke into.
        let start = first.text.get(self.prefix.len()..).unwrap_or_default();
        let is_row = start
            .iter()
            .take_while(|&&it| self.encoding.is_in_row(it))
            .count()
            > LONGEST_WORD;
        (!is_row && Some(first.number) != self.misfit).then(|| self.up_to(pause, None))
    }

    fn up_to(&self, pause: &Pause<'_>, tail: Option<&Digits>) -> Dump {
        let full = &self.full[..pause.digits_before];
        match tail {
            Some(tail) => self.dump(&[full, &tail.digits].concat(), tail.last_line),
            None => self.dump(full, pause.line_before),
        }
    }

    fn dump(&self, digits: &[u8], last_line: usize) -> Dump {
        Dump {
            bytes: self.encoding.decode(digits),
            form: self.encoding.form(),
            first_line: self.first_line,
            last_line,
            repeats: 0,
            is_cut: false,
            has_text: false,
            width: self.width,
        }
    }
}

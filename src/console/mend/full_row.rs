//! Broken rows whose length the intact rows around them show.

use std::collections::VecDeque;

use super::{is_like_prefix, joins};
use crate::console::encoding::{ENCODINGS, LONGEST_WORD, NARROWEST, RowEncoding, UNWRAPPED};
use crate::console::row::{NumberedRow, TextColumn, USUAL_WIDTH};
use crate::console::text::{self, LogLine};

/// The lines within which a row's rest, and its neighbours, are looked for.
const REACH: usize = 6;

/// What follows a row on its line is no message if it is shorter.
const SHORTEST_MESSAGE: usize = 4;

/// An intact row, which shows what its neighbours look like.
#[derive(Clone, Copy)]
struct IntactRow<'a> {
    line: &'a [u8],
    /// The length of a logger's prefix.
    start: usize,
    form: RowForm,
}

/// What kind of dump a row is of.
#[derive(Clone, Copy, PartialEq, Eq)]
enum RowForm {
    /// The row starts with an offset of so many digits.
    Numbered {
        digits: usize,
        has_text: bool,
    },
    Bare(RowEncoding),
}

/// The log with each such broken row on the first of its lines. No line changes its number.
pub(in crate::console) fn rejoin_full_rows(log: &[u8]) -> Vec<u8> {
    let mut lines = text::lines(log).map(|line| (line, IntactRow::of(line)));
    let mut window = VecDeque::from_iter(lines.by_ref().take(REACH));
    let mut previous: Option<(usize, IntactRow<'_>)> = None;
    let (mut mended, mut copied) = (Vec::with_capacity(log.len()), 0);
    while let Some((line, own)) = window.pop_front() {
        window.extend(lines.next());
        let before = previous.filter(|&(number, _)| line.number <= number + 2 * REACH);
        let later = window.make_contiguous();
        if line.place >= copied
            && let Some((row, rest)) = rejoin(line, own, before.map(|it| it.1), later)
        {
            mended.extend_from_slice(&log[copied..line.place]);
            mended.extend(row);
            copied = rest.place + rest.text.len();
            let dropped = log[line.place..copied].iter();
            mended.extend(dropped.filter(|&&character| character == b'\n'));
        } else if let Some(own) = own.filter(|_| line.place >= copied) {
            previous = Some((line.number, own));
        }
    }
    mended.extend_from_slice(&log[copied..]);
    mended
}

/// The row that starts on `line`, if it is broken, and the line on which it ends.
fn rejoin<'a>(
    line: LogLine<'a>,
    own: Option<IntactRow<'a>>,
    before: Option<IntactRow<'a>>,
    later: &[(LogLine<'a>, Option<IntactRow<'a>>)],
) -> Option<(Vec<u8>, LogLine<'a>)> {
    if own.is_some_and(|own| matches!(own.form, RowForm::Numbered { has_text: true, .. })) {
        return None;
    }
    // A row's rest, like a dump's last row, passes for a short row.
    let near = later.iter().filter_map(|&(_, intact)| intact).chain(before);
    let intact = near.max_by_key(|intact| (intact.is_numbered(), intact.line.len()))?;
    let is_full = |it: &IntactRow<'_>| it.line.len() >= intact.line.len();
    if own.is_some_and(|own| is_full(&own)) {
        return None;
    }
    let broken = later
        .iter()
        .take_while(|it| !it.1.is_some_and(|it| is_full(&it)));
    let rests = broken.map(|it| (it.0, it.0.text)).chain([(line, &[][..])]);
    for (last, rest) in rests {
        let Some((row, kept)) = intact.join(line, rest) else {
            continue;
        };
        let is_sure = |kept| intact.is_numbered() || kept > LONGEST_WORD;
        let (between, after) = later.split_at(later.partition_point(|it| it.0.place < last.place));
        let goes_on = after
            .iter()
            .find(|it| it.0.place > last.place)
            .is_some_and(|it| it.1.is_some());
        // The row may be whole, and its seeming rest the dump's last row. Only the profile can tell.
        if !goes_on && intact.may_be_two_rows(line.text, rest) {
            return None;
        }
        if intact.is_garbled_digits(line.text.get(intact.start + kept..).unwrap_or_default()) {
            return None;
        }
        // In rows of uneven width, two can add up to a full one across others, which are no message.
        if between.iter().any(|it| intact.is_data_row(it.0.text)) {
            continue;
        }
        // A dump's last line and something after it can add up to a row by chance.
        let is_rival =
            |it: &(LogLine<'_>, _)| intact.join(it.0, rest).is_some_and(|it| is_sure(it.1));
        let has_message = intact.start + kept < line.text.len();
        let is_last_line = !has_message
            && (between.iter().any(is_rival)
                || !intact.is_numbered() && (between.is_empty() || !goes_on));
        // So can a word and a short row, but these do not stand between two rows.
        let is_inside = goes_on && before.is_some_and(|it| is_full(&it));
        if !is_last_line && (is_sure(kept) || is_inside) {
            return Some((row, last));
        }
    }
    None
}

impl<'a> IntactRow<'a> {
    fn of(line: LogLine<'a>) -> Option<Self> {
        let (start, form) = match NumberedRow::parse(line) {
            Some(row) => {
                let is_intact = row.text == TextColumn::Whole
                    || row.text == TextColumn::Absent && row.bytes.len() >= USUAL_WIDTH;
                let (digits, has_text) = (row.columns.len(), row.has_text());
                is_intact.then_some((row.columns.start, RowForm::Numbered { digits, has_text }))?
            }
            None => ENCODINGS.into_iter().find_map(|encoding| {
                let row = encoding.split(line.text);
                let is_row = (NARROWEST..UNWRAPPED).contains(&row.digits.len())
                    && match encoding {
                        // Base64 spells zeros in hex digits.
                        RowEncoding::Hex => row.digits.contains(&b'0') && ends_a_word(row.prefix),
                        _ => true,
                    };
                is_row.then_some((row.prefix.len(), RowForm::Bare(encoding)))
            })?,
        };
        let line = line.text;
        Some(Self { line, start, form })
    }

    fn is_numbered(&self) -> bool {
        matches!(self.form, RowForm::Numbered { .. })
    }

    fn is_digit(&self, character: u8) -> bool {
        match self.form {
            RowForm::Bare(encoding) => encoding.is_digit(character),
            RowForm::Numbered { .. } => character.is_ascii_hexdigit(),
        }
    }

    fn prefix(&self) -> &'a [u8] {
        &self.line[..self.start]
    }

    /// The digits in the cell after the offset. A message's digits would make it wider.
    fn cell_size(&self) -> Option<usize> {
        text::words(&self.line[self.start..])
            .nth(1)
            .map(<[u8]>::len)
    }

    /// Whether `line` is a row of this form, of any width, and no other output.
    fn is_data_row(&self, line: &[u8]) -> bool {
        let RowForm::Bare(encoding) = self.form else {
            return false;
        };
        let row = encoding.split(line);
        row.prefix.len() == self.start
            && row.digits.len() > LONGEST_WORD
            && encoding.shows_zeros(&row.digits)
    }

    /// Whether a seeming message is the row's own digits, with a garbled one among them.
    fn is_garbled_digits(&self, message: &[u8]) -> bool {
        let RowForm::Bare(encoding) = self.form else {
            return false;
        };
        let mut runs = message.split(|&it| !encoding.is_in_row(it));
        let is_long = runs
            .next()
            .is_some_and(|run| run.len() > LONGEST_WORD && encoding.shows_zeros(run));
        is_long || runs.count() == 1 && encoding.shows_zeros(message)
    }

    /// Whether `text` starts as this row does, but for the values of digits.
    fn starts_like(&self, text: &[u8]) -> bool {
        let is_alike = |(&a, &b)| a == b || self.is_digit(a) && self.is_digit(b);
        (text.split_at_checked(self.start)).is_some_and(|(prefix, cells)| {
            cells.iter().zip(&self.line[self.start..]).all(is_alike)
                && is_like_prefix(prefix, self.prefix())
        })
    }

    /// Whether `line` starts with a whole row like this one, and `later` can be a row by itself.
    fn may_be_two_rows(&self, line: &[u8], later: &[u8]) -> bool {
        let RowForm::Bare(encoding) = self.form else {
            return false;
        };
        let digits = encoding.split(later).digits.len();
        let is_whole = line.len() >= self.line.len() && self.starts_like(line);
        is_whole && digits > 0 && digits % encoding.group() == 0
    }

    /// A row like this one, made of the start of `line` and the rest on `later`. The number is how
    /// many of its characters, after the prefix, come from `line`.
    fn join(&self, line: LogLine<'_>, later: &[u8]) -> Option<(Vec<u8>, usize)> {
        if !self.starts_like(line.text.get(..=self.start)?) {
            return None;
        }
        // The text column ends early in a last row, and where it ends in spaces.
        let has_text = matches!(self.form, RowForm::Numbered { has_text: true, .. });
        let slack = if has_text { USUAL_WIDTH } else { 0 };
        let cuts = |rest: usize| {
            let length = self.line.len();
            length.saturating_sub(slack + rest)..=(length + slack).saturating_sub(rest)
        };
        joins(line.text, later, self.prefix(), cuts).find_map(|join| {
            let message = join.message();
            let is_cells =
                |it: &u8| self.is_digit(*it) || *it == b'=' || self.line[self.start..].contains(it);
            let is_message = (SHORTEST_MESSAGE..UNWRAPPED).contains(&message.len())
                && (has_text || !message.iter().all(is_cells));
            if !(is_message || message.is_empty() && !later.is_empty()) {
                return None;
            }
            let row = join.row();
            let is_row = match has_text {
                true => IntactRow::of(LogLine { text: &row, ..line }).is_some_and(|it| {
                    (it.start, it.form) == (self.start, self.form)
                        && it.cell_size() <= self.cell_size()
                }),
                false => self.starts_like(&row),
            };
            is_row.then_some((row, join.cut - self.start))
        })
    }
}

fn ends_a_word(prefix: &[u8]) -> bool {
    prefix
        .last()
        .is_none_or(|&it| !RowEncoding::Base64.is_digit(it))
}

//! Joins rows that a message broke in two, as a board's syslog does.
//!
//! The message starts somewhere in one line, and the rest of the row is a line of its own. The
//! rows around them show how long the whole must be, and so where the message starts.

use std::collections::VecDeque;

use super::encoding::{ENCODINGS, LONGEST_WORD, NARROWEST, RowEncoding, UNWRAPPED};
use super::row::{NumberedRow, TextColumn, USUAL_WIDTH};
use super::text::{self, LogLine};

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

#[derive(Clone, Copy, PartialEq, Eq)]
enum RowForm {
    /// With an offset of so many digits.
    Numbered {
        digits: usize,
        has_text: bool,
    },
    Bare(RowEncoding),
}

/// The log with each such row on the first of its lines. No line changes its number.
pub(super) fn rejoin(log: &[u8]) -> Vec<u8> {
    let mut lines = text::lines(log).map(|line| (line, IntactRow::of(line)));
    let mut window = VecDeque::from_iter(lines.by_ref().take(REACH));
    let mut previous: Option<(usize, IntactRow<'_>)> = None;
    let (mut mended, mut copied) = (Vec::with_capacity(log.len()), 0);
    while let Some((line, own)) = window.pop_front() {
        window.extend(lines.next());
        let before = previous.filter(|&(number, _)| line.number <= number + 2 * REACH);
        let later = window.make_contiguous();
        if line.place >= copied
            && let Some((row, rest)) = join(line, own, before.map(|it| it.1), later)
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
fn join<'a>(
    line: LogLine<'a>,
    own: Option<IntactRow<'a>>,
    before: Option<IntactRow<'a>>,
    later: &[(LogLine<'a>, Option<IntactRow<'a>>)],
) -> Option<(Vec<u8>, LogLine<'a>)> {
    if own.is_some_and(|own| matches!(own.form, RowForm::Numbered { has_text: true, .. })) {
        return None;
    }
    // A row's rest, like a dump's last row, passes for a short row.
    let near = later.iter().filter_map(|&(_, model)| model).chain(before);
    let model = near.max_by_key(|model| (model.is_numbered(), model.line.len()))?;
    let is_intact = |it: &IntactRow<'_>| it.line.len() >= model.line.len();
    if own.is_some_and(|own| is_intact(&own)) {
        return None;
    }
    let broken = later
        .iter()
        .take_while(|it| !it.1.is_some_and(|it| is_intact(&it)));
    let rests = broken.map(|it| (it.0, it.0.text)).chain([(line, &[][..])]);
    rests.into_iter().find_map(|(last, rest)| {
        let (row, kept) = model.join(line, rest)?;
        let is_sure = |kept| model.is_numbered() || kept > LONGEST_WORD;
        let (between, after) = later.split_at(later.partition_point(|it| it.0.place < last.place));
        let goes_on = after
            .iter()
            .find(|it| it.0.place > last.place)
            .is_some_and(|it| it.1.is_some());
        // A dump's last line and something after it can add up to a row by chance.
        let is_rival =
            |it: &(LogLine<'_>, _)| model.join(it.0, rest).is_some_and(|it| is_sure(it.1));
        let has_message = model.start + kept < line.text.len();
        let is_last_line = !has_message
            && (between.iter().any(is_rival)
                || !model.is_numbered() && (between.is_empty() || !goes_on));
        // So can a word and a short row, but these do not stand between two rows.
        let is_inside = goes_on && before.is_some_and(|it| is_intact(&it));
        (!is_last_line && (is_sure(kept) || is_inside)).then_some((row, last))
    })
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
                let space =
                    usize::from(encoding == RowEncoding::SpacedHex && !row.prefix.is_empty());
                is_row.then_some((row.prefix.len() + space, RowForm::Bare(encoding)))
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

    /// Whether `text` starts as the model does, but for the values of digits.
    fn starts_like(&self, text: &[u8]) -> bool {
        let is_alike = |(&a, &b)| a == b || self.is_digit(a) && self.is_digit(b);
        text.iter().zip(self.line).all(is_alike)
    }

    /// A row like this one, from the start of `line` and from `rest`; and how long the first part is.
    fn join(&self, line: LogLine<'_>, rest: &[u8]) -> Option<(Vec<u8>, usize)> {
        // A terminal puts its prefix before the rest too, and a board does not.
        let unprefixed = (rest.split_at_checked(self.start))
            .filter(|(prefix, rest)| !rest.is_empty() && self.starts_like(prefix));
        let rest = unprefixed.map_or(rest, |(_, rest)| rest);
        let first = line.text.get(self.start..=self.start)?;
        if !self.starts_like(&[&self.line[..self.start], first].concat()) {
            return None;
        }
        // The text column ends early in a last row, and where it ends in spaces.
        let has_text = matches!(self.form, RowForm::Numbered { has_text: true, .. });
        let slack = if has_text { USUAL_WIDTH } else { 0 };
        let lengths = self.line.len().saturating_sub(slack)..=self.line.len() + slack;
        lengths.rev().find_map(|length| {
            let kept = length
                .checked_sub(rest.len())
                .filter(|&it| it > self.start)?;
            let message = line.text.get(kept..).unwrap_or_default();
            let is_cells =
                |it: &u8| self.is_digit(*it) || *it == b'=' || self.line[self.start..].contains(it);
            let is_message = (SHORTEST_MESSAGE..UNWRAPPED).contains(&message.len())
                && (has_text || !message.iter().all(is_cells));
            if !(is_message || message.is_empty() && !rest.is_empty()) {
                return None;
            }
            let mut row = line.text[..kept.min(line.text.len())].to_vec();
            row.resize(kept, b' ');
            row.extend_from_slice(rest);
            let joined = LogLine { text: &row, ..line };
            let is_row = match has_text {
                true => IntactRow::of(joined)
                    .is_some_and(|it| (it.start, it.form) == (self.start, self.form)),
                false => self.starts_like(&row),
            };
            is_row.then_some((row, kept - self.start))
        })
    }
}

fn ends_a_word(prefix: &[u8]) -> bool {
    prefix
        .last()
        .is_none_or(|&it| !RowEncoding::Base64.is_digit(it))
}

//! Chooses the line at which a dump without offsets ends, once all its lines are read.

use std::iter;

use super::{BareDump, Pause, TRIED};
use crate::base::contents::is_sound_gzip;
use crate::console::bare::leftovers;
use crate::console::encoding::{BareRow, Digits, LONGEST_WORD, same_prefix};
use crate::console::text::LogLine;
use crate::console::{Dump, Flaw, Judge, mend};

impl BareDump<'_> {
    pub fn finish(self, judge: &impl Judge) -> Result<Dump, Flaw> {
        let dump = self.choose(judge)?;
        match self.leftover(&dump, judge) {
            // A checksum proves that nothing is missing.
            Some(line) if !is_sound_gzip(&dump.bytes) => Err(Flaw::Garbled { line }),
            _ => Ok(dump),
        }
    }

    /// Whether the first short row is the last row, printed twice.
    fn has_doubled_tail(&self) -> bool {
        let digits = |line: &LogLine<'_>| self.encoding.split(line.text).digits;
        matches!(&self.pause.first_lines[..], [tail, copy, ..]
            if Some(tail.number) == self.first_short && digits(tail) == digits(copy))
    }

    /// The line that shows that the rows go on after the end of `dump`.
    fn leftover(&self, dump: &Dump, judge: &impl Judge) -> Option<usize> {
        let (before, after) = self
            .lines
            .split_at(self.lines.partition_point(|it| it.number <= dump.last_line));
        let digits = |line: &LogLine<'_>| self.encoding.split(line.text).digits;
        let after = match (before.last(), after) {
            (Some(last), [copy, rest @ ..])
                if digits(last) == digits(copy) && !digits(copy).is_empty() =>
            {
                rest
            }
            _ => after,
        };
        let after = after.get(..TRIED).unwrap_or(after);
        leftovers::after_end(after, self.encoding, self.prefix, self.width)
            .or_else(|| leftovers::of_unwrapped(self.first_line, after, self.encoding))
            .or_else(|| {
                let mut ends = mend::possible_ends(after, self.encoding, self.prefix, self.width);
                ends.extend(after.iter().map(|it| Digits {
                    digits: digits(it),
                    last_line: it.number,
                }));
                leftovers::further_records(dump, &ends, self.encoding, judge)
            })
    }

    /// The one sound way to mend the last rows, if there is any. Several are an error.
    fn mended(&self, judge: &impl Judge) -> Result<Option<Dump>, Flaw> {
        let lines = &self.pause.first_lines;
        let ends = mend::possible_ends(lines, self.encoding, self.prefix, self.width);
        let dumps = ends.iter().map(|end| self.up_to(&self.pause, Some(end)));
        let mut sound = Vec::from_iter(
            dumps.filter(|it| judge.is_sound(&it.bytes) && self.leftover(it, judge).is_none()),
        );
        // A shorter reading takes a whole record for the message.
        let longest = sound.iter().map(|it| it.bytes.len()).max();
        sound.retain(|it| Some(it.bytes.len()) == longest);
        let text = lines
            .first()
            .and_then(|it| it.text.get(self.prefix.len()..));
        if text.is_some_and(|text| !self.encoding.is_row(text)) {
            sound.retain(|it| !judge.ends_in_an_outlier(&it.bytes));
        }
        // Of the ways to join the same two lines, the first leaves the least to the message.
        sound.dedup_by_key(|it| it.last_line);
        sound.dedup_by(|a, b| a.bytes == b.bytes);
        match lines.first() {
            Some(broken) if sound.len() > 1 => Err(Flaw::Garbled {
                line: broken.number,
            }),
            _ => Ok(sound.pop()),
        }
    }

    /// Takes the first choice of rows that makes a sound profile, or else the likeliest.
    fn choose(&self, judge: &impl Judge) -> Result<Dump, Flaw> {
        let is_sound = |dump: &Dump| judge.is_sound(&dump.bytes);
        let has_flaw_before = |line| {
            let mut flaws = [self.first_short, self.misfit].into_iter().flatten();
            flaws.any(|flaw| flaw <= line)
        };
        if !has_flaw_before(self.pause.line_before) {
            let once = self
                .has_doubled_tail()
                .then(|| self.up_to(&self.pause, self.pause.tail.as_ref()));
            if let Some(dump) = once.filter(is_sound) {
                return Ok(dump);
            } else if let Some(dump) = self.mended(judge)? {
                return Ok(dump);
            }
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
            let ragged = self.ragged_dump(judge);
            let first_write = self
                .encoding
                .decode(&self.ragged.digits[..self.first_write]);
            // Short rows at the end alone are more likely the pieces of a damaged one.
            let starts_early = self.first_short < Some(self.pause.line_before);
            let ends_a_part = judge.ends_a_part(&first_write);
            if is_ragged && (starts_early || ends_a_part)
                || ends_a_part && judge.is_sound(&ragged.bytes)
            {
                return match leftovers::has_stray_zeros(&ragged.bytes, judge) {
                    true => Err(Flaw::Garbled {
                        line: ragged.last_line,
                    }),
                    false => Ok(ragged),
                };
            }
        }
        if let Some(line) = (self.first_short).filter(|&line| line < self.pause.line_before) {
            return Err(Flaw::Garbled { line });
        }
        let with_tail = self.up_to(&self.pause, self.pause.tail.as_ref());
        let mut skipped =
            (self.pause.first_lines.iter()).filter(|it| it.number < with_tail.last_line);
        if let Some(piece) =
            skipped.find(|it| leftovers::is_broken_row(it.text, self.encoding, self.prefix))
        {
            return Err(Flaw::Garbled { line: piece.number });
        }
        if self.pause.tail.is_none() || self.has_likely_tail() || judge.is_sound(&with_tail.bytes) {
            return Ok(with_tail);
        }
        Ok(self.up_to(&self.pause, None))
    }

    /// The rows of any width. Digits after other output are no last row if they are only padding,
    /// or if the row before them is short enough to have been the last.
    fn ragged_dump(&self, judge: &impl Judge) -> Dump {
        let Digits { digits, last_line } = &self.ragged;
        let [last, before, earlier] = self.last_widths;
        let is_between =
            |it: &LogLine<'_>| (self.line_before_last + 1..*last_line).contains(&it.number);
        if self.lines.iter().any(is_between) {
            let shorter = self.dump(&digits[..digits.len() - last], self.line_before_last);
            let is_zeros = self
                .encoding
                .decode(&digits[digits.len() - last..])
                .iter()
                .all(|&it| it == 0);
            if last < before && last + before < earlier
                || is_zeros && judge.is_sound(&shorter.bytes)
            {
                return shorter;
            }
        }
        self.dump(digits, *last_line)
    }

    /// The dump, if a prompt in this pause ends it: right after the full rows, or after a short one.
    fn ended_by(&self, pause: &Pause<'_>) -> Option<Dump> {
        let (first, later) = pause.first_lines.split_first()?;
        // A header alone is a sound profile, but short rows after it are its further writes.
        if pause.digits_before == self.width && self.short_rows > 2 {
            return None;
        }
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
            first_line: self.first_line.number,
            last_line,
            repeats: 0,
            is_cut: false,
            has_text: false,
            width: self.width,
            is_ragged: self.short_rows > 2,
        }
    }
}

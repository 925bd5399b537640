//! The rows of one dump with offsets.

use super::Gap;
use crate::console::row::{NumberedRow, TextColumn, USUAL_WIDTH, count_cells, resembles_row};
use crate::console::text::{LogLine, hex_number, words};
use crate::console::{Dump, Flaw, HEAD_SIZE, Judge};
use crate::gmon::DumpForm;

/// nsh restarts its offsets with each read, and no configuration reads more than this at once.
const LARGEST_BLOCK: u64 = 16 << 10;

/// A number this close past the end of a `hexdump` is its length, not other output.
const NEAR_THE_END: u64 = 4096;

/// A row of samples can recur this often by chance.
const CHANCE_COPIES: usize = 4;

/// The digits of `od`'s offsets, unless they are hexadecimal.
const OD_DIGITS: usize = 7;

/// Dumps of one build start alike, but for a wrong digit or the time in a gzip header.
const HEADS_DIFFER_IN: usize = 3;

/// A dump with offsets, while its rows are read.
pub(super) struct NumberedDump {
    pub dump: Dump,
    /// The first flaw. Rows after it are skipped.
    pub flaw: Option<Flaw>,
    pub is_profile: bool,
    /// The dump has stated its length.
    pub is_over: bool,
    pub rows: usize,
    /// Where in the file the first row is.
    start: u64,
    /// What makes a row's offset a place in the file: in nsh, the start of the block.
    base: u64,
    /// The size of nsh's first block, once there is a second.
    block_size: Option<u64>,
    /// The bytes in the last row.
    width: usize,
    /// The line of a `*`, which stands for copies of the last row up to the next offset.
    pub star: Option<usize>,
    /// The most bytes that the dump may have.
    room: u64,
    /// In which the offsets count.
    radix: u32,
    /// The text column of the first row.
    first_text: TextColumn,
}

impl NumberedDump {
    pub fn new(
        row: &NumberedRow,
        heading: Option<u64>,
        line: usize,
        room: u64,
        judge: &impl Judge,
    ) -> Self {
        // A dump of memory numbers its rows by address.
        let base = match heading {
            _ if judge.has_magic(&row.bytes) && row.has_text() => row.offset.wrapping_neg(),
            Some(offset) if row.form == DumpForm::Nsh => offset,
            _ => 0,
        };
        let start = base.wrapping_add(row.offset);
        Self {
            dump: Dump {
                bytes: Vec::new(),
                form: row.form,
                first_line: line,
                last_line: line,
                repeats: 0,
                is_cut: false,
                has_text: row.has_text(),
                width: 2 * row.bytes.len(),
                is_ragged: false,
            },
            flaw: (start != 0).then_some(Flaw::Headless { line }),
            is_profile: false,
            is_over: false,
            rows: 0,
            start,
            base,
            block_size: None,
            width: 0,
            star: None,
            room,
            radix: 16,
            first_text: row.text,
        }
    }

    pub fn length(&self) -> u64 {
        self.dump.bytes.len() as u64
    }

    /// Whether enough of the start is there to tell what this is a dump of.
    pub fn has_head(&self) -> bool {
        self.is_profile || self.flaw.is_none() || self.dump.bytes.len() >= HEAD_SIZE
    }

    /// The flaw of rows that start like no profile, if they are most likely what is left of one.
    pub fn as_remnant_of(&self, profile: &Self) -> Option<Flaw> {
        if self.dump.form != profile.dump.form {
            return None;
        }
        if !self.has_head() {
            return self.flaw.filter(|_| self.start < profile.length());
        }
        let heads = (self.dump.bytes.iter().zip(&profile.dump.bytes)).take(USUAL_WIDTH);
        let line = self.dump.first_line;
        (heads.filter(|(a, b)| a != b).count() <= HEADS_DIFFER_IN).then_some(Flaw::Garbled { line })
    }

    /// The value of a number that was read as hexadecimal, in the dump's own radix.
    fn value(&self, number: u64) -> Option<u64> {
        match self.radix {
            16 => Some(number),
            radix => u64::from_str_radix(&format!("{number:x}"), radix).ok(),
        }
    }

    /// Where in the file a row belongs.
    fn place(&self, row: &NumberedRow) -> u64 {
        let offset = self.value(row.offset).unwrap_or(row.offset);
        self.base.wrapping_add(offset)
    }

    pub fn is_ended_by(&self, row: &NumberedRow, gap: &Gap, judge: &impl Judge) -> bool {
        let is_first_row =
            judge.has_magic(&row.bytes) || self.rows > 1 && self.dump.bytes.starts_with(&row.bytes);
        if row.form != self.dump.form {
            // The end of a garbled row can pass for a short row of another form.
            let starts_dump = row.offset == 0 && row.bytes.len() >= USUAL_WIDTH;
            return starts_dump || is_first_row && row.has_text() || self.length() == 0;
        }
        if self.is_over || gap.has_title {
            return true;
        }
        if row.offset != 0 {
            // After a command, a second row belongs to a dump that has lost its first.
            let is_second = gap.lines > 0 && self.rows > 2 && row.offset <= 2 * USUAL_WIDTH as u64;
            let is_whole = || self.flaw.is_none() && judge.is_sound(&self.dump.bytes);
            return self.place(row) != self.length()
                && (gap.heading == Some(0)
                    || judge.has_magic(&row.bytes)
                    || is_second && self.star.is_none() && is_whole());
        }
        match gap.heading {
            _ if row.form != DumpForm::Nsh => true,
            Some(offset) => offset == 0 || offset != self.length() && judge.has_magic(&row.bytes),
            // A new command would have taken a line of its own.
            None => {
                let block = self.length().wrapping_sub(self.base);
                let may_go_on = gap.lines <= 1 || self.block_size.is_none_or(|size| size == block);
                is_first_row || self.flaw.is_none() && (block > LARGEST_BLOCK || !may_go_on)
            }
        }
    }

    pub fn add(&mut self, row: &NumberedRow, gap: &Gap, line: usize) {
        self.rows += 1;
        self.dump.last_line = line;
        if self.flaw.is_some() {
            return;
        }
        if row.form == DumpForm::Nsh && row.offset == 0 && self.rows > 1 {
            let block_size = *self.block_size.get_or_insert(self.length());
            self.base = gap.heading.unwrap_or(self.base.wrapping_add(block_size));
        }
        if self.rows == 2 && row.form == DumpForm::Hexdump && row.columns.len() == OD_DIGITS {
            let digits = format!("{:x}", row.offset);
            let is_due = |&radix: &u32| u64::from_str_radix(&digits, radix) == Ok(self.length());
            self.radix = [16, 8, 10].into_iter().find(is_due).unwrap_or(16);
        }
        let place = self.place(row);
        let earlier = usize::try_from(place)
            .ok()
            .and_then(|at| self.dump.bytes.get(at..));
        // A logger may repeat a line, but an offset that recurs in a later block is a loss.
        if earlier == Some(&row.bytes) && gap.heading.is_none() {
            return;
        }
        // hexdump would have folded a row that equals those of the `*` above it.
        let was_folded = self.star.is_some() && row.form == DumpForm::Hexdump;
        let is_copy = row.bytes.len() == self.width && self.dump.bytes.ends_with(&row.bytes);
        self.flaw = if was_folded && is_copy || self.lacks_its_text(row) {
            let line = gap.garbled.unwrap_or(line);
            Some(Flaw::Garbled { line })
        } else {
            self.advance_to(place, gap, line).err()
        };
        if self.flaw.is_none() {
            self.dump.bytes.extend_from_slice(&row.bytes);
            self.width = row.bytes.len();
        }
    }

    /// Where other rows have their text, one without it was cut. One that lacks a single character
    /// may have had a space there, and a wrong digit in its cell.
    fn lacks_its_text(&self, row: &NumberedRow) -> bool {
        self.first_text == TextColumn::Whole
            && match row.text {
                TextColumn::Absent => row.bytes.len() != self.width,
                text => text == TextColumn::Clipped { lacks: 1 },
            }
    }

    /// Checks that the bytes so far end at `place`, after filling in what a `*` stood for.
    fn advance_to(&mut self, place: u64, gap: &Gap, line: usize) -> Result<(), Flaw> {
        // Without a heading's offset, the start of a block is only inferred from the rows so far.
        let is_confirmed = place == self.length() && (place != self.base || gap.heading.is_some());
        if let Some(line) = gap.garbled.filter(|_| !is_confirmed) {
            return Err(Flaw::Garbled { line });
        }
        if self.star.is_some() && place > self.room || self.length() > self.room {
            return Err(Flaw::TooLarge { line });
        }
        if let Some(star) = self.star.take() {
            self.unfold(place as usize, star)?;
        }
        match self.length() {
            expected if expected == place => Ok(()),
            expected => Err(Flaw::Lost {
                line,
                expected,
                found: place,
            }),
        }
    }

    /// Repeats the last row up to `place`, for the `*` on `line`.
    fn unfold(&mut self, place: usize, line: usize) -> Result<(), Flaw> {
        let bytes = &mut self.dump.bytes;
        let row = bytes[bytes.len().saturating_sub(self.width)..].to_vec();
        let copies = place.saturating_sub(bytes.len()) / row.len().max(1);
        // If the row of zeros above a `*` is lost, the offsets still fit. But xxd folds nothing
        // but zeros, and samples do not fall in one uneven pattern row after row.
        let is_even = row.iter().zip(row.iter().skip(2)).all(|(a, b)| a == b);
        if !is_even && (copies > CHANCE_COPIES || self.dump.form == DumpForm::Xxd) {
            return Err(Flaw::Garbled { line });
        }
        // Room for the rows that follow spares a large dump from doubling its buffer.
        bytes.reserve(copies * row.len() + NEAR_THE_END as usize);
        (0..copies).for_each(|_| bytes.extend_from_slice(&row));
        Ok(())
    }

    /// Takes in a line that is no row: a `*`, the length that ends a `hexdump`, or other output.
    pub fn other(&mut self, line: LogLine<'_>, gap: &mut Gap) {
        let last_word = words(line.text).next_back().unwrap_or_default();
        let number = hex_number(last_word).filter(|_| last_word.len() >= 6);
        let number = number.and_then(|number| self.value(number));
        let length = self.length();
        let is_end = |&end: &u64| match self.star {
            Some(_) => end > length && end <= self.room,
            None => end.abs_diff(length) <= NEAR_THE_END && end + 1 >= length,
        };
        if last_word == b"*" && self.dump.form != DumpForm::Nsh {
            // No tool prints two in a row.
            self.flaw = self
                .star
                .replace(line.number)
                .map(|_| Flaw::Garbled { line: line.number });
        } else if let (DumpForm::Hexdump, Some(end)) = (self.dump.form, number.filter(is_end)) {
            // A dump in 16-bit words pads an odd length.
            self.dump.bytes.truncate(end as usize);
            self.flaw = self.advance_to(end, gap, line.number).err();
            (self.is_over, self.dump.last_line) = (true, line.number);
        } else {
            let due = if gap.heading.is_some() {
                0
            } else {
                length.wrapping_sub(self.base)
            };
            let is_next = gap.lines <= 1 + usize::from(gap.has_heading || self.star.is_some());
            let is_due = |offset| match self.star {
                Some(_) => self
                    .value(offset)
                    .is_some_and(|it| it > due && it % self.width as u64 == 0),
                None => self.value(offset) == Some(due),
            };
            // No offset shows that the row after a `*` is missing, so its rest must, wherever it is.
            let is_rest = self.star.is_some() && count_cells(line.text) >= USUAL_WIDTH / 2;
            if is_rest || is_next && resembles_row(line.text, is_due) {
                gap.garbled.get_or_insert(line.number);
            }
        }
    }
}

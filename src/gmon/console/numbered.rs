//! Dumps whose rows have offsets, which show exactly where one is lost.

use super::row::{Row, USUAL_WIDTH, heading_offset, resembles_row};
use super::text::{Line, hex_number, words};
use super::{Dump, Flaw, HEAD_SIZE, Judge};
use crate::gmon::DumpForm;
use crate::input::STREAM_LIMIT;

/// nsh restarts its offsets with each read, and no configuration reads more than this at once.
const LARGEST_BLOCK: u64 = 16 << 10;

/// A number this close past the end of a `hexdump` is its length, not other output.
const NEAR_THE_END: u64 = 4096;

/// A row of samples can recur this often by chance.
const CHANCE_COPIES: usize = 4;

pub(super) struct Found {
    pub(super) dumps: Vec<Dump>,
    /// Rows without a start that may be of something else. They count if nothing else is found.
    pub(super) headless: Option<Flaw>,
}

pub(super) fn find<'a>(
    lines: impl Iterator<Item = Line<'a>>,
    judge: &impl Judge,
) -> Result<Found, Flaw> {
    let mut scanner = Scanner::default();
    for line in lines {
        match Row::parse(line.text) {
            Some(row) => scanner.row(&row, line, judge),
            None => scanner.other(line),
        }
    }
    scanner.close(judge);

    let (headed, headless): (Vec<_>, Vec<_>) = scanner.runs.into_iter().partition(Run::has_head);
    let dumps = headed
        .into_iter()
        .map(|run| run.flaw.map_or(Ok(run.dump), Err));
    let dumps = dumps.collect::<Result<Vec<_>, _>>()?;
    // Rows that would fit in a profile of this log are most likely what is left of another.
    let longest = dumps.iter().max_by_key(|dump| dump.bytes.len());
    let is_remnant = |run: &&Run| {
        longest.is_some_and(|d| d.form == run.dump.form && run.start < d.bytes.len() as u64)
    };
    if let Some(flaw) = headless.iter().find(is_remnant).and_then(|run| run.flaw) {
        return Err(flaw);
    }
    let most_rows = headless.iter().max_by_key(|run| run.rows);
    let headless = most_rows.and_then(|run| run.flaw);
    Ok(Found { dumps, headless })
}

/// What stood between the last row and the next.
#[derive(Default)]
struct Gap {
    lines: usize,
    /// A line ended as nsh's headings do.
    has_heading: bool,
    /// The offset in that heading, unless a long path pushed it out.
    heading: Option<u64>,
    /// The heading of nsh's `xd` was there.
    has_title: bool,
    /// The first line that looks like a damaged row.
    garbled: Option<usize>,
}

#[derive(Default)]
struct Scanner {
    runs: Vec<Run>,
    open: Option<Run>,
    gap: Gap,
    /// The bytes of all dumps so far.
    size: u64,
}

impl Scanner {
    fn row(&mut self, row: &Row, line: Line<'_>, judge: &impl Judge) {
        match &mut self.open {
            Some(run) if !run.is_ended_by(row, &self.gap, judge) => {
                if run.dump.form != row.form {
                    return self.other(line);
                }
                run.add(row, &self.gap, line.number);
                self.gap = Gap::default();
            }
            _ => {
                let heading = self.gap.heading;
                self.close(judge);
                let room = STREAM_LIMIT.saturating_sub(self.size);
                let run = self
                    .open
                    .insert(Run::new(row, heading, line.number, room, judge));
                run.add(row, &self.gap, line.number);
            }
        }
    }

    fn other(&mut self, line: Line<'_>) {
        self.gap.lines += 1;
        self.gap.has_heading |= line.text.ends_with(b":");
        let is_title = |end: &[u8; 9]| end.eq_ignore_ascii_case(b"hex dump:");
        if let Some(offset) = heading_offset(line.text) {
            self.gap.heading = Some(offset);
        } else if line.text.last_chunk().is_some_and(is_title) {
            self.gap.has_title = true;
        } else if let Some(run) = self
            .open
            .as_mut()
            .filter(|run| !run.is_over && run.flaw.is_none())
        {
            run.other(line, &mut self.gap);
        }
    }

    fn close(&mut self, judge: &impl Judge) {
        let gap = std::mem::take(&mut self.gap);
        let Some(mut run) = self.open.take() else {
            return;
        };
        if let Some(line) = gap.garbled.or(run.star) {
            run.flaw.get_or_insert(Flaw::Garbled { line });
        }
        // nsh prints no heading without rows below it.
        run.dump.is_cut = gap.heading.is_some_and(|offset| offset == run.length());
        self.size += run.length();
        let is_profile = judge.starts_profile(&run.dump.bytes);
        if is_profile || !run.has_head() && run.rows > 2 {
            run.is_profile = is_profile;

            self.runs.push(run);
        }
    }
}

/// Rows that belong to one dump.
struct Run {
    dump: Dump,
    /// The first flaw. Rows after it are skipped.
    flaw: Option<Flaw>,
    is_profile: bool,
    /// The dump has stated its length.
    is_over: bool,
    rows: usize,
    /// Where in the file the first row is.
    start: u64,
    /// What makes a row's offset a place in the file: in nsh, the start of the block.
    base: u64,
    /// The size of nsh's first block, once there is a second.
    block_size: Option<u64>,
    /// The bytes in the last row.
    width: usize,
    /// The line of a `*`, which stands for copies of the last row up to the next offset.
    star: Option<usize>,
    /// The most bytes that the dump may have.
    room: u64,
}

impl Run {
    fn new(row: &Row, heading: Option<u64>, line: usize, room: u64, judge: &impl Judge) -> Self {
        // A dump of memory numbers its rows by address.
        let base = match heading {
            _ if judge.has_magic(&row.bytes) && row.has_text => row.offset.wrapping_neg(),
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
        }
    }

    fn length(&self) -> u64 {
        self.dump.bytes.len() as u64
    }

    /// Whether enough of the start is there to tell what this is a dump of.
    fn has_head(&self) -> bool {
        self.is_profile || self.flaw.is_none() || self.dump.bytes.len() >= HEAD_SIZE
    }

    fn is_ended_by(&self, row: &Row, gap: &Gap, judge: &impl Judge) -> bool {
        let is_first_row =
            judge.has_magic(&row.bytes) || self.rows > 1 && self.dump.bytes.starts_with(&row.bytes);
        if row.form != self.dump.form {
            // The end of a garbled row can pass for a short row of another form.
            let starts_dump = row.offset == 0 && row.bytes.len() >= USUAL_WIDTH;
            return starts_dump || is_first_row && row.has_text || self.length() == 0;
        }
        if self.is_over || gap.has_title {
            return true;
        }
        if row.offset != 0 {
            let is_due = self.base.wrapping_add(row.offset) == self.length();
            return !is_due && (gap.heading == Some(0) || judge.has_magic(&row.bytes));
        }
        match gap.heading {
            _ if row.form != DumpForm::Nsh => true,
            Some(offset) => offset == 0,
            // A new command would have taken a line of its own.
            None => {
                let block = self.length().wrapping_sub(self.base);
                let may_go_on = gap.lines <= 1 || self.block_size.is_none_or(|size| size == block);
                is_first_row || self.flaw.is_none() && (block > LARGEST_BLOCK || !may_go_on)
            }
        }
    }

    fn add(&mut self, row: &Row, gap: &Gap, line: usize) {
        self.rows += 1;
        self.dump.last_line = line;
        if self.flaw.is_some() {
            return;
        }
        if row.form == DumpForm::Nsh && row.offset == 0 && self.rows > 1 {
            let block_size = *self.block_size.get_or_insert(self.length());
            self.base = gap.heading.unwrap_or(self.base.wrapping_add(block_size));
        }
        let place = self.base.wrapping_add(row.offset);
        let earlier = usize::try_from(place)
            .ok()
            .and_then(|at| self.dump.bytes.get(at..));
        // A logger may repeat a line, but an offset that recurs in a later block is a loss.
        if earlier == Some(&row.bytes) && gap.heading.is_none() {
            return;
        }
        // hexdump would have folded a row that equals those of the `*` above it.
        let was_folded = self.star.is_some() && row.form == DumpForm::Hexdump;
        self.flaw =
            if was_folded && row.bytes.len() == self.width && self.dump.bytes.ends_with(&row.bytes)
            {
                Some(Flaw::Garbled {
                    line: gap.garbled.unwrap_or(line),
                })
            } else {
                self.advance_to(place, gap, line).err()
            };
        if self.flaw.is_none() {
            self.dump.bytes.extend_from_slice(&row.bytes);
            self.width = row.bytes.len();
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
    fn other(&mut self, line: Line<'_>, gap: &mut Gap) {
        let last_word = words(line.text).next_back().unwrap_or_default();
        let number = hex_number(last_word).filter(|_| last_word.len() >= 6);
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
            if is_next && resembles_row(line.text, due) {
                gap.garbled.get_or_insert(line.number);
            }
        }
    }
}

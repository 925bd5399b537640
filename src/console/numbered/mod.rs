//! Dumps whose rows have offsets, which show exactly where one is lost.

mod dump;

use super::row::{NumberedRow, heading_offset, resembles_row};
use super::text::LogLine;
use super::{Dump, Flaw, Judge, LineRange};
use crate::base::input::STREAM_LIMIT;
use dump::NumberedDump;

/// The dumps, whole or not, and the lines of each.
pub(super) fn find<'a>(
    lines: impl Iterator<Item = LogLine<'a>>,
    judge: &impl Judge,
) -> (Vec<Result<Dump, Flaw>>, Vec<LineRange>) {
    let mut finder = DumpFinder::default();
    for line in lines {
        match NumberedRow::parse(line) {
            Some(row) => finder.row(&row, line, judge),
            None => finder.other(line),
        }
    }
    finder.close(judge);

    let (profiles, others): (Vec<_>, Vec<_>) = finder
        .dumps
        .into_iter()
        .partition(|numbered| numbered.is_profile);
    let remnants: Vec<_> = match profiles.iter().max_by_key(|numbered| numbered.length()) {
        Some(longest) => (others.iter())
            .filter_map(|numbered| Some((numbered.as_remnant_of(longest)?, numbered.dump.lines())))
            .collect(),
        // Of a form that is not read, the rows of zeros may be, but no others.
        None if finder.unread_rows > 1 => Vec::new(),
        None => {
            let headless = others
                .iter()
                .filter(|numbered| !numbered.has_head() && numbered.rows > 2);
            let longest = headless.max_by_key(|numbered| numbered.rows);
            Vec::from_iter(
                longest.and_then(|numbered| Some((numbered.flaw?, numbered.dump.lines()))),
            )
        }
    };
    let remnants = remnants.into_iter().map(|(flaw, lines)| (Err(flaw), lines));
    let dumps = profiles.into_iter().map(|numbered| {
        let lines = numbered.dump.lines();
        (numbered.flaw.map_or(Ok(numbered.dump), Err), lines)
    });
    remnants.chain(dumps).unzip()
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

/// Sorts a log's lines into dumps, one line at a time.
#[derive(Default)]
struct DumpFinder {
    dumps: Vec<NumberedDump>,
    open: Option<NumberedDump>,
    gap: Gap,
    /// The bytes of all dumps so far.
    size: u64,
    /// Lines that look like rows, but are none.
    unread_rows: usize,
}

impl DumpFinder {
    fn row(&mut self, row: &NumberedRow, line: LogLine<'_>, judge: &impl Judge) {
        match &mut self.open {
            Some(numbered) if !numbered.is_ended_by(row, &self.gap, judge) => {
                if numbered.dump.form != row.form {
                    return self.other(line);
                }
                numbered.add(row, &self.gap, line.number);
                self.gap = Gap::default();
            }
            _ => {
                let heading = self.gap.heading;
                self.close(judge);
                let room = STREAM_LIMIT.saturating_sub(self.size);
                let numbered =
                    self.open
                        .insert(NumberedDump::new(row, heading, line.number, room, judge));
                numbered.add(row, &self.gap, line.number);
            }
        }
    }

    fn other(&mut self, line: LogLine<'_>) {
        self.gap.lines += 1;
        self.unread_rows += usize::from(resembles_row(line.text, |offset| offset == 0));
        self.gap.has_heading |= line.text.ends_with(b":");
        let is_title = |end: &[u8; 9]| end.eq_ignore_ascii_case(b"hex dump:");
        if let Some(offset) = heading_offset(line.text) {
            self.gap.heading = Some(offset);
        } else if line.text.last_chunk().is_some_and(is_title) {
            self.gap.has_title = true;
        } else if let Some(numbered) = self
            .open
            .as_mut()
            .filter(|numbered| !numbered.is_over && numbered.flaw.is_none())
        {
            numbered.other(line, &mut self.gap);
        }
    }

    fn close(&mut self, judge: &impl Judge) {
        let gap = std::mem::take(&mut self.gap);
        let Some(mut numbered) = self.open.take() else {
            return;
        };
        if let Some(line) = gap.garbled.or(numbered.star) {
            numbered.flaw.get_or_insert(Flaw::Garbled { line });
        }
        // nsh prints no heading without rows below it.
        numbered.dump.is_cut = gap
            .heading
            .is_some_and(|offset| offset == numbered.length());
        self.size += numbered.length();
        numbered.is_profile = judge.starts_profile(&numbered.dump.bytes);
        if numbered.is_profile
            || numbered.rows > 2
            || numbered.dump.has_text && !numbered.has_head()
        {
            self.dumps.push(numbered);
        }
    }
}

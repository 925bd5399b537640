//! Dumps whose rows have offsets, which show exactly where one is lost.

mod run;

use super::row::{Row, heading_offset, resembles_row};
use super::text::Line;
use super::{Flaw, Found, Judge, Span};
use crate::base::input::STREAM_LIMIT;
use run::Run;

/// The dumps, whole or not, and the lines of each.
pub(super) fn find<'a>(
    lines: impl Iterator<Item = Line<'a>>,
    judge: &impl Judge,
) -> (Vec<Found>, Vec<Span>) {
    let mut scanner = Scanner::default();
    for line in lines {
        match Row::parse(line) {
            Some(row) => scanner.row(&row, line, judge),
            None => scanner.other(line),
        }
    }
    scanner.close(judge);

    let (profiles, others): (Vec<_>, Vec<_>) = scanner.runs.into_iter().partition(|r| r.is_profile);
    let remnants: Vec<_> = match profiles.iter().max_by_key(|run| run.length()) {
        Some(longest) => (others.iter())
            .filter_map(|run| Some((run.as_remnant_of(longest)?, run.dump.span())))
            .collect(),
        // Of a form that is not read, the rows of zeros may be, but no others.
        None if scanner.unread_rows > 1 => Vec::new(),
        None => {
            let headless = others.iter().filter(|run| !run.has_head() && run.rows > 2);
            let longest = headless.max_by_key(|run| run.rows);
            Vec::from_iter(longest.and_then(|run| Some((run.flaw?, run.dump.span()))))
        }
    };
    let remnants = remnants.into_iter().map(|(flaw, span)| (Err(flaw), span));
    let dumps = profiles.into_iter().map(|run| {
        let span = run.dump.span();
        (run.flaw.map_or(Ok(run.dump), Err), span)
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

#[derive(Default)]
struct Scanner {
    runs: Vec<Run>,
    open: Option<Run>,
    gap: Gap,
    /// The bytes of all dumps so far.
    size: u64,
    /// Lines that look like rows, but are none.
    unread_rows: usize,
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
        self.unread_rows += usize::from(resembles_row(line.text, |offset| offset == 0));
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
        run.is_profile = judge.starts_profile(&run.dump.bytes);
        if run.is_profile || run.rows > 2 || run.dump.has_text && !run.has_head() {
            self.runs.push(run);
        }
    }
}

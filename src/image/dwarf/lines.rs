//! One unit's line table.

use std::ops::Range;

use super::unit::{Entries, Unit};
use crate::base::ranges;

pub(super) struct Lines {
    rows: Vec<Row>,
    /// Ascending and disjoint.
    sequences: Vec<Sequence>,
}

/// The addresses of a section of an object file, and its part of the rows, which is never empty.
type Sequence = (Range<u64>, Range<usize>);

#[derive(Clone, Copy)]
pub(super) struct Row {
    address: u64,
    /// The last of those that the table gives for the address.
    pub position: Position,
    /// The first statement among them. At a function's entry that is its own opening line, not one
    /// inlined into it.
    pub opening: Position,
}

/// A line of a file, by the unit's own number for that file. Line zero is no line.
#[derive(Clone, Copy, Default)]
pub(super) struct Position {
    pub file: u32,
    pub number: u32,
}

impl Lines {
    pub fn read(unit: Unit<'_, '_>, skeleton: Entries<'_, '_>) -> Self {
        let mut lines = Self {
            rows: Vec::new(),
            sequences: Vec::new(),
        };
        lines.run(skeleton);
        lines.rows.shrink_to_fit();

        let mut all = std::mem::take(&mut lines.sequences);
        all.sort_by_key(|(range, _)| range.start);
        let mut taken = 0;
        for rivals in all.chunk_by(|a, b| a.0.start == b.0.start) {
            if let Some((range, rows)) = lines.real_one(unit, rivals)
                && range.end > taken
            {
                let range = range.start.max(taken)..range.end;
                taken = range.end;
                lines.sequences.push((range, rows.clone()));
            }
        }
        lines
    }

    fn run(&mut self, unit: Entries<'_, '_>) -> Option<()> {
        let mut program = unit.line_program.clone()?.rows();
        let (mut first, mut has_statement) = (0, false);
        while let Some((_, row)) = program.next_row().ok()? {
            let address = row.address();
            let position = Position {
                file: row.file_index() as u32,
                number: row.line().map_or(0, |number| number.get() as u32),
            };
            match self.rows[first..].last_mut() {
                // Gimli leaves out the end of a sequence that turns into discarded code.
                Some(last) if address < last.address => self.rows.truncate(first),
                Some(last) if address == last.address && !row.end_sequence() => {
                    last.position = position;
                    if !has_statement {
                        last.opening = position;
                    }
                    has_statement |= row.is_stmt();
                    continue;
                }
                _ => {}
            }
            if row.end_sequence() {
                if let Some(start) = self.rows.get(first).filter(|it| it.address < address) {
                    (self.sequences).push((start.address..address, first..self.rows.len()));
                }
                first = self.rows.len();
            } else {
                has_statement = row.is_stmt();
                self.rows.push(Row {
                    address,
                    position,
                    opening: position,
                });
            }
        }
        Some(())
    }

    /// Sequences start together where the linker has discarded code or folded it. The real one
    /// opens where the function that is there was defined.
    fn real_one<'s>(&self, unit: Unit<'_, '_>, rivals: &'s [Sequence]) -> Option<&'s Sequence> {
        let (start, at_zero) = (rivals.first()?.0.start, &unit.info.at_zero);
        match (start, rivals) {
            (0, _) if !at_zero.has_function() => return None,
            (1.., [only]) => return Some(only),
            _ => {}
        }
        let scopes = unit.scopes();
        let Some((range, function)) = scopes.functions(start..start.checked_add(1)?).next() else {
            // Assembly code may have lines and no functions.
            let is_real = |(range, _): &&Sequence| {
                start != 0 || !scopes.lost_function && at_zero.could_be_section(range.end)
            };
            return rivals.iter().filter(is_real).max_by_key(|it| it.0.end);
        };
        let defined = function.origin(unit).start.as_ref();
        let reaching = rivals.iter().filter(|it| it.0.end >= range.end);
        reaching.min_by_key(|(addresses, rows)| {
            let opening = unit.line(self.rows[rows.start].opening);
            let distance = (opening.zip(defined))
                .filter(|(opening, defined)| opening.path == defined.path)
                .and_then(|(opening, defined)| opening.number.checked_sub(defined.number));
            (distance.unwrap_or(u32::MAX), addresses.end)
        })
    }

    pub fn covered(&self) -> impl Iterator<Item = Range<u64>> {
        self.sequences.iter().map(|(range, _)| range.clone())
    }

    pub fn at(&self, address: u64) -> Option<&Row> {
        let rows = ranges::holding(&self.sequences, address)?;
        self.rows_from(rows, address).first()
    }

    /// Ascending and disjoint.
    pub fn overlapping(&self, window: &Range<u64>) -> impl Iterator<Item = (Range<u64>, Position)> {
        let sequences = ranges::overlapping(&self.sequences, window);
        sequences.iter().flat_map(|(range, rows)| {
            let rows = self.rows_from(rows, window.start.max(range.start));
            let ends = rows
                .iter()
                .skip(1)
                .map(|row| row.address)
                .chain([range.end]);
            (rows.iter().zip(ends))
                .take_while(|(row, _)| row.address < window.end)
                .map(|(row, end)| (row.address.max(range.start)..end, row.position))
        })
    }

    /// Those of a sequence, from the one that holds `address`.
    fn rows_from(&self, rows: &Range<usize>, address: u64) -> &[Row] {
        let rows = &self.rows[rows.clone()];
        let after = rows.partition_point(|row| row.address <= address);
        &rows[after.saturating_sub(1)..]
    }
}

pub(super) fn path(unit: Entries<'_, '_>, file: u32) -> Option<Vec<u8>> {
    let header = unit.line_program.as_ref()?.header();
    let entry = (header.file(file.into())).filter(|_| file != 0 || header.version() >= 5)?;
    let name = unit.attr_string(entry.path_name()).ok()?;
    let folder = entry
        .directory(header)
        .and_then(|it| unit.attr_string(it).ok());
    // Folder 0 is the compilation folder itself.
    let base = unit.comp_dir.filter(|base| folder != Some(*base));
    let parts = [base, folder, Some(name)].into_iter().flatten();
    Some(joined(parts.map(|part| part.slice())))
}

/// From the last part that is absolute, on any system, and without `.` steps.
pub(super) fn joined<'p>(parts: impl Iterator<Item = &'p [u8]>) -> Vec<u8> {
    let mut steps = Vec::new();
    for part in parts {
        if matches!(part, [b'/' | b'\\', ..] | [_, b':', ..]) {
            steps.clear();
        }
        steps.extend(
            part.split(|&byte| byte == b'/')
                .filter(|&step| step != b"."),
        );
    }
    steps.join(&b'/')
}

//! One unit's line table, as disjoint address ranges.

use std::cmp::Reverse;
use std::num::NonZero;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{Files, SourceLocation, Unit, line_program};

/// Reused from unit to unit, to keep its buffers.
#[derive(Default)]
pub(super) struct LineTable {
    /// Where the unit that it holds starts.
    unit: Option<usize>,
    rows: Vec<Row>,
    /// Ascending and disjoint: the addresses of each sequence, and its part of `rows`.
    sequences: Vec<(Range<u64>, Range<usize>)>,
}

#[derive(Clone, Copy)]
struct Row {
    address: u64,
    line: Line,
}

/// A line of a file, by the unit's own number for that file. Line zero is no line.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Line {
    file: u32,
    number: u32,
}

impl LineTable {
    /// The table of `unit`, which is decoded unless it was the last one asked for.
    pub fn of(&mut self, unit: Unit<'_, '_>) -> &Self {
        let offset = unit.header.offset().0;
        if self.unit.replace(offset) != Some(offset) {
            self.decode(unit);
        }
        self
    }

    fn decode(&mut self, unit: Unit<'_, '_>) {
        self.rows.clear();
        self.sequences.clear();
        let Some(program) = &unit.line_program else {
            return;
        };
        let mut first = 0;
        // What was read before any damage still counts.
        let _ = line_program::run(program.header(), |state, ends_sequence| {
            let address = state.address;
            let line = Line {
                file: state.file,
                number: state.line,
            };
            match &mut self.rows[first..] {
                [] if ends_sequence => {}
                [start, ..] if ends_sequence => {
                    self.sequences
                        .push((start.address..address, first..self.rows.len()));
                    first = self.rows.len();
                }
                [.., last] if last.address == address => last.line = line,
                _ => self.rows.push(Row { address, line }),
            }
        });
        self.trim_overlaps();
    }

    /// Of sequences that start together the longest wins, then the last.
    fn trim_overlaps(&mut self) {
        let precedence = |(range, rows): &(Range<u64>, Range<usize>)| {
            (range.start, Reverse(range.end), Reverse(rows.start))
        };
        self.sequences.sort_by_key(precedence);
        let mut taken = 0;
        self.sequences.retain_mut(|(range, _)| {
            range.start = range.start.max(taken);
            taken = taken.max(range.end);
            !range.is_empty()
        });
    }

    pub fn covered(&self) -> impl Iterator<Item = Range<u64>> {
        self.sequences.iter().map(|(range, _)| range.clone())
    }

    pub fn find(&self, address: u64) -> Option<Line> {
        self.within(address..address.checked_add(1)?)
            .next()
            .map(|(_, line)| line)
    }

    /// The lines in `window`, ascending and cut to it.
    pub fn within(&self, window: Range<u64>) -> impl Iterator<Item = (Range<u64>, Line)> {
        let sequences = crate::base::ranges::overlapping(&self.sequences, &window);
        sequences.iter().flat_map(move |(range, rows)| {
            let Range { start, end } = crate::base::ranges::intersection(range, &window);
            let rows = &self.rows[rows.clone()];
            let rows = &rows[rows
                .partition_point(|row| row.address <= start)
                .saturating_sub(1)..];
            let ends = rows.iter().skip(1).map(|row| row.address).chain([end]);
            (rows.iter().zip(ends))
                .take_while(move |(row, _)| row.address < end)
                .map(move |(row, next)| (row.address.max(start)..next.min(end), row.line))
        })
    }
}

/// Spells out the paths of one unit's files, each once.
pub(super) struct Paths<'r, 'a> {
    unit: Unit<'r, 'a>,
    known: FxHashMap<u32, u32>,
    pub files: Files,
}

impl<'r, 'a> Paths<'r, 'a> {
    pub fn new(unit: Unit<'r, 'a>) -> Self {
        Self {
            unit,
            known: FxHashMap::default(),
            files: Files::default(),
        }
    }

    pub fn locate(&mut self, line: Line) -> Option<SourceLocation> {
        let number = NonZero::new(line.number)?;
        let file = self.known.entry(line.file).or_insert_with(|| {
            let path = path(self.unit, line.file);
            self.files.intern(path.as_deref().unwrap_or(b"<unknown>"))
        });
        Some(SourceLocation {
            file: *file,
            line: number,
        })
    }
}

/// Compilation folder, folder and name, from the last of them that is absolute.
fn path(unit: Unit<'_, '_>, file: u32) -> Option<Vec<u8>> {
    let header = unit.line_program.as_ref()?.header();
    let first_index = u64::from(header.version() < 5);
    let position = |index: u64| usize::try_from(index.checked_sub(first_index)?).ok();
    let entry = header.file_names().get(position(file.into())?)?;
    let name = unit.attr_string(entry.path_name()).ok()?;
    let folder = position(entry.directory_index())
        .and_then(|index| header.include_directories().get(index))
        .and_then(|folder| unit.attr_string(*folder).ok());
    // In DWARF 5 folder 0 is the compilation folder itself. Binutils joins the two all the same.
    let mut parts = Vec::new();
    for part in [unit.comp_dir, folder, Some(name)].into_iter().flatten() {
        if is_absolute(&part) {
            parts.clear();
        }
        parts.push(part.slice());
    }
    Some(parts.join(&b'/'))
}

/// Binutils goes by the host's idea of a path, whichever system built the image.
fn is_absolute(path: &[u8]) -> bool {
    path.starts_with(b"/") || cfg!(windows) && matches!(path, [b'\\', ..] | [_, b':', ..])
}

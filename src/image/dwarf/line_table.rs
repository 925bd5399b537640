//! One unit's line table, as disjoint address ranges.

use std::ops::Range;

use super::{CompilationUnit, line_program};
use crate::base::ranges;

/// A line of a file, by the unit's own number for that file. Line zero is no line.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Position {
    pub file: u32,
    pub line: u32,
}

/// What a table keeps for an address, to which the line program may give several positions.
pub(crate) trait RowValue: Copy {
    fn new(first: Position) -> Self;

    /// Takes in a further position. `follows_statement` says whether an earlier one of this address
    /// was marked as a statement.
    fn add(&mut self, position: Position, follows_statement: bool);
}

/// The last position is the instruction's own.
impl RowValue for Position {
    fn new(first: Position) -> Self {
        first
    }

    fn add(&mut self, position: Position, _: bool) {
        *self = position;
    }
}

/// The addresses of a section of an object file, and its part of the rows. Neither is empty.
pub(crate) type Sequence = (Range<u64>, Range<usize>);

/// A table can be filled again and again, which saves allocating its rows for each unit.
#[derive(Default)]
pub(crate) struct LineTable<Value> {
    rows: Vec<(u64, Value)>,
    /// Ascending and disjoint.
    sequences: Vec<Sequence>,
}

impl<Value: RowValue> LineTable<Value> {
    /// Replaces the table by that of `unit`. Sequences start together where the linker has
    /// discarded code or folded it, so `choose` is given those of each start, in the order of the
    /// program, and says which one counts. Of two that overlap otherwise, the lower one does.
    pub fn read(
        &mut self,
        unit: CompilationUnit<'_, '_>,
        choose: impl for<'s> Fn(&Self, &'s [Sequence]) -> Option<&'s Sequence>,
    ) {
        self.clear();
        let mut all = self.read_rows(unit);
        all.sort_by_key(|(range, _)| range.start);
        let mut taken = 0;
        for rivals in all.chunk_by(|a, b| a.0.start == b.0.start) {
            if let Some((range, rows)) = choose(self, rivals)
                && range.end > taken
            {
                (self.sequences).push((range.start.max(taken)..range.end, rows.clone()));
                taken = range.end;
            }
        }
    }

    fn read_rows(&mut self, unit: CompilationUnit<'_, '_>) -> Vec<Sequence> {
        let mut sequences = Vec::new();
        let Some(program) = &unit.skeleton().unit.line_program else {
            return sequences;
        };
        // `first` is the index of the sequence's first row. Its `last` row is stored only when the
        // address moves on, which keeps that row in registers.
        let (rows, mut first, mut last) = (&mut self.rows, 0, None::<(u64, Value)>);
        let mut has_statement = false;
        // What was read before any damage still counts.
        let _ = line_program::run(program.header(), |row, ends_sequence| {
            if ends_sequence {
                rows.extend(last.take());
                if let Some(&(start, _)) = rows.get(first).filter(|it| it.0 < row.address) {
                    sequences.push((start..row.address, first..rows.len()));
                }
                first = rows.len();
            } else if let Some((address, value)) = &mut last
                && *address == row.address
            {
                value.add(row.position, has_statement);
                has_statement |= row.is_statement;
            } else {
                if let Some(done) = last.replace((row.address, Value::new(row.position))) {
                    rows.push(done);
                }
                has_statement = row.is_statement;
            }
        });
        sequences
    }

    pub fn clear(&mut self) {
        self.rows.clear();
        self.sequences.clear();
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.rows.shrink_to_fit();
    }

    pub(super) fn first_of(&self, (_, rows): &Sequence) -> Value {
        self.rows[rows.start].1
    }

    /// The addresses that have rows, ascending and disjoint.
    pub fn covered(&self) -> impl Iterator<Item = Range<u64>> {
        self.sequences.iter().map(|(range, _)| range.clone())
    }

    pub fn at(&self, address: u64) -> Option<Value> {
        let rows = ranges::holding(&self.sequences, address)?;
        Some(self.rows_from(rows, address).first()?.1)
    }

    /// The rows that overlap `window`, ascending and disjoint. They are not cut to it.
    pub fn overlapping(&self, window: Range<u64>) -> impl Iterator<Item = (Range<u64>, Value)> {
        let sequences = ranges::overlapping(&self.sequences, &window);
        sequences.iter().flat_map(move |(range, rows)| {
            let Range { start, end } = ranges::intersection(range, &window);
            let rows = self.rows_from(rows, start);
            let ends = rows.iter().skip(1).map(|row| row.0).chain([range.end]);
            (rows.iter().zip(ends))
                .take_while(move |((address, _), _)| *address < end)
                .map(|(&(address, value), next)| (address.max(range.start)..next, value))
        })
    }

    /// The rows of a sequence, from the one that holds `address`.
    fn rows_from(&self, rows: &Range<usize>, address: u64) -> &[(u64, Value)] {
        let rows = &self.rows[rows.clone()];
        let after = rows.partition_point(|&(start, _)| start <= address);
        &rows[after.saturating_sub(1)..]
    }
}

//! One unit's lines, without those of code that the linker discarded.

use super::super::line_table::RowValue;
use super::super::{LineTable, Position, Sequence};
use super::unit::UnitFrames;

/// The two positions that matter, of those that a line program gives for one address.
#[derive(Clone, Copy, Default)]
pub(super) struct Positions {
    /// The last one, which is the instruction's own.
    pub last: Position,
    /// The first statement. At a function's entry that is its own opening line, and not one that
    /// was inlined into it.
    pub opening: Position,
}

impl RowValue for Positions {
    fn new(first: Position) -> Self {
        Self {
            last: first,
            opening: first,
        }
    }

    fn add(&mut self, position: Position, follows_statement: bool) {
        self.last = position;
        if !follows_statement {
            self.opening = position;
        }
    }
}

pub(super) fn read(unit: UnitFrames<'_, '_>) -> LineTable<Positions> {
    let mut table = LineTable::default();
    table.read(unit.dwarf, |table, rivals| real_one(unit, table, rivals));
    table.shrink_to_fit();
    table
}

/// Of sequences that start together, the real one opens where the function that is there was
/// defined.
fn real_one<'s>(
    unit: UnitFrames<'_, '_>,
    table: &LineTable<Positions>,
    rivals: &'s [Sequence],
) -> Option<&'s Sequence> {
    let (start, at_zero) = (rivals.first()?.0.start, unit.at_zero);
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
    let defined = function.definition(unit).start.as_ref();
    let reaching = rivals.iter().filter(|it| it.0.end >= range.end);
    reaching.min_by_key(|sequence| {
        let opening = unit.line(table.first_of(sequence).opening);
        let distance = (opening.zip(defined))
            .filter(|(opening, defined)| opening.path == defined.path)
            .and_then(|(opening, defined)| opening.number.checked_sub(defined.number));
        (distance.unwrap_or(u32::MAX), sequence.0.end)
    })
}

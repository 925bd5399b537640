//! The frames of the addresses of one unit.

use std::ops::Range;
use std::sync::OnceLock;

use super::super::{CompilationUnit, Line, LineTable, Position};
use super::inlining::ScopeTree;
use super::lines::{self, Positions};
use super::zero::AtZero;
use super::{Frames, Inlined};
use crate::base::ranges;

/// What has been read of a unit. Each table is read when it is first needed.
#[derive(Default)]
pub(super) struct UnitTables<'a> {
    lines: OnceLock<LineTable<Positions>>,
    scopes: OnceLock<ScopeTree<'a>>,
}

#[derive(Clone, Copy)]
pub(super) struct UnitFrames<'r, 'a> {
    pub dwarf: CompilationUnit<'r, 'a>,
    pub tables: &'r UnitTables<'a>,
    pub at_zero: &'r AtZero<'a>,
}

impl<'r, 'a> UnitFrames<'r, 'a> {
    pub fn lines(self) -> &'r LineTable<Positions> {
        self.tables.lines.get_or_init(|| lines::read(self))
    }

    pub fn scopes(self) -> &'r ScopeTree<'a> {
        self.tables.scopes.get_or_init(|| ScopeTree::read(self))
    }

    pub fn line(self, position: Position) -> Option<Line> {
        Some(Line {
            number: Some(position.line).filter(|&number| number != 0)?,
            path: self.dwarf.path(position.file)?.clone(),
        })
    }

    pub fn frames(self, address: u64) -> Frames<'a> {
        let mut position = self.lines().at(address).map(|row| row.last);
        let mut inlined = Vec::new();
        for scope in self.scopes().around(address) {
            let Some(call) = scope.call else { break };
            // Without its name, which a missing file may hold, a function is left in its caller.
            let definition = scope.definition(self);
            let line = position.replace(call).and_then(|it| self.line(it));
            inlined.extend(definition.name.map(|name| Inlined {
                name,
                start: definition.start.clone(),
                line,
            }));
        }
        inlined.reverse();
        Frames {
            line: position.and_then(|it| self.line(it)),
            inlined,
        }
    }

    /// The rows that overlap `window`, cut to `owned` and wherever the inlined function changes.
    pub fn rows(self, owned: &Range<u64>, window: &Range<u64>) -> Vec<(Range<u64>, Line)> {
        let window = ranges::intersection(owned, window);
        let mut rows = Vec::new();
        for (row, positions) in self.lines().overlapping(window.clone()) {
            let Some(line) = self.line(positions.last) else {
                continue;
            };
            let row = ranges::intersection(&row, owned);
            let inner = self.scopes().edges(&row).filter(|edge| row.contains(edge));
            let mut start = row.start;
            for end in inner.chain([row.end]) {
                if start < end && start < window.end && window.start < end {
                    rows.push((start..end, line.clone()));
                }
                start = end;
            }
        }
        rows
    }

    /// Each part of a function that starts in `window`.
    pub fn functions(self, window: Range<u64>) -> impl Iterator<Item = (Range<u64>, &'a [u8])> {
        let parts = self.scopes().functions(window);
        parts.filter_map(move |(range, scope)| Some((range, scope.definition(self).name?)))
    }
}

//! One unit's functions that the linker kept, each with the tree of copies inlined into it.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::OnceLock;

use super::super::{Position, ScopeEntry, ScopeKind};
use super::definition::FunctionDefinition;
use super::unit::UnitFrames;
use crate::base::ranges;

/// No compiler inlines this deep. Damaged data may, for every address.
const DEEPEST: usize = 1024;

#[derive(Default)]
pub(super) struct ScopeTree<'a> {
    all: Vec<ScopeNode<'a>>,
    /// The index in `all` of the innermost scope at each address, ascending and disjoint.
    innermost: Vec<(Range<u64>, u32)>,
    /// The ranges of the functions alone, in the order of their starts.
    functions: Vec<(Range<u64>, u32)>,
    /// Whether the linker discarded one of the unit's functions.
    pub lost_function: bool,
}

pub(super) struct ScopeNode<'a> {
    entry: gimli::UnitOffset,
    parent: Option<u32>,
    /// The call that an inlined copy replaces. `None` for a function.
    pub call: Option<Position>,
    definition: OnceLock<FunctionDefinition<'a>>,
}

impl<'a> ScopeNode<'a> {
    pub fn definition(&self, unit: UnitFrames<'_, 'a>) -> &FunctionDefinition<'a> {
        let read = || FunctionDefinition::of(unit.dwarf.with_split_entries(), self.entry);
        self.definition.get_or_init(read)
    }
}

impl<'a> ScopeTree<'a> {
    pub fn read(unit: UnitFrames<'_, 'a>) -> Self {
        let mut tree = Self::default();
        let entries = unit.dwarf.with_split_entries();
        entries.visit_scopes(|entry, outer| match entry.kind {
            ScopeKind::Function => tree.add(unit, entry, None),
            ScopeKind::InlinedCopy => tree.add(unit, entry, Some(outer?)),
            ScopeKind::EntryPoint => outer,
        });
        // The latest entry is the most deeply nested.
        let claims = (tree.innermost.drain(..)).map(|(range, index)| (range, Reverse(index)));
        let flat = ranges::flatten(claims.collect()).into_iter();
        tree.innermost = flat.map(|(range, Reverse(index))| (range, index)).collect();
        tree.functions.sort_by_key(|(range, _)| range.start);
        tree
    }

    /// Returns the new scope's index, or `None` for a function that the linker discarded.
    fn add(
        &mut self,
        unit: UnitFrames<'_, 'a>,
        entry: &ScopeEntry<'_, 'a>,
        parent: Option<u32>,
    ) -> Option<u32> {
        let scope = ScopeNode {
            entry: entry.offset(),
            parent,
            call: parent.map(|_| entry.call()),
            definition: OnceLock::new(),
        };
        let index = self.all.len() as u32;
        let held = entry.ranges().map(|range| (range, index));
        if parent.is_some() {
            self.innermost.extend(held);
        } else {
            let held: Vec<_> = held.collect();
            let is_lost = |(range, _): &(Range<u64>, u32)| {
                range.start == 0 && !unit.at_zero.is(range.end, || scope.definition(unit).name)
            };
            if held.is_empty() || held.iter().any(is_lost) {
                self.lost_function = true;
                return None;
            }
            self.functions.extend_from_slice(&held);
            self.innermost.extend(held);
        }
        self.all.push(scope);
        Some(index)
    }

    /// The scopes that hold `address`, from the innermost copy to the function.
    pub fn around(&self, address: u64) -> impl Iterator<Item = &ScopeNode<'a>> {
        let scope = |&index: &u32| &self.all[index as usize];
        let innermost = ranges::holding(&self.innermost, address).map(scope);
        std::iter::successors(innermost, move |inner| inner.parent.as_ref().map(scope))
            .take(DEEPEST)
    }

    /// Where the scopes that overlap `window` start and end, ascending.
    pub fn edges(&self, window: &Range<u64>) -> impl Iterator<Item = u64> {
        let touched = ranges::overlapping(&self.innermost, window).iter();
        touched.flat_map(|(range, _)| [range.start, range.end])
    }

    /// Each part of a function that starts in `window`.
    pub fn functions(
        &self,
        window: Range<u64>,
    ) -> impl Iterator<Item = (Range<u64>, &ScopeNode<'a>)> {
        let first = (self.functions).partition_point(|(range, _)| range.start < window.start);
        (self.functions[first..].iter())
            .take_while(move |(range, _)| range.start < window.end)
            .map(|(range, index)| (range.clone(), &self.all[*index as usize]))
    }
}

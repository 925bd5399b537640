//! One unit's functions, and the copies of other functions that were inlined into them.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::OnceLock;

use gimli::{AttributeValue, DebuggingInformationEntry, UnitOffset};

use super::Slice;
use super::lines::Position;
use super::origin::Origin;
use super::unit::{Unit, ranges_of};
use crate::base::ranges;

/// No compiler inlines this deep. Damaged data may, for every address.
const DEEPEST: usize = 1024;

#[derive(Default)]
pub(super) struct Scopes<'a> {
    all: Vec<Scope<'a>>,
    /// Ascending and disjoint, with indices into `all`.
    innermost: Vec<(Range<u64>, u32)>,
    /// The same, of the functions alone, and by their starts.
    functions: Vec<(Range<u64>, u32)>,
    /// The linker discarded one.
    pub lost_function: bool,
}

pub(super) struct Scope<'a> {
    entry: UnitOffset,
    parent: Option<u32>,
    /// The call that an inlined copy replaces. `None` for a function.
    pub call: Option<Position>,
    origin: OnceLock<Origin<'a>>,
}

impl<'a> Scope<'a> {
    pub fn origin(&self, unit: Unit<'_, 'a>) -> &Origin<'a> {
        self.origin.get_or_init(|| Origin::of(unit, self.entry))
    }
}

impl<'a> Scopes<'a> {
    pub fn read(unit: Unit<'_, 'a>) -> Self {
        let mut scopes = Self::default();
        // What was read before any damage still counts.
        let _ = scopes.read_entries(unit);
        // The latest entry is the most deeply nested.
        let claims = (scopes.innermost.drain(..)).map(|(range, index)| (range, Reverse(index)));
        let flat = ranges::flatten(claims.collect()).into_iter();
        scopes.innermost = flat.map(|(range, Reverse(index))| (range, index)).collect();
        scopes.functions.sort_by_key(|(range, _)| range.start);
        scopes
    }

    fn read_entries(&mut self, unit: Unit<'_, 'a>) -> gimli::Result<()> {
        let mut entries = unit.entries().unit.entries_raw(None)?;
        let mut entry = DebuggingInformationEntry::null();
        // For each function or copy around the entry: its depth, and its index if it has code.
        let mut open: Vec<(isize, Option<u32>)> = Vec::new();
        while !entries.is_empty() {
            let (start, depth) = (entries.clone(), entries.next_depth());
            let Some(abbreviation) = entries.read_abbreviation()? else {
                continue;
            };
            while open.pop_if(|(outer, _)| *outer >= depth).is_some() {}
            let parent = open.last().and_then(|&(_, index)| index);
            let specs = abbreviation.attributes();
            let is_wanted = match abbreviation.tag() {
                gimli::DW_TAG_subprogram => {
                    open.push((depth, None));
                    (specs.iter())
                        .any(|it| matches!(it.name(), gimli::DW_AT_low_pc | gimli::DW_AT_ranges))
                }
                gimli::DW_TAG_inlined_subroutine => parent.is_some(),
                _ => false,
            };
            if is_wanted {
                entries = start;
                entries.read_entry(&mut entry)?;
                let parent = parent.filter(|_| entry.tag() != gimli::DW_TAG_subprogram);
                open.push((depth, self.add(unit, &entry, parent)));
            } else {
                entries.skip_attributes(specs)?;
            }
        }
        Ok(())
    }

    fn add(
        &mut self,
        unit: Unit<'_, 'a>,
        entry: &DebuggingInformationEntry<Slice<'a>>,
        parent: Option<u32>,
    ) -> Option<u32> {
        let number = |name| match entry.attr_value(name)? {
            AttributeValue::FileIndex(index) => Some(index as u32),
            value => Some(value.udata_value()? as u32),
        };
        let scope = Scope {
            entry: entry.offset(),
            parent,
            call: parent.map(|_| Position {
                file: number(gimli::DW_AT_call_file).unwrap_or(u32::MAX),
                number: number(gimli::DW_AT_call_line).unwrap_or(0),
            }),
            origin: OnceLock::new(),
        };
        let index = self.all.len() as u32;
        let held = ranges_of(unit.entries(), entry).map(|range| (range, index));
        if parent.is_some() {
            self.innermost.extend(held);
        } else {
            let held: Vec<_> = held.collect();
            let is_lost = |(range, _): &(Range<u64>, u32)| {
                range.start == 0 && !unit.info.at_zero.is(range.end, || scope.origin(unit).name)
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

    /// From the innermost copy to the function.
    pub fn around(&self, address: u64) -> impl Iterator<Item = &Scope<'a>> {
        let scope = |&index: &u32| &self.all[index as usize];
        let innermost = ranges::holding(&self.innermost, address).map(scope);
        std::iter::successors(innermost, move |inner| inner.parent.as_ref().map(scope))
            .take(DEEPEST)
    }

    /// Ascending: where a scope that overlaps `window` starts or ends.
    pub fn edges(&self, window: &Range<u64>) -> impl Iterator<Item = u64> {
        let touched = ranges::overlapping(&self.innermost, window).iter();
        touched.flat_map(|(range, _)| [range.start, range.end])
    }

    /// Each part of a function that starts in `window`.
    pub fn functions(&self, window: Range<u64>) -> impl Iterator<Item = (Range<u64>, &Scope<'a>)> {
        let first = (self.functions).partition_point(|(range, _)| range.start < window.start);
        (self.functions[first..].iter())
            .take_while(move |(range, _)| range.start < window.end)
            .map(|(range, index)| (range.clone(), &self.all[*index as usize]))
    }
}

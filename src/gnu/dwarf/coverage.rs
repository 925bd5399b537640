//! The addresses that each unit claims, and which unit gets those that several do.

use std::ops::Range;

use gimli::{AttributeValue, RawRngListEntry};

use super::lines::LineTable;
use super::scopes::Scopes;
use super::{DebugInfo, Unit, root_attribute};
use crate::base::ranges;

/// Binutils indexes ranges by blocks of this many bytes.
const BLOCK: u64 = 256;
/// It splits a block that more ranges than this touch, and in doing so loses its last byte.
const MOST_RANGES_IN_A_BLOCK: usize = 16;

pub(super) struct Coverage {
    /// By the unit's own entry. Both lists are ascending, and ranges that touch are one.
    stated: Vec<Range<u64>>,
    /// By its lines and functions, if those were read. Binutils goes by these.
    found: Option<Vec<Range<u64>>>,
}

impl Coverage {
    /// The unit's lines are read if it states a range that `is_wanted`. They can also cover code
    /// between its ranges, such as a function that has no debug information.
    pub fn of<'a>(
        info: &DebugInfo<'a>,
        unit: Unit<'_, 'a>,
        table: &mut LineTable,
        is_wanted: impl Fn(&Range<u64>) -> bool,
    ) -> Self {
        let mut stated = Vec::new();
        if let Ok(mut list) = unit.unit_ranges() {
            stated.extend(
                std::iter::from_fn(|| list.next().ok()?).map(|range| range.begin..range.end),
            );
        }

        // The assembler leaves the Thumb bit in a function's range, which then ends a byte late.
        let has_loose_functions = is_assembly(unit);
        let may_claim_more = stated.iter().any(is_wanted) || has_loose_functions || lost_code(unit);
        let found = (stated.is_empty() || may_claim_more).then(|| {
            let functions = has_loose_functions.then(|| Scopes::read(info, unit).innermost);
            let functions = functions.into_iter().flatten().map(|(range, _)| range);
            joined(table.of(unit).covered().chain(functions))
        });
        Self {
            stated: joined(stated.into_iter()),
            found,
        }
    }

    pub fn claimed(&self) -> &[Range<u64>] {
        self.found.as_deref().unwrap_or(&self.stated)
    }

    /// As binutils indexes them: a range that was found adds none if it touches one that is stated.
    fn indexed(&self) -> impl Iterator<Item = Range<u64>> {
        let is_apart = |range: &&Range<u64>| {
            let next = self
                .stated
                .partition_point(|stated| stated.end < range.start);
            self.stated
                .get(next)
                .is_none_or(|stated| stated.start > range.end)
        };
        self.stated
            .iter()
            .chain(self.claimed().iter().filter(is_apart))
            .cloned()
    }
}

fn joined(list: impl Iterator<Item = Range<u64>>) -> Vec<Range<u64>> {
    let flat = ranges::flatten(list.map(|range| (range, ())).collect());
    flat.into_iter().map(|(range, ())| range).collect()
}

fn is_assembly(unit: Unit<'_, '_>) -> bool {
    root_attribute(unit, gimli::DW_AT_language)
        == Some(AttributeValue::Language(gimli::DW_LANG_Mips_Assembler))
}

/// Before DWARF 5 the linker empties a discarded function's range, but moves its lines to zero.
fn lost_code(unit: Unit<'_, '_>) -> bool {
    unit.header.version() < 5
        && listed_ranges(unit).any(|entry| matches!(entry, RawRngListEntry::AddressOrOffsetPair { begin, end } if begin == end))
}

/// Binutils reads no further than a unit whose ranges are by index, as GCC's -gsplit-dwarf has them.
pub(super) fn stops_binutils(unit: Unit<'_, '_>) -> bool {
    use RawRngListEntry::{BaseAddressx, StartxEndx, StartxLength};
    listed_ranges(unit).any(|entry| {
        matches!(
            entry,
            BaseAddressx { .. } | StartxEndx { .. } | StartxLength { .. }
        )
    })
}

/// The unit's list of ranges as it is stored, if the unit points straight to it.
fn listed_ranges(unit: Unit<'_, '_>) -> impl Iterator<Item = RawRngListEntry<usize>> {
    let mut list = match root_attribute(unit, gimli::DW_AT_ranges) {
        Some(AttributeValue::RangeListsRef(at)) => {
            unit.raw_ranges(unit.ranges_offset_from_raw(at)).ok()
        }
        _ => None,
    };
    std::iter::from_fn(move || list.as_mut()?.next().ok()?)
}

/// Ascending and disjoint. Where units overlap, as they do for C++ inline functions, the first wins.
/// Nobody gets the `lost` bytes.
pub(super) fn owners(
    units: &[Coverage],
    lost: impl IntoIterator<Item = u64>,
) -> Vec<(Range<u64>, usize)> {
    let mut claims = Vec::new();
    for (index, unit) in units.iter().enumerate() {
        claims.extend(
            unit.claimed()
                .iter()
                .map(|range| (range.clone(), Some(index))),
        );
    }
    claims.extend(
        lost.into_iter()
            .map(|address| (address..address.saturating_add(1), None)),
    );
    let owners = ranges::flatten(claims).into_iter();
    owners
        .filter_map(|(range, owner)| Some((range, owner?)))
        .collect()
}

/// The last byte of each crowded block in which a range starts or ends.
pub(super) fn lost_bytes(units: &[Coverage]) -> impl Iterator<Item = u64> {
    let indexed = units.iter().flat_map(Coverage::indexed);
    let (mut starts, mut ends): (Vec<_>, Vec<_>) =
        indexed.map(|range| (range.start, range.end)).unzip();
    starts.sort_unstable();
    ends.sort_unstable();
    let inner_edges = starts
        .iter()
        .chain(&ends)
        .filter(|&&edge| edge % BLOCK != 0);
    let mut last_bytes: Vec<_> = inner_edges.map(|edge| edge | (BLOCK - 1)).collect();
    last_bytes.sort_unstable();
    last_bytes.dedup();
    last_bytes.into_iter().filter(move |&last| {
        let started = starts.partition_point(|&start| start <= last);
        let ended = ends.partition_point(|&end| end <= last - (BLOCK - 1));
        started - ended > MOST_RANGES_IN_A_BLOCK
    })
}

//! The addresses that each unit claims, and which unit gets those that several do.

use std::ops::Range;

use rayon::prelude::*;

use super::lines::longest_sequence;
use super::scopes::UnitScopes;
use crate::base::ranges;
use crate::image::Image;
use crate::image::dwarf::{
    CompilationUnit, CompilationUnits, LineTable, Position, SharedFileSearch,
};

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

/// Hands each unit that binutils reads to `work`, with the addresses that it claims, ascending.
/// Other units may claim the same. The line table is empty unless the unit claims a range that
/// `needs_lines`, or has to be read to tell what it claims.
pub(super) fn map_units<'a, Output: Send>(
    image: &'a Image,
    needs_lines: impl Fn(&Range<u64>) -> bool + Sync,
    work: impl Fn(CompilationUnit<'_, 'a>, &LineTable<Position>, &[Range<u64>]) -> Output + Sync,
) -> (Vec<Coverage>, Vec<Output>) {
    // Binutils does not look for `dwz`'s shared file beside an image that has been moved.
    let units = CompilationUnits::new(image, SharedFileSearch::AsLinked);
    let numbers = (0..units.len()).into_par_iter();
    let done = numbers.map_init(LineTable::default, |table, number| {
        units.with_unit(number, |unit| {
            let coverage = Coverage::of(unit, table, &needs_lines)?;
            let output = work(unit, table, coverage.claimed());
            Some((coverage, output))
        })
    });
    let done: Vec<_> = done.collect();
    done.into_iter().flatten().map_while(|read| read).unzip()
}

impl Coverage {
    /// Returns `None` for a unit at which binutils stops reading. A unit's lines can also cover
    /// code between its ranges, such as a function that has no debug information.
    fn of(
        unit: CompilationUnit<'_, '_>,
        table: &mut LineTable<Position>,
        needs_lines: impl Fn(&Range<u64>) -> bool,
    ) -> Option<Self> {
        let list = unit.range_list_form();
        // Binutils reads no further than a unit whose list of ranges has addresses by index, as
        // GCC's `-gsplit-dwarf` writes it.
        if list.has_indexed_address {
            return None;
        }
        // Before DWARF 5 the linker empties a discarded function's range, but moves its lines to
        // zero, where binutils finds them.
        let lost_code = unit.version() < 5 && list.has_empty_range;
        // The assembler leaves the Thumb bit in a function's range, which then ends a byte late.
        let is_assembly = unit.language() == Some(gimli::DW_LANG_Mips_Assembler);

        let stated = unit.addresses().ranges;
        let may_claim_more = stated.is_empty() || is_assembly || lost_code;
        table.clear();
        let found = (may_claim_more || stated.iter().any(needs_lines)).then(|| {
            table.read(unit, |_, rivals| longest_sequence(rivals));
            let functions = is_assembly.then(|| UnitScopes::read(unit).innermost);
            let functions = functions.into_iter().flatten().map(|(range, _)| range);
            joined(table.covered().chain(functions))
        });
        Some(Self {
            stated: joined(stated.into_iter()),
            found,
        })
    }

    fn claimed(&self) -> &[Range<u64>] {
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

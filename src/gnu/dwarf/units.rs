//! Which compilation unit describes which addresses.

use std::ops::Range;
use std::sync::OnceLock;

use rayon::prelude::*;

use super::coverage::{self, Coverage};
use super::lines::{LineTable, Paths};
use super::{Dwarf, Files, Slice, SourceLocation, Unit};
use crate::base::ranges;
use crate::image::Image;

pub(crate) struct DebugInfo<'a> {
    dwarf: Dwarf<'a>,
    units: Vec<LazyUnit<'a>>,
    shared_units: OnceLock<Vec<LazyUnit<'a>>>,
}

/// Parsed units are large, so one is kept only if another refers into it.
type LazyUnit<'a> = (
    gimli::UnitHeader<Slice<'a>>,
    OnceLock<Option<Box<gimli::Unit<Slice<'a>>>>>,
);

impl<'a> DebugInfo<'a> {
    pub fn new(image: &'a Image) -> Self {
        let dwarf = image.dwarf();
        Self {
            units: lazy_units(&dwarf),
            shared_units: OnceLock::new(),
            dwarf,
        }
    }

    /// The source line at each of `addresses`. Files are numbered in the order of `addresses`.
    pub fn locate(&self, addresses: &[u64]) -> (Files, Vec<Option<SourceLocation>>) {
        let mut wanted = addresses.to_vec();
        wanted.sort_unstable();
        let within = |range: &Range<u64>| {
            let from = &wanted[wanted.partition_point(|&address| address < range.start)..];
            &from[..from.partition_point(|&address| address < range.end)]
        };
        let is_wanted = |range: &Range<u64>| !within(range).is_empty();
        let (coverages, found) = self.map_units(is_wanted, |unit, table, claimed| {
            let mut paths = Paths::new(unit);
            let mut lines = Vec::new();
            for &address in claimed.iter().flat_map(within) {
                let line = table.of(unit).find(address);
                lines.extend(
                    line.and_then(|line| paths.locate(line))
                        .map(|at| (address, at)),
                );
            }
            (paths.files, lines)
        });

        let owners = coverage::owners(&coverages, []);
        let mut all_files = Files::default();
        let locations = addresses.iter().map(|&address| {
            let (files, lines) = &found[*ranges::holding(&owners, address)?];
            let (_, location) = lines[lines.binary_search_by_key(&address, |line| line.0).ok()?];
            Some(SourceLocation {
                file: all_files.intern(files.path(location.file)),
                ..location
            })
        });
        let locations = locations.collect();
        (all_files, locations)
    }

    /// Hands each unit to `work`, with its line table and the addresses that it claims, ascending.
    /// Other units may claim the same.
    pub(super) fn map_units<Output: Send>(
        &self,
        is_wanted: impl Fn(&Range<u64>) -> bool + Sync,
        work: impl Fn(Unit<'_, 'a>, &mut LineTable, &[Range<u64>]) -> Output + Sync,
    ) -> (Vec<Coverage>, Vec<Output>) {
        let units = self.units.par_iter();
        let done = units.map_init(LineTable::default, |table, (header, _)| {
            let unit = self.dwarf.unit(*header).ok()?;
            let unit = unit.unit_ref(&self.dwarf);
            let is_read = !coverage::stops_binutils(unit);
            let coverage = Coverage::of(self, unit, table, &is_wanted);
            let output = work(unit, table, coverage.claimed());
            Some(is_read.then_some((coverage, output)))
        });
        let done: Vec<_> = done.collect();
        done.into_iter().flatten().map_while(|read| read).unzip()
    }

    /// The unit, and the place in it, that a reference points to: in the image's own debug
    /// information, or in the file that `dwz` made it share.
    pub(super) fn resolve(
        &self,
        offset: gimli::DebugInfoOffset,
        is_shared: bool,
    ) -> Option<(Unit<'_, 'a>, gimli::UnitOffset)> {
        let (dwarf, units) = if is_shared {
            let dwarf = self.dwarf.sup()?;
            (dwarf, self.shared_units.get_or_init(|| lazy_units(dwarf)))
        } else {
            (&self.dwarf, &self.units)
        };
        let after = units.partition_point(|(header, _)| header.offset().0 <= offset.0);
        let (header, parsed) = units.get(after.checked_sub(1)?)?;
        let unit = parsed
            .get_or_init(|| dwarf.unit(*header).ok().map(Box::new))
            .as_ref()?;
        Some((unit.unit_ref(dwarf), offset.to_unit_offset(header)?))
    }
}

fn lazy_units<'a>(dwarf: &Dwarf<'a>) -> Vec<LazyUnit<'a>> {
    let mut headers = dwarf.units();
    std::iter::from_fn(|| Some((headers.next().ok()??, OnceLock::new()))).collect()
}

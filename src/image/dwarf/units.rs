//! Which compilation unit describes which addresses.

use std::ops::Range;
use std::sync::OnceLock;

use super::coverage::{self, Coverage};
use super::lines::{LineTable, Paths};
use super::{Dwarf, Files, Location, Reading, Slice, Unit};
use crate::image::Image;
use crate::{parallel, ranges};

/// Line tables smaller than this decode faster than a thread starts.
const BYTES_WORTH_THREADS: usize = 64 << 10;

pub(crate) struct DebugInfo<'a> {
    dwarf: Dwarf<'a>,
    pub(super) reading: Reading,
    units: Vec<LazyUnit<'a>>,
    shared_units: OnceLock<Vec<LazyUnit<'a>>>,
    /// Whether a range from address zero is real, or was left there by discarded code.
    pub(super) trusts_zero: bool,
}

/// Parsed units are large, so one is kept only if another refers into it.
type LazyUnit<'a> = (
    gimli::UnitHeader<Slice<'a>>,
    OnceLock<Option<Box<gimli::Unit<Slice<'a>>>>>,
);

/// Ascending and disjoint: the unit that answers for each address.
type Owners = Vec<(Range<u64>, usize)>;

impl<'a> DebugInfo<'a> {
    pub fn new(image: &'a Image, reading: Reading) -> Self {
        let dwarf = image.dwarf();
        Self {
            units: lazy_units(&dwarf),
            shared_units: OnceLock::new(),
            dwarf,
            reading,
            trusts_zero: reading.is_gnu() || image.has_function_at_zero(),
        }
    }

    /// The source line at each of `addresses`. Files are numbered in the order of `addresses`.
    pub fn locate(&self, addresses: &[u64]) -> (Files, Vec<Option<Location>>) {
        let mut wanted = addresses.to_vec();
        wanted.sort_unstable();
        let (owners, found) = self.map_units(|unit, table, claimed| {
            let mut paths = Paths::new(unit, self.reading);
            let mut lines = Vec::new();
            for range in claimed {
                let from_start =
                    &wanted[wanted.partition_point(|&address| address < range.start)..];
                for &address in from_start
                    .iter()
                    .take_while(|&&address| address < range.end)
                {
                    let line = table.of(self, unit).find(address);
                    lines.extend(
                        line.and_then(|line| paths.locate(line))
                            .map(|at| (address, at)),
                    );
                }
            }
            (paths.files, lines)
        });

        let mut all_files = Files::default();
        let locations = addresses.iter().map(|&address| {
            let (files, lines) = &found[*ranges::holding(&owners, address)?];
            let (_, location) = lines[lines.binary_search_by_key(&address, |line| line.0).ok()?];
            Some(Location {
                file: all_files.intern(files.path(location.file)),
                ..location
            })
        });
        let locations = locations.collect();
        (all_files, locations)
    }

    /// Hands each unit to `work`, with its line table and the addresses that it claims, ascending.
    /// Other units may claim the same. The owners index the outputs.
    pub(super) fn map_units<Output: Send>(
        &self,
        work: impl Fn(Unit<'_, 'a>, &mut LineTable, &[Range<u64>]) -> Output + Sync,
    ) -> (Owners, Vec<Output>) {
        let is_large = gimli::Section::reader(&self.dwarf.debug_line).len() >= BYTES_WORTH_THREADS;
        let done = parallel::map(is_large, &self.units, |table, (header, _)| {
            let unit = self.dwarf.unit(*header).ok()?;
            let unit = unit.unit_ref(&self.dwarf);
            let is_read = !self.reading.is_gnu() || !coverage::stops_binutils(unit);
            let coverage = Coverage::of(self, unit, table);
            let output = work(unit, table, coverage.claimed());
            Some(is_read.then_some((coverage, output)))
        });
        let (coverages, outputs): (Vec<_>, _) =
            done.into_iter().flatten().map_while(|read| read).unzip();
        (coverage::owners(&coverages, self.reading), outputs)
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

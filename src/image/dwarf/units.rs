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
    units: Vec<gimli::Unit<Slice<'a>>>,
    shared_units: OnceLock<Vec<gimli::Unit<Slice<'a>>>>,
    /// Ascending and disjoint, with indices into `units`.
    owners: Vec<(Range<u64>, usize)>,
    /// Whether a range from address zero is real, or was left there by discarded code.
    pub(super) trusts_zero: bool,
}

impl<'a> DebugInfo<'a> {
    pub fn new(image: &'a Image, reading: Reading) -> Self {
        let dwarf = image.dwarf();
        let headers = headers(&dwarf);
        let mut info = Self {
            dwarf,
            reading,
            units: Vec::new(),
            shared_units: OnceLock::new(),
            owners: Vec::new(),
            trusts_zero: reading.is_gnu() || image.has_function_at_zero(),
        };
        let parsed = parallel::map(info.is_large(), &headers, |table, header| {
            let unit = info.dwarf.unit(*header).ok()?;
            let coverage = Coverage::of(&info, unit.unit_ref(&info.dwarf), table);
            Some((unit, coverage))
        });
        let coverages: Vec<_>;
        let is_read = |unit: &gimli::Unit<_>| {
            !reading.is_gnu() || !coverage::stops_binutils(unit.unit_ref(&info.dwarf))
        };
        (info.units, coverages) = parsed
            .into_iter()
            .flatten()
            .take_while(|(unit, _)| is_read(unit))
            .unzip();
        info.owners = coverage::owners(&coverages, reading);
        info
    }

    /// The source line at each of `addresses`. Files are numbered in the order of `addresses`.
    pub fn locate(&self, addresses: &[u64]) -> (Files, Vec<Option<Location>>) {
        let mut wanted = vec![Vec::new(); self.units.len()];
        for (position, &address) in addresses.iter().enumerate() {
            if let Some(&unit) = ranges::holding(&self.owners, address) {
                wanted[unit].push(position);
            }
        }
        let found = self.map_units(&wanted, |unit, table, positions| {
            let lines = positions
                .iter()
                .map(|&position| table.find(addresses[position]));
            let mut paths = Paths::new(unit, self.reading);
            let lines: Vec<_> = lines.map(|line| paths.locate(line?)).collect();
            (paths.files, positions, lines)
        });

        let mut lines = vec![None; addresses.len()];
        for (files, positions, locations) in &found {
            for (&position, location) in positions.iter().zip(locations) {
                lines[position] = location.map(|location| (files, location));
            }
        }
        let mut all_files = Files::default();
        let mut renumber = |(files, location): (&Files, Location)| Location {
            file: all_files.intern(files.path(location.file)),
            ..location
        };
        let locations = lines
            .into_iter()
            .map(|line| line.map(&mut renumber))
            .collect();
        (all_files, locations)
    }

    /// The addresses that each unit describes.
    pub(super) fn owned_ranges(&self) -> Vec<Vec<Range<u64>>> {
        let mut owned = vec![Vec::new(); self.units.len()];
        for (range, unit) in &self.owners {
            owned[*unit].push(range.clone());
        }
        owned
    }

    /// Decodes the line table of each unit that has `tasks`, and does them.
    pub(super) fn map_units<'t, Task: Sync, Output: Send>(
        &self,
        tasks: &'t [Vec<Task>],
        work: impl Fn(Unit<'_, 'a>, &LineTable, &'t [Task]) -> Output + Sync,
    ) -> Vec<Output> {
        let busy: Vec<_> = self
            .units
            .iter()
            .zip(tasks)
            .filter(|(_, t)| !t.is_empty())
            .collect();
        parallel::map(
            self.is_large(),
            &busy,
            |table: &mut LineTable, &(unit, tasks)| {
                let unit = unit.unit_ref(&self.dwarf);
                table.decode(unit, self.reading, self.trusts_zero);
                work(unit, table, tasks)
            },
        )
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
            let parse = || {
                headers(dwarf)
                    .into_iter()
                    .filter_map(|header| dwarf.unit(header).ok())
                    .collect()
            };
            (dwarf, self.shared_units.get_or_init(parse))
        } else {
            (&self.dwarf, &self.units)
        };
        let after = units.partition_point(|unit| unit.header.offset().0 <= offset.0);
        let unit = units.get(after.checked_sub(1)?)?;
        Some((unit.unit_ref(dwarf), offset.to_unit_offset(&unit.header)?))
    }

    fn is_large(&self) -> bool {
        gimli::Section::reader(&self.dwarf.debug_line).len() >= BYTES_WORTH_THREADS
    }
}

fn headers<'a>(dwarf: &Dwarf<'a>) -> Vec<gimli::UnitHeader<Slice<'a>>> {
    let mut headers = dwarf.units();
    std::iter::from_fn(|| headers.next().ok()?).collect()
}

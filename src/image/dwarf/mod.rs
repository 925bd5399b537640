//! Source lines and inlined functions, from DWARF.
//!
//! This is written on gimli, as addr2line neither keeps paths that are not UTF-8 nor can be told
//! which code the linker discarded. Damage costs what it held and nothing else, so errors end in
//! `None`.

mod companions;
mod definitions;
mod lines;
mod origin;
mod scopes;
mod sections;
#[cfg(test)]
mod tests;
mod unit;
mod zero;

use std::ops::Range;
use std::path::PathBuf;

use rayon::prelude::*;

use super::Image;
use crate::base::ranges;
pub(super) use companions::Companions;
pub(crate) use definitions::defines_both;
pub(super) use sections::{Sections, inflated};
use unit::{Unit, Units};
use zero::AtZero;

pub(crate) type Slice<'a> = gimli::EndianSlice<'a, gimli::RunTimeEndian>;
pub(crate) type Dwarf<'a> = gimli::Dwarf<Slice<'a>>;

/// A line of a source file.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Line {
    /// As the compiler recorded it, which is not always UTF-8.
    pub path: std::sync::Arc<[u8]>,
    pub number: u32,
}

/// The source that one address was compiled from.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Frames<'a> {
    /// In the function that holds the address. For inlined code, that of the outermost call.
    pub line: Option<Line>,
    /// Outermost first.
    pub inlined: Vec<Inlined<'a>>,
}

/// A function whose code the compiler put in place of a call.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Inlined<'a> {
    /// Mangled, where the debug information has it so.
    pub name: &'a [u8],
    /// Where it is defined. That is the same line for all its copies, though units may reach its
    /// file by different paths.
    pub start: Option<Line>,
    /// That of the address, or of the call of the next inlined function.
    pub line: Option<Line>,
}

impl Line {
    pub fn path_text(&self) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(&self.path)
    }
}

impl Frames<'_> {
    /// The line that the instruction itself came from.
    pub fn innermost_line(&self) -> Option<&Line> {
        self.inlined
            .last()
            .map_or(&self.line, |it| &it.line)
            .as_ref()
    }
}

/// Reads each unit when one of its addresses is first asked about.
pub(crate) struct DebugInfo<'a> {
    /// The file that has the debug information.
    file: &'a Image,
    units: Units<'a>,
    /// Those of the file that `dwz` made several images share.
    shared: Option<Units<'a>>,
    at_zero: AtZero<'a>,
    /// Ascending and disjoint: the number of the unit that answers for each address.
    owners: Vec<(Range<u64>, usize)>,
}

impl<'a> DebugInfo<'a> {
    pub fn new(image: &'a Image) -> Self {
        let file = image.file_with_lines();
        let mut dwarf = file.own_dwarf();
        let shared = file.shared_file().map(Image::own_dwarf);
        if let Some(shared) = file.shared_file() {
            dwarf.set_sup(shared.own_dwarf());
        }
        let mut info = Self {
            file,
            units: Units::new(dwarf),
            shared: shared.map(Units::new),
            at_zero: AtZero::of(image),
            owners: Vec::new(),
        };
        info.owners = info.find_owners();
        info
    }

    /// For each of `addresses`, which may come in any order.
    pub fn frames(&self, addresses: &[u64]) -> Vec<Frames<'a>> {
        let frames = |&address: &u64| Some(self.unit_at(address)?.frames(address));
        let all = addresses.par_iter().map(frames);
        all.map(Option::unwrap_or_default).collect()
    }

    /// The opening line of the function at each of `entries`.
    pub fn opening_lines(&self, entries: &[u64]) -> Vec<Option<Line>> {
        let line = |&entry: &u64| {
            let unit = self.unit_at(entry)?;
            unit.line(unit.lines().at(entry)?.opening)
        };
        entries.par_iter().map(line).collect()
    }

    /// The rows of the line table that overlap `ranges`, whose starts ascend. The rows ascend and
    /// are disjoint. Each starts at an instruction, and has the same frames throughout.
    pub fn rows(&self, ranges: &[Range<u64>]) -> Vec<(Range<u64>, Line)> {
        let wanted = ranges::flatten(ranges.iter().map(|it| (it.clone(), ())).collect());
        let mut rows: Vec<_> = (wanted.par_iter())
            .flat_map_iter(|(range, ())| {
                let units = self.units_over(range);
                units.flat_map(|(owned, unit)| unit.rows(owned, range))
            })
            .collect();
        rows.dedup_by_key(|(range, _)| range.start);
        rows
    }

    /// The functions that start in `ranges`, whether or not they have symbols.
    pub fn functions(&self, ranges: &[Range<u64>]) -> Vec<(Range<u64>, &'a [u8])> {
        let functions = ranges.par_iter().flat_map_iter(|range| {
            let units = self.units_over(range);
            units.flat_map(|(owned, unit)| unit.functions(ranges::intersection(owned, range)))
        });
        functions.collect()
    }

    /// The `.dwo` files that the addresses asked about so far needed, and `dwz`'s shared file, as
    /// far as they were not found or are of another build. They hold the inlined functions.
    pub fn missing_files(&self) -> Vec<PathBuf> {
        let shared = self.file.shared_name().filter(|_| self.shared.is_none());
        let split = self
            .units
            .parsed()
            .filter_map(|it| it.missing_file(&self.units));
        shared.into_iter().chain(split).collect()
    }

    fn unit_at(&self, address: u64) -> Option<Unit<'_, 'a>> {
        self.unit(*ranges::holding(&self.owners, address)?)
    }

    /// Each with a range that it owns.
    fn units_over(&self, range: &Range<u64>) -> impl Iterator<Item = (&Range<u64>, Unit<'_, 'a>)> {
        let owners = ranges::overlapping(&self.owners, range);
        (owners.iter()).filter_map(|(owned, number)| Some((owned, self.unit(*number)?)))
    }

    fn unit(&self, number: usize) -> Option<Unit<'_, 'a>> {
        self.units.get(self, number)
    }

    /// Where units overlap, as they do for C++'s inline functions, the linker kept the first.
    fn find_owners(&self) -> Vec<(Range<u64>, usize)> {
        let claims = (0..self.units.len())
            .into_par_iter()
            .flat_map_iter(|number| {
                let claimed = self.claimed_by(number).unwrap_or_default();
                claimed.into_iter().map(move |range| (range, number))
            });
        ranges::flatten(claims.collect())
    }

    fn claimed_by(&self, number: usize) -> Option<Vec<Range<u64>>> {
        let mut stated = self.units.stated_ranges(number)?;
        let claims_zero = stated.iter().any(|range| range.start == 0);
        if stated.is_empty() || claims_zero && self.at_zero.has_function() {
            return Some(self.unit(number)?.lines().covered().collect());
        }
        stated.retain(|range| range.start != 0);
        Some(stated)
    }
}

//! The true source line and inlined functions of an address.
//!
//! The `addr2line` crate does this job too, but lets code that the linker discarded answer for
//! live addresses, and keeps neither paths that are not UTF-8 nor the line at which a function
//! opens. The tests in `against_addr2line.rs` show each of these, and hold all else to its answers.

#[cfg(test)]
mod against_addr2line;
mod definition;
mod inlining;
mod lines;
mod object_file;
#[cfg(test)]
mod tests;
mod unit;
mod zero;

use std::ops::Range;
use std::path::PathBuf;
use std::sync::OnceLock;

use rayon::prelude::*;

use super::{CompilationUnits, Line, SharedFileSearch};
use crate::base::ranges;
use crate::image::Image;
pub(crate) use object_file::{ObjectFile, Producer};
use unit::{UnitFrames, UnitTables};
use zero::AtZero;

/// The source that one address was compiled from.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Frames<'a> {
    /// The line in the function that holds the address. For inlined code it is the outermost call's.
    pub line: Option<Line>,
    /// The inlined functions, outermost first.
    pub inlined: Vec<Inlined<'a>>,
}

/// A function whose code the compiler put in place of a call.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Inlined<'a> {
    /// The name, which is mangled where the debug information has it so.
    pub name: &'a [u8],
    /// Where it is defined. That is the same line for all its copies, though units may reach its
    /// file by different paths.
    pub start: Option<Line>,
    /// The line of the address, or of the call of the next inlined function.
    pub line: Option<Line>,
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
    units: CompilationUnits<'a>,
    /// One for each of `units`, allocated when that is first asked about.
    tables: Vec<OnceLock<Box<UnitTables<'a>>>>,
    at_zero: AtZero<'a>,
    /// The number of the unit that answers for each address, ascending and disjoint.
    owners: Vec<(Range<u64>, usize)>,
}

impl<'a> DebugInfo<'a> {
    pub fn new(image: &'a Image) -> Self {
        image.file_with_lines().inflate_dwarf();
        Self::of(
            image,
            CompilationUnits::new(image, SharedFileSearch::AlsoNearby),
        )
    }

    /// It knows of no address, and costs nothing.
    pub fn unread(image: &'a Image) -> Self {
        Self::of(image, CompilationUnits::none(image))
    }

    fn of(image: &'a Image, units: CompilationUnits<'a>) -> Self {
        let mut info = Self {
            tables: (0..units.len()).map(|_| OnceLock::new()).collect(),
            units,
            at_zero: AtZero::of(image),
            owners: Vec::new(),
        };
        info.owners = info.find_owners();
        info
    }

    /// The frames at each of `addresses`, which may come in any order.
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
        let windows = ranges::flatten(ranges.iter().map(|it| (it.clone(), ())).collect());
        let mut rows: Vec<_> = (windows.par_iter())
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
        self.units.missing_files()
    }

    fn unit_at(&self, address: u64) -> Option<UnitFrames<'_, 'a>> {
        self.unit(*ranges::holding(&self.owners, address)?)
    }

    /// The units that answer for a part of `range`, each with a range that it owns.
    fn units_over(
        &self,
        range: &Range<u64>,
    ) -> impl Iterator<Item = (&Range<u64>, UnitFrames<'_, 'a>)> {
        let owners = ranges::overlapping(&self.owners, range);
        (owners.iter()).filter_map(|(owned, number)| Some((owned, self.unit(*number)?)))
    }

    fn unit(&self, number: usize) -> Option<UnitFrames<'_, 'a>> {
        Some(UnitFrames {
            dwarf: self.units.get(number)?,
            tables: self.tables.get(number)?.get_or_init(Box::default),
            at_zero: &self.at_zero,
        })
    }

    /// Where units overlap, as they do for C++'s inline functions, the linker kept the first.
    fn find_owners(&self) -> Vec<(Range<u64>, usize)> {
        let listed = self.units.listed_addresses().into_par_iter().enumerate();
        let claims = listed.flat_map_iter(|(number, listed)| {
            let claimed = match listed.filter(|_| !self.at_zero.has_function()) {
                Some(listed) => listed.into_iter().filter(|it| it.start != 0).collect(),
                None => self.claimed_by(number).unwrap_or_default(),
            };
            claimed.into_iter().map(move |range| (range, number))
        });
        ranges::flatten(claims.collect())
    }

    /// By the unit itself, whose lines tell the code at zero from what the linker discarded.
    fn claimed_by(&self, number: usize) -> Option<Vec<Range<u64>>> {
        let addresses = self.units.with_unit(number, |unit| unit.addresses())?;
        let mut stated = addresses.may_have_code.then_some(addresses.ranges)?;
        stated.retain(|range| !range.is_empty());
        let claims_zero = stated.iter().any(|range| range.start == 0);
        if stated.is_empty() || claims_zero && self.at_zero.has_function() {
            return Some(self.unit(number)?.lines().covered().collect());
        }
        stated.retain(|range| range.start != 0);
        Some(stated)
    }
}

//! The source lines of a few addresses, for which only their own units' lines are read.

use std::ops::Range;

use super::coverage;
use super::lines::UnitFiles;
use crate::base::ranges;
use crate::gnu::locations::{SourceFiles, SourceLocation};
use crate::image::Image;

/// The source line at each of `addresses`. Files are numbered in the order of `addresses`.
pub(crate) fn locate(
    image: &Image,
    addresses: &[u64],
) -> (SourceFiles, Vec<Option<SourceLocation>>) {
    let mut sorted = addresses.to_vec();
    sorted.sort_unstable();
    let within = |range: &Range<u64>| {
        let from = &sorted[sorted.partition_point(|&address| address < range.start)..];
        &from[..from.partition_point(|&address| address < range.end)]
    };
    let needs_lines = |range: &Range<u64>| !within(range).is_empty();
    let (coverages, found) = coverage::map_units(image, needs_lines, |unit, table, claimed| {
        let mut files = UnitFiles::new(unit);
        let locate = |&address: &u64| Some((address, files.locate(table.at(address)?)?));
        let lines: Vec<_> = claimed.iter().flat_map(within).filter_map(locate).collect();
        (files.files, lines)
    });

    let owners = coverage::owners(&coverages, []);
    let mut all_files = SourceFiles::default();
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

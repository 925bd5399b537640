//! Functions that have lost their symbols, and that the debug information still names.

use std::ops::Range;

use crate::base::ranges;
use crate::image::Image;
use crate::image::dwarf::DebugInfo;
use crate::program::table::{Function, Kind};

/// `listed` ascends, and a row without a size is still empty.
pub(super) fn functions<'a>(image: &'a Image, listed: &[Function<'a>]) -> Vec<Function<'a>> {
    // A listing replaces all other names. COFF has no sizes, so nothing would look like a gap.
    if image.has_listing() || image.is_coff() && !listed.is_empty() {
        return Vec::new();
    }
    let is_listed = |address| {
        let found = listed.binary_search_by_key(&address, |row| row.address);
        found.is_ok_and(|index| listed[index].kind != Kind::Label)
    };
    let found = DebugInfo::new(image).functions(&gaps(image, listed));
    let rows = found.into_iter().map(|(range, name)| {
        let addresses = image.arch().code_address(range.start)..range.end;
        Function {
            is_static: true,
            ..Function::new(name, addresses, Kind::Function)
        }
    });
    rows.filter(|row| !is_listed(row.address)).collect()
}

/// The code that no symbol's size covers, but for what only aligns the next function.
fn gaps(image: &Image, listed: &[Function<'_>]) -> Vec<Range<u64>> {
    let code = image
        .sections()
        .iter()
        .filter(|it| it.is_code && it.is_loaded);
    let sections = code.map(|section| (section.addresses.clone(), true));
    let covered = listed.iter().map(|row| (row.address..row.end, false));
    let flat = ranges::flatten(sections.chain(covered).collect()).into_iter();
    flat.filter(|(range, is_gap)| *is_gap && !image.arch().could_be_padding(range))
        .map(|(range, _)| range)
        .collect()
}

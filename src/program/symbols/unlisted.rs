//! Functions that have lost their symbols, and that the debug information still names.

use std::iter;
use std::ops::Range;

use crate::base::ranges;
use crate::image::Image;
use crate::image::dwarf::DebugInfo;
use crate::program::table::{Function, Kind};

/// The code that the symbol table leaves without a function.
#[derive(Default)]
pub(crate) struct Gaps {
    ranges: Vec<Range<u64>>,
    /// The addresses that have only a label, to which a name from the debug information is
    /// preferred. They ascend.
    labels: Vec<u64>,
}

impl Gaps {
    /// `listed` ascends, and a row without a size is still empty.
    pub(super) fn between(image: &Image, listed: &[Function<'_>]) -> Self {
        // A listing replaces all other names. COFF has no sizes, so nothing would look like a gap.
        if image.has_listing() || image.is_coff() && !listed.is_empty() {
            return Self::default();
        }
        let labels = listed.iter().filter(|row| row.kind == Kind::Label);
        Self {
            ranges: uncovered(image, listed),
            labels: labels.map(|row| row.address).collect(),
        }
    }

    /// The functions that the debug information has in these gaps, and that the ascending `known`
    /// rows lack.
    pub fn functions<'a>(&self, image: &'a Image, known: &[Function<'a>]) -> Vec<Function<'a>> {
        match self.ranges.is_empty() {
            true => Vec::new(),
            false => self.functions_by(image, &DebugInfo::new(image), known),
        }
    }

    pub(super) fn functions_by<'a>(
        &self,
        image: &'a Image,
        debug: &DebugInfo<'a>,
        known: &[Function<'a>],
    ) -> Vec<Function<'a>> {
        let is_known = |address| {
            let found = known.binary_search_by_key(&address, |row| row.address);
            found.is_ok_and(|index| known[index].kind != Kind::Section)
                && self.labels.binary_search(&address).is_err()
        };
        let found = debug.functions(&self.ranges);
        let rows = found.into_iter().map(|(range, name)| {
            let addresses = image.arch().code_address(range.start)..range.end;
            Function {
                is_static: true,
                ..Function::new(name, addresses, Kind::Function)
            }
        });
        rows.filter(|row| !is_known(row.address)).collect()
    }
}

/// The code that no symbol's size covers, but for what only aligns the next function.
fn uncovered(image: &Image, listed: &[Function<'_>]) -> Vec<Range<u64>> {
    let code = image
        .sections()
        .iter()
        .filter(|it| it.is_code && it.is_loaded);
    let code = ranges::flatten(code.map(|it| (it.addresses.clone(), ())).collect());
    let (mut gaps, mut covered_until) = (Vec::new(), 0);
    let covered = listed
        .iter()
        .map(|row| row.address..row.end)
        .filter(|it| !it.is_empty());
    for next in covered.chain(iter::once(u64::MAX..u64::MAX)) {
        let between = covered_until..next.start;
        if !between.is_empty() {
            let sections = ranges::overlapping(&code, &between).iter();
            let parts = sections.map(|(section, ())| ranges::intersection(section, &between));
            gaps.extend(parts.filter(|part| !image.arch().could_be_padding(part)));
        }
        covered_until = covered_until.max(next.end);
    }
    gaps
}

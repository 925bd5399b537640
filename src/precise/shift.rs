//! Recognises profiles that hold run-time addresses, as old glibc and Windows write them.

use std::ops::Range;

use crate::base::ranges::overlaps;
use crate::gmon::Profile;
use crate::image::Image;

/// Loaders move a program by whole pages.
const PAGE: u64 = 1 << 12;
/// The widest bin of a profiler that writes run-time addresses.
const BIN: u64 = 4;
const WINDOWS_GRANULE: u64 = 1 << 16;

/// Finds the load bias of any number of profiles of one image.
pub(crate) struct BiasFinder<'a> {
    image: &'a Image,
    code: Range<u64>,
}

impl<'a> BiasFinder<'a> {
    pub fn new(image: &'a Image) -> Self {
        Self {
            image,
            code: code_span(image),
        }
    }

    /// What to subtract from the addresses of one run, if one value clearly fits.
    pub fn find(&self, profile: &Profile) -> Option<u64> {
        let range = profile.sampled_span()?;
        // Only Windows moves a program by less than its length. Elsewhere an overlap means that
        // the addresses are right, or that the image is another build.
        if overlaps(&range, &self.code) && !self.image.target().windows {
            return None;
        }
        let mut fitting = (self.by_end_of_code(&range).into_iter())
            .chain(self.by_mapping(&range))
            .chain(self.by_lost_upper_half(profile))
            .filter(|&bias| self.puts_callees_in_code(profile, &range, bias));
        let bias = fitting.next()?;
        (bias != 0 && fitting.all(|other| other == bias)).then_some(bias)
    }

    /// The range runs from near the start of the image to `etext`.
    fn by_end_of_code(&self, range: &Range<u64>) -> Option<u64> {
        let step = if self.image.target().windows {
            WINDOWS_GRANULE
        } else {
            PAGE
        };
        let mut ends = (self.image.known_symbols().etexts.iter()).chain([&self.code.end]);
        ends.find_map(|&end| {
            let bias = range.end.wrapping_sub(end) & !(step - 1);
            let starts = self.loaded().start..self.code.end;
            (ends_at(range.end.wrapping_sub(bias), end, BIN)
                && starts.contains(&range.start.wrapping_sub(bias)))
            .then_some(bias)
        })
    }

    /// The range is the image's first mapping, as android-ndk-profiler takes it.
    fn by_mapping(&self, range: &Range<u64>) -> Option<u64> {
        let loaded = self.loaded();
        let bias = range.start.wrapping_sub(loaded.start);
        ((range.start | range.end).is_multiple_of(PAGE)
            && (self.code.end..=loaded.end).contains(&range.end.wrapping_sub(bias)))
        .then_some(bias)
    }

    /// OpenOCD keeps 32 bits of each address.
    fn by_lost_upper_half(&self, profile: &Profile) -> Option<u64> {
        let upper_half = self.code.start >> 32 << 32;
        let is_narrow = (profile.sources.iter()).any(|s| s.word != self.image.target().word);
        let lands_in_code = profile.histograms.iter().any(|histogram| {
            let restored = (histogram.low | upper_half)..(histogram.high | upper_half);
            overlaps(&restored, &self.code)
        });
        (is_narrow && lands_in_code).then_some(upper_half.wrapping_neg())
    }

    /// Callees outside the sampled `range` are in shared libraries.
    fn puts_callees_in_code(&self, profile: &Profile, range: &Range<u64>, bias: u64) -> bool {
        let callees = profile.arcs.iter().map(|arc| arc.to);
        (callees.filter(|callee| range.contains(callee)))
            .all(|callee| self.code.contains(&callee.wrapping_sub(bias)))
    }

    /// The pages that the image takes up.
    fn loaded(&self) -> Range<u64> {
        let sections = self.image.sections().iter().filter(|s| s.is_loaded);
        let span = span_of(sections.map(|section| &section.addresses));
        span.start & !(PAGE - 1)..span.end.saturating_add(PAGE - 1) & !(PAGE - 1)
    }
}

/// From the first byte of code to the last.
pub(crate) fn code_span(image: &Image) -> Range<u64> {
    let sections = image.sections().iter().filter(|section| section.is_code);
    span_of(sections.map(|section| &section.addresses))
}

fn span_of<'r>(ranges: impl Iterator<Item = &'r Range<u64>>) -> Range<u64> {
    (ranges.filter(|range| !range.is_empty()).cloned())
        .reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))
        .unwrap_or_default()
}

/// Says what taking off `bias` did. Windows also loads programs below their link address.
pub(crate) fn undoing(bias: u64) -> String {
    if bias.cast_signed() < 0 {
        format!("added {:#x} to match the image", bias.wrapping_neg())
    } else {
        format!("subtracted {bias:#x} to match the image")
    }
}

/// Whether `high` is `end`, rounded up to a bin of `bin` bytes or to a word.
pub(crate) fn ends_at(high: u64, end: u64, bin: u64) -> bool {
    high.wrapping_sub(end) < bin.max(4)
}

//! The addresses that each bin really counted, which a histogram's header only approximates.
//!
//! glibc rounds the size of its buffer up and derives a 16-bit scale from it, so its bins drift from
//! where the header puts them: by 12 bytes at the top of a 1 MiB program. This module recomputes that
//! scale. ESP-IDF's bins are exactly 4 bytes, whatever their number. The bins of NuttX, MinGW,
//! android-ndk-profiler and OpenOCD are where their headers say.
//!
//! A range that is one whole bin short comes from a converter that gives the start of its last bin as
//! `high`.

pub(crate) mod counters;
mod overlaps;

use std::ops::Range;

use crate::base::target::WordSize;
use crate::gmon::{Histogram, Producer, Profile};
use crate::image::Image;

/// Addresses, and the samples that fell somewhere in them.
pub(super) type Counted = (Range<u64>, f64);

/// The sampled bins of all histograms, by their first addresses. None is empty.
pub(crate) fn counted(image: &Image, profile: &Profile) -> Vec<Counted> {
    let mut bins = each_bin(image, profile);
    if overlaps::are_piled(&profile.histograms) {
        return overlaps::flatten(&bins);
    }
    bins.sort_by_key(|(addresses, _)| addresses.start);
    bins
}

/// The sampled bins, in the profile's own order.
pub(crate) fn each_bin(image: &Image, profile: &Profile) -> Vec<Counted> {
    let producer = Producer::of(image, profile);
    let mut bins = Vec::new();
    for histogram in &profile.histograms {
        let geometry = Geometry::of(histogram, image.target().word, producer);
        let sampled = histogram.bins.iter();
        bins.extend(sampled.map(|bin| (geometry.addresses_of(bin.index), bin.count as f64)));
    }
    bins
}

/// The scale at which `profil(3)` gives each pair of bytes a bin.
const FULL_SCALE: u64 = 1 << 16;

/// `bins` bins cover `steps` steps of `step` bytes, and each bin starts at a whole step.
#[derive(Debug, PartialEq, Eq)]
struct Geometry {
    low: u64,
    step: u64,
    steps: u64,
    bins: u64,
}

impl Geometry {
    fn of(histogram: &Histogram, word: WordSize, producer: Producer) -> Self {
        let span = histogram.high.saturating_sub(histogram.low);
        let bins = u64::from(histogram.bin_count.max(1));
        let with = |step, steps, bins| Self {
            low: histogram.low,
            step,
            steps,
            bins,
        };
        if let Some(width) = inclusive_width(span, bins) {
            return with(width, 1, 1);
        }
        // Bins of about four bytes are often counted otherwise than the header says.
        let is_rounded_up = (4 * bins).checked_sub(span).is_some_and(|over| over < 16);
        if !is_rounded_up || span == 4 * bins {
            return with(1, span, bins);
        }
        match (producer, profil_scale(span, bins, word)) {
            (Producer::Glibc | Producer::BareMetal | Producer::Unknown, Some(scale)) => {
                with(2, FULL_SCALE, scale)
            }
            (Producer::Glibc | Producer::OpenOcd | Producer::AndroidNdk, _) => with(1, span, bins),
            _ => with(4, 1, 1),
        }
    }

    /// Never empty, so that every bin has an owner.
    fn addresses_of(&self, index: u32) -> Range<u64> {
        let edge = |index: u128| {
            let steps = (index * u128::from(self.steps)).div_ceil(self.bins.into());
            let address = u128::from(self.low) + steps * u128::from(self.step);
            address.min((u64::MAX - 1).into()) as u64
        };
        let start = edge(index.into());
        start..edge(u128::from(index) + 1).max(start + 1)
    }
}

/// The bins' width, if the range ends at the start of the last bin and not after it, as in the
/// files of converters from traces. Four bytes are left to the producer, since glibc's can look so.
fn inclusive_width(span: u64, bins: u64) -> Option<u64> {
    let width = span.checked_div(bins - 1)?;
    let fits = width * (bins - 1) == span && width.is_power_of_two() && width != 4;
    (fits && (width == 2 || !span.is_multiple_of(bins))).then_some(width)
}

/// The scale that glibc gives `profil(3)`, if it would have made this many bins for `span` bytes.
fn profil_scale(span: u64, bins: u64, word: WordSize) -> Option<u64> {
    let buffer = (span / 2).next_multiple_of(word.bytes() as u64);
    // Single precision, as in glibc: its rounding decides the last digit of the scale.
    let scale = (buffer as f32 / span as f32 * FULL_SCALE as f32) as u64;
    (span.is_multiple_of(4) && buffer == 2 * bins).then(|| scale.clamp(1, FULL_SCALE))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn geometry(span: u64, bin_count: u32, word: WordSize, producer: Producer) -> Geometry {
        let histogram = Histogram {
            low: 0x1000,
            high: 0x1000 + span,
            bin_count,
            bins: Vec::new(),
        };
        Geometry::of(&histogram, word, producer)
    }

    /// Every address that can be sampled lies in the bin that `sampler` picks for its offset.
    fn assert_inverts(geometry: &Geometry, span: u64, sampler: impl Fn(u64) -> u64) {
        for offset in 0..span {
            let bin = geometry.addresses_of(sampler(offset) as u32);
            assert!(bin.contains(&(0x1000 + offset)), "{offset:#x}: {bin:x?}");
        }
    }

    #[test]
    fn glibc_bins_follow_its_scale() {
        for (span, bins, scale) in [(0xc84, 804, 32890), (0x10_0004, 0x4_0004, 32768)] {
            let geometry = geometry(span, bins, WordSize::Bits64, Producer::Glibc);
            assert_inverts(&geometry, span, |offset| (offset / 2 * scale) >> 16);
        }
    }

    #[test]
    fn esp_bins_are_four_bytes_even_where_their_number_fits_glibc() {
        for span in [0x3f9, 0x3fc, 0x3fe] {
            let geometry = geometry(span, 0x100, WordSize::Bits32, Producer::EspIdf);
            assert_inverts(&geometry, span, |offset| offset / 4);
        }
    }

    #[test]
    fn an_inclusive_range_ends_at_its_last_bin() {
        for (width, bins) in [(1, 99), (2, 2), (2, 3), (2, 77), (4, 77), (16, 500)] {
            let span = width * (u64::from(bins) - 1);
            let geometry = geometry(span, bins, WordSize::Bits32, Producer::Unknown);
            assert_inverts(&geometry, span + width, |offset| offset / width);
        }
    }

    #[test]
    fn openocd_bins_divide_the_range_evenly() {
        for span in [0x7_fffc, 0x12_3457] {
            let geometry = geometry(span, 1 << 17, WordSize::Bits32, Producer::OpenOcd);
            assert_inverts(&geometry, span, |offset| (offset << 17) / span);
        }
    }
}

//! Which profiler wrote a profile, and how coarsely it recorded callers. No file says either.

use crate::gmon::{Arc, Histogram, Layout, Producer, Profile};
use crate::image::Image;
use crate::image::code::Before;
use crate::image::known_symbols::Feature;
use crate::program::table::FunctionTable;

/// OpenOCD 0.12 widens its bins rather than write more than this.
const OPENOCD_MOST_BINS: u32 = 1 << 17;

/// So many bits of callers' addresses are all zero by chance once in 65,536 profiles.
const COINCIDENCES_THAT_PROVE: usize = 16;
const WIDEST_BUCKET: u64 = 256;

impl Producer {
    /// The profiler that most likely wrote `profile`. The profile keeps the answer.
    pub fn of(image: &Image, profile: &Profile) -> Self {
        *profile.producer.get_or_init(|| Self::judge(image, profile))
    }

    /// The image counts for more than the layout, which `-s` changes.
    fn judge(image: &Image, profile: &Profile) -> Self {
        let has_layout = |layout| profile.sources.iter().any(|s| s.layout == layout);
        let has = |feature| image.known_symbols().has(feature);
        let is_bsd = has_layout(Layout::Bsd44) || has_layout(Layout::OldBsd);
        let is_dynamic = image.has_section(".dynamic");
        if has_layout(Layout::LdProfile) {
            Self::LdProfile
        } else if image.target().windows {
            Self::Windows
        } else if has(Feature::AndroidNdk) && !is_bsd {
            Self::AndroidNdk
        } else if !is_bsd && !is_dynamic && is_shaped_by_openocd(profile) {
            Self::OpenOcd
        } else if (has(Feature::GlibcRuntime) || has(Feature::Libc)) && !is_bsd {
            // NuttX's simulator is among these.
            Self::Glibc
        } else if has(Feature::NuttX) {
            Self::NuttX
        } else if has(Feature::EspIdf) || !is_bsd && image.has_section(".flash.text") {
            Self::EspIdf
        } else if !is_dynamic && (is_bsd || has(Feature::Mcount) || has(Feature::Runtime)) {
            Self::BareMetal
        } else {
            Self::Unknown
        }
    }

    /// The bytes that share one caller address: a return address was rounded down to the
    /// histogram's start plus a multiple of this. It is 1 where callers are exact.
    ///
    /// Users edit their profiler's constants, so the arcs and the code overrule the usual size.
    pub fn caller_bucket(self, table: &FunctionTable<'_>, profile: &Profile) -> u64 {
        let low = profile.sampled_span().map_or(0, |span| span.start);
        let offset = |arc: &Arc| arc.from.wrapping_sub(low);
        let is_rounded = |arc: &&Arc| arc.from != 0 && !is_rewritten_by_gnu(table, arc);
        let rounded = || profile.arcs.iter().filter(is_rounded).map(offset);
        if rounded().next().is_none() {
            return 1;
        }
        // Few arcs lower it, which spares looking up the others.
        let alignment = profile.arcs.iter().fold(WIDEST_BUCKET, |alignment, arc| {
            match offset(arc).is_multiple_of(alignment) || !is_rounded(&arc) {
                true => alignment,
                false => 1 << offset(arc).trailing_zeros(),
            }
        });
        let usual = match self {
            Self::LdProfile => 1,
            Self::AndroidNdk => 2,
            Self::Windows => 4,
            Self::EspIdf => 8,
            _ => 2 * table.image.target().word.bytes() as u64,
        };
        if alignment <= usual || matches!(self, Self::Glibc | Self::LdProfile) {
            return alignment.min(usual);
        }
        let offsets = first_distinct(rounded());
        let coincidences = offsets.len() * (alignment / usual).ilog2() as usize;
        let holds_no_call = |offset: &u64| {
            let start = low.wrapping_add(*offset);
            (start..start.saturating_add(usual))
                .all(|address| table.image.call_before(address) == Before::NoCall)
        };
        if coincidences >= COINCIDENCES_THAT_PROVE || offsets.iter().any(holds_no_call) {
            alignment
        } else {
            usual
        }
    }
}

/// GNU's `-s` moves both ends of an arc to the start of a row, so its caller is not rounded.
/// A profiler's callee is the return address of `mcount`, which is never a function's first byte.
pub(crate) fn is_rewritten_by_gnu(table: &FunctionTable<'_>, arc: &Arc) -> bool {
    let row_at = |address| {
        let row = table.owner(address).map(|id| &table[id]);
        row.filter(|row| row.address == address)
    };
    row_at(arc.to).is_some_and(|callee| callee.is_callable()) && row_at(arc.from).is_some()
}

fn first_distinct(offsets: impl Iterator<Item = u64>) -> Vec<u64> {
    let mut seen = Vec::new();
    for offset in offsets {
        if !seen.contains(&offset) {
            seen.push(offset);
        }
        if seen.len() == COINCIDENCES_THAT_PROVE {
            break;
        }
    }
    seen
}

/// No arcs, and bins of two bytes as far as their number allows.
pub(super) fn is_shaped_by_openocd(profile: &Profile) -> bool {
    let fits = |histogram: &Histogram| {
        let span = histogram.high.saturating_sub(histogram.low);
        histogram.bin_count == OPENOCD_MOST_BINS
            || span.abs_diff(2 * u64::from(histogram.bin_count)) <= 1
    };
    profile.arcs.is_empty() && profile.has_histogram && profile.histograms.iter().all(fits)
}

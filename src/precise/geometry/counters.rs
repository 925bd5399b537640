//! Histograms whose counters are not of 16 bits in the target's order, which no layout shows.
//!
//! FreeBSD gives its counters' size in the first spare word. Another BSD port has wide counters if
//! there are more 16-bit counters than places for an instruction, and the wide values are plausible.

use rustc_hash::FxHashSet;

use crate::base::target::{ByteOrder, WordSize};
use crate::gmon::{Histogram, Layout, Profile, Recount, Source};
use crate::image::{Image, SymbolKind};
use crate::precise::Attribution;
use crate::precise::producer::is_shaped_by_openocd;

/// A function has called `mcount` within this many bytes.
const PROLOGUE: u64 = 32;

/// At 1,000 Hz, a counter whose upper half is larger has counted for days.
const LARGEST_UPPER_HALF: u64 = 1 << 12;

/// Notes in one file's source what its counters are like, and reads them so where `attribution`
/// calls for that. Call it after any shift, and before summing.
pub(crate) fn recognise(image: &Image, profile: &mut Profile, attribution: Attribution) {
    let [source] = &profile.sources[..] else {
        return;
    };
    let (samples_entries, right) = match (source.layout, &profile.histograms[..]) {
        (Layout::Bsd44, [histogram]) => {
            let samples_entries = is_from_a_console(image, profile, source, histogram);
            let bits = counter_bits(image, source, histogram, samples_entries);
            let reread = || vec![histogram.with_counters(bits, image.target().order)];
            (samples_entries, (bits != 16).then(|| (bits, reread())))
        }
        _ => (false, in_openocds_order(image, profile).map(|it| (16, it))),
    };
    let source = &mut profile.sources[0];
    source.samples_entries = samples_entries;
    // FreeBSD's pmcstat counts events, and says so by a rate of 0.
    if attribution == Attribution::Precise && source.rate_assumed && image.is_for_freebsd() {
        (profile.rate, source.rate, source.rate_assumed) = (0, 0, false);
    }
    let Some((bits, histograms)) = right else {
        return;
    };
    // Only a counter of 16 bits is in danger of wrapping.
    let counts = histograms.iter().flat_map(|it| &it.bins).map(|it| it.count);
    source.largest_counter = (counts.filter(|_| bits == 16).max()).map_or(0, |it| it as u16);
    let truly = histograms
        .iter()
        .map(Histogram::samples)
        .fold(0, u64::saturating_add);
    let as_gnu = source.samples;
    source.recount = (truly != as_gnu).then_some(Recount {
        bits,
        truly,
        as_gnu,
    });
    let is_reread = match attribution {
        Attribution::Gnu => false,
        Attribution::Corrected => truly != as_gnu,
        Attribution::Precise => true,
    };
    if is_reread {
        (source.samples, profile.histograms) = (truly, histograms);
    }
}

fn counter_bits(image: &Image, source: &Source, of: &Histogram, samples_entries: bool) -> u32 {
    // No sampler has more than one counter for each place where an instruction can start, so
    // more room than that means wider counters.
    let places = of
        .high
        .saturating_sub(of.low)
        .div_ceil(image.arch().alignment().max(2));
    let room = (f64::from(of.bin_count) / places as f64 * 16.0).round() as u32;
    let is_roomy = matches!(room, 32 | 64) && {
        let wide = of.with_counters(room, image.target().order).bins;
        wide.iter().all(|it| it.count >> 16 < LARGEST_UPPER_HALF)
            && 2 * wide.iter().filter(|it| it.count as u16 == 0).count() < wide.len()
    };
    match source.counter_type.unsigned_abs() {
        bits @ (8 | 32 | 64) if image.is_for_freebsd() => bits,
        _ if samples_entries => 32,
        _ if is_roomy => room,
        _ => 16,
    }
}

/// OpenOCD writes its bins little-endian for any target. A sum of its files has the same shape
/// with the bytes in order, so the counts must decide: most are small.
fn in_openocds_order(image: &Image, profile: &Profile) -> Option<Vec<Histogram>> {
    if image.target().order != ByteOrder::Big || !is_shaped_by_openocd(profile) {
        return None;
    }
    let mut swapped = profile.histograms.clone();
    for bin in swapped.iter_mut().flat_map(|it| &mut it.bins) {
        // A larger count is a sum of several records, which OpenOCD does not write.
        bin.count = u16::try_from(bin.count).ok()?.swap_bytes().into();
    }
    let size = |histograms: &[Histogram]| {
        let counts = histograms.iter().flat_map(|it| &it.bins).map(|it| it.count);
        (
            counts.clone().filter(|&it| it > 0xff).count(),
            counts.sum::<u64>(),
        )
    };
    (size(&swapped) < size(&profile.histograms)).then_some(swapped)
}

/// The PSP's, PS2's and Vita's profilers have a 32-bit counter for each four bytes, and credit
/// the place where `mcount` was last called. No sampler of the program counter hits only those.
fn is_from_a_console(image: &Image, profile: &Profile, source: &Source, of: &Histogram) -> bool {
    let span = of.high.saturating_sub(of.low);
    let has_layout = (source.word, image.target().order) == (WordSize::Bits32, ByteOrder::Little)
        && !source.dirty_spare
        && !image.is_for_freebsd()
        && span.abs_diff(2 * u64::from(of.bin_count)) <= 4;
    if !has_layout {
        return false;
    }
    let cell_of = |address: u64| address.wrapping_sub(of.low) / 4;
    let cells = of.with_counters(32, ByteOrder::Little).bins;
    let callees: FxHashSet<_> = profile.arcs.iter().map(|arc| cell_of(arc.to)).collect();
    let sampled = cells.iter().map(|cell| u64::from(cell.index));
    let others: Vec<_> = sampled.filter(|cell| !callees.contains(cell)).collect();
    let round = cells.iter().filter(|cell| cell.count as u16 == 0).count();
    let is_plausible = 2 * round < cells.len()
        && 2 * others.len() <= cells.len()
        && (cells.iter()).all(|cell| cell.count >> 16 < LARGEST_UPPER_HALF);

    // An indirect call keeps only its last callee, and the time before any call is the first cell's.
    is_plausible && {
        let functions = image
            .all_symbols()
            .filter(|s| s.kind == SymbolKind::Function);
        let starts: FxHashSet<_> = functions.map(|it| cell_of(it.address)).collect();
        let is_entry = |&cell: &u64| {
            cell == 0 || (cell.saturating_sub(PROLOGUE / 4)..=cell).any(|it| starts.contains(&it))
        };
        others.iter().all(is_entry)
    }
}

//! Histograms whose counters have other than 16 bits, which the layout does not show.

use rustc_hash::FxHashSet;

use crate::gmon::{Histogram, Layout, Profile, Source};
use crate::image::SymbolKind;
use crate::{ByteOrder, Image, WordSize};

/// A function has called `mcount` within this many bytes.
const PROLOGUE: u64 = 32;

/// At 1,000 Hz, a counter whose upper half is larger has counted for days.
const LARGEST_UPPER_HALF: u64 = 1 << 12;

/// Notes the size of one file's counters in its source, and with `reread` reads them at that size.
/// Without, the bins stay those of GNU gprof. Call it after any shift, and before summing.
pub(crate) fn recognise(image: &Image, profile: &mut Profile, reread: bool) {
    let ([source], [histogram]) = (&profile.sources[..], &profile.histograms[..]) else {
        return;
    };
    if source.layout != Layout::Bsd44 {
        return;
    }
    let is_freebsd = image.is_for_freebsd();
    let samples_entries = !is_freebsd && is_from_a_console(image, profile, source, histogram);
    let bits = match source.counter_type.unsigned_abs() {
        bits @ (8 | 32 | 64) if is_freebsd => bits,
        _ if samples_entries => 32,
        _ => 16,
    };
    // FreeBSD's pmcstat counts events, and says so by a rate of 0.
    let counts_events = is_freebsd && source.rate_assumed;
    let right = (bits != 16).then(|| histogram.with_counters(bits, image.target().order));
    let samples = right.as_ref().map_or(source.samples, Histogram::samples);

    let source = &mut profile.sources[0];
    source.samples_entries = samples_entries;
    if right.is_some() {
        // Only a counter of 16 bits is in danger of wrapping.
        source.largest_counter = 0;
    }
    if !reread {
        source.true_samples = (samples != source.samples).then_some(samples);
        return;
    }
    source.samples = samples;
    if counts_events {
        (profile.rate, source.rate, source.rate_assumed) = (0, 0, false);
    }
    if let Some(right) = right {
        profile.histograms = vec![right];
    }
}

/// The PSP's, PS2's and Vita's profilers have a 32-bit counter for each four bytes, and credit
/// the place where `mcount` was last called. No sampler of the program counter hits only those.
fn is_from_a_console(image: &Image, profile: &Profile, source: &Source, of: &Histogram) -> bool {
    let span = of.high.saturating_sub(of.low);
    let has_layout = (source.word, image.target().order) == (WordSize::Bits32, ByteOrder::Little)
        && !source.dirty_spare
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

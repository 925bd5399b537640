//! The traces that a lost or doubled row leaves in a profile whose lengths still add up.
//!
//! A loss as long as whole arcs that starts inside an arc or the last bins leaves one false arc or
//! false bins. It is noticed only if that arc is outside all code, or is the last and one byte out of
//! step. A doubled row of that length is noticed only if it repeats an arc of a BSD layout. A cut up to
//! 12 digits after a record's end is not noticed.

use rustc_hash::FxHashSet;

use super::Dump;
use crate::base::target::Target;
use crate::gmon::{Arc, DumpForm, Layout, Profile, Source, bsd, total_calls};

/// Where the code starts at 0, smaller counts of samples would pass for addresses.
const LOWEST_ADDRESS: u64 = 256;

/// What shows that rows of `dump`, which was read as `profile`, were lost or doubled.
pub(super) fn misplaced_rows(
    dump: &Dump,
    profile: &Profile,
    source: &Source,
    target: Target,
) -> Option<&'static str> {
    let is_bsd = matches!(source.layout, Layout::Bsd44 | Layout::OldBsd);
    if profile.has_impossible_arc() {
        Some("has a lost or duplicated row: a call arc lies outside all code")
    } else if ends_out_of_step(profile, source) {
        Some("has a lost or duplicated row: its last call arcs are misaligned")
    } else if is_bsd && has_doubled_arc(&profile.arcs) {
        Some("has a duplicated row: a call arc appears twice")
    } else if is_bsd && bins_end_in_first_arc(dump, profile, source, target) {
        Some("has a lost row: a call arc is where the last histogram bins should be")
    } else if source.padding > 0 && profile.arcs.is_empty() {
        Some("may have a duplicated row: there is data after the last histogram bin")
    } else {
        None
    }
}

/// A healthy arc may have one end outside the sampled code, so that takes a second sign.
fn ends_out_of_step(profile: &Profile, source: &Source) -> bool {
    let code = profile.sampled_span().unwrap_or(0..u64::MAX);
    let is_stray =
        |arc: &Arc| arc.from != 0 && !code.contains(&arc.from) || !code.contains(&arc.to);
    let Some((last, earlier)) = profile.arcs.split_last() else {
        return false;
    };
    // A callee that is one byte out of step has lost its highest byte, which all code shares.
    let highest_byte = code.start & (0xff << (8 * source.word.bytes() - 8));
    let is_shifted = !code.contains(&last.to) && code.contains(&(highest_byte | last.to >> 8));
    let is_cut = source.salvaged.is_some();
    let is_suspect = is_shifted || is_cut && (is_stray(last) || ends_in_an_outlier(&profile.arcs));
    is_suspect && !earlier.is_empty() && !earlier.iter().any(is_stray)
}

/// Whether the last count needs a fourth byte, and dwarfs all the others together.
pub(super) fn ends_in_an_outlier(arcs: &[Arc]) -> bool {
    const DWARFS: u64 = 16;
    let is_outlier = |(last, others): (&Arc, &[Arc])| {
        last.count >= 1 << 24 && last.count / DWARFS > total_calls(others)
    };
    arcs.split_last().is_some_and(is_outlier)
}

fn has_doubled_arc(arcs: &[Arc]) -> bool {
    // `-s` repeats an arc whose count overflows.
    let arcs = Vec::from_iter(arcs.iter().filter(|it| it.count < u32::MAX.into()));
    let mut seen = FxHashSet::default();
    // A row that starts at a count gives the first copy the count of the arc before it.
    let is_spliced =
        |it: &[&Arc]| matches!(it, [a, b, c] if (a.count, b.from, b.to) == (b.count, c.from, c.to));
    !arcs
        .iter()
        .all(|arc| seen.insert((arc.from, arc.to, arc.count)))
        || arcs.windows(3).any(is_spliced)
}

/// Whether the last bins read as an arc that belongs before the first: arcs go by their caller.
fn bins_end_in_first_arc(dump: &Dump, profile: &Profile, source: &Source, target: Target) -> bool {
    let ([histogram], [next, ..]) = (&profile.histograms[..], &profile.arcs[..]) else {
        return false;
    };
    // Samples can pass for one arc, so it counts only where a row can be of that size.
    let arc_digits = source.word.bytes() * if dump.form == DumpForm::Base64 { 4 } else { 6 };
    if !dump.is_ragged && dump.width != arc_digits {
        return false;
    }
    let header = bsd::header_size(source.layout, source.word) as usize;
    let bins = dump
        .bytes
        .get(header..header + 2 * histogram.bin_count as usize);
    let words = bins.unwrap_or_default().rchunks_exact(source.word.bytes());
    let words = words.take(3).map(|word| target.order.number(word));
    let code = histogram.low.max(LOWEST_ADDRESS)..histogram.high;
    matches!(Vec::from_iter(words)[..], [count, to, from]
        if count > 0 && code.contains(&to) && code.contains(&from) && from <= next.from)
}

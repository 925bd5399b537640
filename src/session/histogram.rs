//! A recording as the `gmon.out` that a profiler without arcs would have written.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::base::finding::{Finding, FindingCode, Severity};
use crate::base::numbers::percent;
use crate::gmon::{Bin, Histogram, Profile};
use crate::image::Image;
use crate::model::samples_per_weight;
use crate::modules::{Address, ModuleId};
use crate::recording::{Recording, StackEntry};

/// GNU gprof's unit, and so the narrowest bin that it reads rightly.
const BIN_BYTES: u64 = 2;
/// Sections nearer to each other than this share a histogram.
const WIDEST_GAP: u64 = 1 << 16;
const LEAST_PERCENT_LEFT_OUT: f64 = 5.0;

/// The samples in the code of the main image, at `hertz` if that is known.
pub(super) fn of(recording: &Recording, image: &Image, hertz: Option<f64>) -> Profile {
    let scale = samples_per_weight(recording);
    let mut counts = BTreeMap::new();
    for sample in recording.on_core() {
        if let Some(StackEntry::Code(Address {
            module: ModuleId::MAIN,
            offset,
        })) = recording.stacks.entries(sample.stack).next()
        {
            *counts.entry(offset / BIN_BYTES * BIN_BYTES).or_insert(0.0) +=
                scale.map_or(sample.count as f64, |it| it * sample.weight);
        }
    }
    // Rounding the running sum keeps the total.
    let (mut owed, mut given) = (0.0, 0);
    let histograms = code_ranges(image).into_iter().filter_map(|range| {
        let bins = counts
            .range(range.clone())
            .filter_map(|(address, samples)| {
                owed += samples;
                let count = f64::round(owed) as u64 - given;
                given += count;
                (count > 0).then_some(Bin {
                    index: ((address - range.start) / BIN_BYTES) as u32,
                    count,
                })
            });
        Some(Histogram {
            low: range.start,
            high: range.end,
            bin_count: ((range.end - range.start) / BIN_BYTES).try_into().ok()?,
            bins: bins.collect(),
        })
    });
    Profile {
        histograms: histograms.collect(),
        rate: hertz.map_or(0, |rate| rate.round().max(1.0) as u32),
        has_histogram: true,
        ..Profile::default()
    }
}

/// A warning if `profile`, which was made from `recording`, lacks much of it.
pub(super) fn left_out(recording: &Recording, profile: &Profile) -> Option<Finding> {
    let lost = recording
        .count_on_core()
        .saturating_sub(profile.total_samples());
    let share = percent(lost as f64, recording.count_on_core() as f64);
    let message = format!(
        "gprof's reports cover only the main image, and {share:.0}% of the samples are outside \
         it; use --top to see them all"
    );
    (share >= LEAST_PERCENT_LEFT_OUT)
        .then(|| Severity::Warning.of(FindingCode::TimeElsewhere, message))
}

fn code_ranges(image: &Image) -> Vec<Range<u64>> {
    let code = image
        .section_map()
        .iter()
        .filter(|&&(_, number)| image.sections()[number as usize].is_code);
    let mut ranges: Vec<_> = code
        .map(|(it, _)| {
            it.start / BIN_BYTES * BIN_BYTES..it.end.saturating_add(1) / BIN_BYTES * BIN_BYTES
        })
        .collect();
    ranges.dedup_by(|next, kept| {
        let is_near = next.start.saturating_sub(kept.end) < WIDEST_GAP;
        if is_near {
            kept.end = next.end;
        }
        is_near
    });
    ranges
}

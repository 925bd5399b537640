//! GNU's way of sharing out histogram bins. The order of the arithmetic shows in the last digit.

use crate::gmon::{Histogram, Profile};
use crate::gnu::SelfSamples;
use crate::gnu::symspec::ScopeFilter;
use crate::gnu::table::ReportTable;
use crate::program::table::FunctionId;

/// GNU measures code in units of two bytes.
const UNIT: u64 = 2;
/// Histograms whose bins differ by no more than this all get the first one's width.
const SAME_WIDTH: f64 = 1e-6;
/// GNU takes the last symbol's end from the slot after its table, so that symbol gets no samples.
const END_OF_LAST_SYMBOL: u64 = 0;

pub(crate) fn units_per_bin(histogram: &Histogram) -> f64 {
    (histogram.high.wrapping_sub(histogram.low) / UNIT) as f64 / f64::from(histogram.bin_count)
}

/// GNU counts a bin of one byte twice, or not at all. A range that ends at the start of its last
/// bin makes each bin seem a little narrower.
pub(crate) fn has_narrow_bins(histogram: &Histogram) -> bool {
    units_per_bin(histogram) <= 0.5
}

/// The rows that one bin is shared among, each with its samples.
pub(super) type Credits = Vec<(FunctionId, f64)>;

/// `amend` is shown the credits of each sampled bin, in the profile's order.
pub(super) fn samples(
    table: &ReportTable<'_>,
    profile: &Profile,
    shown: &ScopeFilter,
    mut amend: impl FnMut(&ReportTable<'_>, &mut Credits),
) -> SelfSamples {
    let mut samples = SelfSamples {
        by_function: vec![0.0; table.len()],
        total: 0.0,
    };
    let first_width = profile.histograms.first().map_or(0.0, units_per_bin);
    for histogram in &profile.histograms {
        let own_width = units_per_bin(histogram);
        let width = if (own_width - first_width).abs() <= SAME_WIDTH {
            first_width
        } else {
            own_width
        };
        share_out(table, histogram, width, |count, credits| {
            amend(table, credits);
            samples.total += count;
            for &(row, credit) in credits.iter() {
                if shown.admits(table[row].address) {
                    samples.by_function[row] += credit;
                } else {
                    samples.total -= credit;
                }
            }
        });
    }
    samples
}

/// Hands `take` the count and the credits of each sampled bin.
fn share_out(
    table: &ReportTable<'_>,
    histogram: &Histogram,
    width: f64,
    mut take: impl FnMut(f64, &mut Credits),
) {
    let start_of = |row: usize| {
        table
            .functions
            .get(row)
            .map_or(END_OF_LAST_SYMBOL, |f| f.address)
            / UNIT
    };
    let edge = |bin: f64| (histogram.low / UNIT).saturating_add((width * bin) as u64);
    let mut first = table
        .functions
        .partition_point(|f| f.address / UNIT <= edge(0.0))
        .saturating_sub(1);

    let mut credits = Credits::new();
    for bin in &histogram.bins {
        let (low, high) = (edge(f64::from(bin.index)), edge(f64::from(bin.index) + 1.0));
        let count = bin.count as f64;
        while first < table.len() && start_of(first + 1) <= low {
            first += 1;
        }
        let reached = (first..table.len()).take_while(|&row| start_of(row) < high);
        credits.clear();
        credits.extend(reached.map(|row| {
            let overlap = high
                .min(start_of(row + 1))
                .saturating_sub(low.max(start_of(row)));
            (FunctionId::at(row), overlap as f64 * count / width)
        }));
        take(count, &mut credits);
    }
}

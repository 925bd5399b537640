//! GNU's way of sharing out histogram bins. The order of the arithmetic shows in the last digit.

use crate::gmon::{Histogram, Profile};
use crate::gnu::Samples;
use crate::gnu::symspec::Filter;
use crate::gnu::table::Table;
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

pub(super) fn samples(table: &Table<'_>, profile: &Profile, shown: &Filter) -> Samples {
    let mut samples = Samples {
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
        add_histogram(&mut samples, table, histogram, width, shown);
    }
    samples
}

fn add_histogram(
    samples: &mut Samples,
    table: &Table<'_>,
    histogram: &Histogram,
    width: f64,
    shown: &Filter,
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

    for bin in &histogram.bins {
        let (low, high) = (edge(f64::from(bin.index)), edge(f64::from(bin.index) + 1.0));
        let count = bin.count as f64;
        samples.total += count;
        while first < table.len() && start_of(first + 1) <= low {
            first += 1;
        }
        for row in (first..table.len()).take_while(|&row| start_of(row) < high) {
            let overlap = high
                .min(start_of(row + 1))
                .saturating_sub(low.max(start_of(row)));
            let credit = overlap as f64 * count / width;
            if shown.admits(table[FunctionId::at(row)].address) {
                samples.by_function[row] += credit;
            } else {
                samples.total -= credit;
            }
        }
    }
}

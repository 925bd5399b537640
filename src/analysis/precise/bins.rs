//! Shares each histogram bin among the rows that it covers, by bytes.

use std::ops::Range;

use crate::analysis::Samples;
use crate::analysis::symspec::Filter;
use crate::analysis::table::{FunctionId, Kind, Table};
use crate::gmon::{Histogram, Profile};
use crate::ranges;

/// The part of one bin that falls to one row.
#[derive(Debug, Clone)]
pub(crate) struct Share {
    pub function: FunctionId,
    /// The row's part of `bin`.
    pub addresses: Range<u64>,
    /// All the addresses whose samples the bin counted.
    pub bin: Range<u64>,
    pub samples: f64,
}

/// In order of address. Their samples add up to the profile's.
pub(crate) fn shares(table: &Table<'_>, profile: &Profile) -> Vec<Share> {
    let mut shares = Vec::new();
    for histogram in &profile.histograms {
        for bin in &histogram.bins {
            share_out(
                table,
                addresses_of(histogram, bin.index),
                bin.count as f64,
                &mut shares,
            );
        }
    }
    shares.sort_by_key(|share| share.addresses.start);
    shares
}

fn addresses_of(histogram: &Histogram, index: u32) -> Range<u64> {
    let span = u128::from(histogram.high.saturating_sub(histogram.low));
    let edge = |index: u128| {
        let offset = (index * span).div_ceil(histogram.bin_count.max(1).into());
        histogram
            .low
            .saturating_add(offset as u64)
            .min(u64::MAX - 1)
    };
    let start = edge(index.into());
    start..edge(u128::from(index) + 1).max(start + 1)
}

fn share_out(table: &Table<'_>, bin: Range<u64>, count: f64, shares: &mut Vec<Share>) {
    let extents = ranges::overlapping(&table.extents, &bin);
    // What lies between functions in one bin is padding, which never runs.
    let is_function = |id: FunctionId| !matches!(table[id].kind, Kind::Section | Kind::Unknown);
    let has_function = extents.iter().any(|&(_, id)| is_function(id));
    let parts = (extents
        .iter()
        .filter(|&&(_, id)| is_function(id) || !has_function))
    .map(|(extent, id)| (ranges::intersection(extent, &bin), *id));
    let bytes: u64 = parts.clone().map(|(part, _)| part.end - part.start).sum();
    shares.extend(parts.map(|(addresses, function)| Share {
        function,
        samples: count * ((addresses.end - addresses.start) as f64 / bytes as f64),
        addresses,
        bin: bin.clone(),
    }));
}

pub(crate) fn samples(table: &Table<'_>, shares: &[Share], shown: &Filter) -> Samples {
    let mut samples = Samples {
        by_function: vec![0.0; table.len()],
        total: 0.0,
    };
    for share in shares
        .iter()
        .filter(|share| shown.admits(table[share.function].address))
    {
        samples.by_function[share.function] += share.samples;
        samples.total += share.samples;
    }
    samples
}

//! Shares each histogram bin among the rows that it covers, by bytes.

use std::cell::LazyCell;
use std::ops::Range;

use super::geometry::Geometry;
use super::is_named;
use crate::analysis::Samples;
use crate::analysis::producer::Producer;
use crate::analysis::symspec::Filter;
use crate::analysis::table::{FunctionId, Table};
use crate::gmon::Profile;
use crate::ranges;

type Extent = (Range<u64>, FunctionId);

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
    let mut shares = Vec::with_capacity(
        profile
            .histograms
            .iter()
            .map(|h| h.bins.len() * 9 / 8)
            .sum(),
    );
    let producer = LazyCell::new(|| Producer::of(table.image, profile));
    for histogram in &profile.histograms {
        let geometry = Geometry::of(histogram, table.image.target().word, || *producer);
        // Bins ascend, and most start in the extent where the last one did.
        let mut ahead = table.extents.as_slice();
        for bin in &histogram.bins {
            let addresses = geometry.addresses_of(bin.index);
            let is_passed = |(extent, _): &Extent| extent.end <= addresses.start;
            if ahead.first().is_some_and(is_passed) {
                ahead = &ahead[ahead.partition_point(is_passed)..];
            }
            let touched = ahead.iter().take_while(|(e, _)| e.start < addresses.end);
            let extents = &ahead[..touched.count()];
            share_out(table, extents, addresses, bin.count as f64, &mut shares);
        }
    }
    if profile.histograms.len() > 1 {
        shares.sort_by_key(|share| share.addresses.start);
    }
    shares
}

fn share_out(
    table: &Table<'_>,
    extents: &[Extent],
    bin: Range<u64>,
    count: f64,
    shares: &mut Vec<Share>,
) {
    // What lies between functions in one bin is padding, which never runs.
    let is_function = |id: FunctionId| is_named(&table[id]);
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

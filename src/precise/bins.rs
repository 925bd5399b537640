//! Shares each histogram bin among the functions that it covers.

use std::ops::Range;

use super::geometry::counted;
use super::is_named;
use crate::base::ranges;
use crate::gmon::Profile;
use crate::program::table::{FunctionId, FunctionTable};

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
pub(super) fn shares(table: &FunctionTable<'_>, profile: &Profile) -> Vec<Share> {
    let bins = counted(table.image, profile).into_iter();
    let mut shares: Vec<_> = bins
        .flat_map(|(bin, samples)| share_out(table, bin, samples))
        .collect();
    if profile.histograms.len() > 1 {
        shares.sort_by_key(|share| share.addresses.start);
    }
    shares
}

/// Divides `count` by the addresses at which an instruction can start, since a program counter
/// points nowhere else.
pub(crate) fn share_out(
    table: &FunctionTable<'_>,
    bin: Range<u64>,
    count: f64,
) -> impl Iterator<Item = Share> {
    let extents = ranges::overlapping(&table.extents, &bin);
    let alignment = table.image.arch().alignment();
    let (low, high) = (bin.start, bin.end);
    let part = move |(extent, _): &Extent| ranges::intersection(extent, &(low..high));
    let starts = move |extent: &Extent| {
        let part = part(extent);
        part.end.div_ceil(alignment) - part.start.div_ceil(alignment)
    };
    // What lies between functions in one bin is padding, which never runs.
    let rank = move |extent: &Extent| (starts(extent) > 0, is_named(&table[extent.1]));
    let best = extents.iter().map(rank).max();
    let chosen = extents
        .iter()
        .filter(move |extent| Some(rank(extent)) == best);
    let all: u64 = chosen.clone().map(|extent| starts(extent).max(1)).sum();
    chosen.map(move |extent| Share {
        function: extent.1,
        addresses: part(extent),
        bin: bin.clone(),
        samples: count * (starts(extent).max(1) as f64 / all as f64),
    })
}

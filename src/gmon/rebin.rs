//! Puts histograms on one grid, because GNU gprof refuses any that overlap or differ in scale.

use std::borrow::Cow;
use std::ops::Range;

use super::{Bin, Histogram, bins};

/// GNU gprof's tolerance for a difference in bin width, in its units of two bytes.
const SCALE_TOLERANCE: f64 = 1e-6;

/// Bins get wider until there are no more than this, or than there were before.
const BIN_BUDGET: u64 = 1 << 24;

/// Wide bins are dealt out in no more pieces than this, all together.
const PIECE_BUDGET: u64 = 1 << 22;

/// The same samples in histograms that GNU gprof reads together, all below `last_address`.
pub(super) fn for_gnu(histograms: &[Histogram], last_address: u64) -> Cow<'_, [Histogram]> {
    if gnu_accepts(histograms) {
        return Cow::Borrowed(histograms);
    }
    let mut sources: Vec<_> = histograms.iter().filter(|h| h.bin_count > 0).collect();
    sources.sort_by_key(|histogram| histogram.low);
    let (width, ranges) = grid(&sources, last_address);

    let empty = |cells: &Range<u64>| Histogram {
        low: cells.start * width,
        high: cells.end * width,
        bin_count: (cells.end - cells.start) as u32,
        bins: Vec::new(),
    };
    let mut merged: Vec<_> = ranges.iter().map(empty).collect();
    let sampled: u64 = sources.iter().map(|h| h.bins.len() as u64).sum();
    let most_pieces = PIECE_BUDGET / sampled.max(1);
    for source in sources {
        let place = merged.partition_point(|histogram| histogram.low <= source.low);
        spread(source, &mut merged[place - 1], width, most_pieces);
    }
    for histogram in &mut merged {
        bins::compact(&mut histogram.bins);
    }
    Cow::Owned(merged)
}

fn span(histogram: &Histogram) -> u64 {
    histogram.high.saturating_sub(histogram.low)
}

fn gnu_accepts(histograms: &[Histogram]) -> bool {
    let [first, rest @ ..] = histograms else {
        return true;
    };
    // Releases differ in whether they halve an odd range exactly or round it down.
    let scales = |h: &Histogram| {
        [span(h) as f64 / 2.0, (span(h) / 2) as f64].map(|units| units / f64::from(h.bin_count))
    };
    let same_scale = |h| {
        let mut pairs = scales(h).into_iter().zip(scales(first));
        pairs.all(|(a, b)| (a - b).abs() <= SCALE_TOLERANCE)
    };
    let mut ranges: Vec<_> = histograms.iter().map(|h| (h.low, h.high)).collect();
    ranges.sort_unstable();
    rest.iter().all(same_scale) && ranges.is_sorted_by(|a, b| a.1 <= b.0 && a != b)
}

/// A bin width as fine as any source's, and the disjoint runs of such bins that cover them all.
fn grid(sources: &[&Histogram], last_address: u64) -> (u64, Vec<Range<u64>>) {
    let before: u64 = sources.iter().map(|h| u64::from(h.bin_count)).sum();
    let budget = before.clamp(BIN_BUDGET, bins::MAX_BINS.into());
    let finest = sources.iter().map(|h| span(h) / u64::from(h.bin_count));
    let mut width = 1 << finest.min().unwrap_or(0).clamp(2, 1 << 16).ilog2();
    loop {
        let mut ranges: Vec<Range<u64>> = Vec::new();
        let limit = last_address / width;
        for source in sources {
            let start = (source.low / width).min(limit - 1);
            let end = source.high.div_ceil(width).clamp(start + 1, limit);
            match ranges.last_mut() {
                Some(last) if start < last.end => last.end = last.end.max(end),
                _ => ranges.push(start..end),
            }
        }
        let cells: u64 = ranges.iter().map(|range| range.end - range.start).sum();
        if cells <= budget {
            return (width, ranges);
        }
        width *= 2;
    }
}

/// Deals each bin's samples evenly over the addresses that it covered.
fn spread(source: &Histogram, into: &mut Histogram, width: u64, most_pieces: u64) {
    let share = |whole: u64, part: u64, parts: u64| {
        (u128::from(whole) * u128::from(part) / u128::from(parts)) as u64
    };
    let edge = |index| share(span(source), index, source.bin_count.into());
    for bin in &source.bins {
        let start = edge(bin.index.into());
        let length = edge(u64::from(bin.index) + 1).saturating_sub(start);
        let pieces = (length / width).min(bin.count).min(most_pieces).max(1);
        for piece in 0..pieces {
            let middle = start.saturating_add(share(length, 2 * piece + 1, 2 * pieces));
            let cell = (source.low - into.low).saturating_add(middle) / width;
            into.bins.push(Bin {
                index: cell.min(u64::from(into.bin_count) - 1) as u32,
                count: share(bin.count, piece + 1, pieces) - share(bin.count, piece, pieces),
            });
        }
    }
}

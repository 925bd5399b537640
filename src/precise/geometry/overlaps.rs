//! Evens out histograms that are piled so deep that sharing each bin by itself would take
//! memory in proportion to their number times that of the functions.

use super::Counted;
use crate::gmon::Histogram;

/// Deeper than real profiles pile up, unless many probes' runs with other ranges are added.
const DEEPEST_KEPT: i64 = 8;

/// Whether more than a few histograms sampled one address.
pub(super) fn are_piled(histograms: &[Histogram]) -> bool {
    let sampled = histograms.iter().filter(|it| !it.bins.is_empty());
    let mut edges = Vec::from_iter(sampled.flat_map(|it| [(it.low, 1), (it.high, -1)]));
    edges.sort_unstable();
    let mut depth = 0;
    edges.into_iter().any(|(_, step)| {
        depth += step;
        depth > DEEPEST_KEPT
    })
}

/// The same samples in disjoint, ascending ranges: each bin's are spread evenly over its bytes.
pub(super) fn flatten(bins: &[Counted]) -> Vec<Counted> {
    let mut edges = Vec::from_iter(bins.iter().flat_map(|(bin, _)| [bin.start, bin.end]));
    edges.sort_unstable();
    edges.dedup();

    // A tree of sums over the gaps between edges. Densities are only ever added, since taking
    // a narrow bin's out of a running sum would leave more rounding than a wide bin has samples.
    let gaps = edges.len().saturating_sub(1);
    let mut densities = vec![0.0; 2 * gaps];
    let node = |address| gaps + edges.partition_point(|&edge| edge < address);
    for (bin, samples) in bins {
        let density = samples / (bin.end - bin.start) as f64;
        let (mut first, mut end) = (node(bin.start), node(bin.end));
        while first < end {
            if first % 2 == 1 {
                densities[first] += density;
            }
            if end % 2 == 1 {
                densities[end - 1] += density;
            }
            (first, end) = (first.div_ceil(2), end / 2);
        }
    }
    for node in 2..2 * gaps {
        densities[node] += densities[node / 2];
    }
    let pieces = edges.windows(2).zip(&densities[gaps..]);
    let sampled = pieces.filter(|&(_, &density)| density > 0.0);
    sampled
        .map(|(gap, density)| (gap[0]..gap[1], density * (gap[1] - gap[0]) as f64))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_byte_gets_its_share_of_every_bin_over_it() {
        let mut random = fastrand::Rng::with_seed(1);
        for count in 0..40 {
            let bin = |_| {
                let start = random.u64(..100);
                (start..start + random.u64(1..30), f64::from(random.u8(1..)))
            };
            let bins = Vec::from_iter((0..count).map(bin));
            let flat = flatten(&bins);
            assert!(flat.is_sorted_by(|a, b| a.0.end <= b.0.start));
            for byte in 0..130 {
                let share = |bins: &[Counted]| -> f64 {
                    let over = bins.iter().filter(|(bin, _)| bin.contains(&byte));
                    over.map(|(bin, n)| n / (bin.end - bin.start) as f64).sum()
                };
                assert!((share(&bins) - share(&flat)).abs() < 1e-9);
            }
        }
    }
}

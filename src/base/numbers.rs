//! Sums and ratios of samples, which are floating-point numbers because bins are shared.

/// Below this fraction, a difference is rounding.
pub(crate) const ROUNDING: f64 = 1e-9;

/// Parts of samples add up to a whole number but for rounding.
pub(crate) fn tidy(samples: f64) -> f64 {
    let whole = samples.round();
    if (samples - whole).abs() <= whole * 1e-12 {
        whole + 0.0
    } else {
        samples
    }
}

/// The sum of each key's parts, heaviest first.
pub(crate) fn ranked_sums<Key: Ord + Copy>(mut parts: Vec<(Key, f64)>) -> Vec<(Key, f64)> {
    parts.sort_by_key(|&(key, _)| key);
    let by_key = parts.chunk_by(|a, b| a.0 == b.0);
    let mut sums: Vec<(Key, f64)> = by_key
        .map(|same| (same[0].0, same.iter().map(|it| it.1).sum()))
        .collect();
    sums.sort_by(|a, b| b.1.total_cmp(&a.1));
    sums
}

/// `part` as a percentage of `whole`, or 0 where there is no whole.
pub(crate) fn percent(part: f64, whole: f64) -> f64 {
    100.0 * ratio(part, whole)
}

pub(crate) fn ratio(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { part / whole } else { 0.0 }
}

/// Adds lists of `length` numbers, position by position.
pub(crate) fn add_up(length: usize, lists: impl Iterator<Item = Vec<f64>>) -> Vec<f64> {
    let mut sums = vec![0.0; length];
    for list in lists {
        sums.iter_mut()
            .zip(list)
            .for_each(|(sum, value)| *sum += value);
    }
    sums
}

use std::collections::BTreeMap;

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::*;

pub(crate) fn config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(0x51879),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

fn histogram() -> impl Strategy<Value = Histogram> {
    let parts = (
        0..4000_u64,
        1..40_u64,
        btree_map(0..100_u32, 1..200_000_u64, 0..20),
    );
    parts.prop_map(|(low, width, bins)| Histogram {
        low,
        high: low + 97 * width,
        bin_count: 100,
        bins: bins
            .into_iter()
            .map(|(index, count)| Bin { index, count })
            .collect(),
    })
}

fn profile(histograms: std::ops::Range<usize>) -> impl Strategy<Value = Profile> {
    let arcs = vec((0..20_u64, 1..5000_u64, 1..1_u64 << 34), 0..20);
    (vec(histogram(), histograms), arcs).prop_map(|(histograms, arcs)| Profile {
        histograms,
        arcs: arcs
            .into_iter()
            .map(|(from, to, count)| arc(from, to, count))
            .collect(),
        rate: 100,
        ..Profile::default()
    })
}

fn calls(profile: &Profile) -> BTreeMap<(u64, u64), u64> {
    let mut calls = BTreeMap::new();
    for arc in &profile.arcs {
        *calls.entry((arc.from, arc.to)).or_default() += arc.count;
    }
    calls
}

proptest! {
    #![proptest_config(config(200))]

    #[test]
    fn what_is_written_is_read_back(
        profile in profile(1..2),
        target in select(&TARGETS[..]),
        format in select(&[Format::Auto, Format::Bsd44][..]),
    ) {
        let back = read(&written(&profile, target, format), target);
        prop_assert_eq!(&back.histograms, &profile.histograms);
        prop_assert_eq!(calls(&back), calls(&profile));
    }

    #[test]
    fn mixed_histograms_keep_every_sample(profile in profile(2..6)) {
        let back = read(&written(&profile, LE32, Format::Auto), LE32);
        prop_assert_eq!(back.total_samples(), profile.total_samples());
        let mut ranges: Vec<_> = back.histograms.iter().map(Histogram::shape).collect();
        ranges.sort_unstable();
        let width = |&(low, high, bins): &(u64, u64, u32)| (high - low) as f64 / f64::from(bins);
        prop_assert!(ranges.is_sorted_by(|a, b| a.1 <= b.0 && width(a) == width(b)));
    }

    #[test]
    fn a_sum_minus_one_part_is_the_other(a in profile(1..2), b in profile(1..2)) {
        let [first, second] = [&a, &b].map(|part| written(part, LE64, Format::Auto));
        let sum = read_with(&[&first, &second, &first], LE64, ReadOptions::default()).unwrap();
        let rest = sum.minus(&a).unwrap().minus(&a).unwrap();
        prop_assert_eq!((rest.total_samples(), calls(&rest)), (b.total_samples(), calls(&b)));
    }
}

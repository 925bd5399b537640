//! Properties that hold for any call graph.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::gmon::{Arc, Bin, Histogram};
use crate::program::table::FunctionId;

const FUNCTIONS: usize = 12;

fn close(a: f64, b: f64) -> bool {
    (a - b).abs() <= 1e-9 * a.abs().max(1.0)
}

/// The firmware fixture's first functions of 16 bytes or more, with these samples and calls.
fn with_analysis(
    attribution: Attribution,
    samples: &[u64],
    calls: &[(usize, usize, u64)],
    check: impl FnOnce(&Analysis<'_>),
) {
    let image = Image::open(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/testdata/firmware/image"
    ))
    .unwrap();
    let options = AnalysisOptions {
        attribution,
        ..AnalysisOptions::default()
    };
    let functions = image
        .symbols()
        .filter(|symbol| symbol.is_thumb && symbol.size >= 16);
    let mut starts: Vec<_> = functions
        .map(|symbol| symbol.address)
        .take(FUNCTIONS)
        .collect();
    starts.sort_unstable();
    assert_eq!(starts.len(), FUNCTIONS);

    let bins = starts.iter().zip(samples).map(|(start, &count)| Bin {
        index: *start as u32 / 2,
        count,
    });
    let arcs = calls.iter().map(|&(from, to, count)| Arc {
        from: starts[from] + 6,
        to: starts[to] + 6,
        count,
    });
    let high = image.text().end.next_multiple_of(2);
    let histogram = Histogram {
        low: 0,
        high,
        bin_count: high as u32 / 2,
        bins: bins.collect(),
    };
    let profile = Profile {
        histograms: vec![histogram],
        arcs: arcs.collect(),
        ..Profile::default()
    };
    check(&Analysis::new(&image, &profile, &options).unwrap());
}

fn reaches(analysis: &Analysis<'_>, from: FunctionId, to: FunctionId) -> bool {
    let mut seen = vec![from];
    for next in 0.. {
        let Some(&function) = seen.get(next) else {
            break;
        };
        for call in analysis.graph.calls_from(function) {
            if !seen.contains(&call.callee) {
                seen.push(call.callee);
            }
        }
    }
    seen.contains(&to)
}

fn calls() -> impl Strategy<Value = Vec<(usize, usize, u64)>> {
    prop::collection::vec((0..FUNCTIONS, 0..FUNCTIONS, 1..1000u64), 0..30)
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_roots_hold_all_the_time(
        attribution in prop::sample::select(vec![Attribution::Gnu, Attribution::Precise]),
        samples in prop::collection::vec(1..500u64, FUNCTIONS),
        calls in calls(),
    ) {
        with_analysis(attribution, &samples, &calls, |analysis| {
            let costs = &analysis.costs;
            let alone = costs.functions.iter().filter(|cost| cost.cycle.is_none());
            let wholes = alone.chain(costs.cycles.iter().map(|cycle| &cycle.cost));
            let at_roots: f64 = wholes.filter(|cost| cost.calls == 0).map(|cost| cost.total()).sum();
            assert!(close(at_roots, samples.iter().sum::<u64>() as f64), "{at_roots}");
            assert!(close(at_roots, analysis.total_samples));

            let counted: u64 = costs.functions.iter().map(|cost| cost.all_calls()).sum();
            assert_eq!(counted, calls.iter().map(|call| call.2).sum::<u64>());
        });
    }

    #[test]
    fn a_cycle_is_the_functions_that_reach_each_other(calls in calls()) {
        with_analysis(Attribution::Gnu, &[], &calls, |analysis| {
            for call in &analysis.graph.calls {
                assert_eq!(analysis.costs.is_recursive(call), reaches(analysis, call.callee, call.caller));
            }
        });
    }
}

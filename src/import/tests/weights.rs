//! Periods that cannot be true, and the pauses of a counter that the kernel throttles.

use super::builder::{Builder, CLOCK, CYCLES, TRACEPOINT};
use super::perf::{BASE, MIX, PACK, in_mix};
use super::{Read, SQUASH, modules, read};
use crate::base::finding::{FindingCode, Severity};

const HUGE: u64 = 10_000_000_000_000;

fn started(event: (u32, u64)) -> Builder {
    let mut builder = Builder::new(&[event]);
    builder.map(1, BASE, SQUASH).map(2, BASE, "/gone/other");
    builder
}

/// The weights of the first process and of the second.
fn weights(found: &Read) -> [f64; 2] {
    let stacks = found.folded();
    [&*format!("{PACK};{MIX}"), "other;other"].map(|it| stacks.get(it).copied().unwrap_or(0.0))
}

/// The first process has 100 samples of 1,000, one in each millisecond. The second has one sample.
fn with_one_period(event: (u32, u64), period: u64, millisecond: u64) -> Read {
    let mut builder = started(event);
    for moment in 0..100 {
        builder.at(moment).sample(1, 1000, &in_mix(BASE));
    }
    builder.at(millisecond).sample(2, period, &in_mix(BASE));
    read(&builder.file(), modules("", &[]))
}

#[test]
fn a_period_that_no_counter_reaches_in_the_time_becomes_an_average_one() {
    for (period, millisecond) in [(HUGE, 0), (HUGE, 50), (u64::MAX, 200), (1 << 32, 20)] {
        let found = with_one_period(CYCLES, period, millisecond);
        assert_eq!(weights(&found), [100_000.0, 1000.0]);
        assert!(
            found
                .message(FindingCode::HugePeriods)
                .starts_with("1 sample claimed")
        );
        assert!(found.recording.samples.is_sorted_by_key(|it| it.time));
    }
}

#[test]
fn a_large_period_stays_if_there_was_time_for_it_or_the_kernel_adds_any_amount() {
    for (event, period, millisecond) in [(CYCLES, 1 << 32, 2000), (TRACEPOINT, HUGE, 50)] {
        let found = with_one_period(event, period, millisecond);
        assert_eq!(weights(&found), [100_000.0, period as f64]);
    }
}

/// Both processes run for 400 ms. The first is sampled for one millisecond in each `cycle`.
fn throttled(cycle: u64) -> Read {
    let mut builder = started(CLOCK);
    builder.at(0).throttle(1, true);
    for moment in 0..400 {
        builder.at(moment).sample(2, 1_000_000, &in_mix(BASE));
        if moment % cycle == 0 {
            builder
                .throttle(1, false)
                .sample(1, 1_000_000, &in_mix(BASE));
            builder.at(moment + 1).throttle(1, true);
        }
    }
    read(&builder.at(400).throttle(1, false).file(), modules("", &[]))
}

#[test]
fn the_samples_of_a_tick_stand_for_its_pause() {
    let found = throttled(4);
    assert!(weights(&found).iter().all(|it| (it - 0.4).abs() < 0.001));
    assert_eq!(found.recording.count(), 500);
    assert!(
        found
            .message(FindingCode::LostSamples)
            .contains("101 times: 38%")
    );
}

#[test]
fn a_pause_in_which_the_thread_may_have_slept_is_only_a_warning() {
    let found = throttled(25);
    assert!((weights(&found)[0] - 0.016).abs() < 1e-9);
    let finding = &found.recording.findings[0];
    assert_eq!(
        (finding.code, finding.severity),
        (FindingCode::LostSamples, Severity::Warning)
    );
    // Each of 16 pauses can have cost 10 ms, beside the 416 ms that were sampled.
    assert!(
        finding
            .message
            .contains("up to 28% of the time may be missing")
    );
}

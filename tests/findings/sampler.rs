//! A sampler that is stuck, blind to some code, or busy with itself.

use crate::support::edited::{Edited, histogram};
use crate::support::gmon::Layout;
use crate::support::run;
use crate::{assert_finds, assert_lacks};

const WFI: [u8; 2] = [0x30, 0xbf];

#[test]
fn a_pc_that_never_moves_is_stuck_in_any_function() {
    let mut case = Edited::of("firmware");
    let busy = case.address("crc32") + 16;
    case.sample(4, &[(busy, 1000)]);
    assert_finds(
        &case.run("--check"),
        "warning: stuck-sampler",
        "the PC never moved",
    );
    case.sample(4, &[(busy, 998), (busy + 8, 2)]);
    assert_eq!(case.run("-b").err, "");
}

#[test]
fn a_locked_up_core_is_stuck_and_not_shifted() {
    let mut case = Edited::of("firmware");
    case.drop_arcs();
    let pc = 0xefff_fffe;
    case.profile.histograms = vec![histogram(pc, pc + 2, 2, &[(pc, 500)])];
    let check = case.run_on(&[&case.bytes(Layout::Tagged)], "--check");
    assert_finds(&check, "warning: stuck-sampler", "0xeffffffe");
    assert_lacks(&check, "shifted");
}

#[test]
fn a_handler_is_stuck_only_in_a_narrow_bin() {
    let mut case = Edited::of("firmware");
    let (handler, busy) = (case.address("systick_handler"), case.address("crc32"));
    case.sample(4, &[(handler, 990), (busy, 10)]);
    let evidence = "990 of 1000 samples are at 0x274 in systick_handler";
    assert_finds(&case.run("--check"), "warning: stuck-sampler", evidence);
    case.sample(256, &[(handler, 1000)]);
    assert_lacks(&case.run("--check"), "stuck-sampler");
    case.sample(4, &[(handler, 990), (busy, 10)]);
    case.code(handler)[..2].copy_from_slice(&WFI);
    assert_lacks(&case.run("--check"), "stuck-sampler");
}

#[test]
fn samples_after_interrupts_are_unmasked_belong_elsewhere() {
    const CPSIE_I: [u8; 2] = [0x62, 0xb6];
    let mut case = Edited::of("firmware");
    let (unmasking, busy) = (case.address("fir_filter") + 40, case.address("crc32"));
    case.sample(2, &[(unmasking + 2, 600), (busy, 400)]);
    assert_lacks(&case.run("--check"), "unsampled");
    case.code(unmasking)[..2].copy_from_slice(&CPSIE_I);
    assert_finds(
        &case.run("--check"),
        "warning: unsampled",
        "60% of the samples",
    );
    case.sample(2, &[(unmasking + 2, 100), (busy, 900)]);
    assert_finds(
        &case.run("--check"),
        "note: unsampled",
        "10% of the samples",
    );
    // An idle loop sleeps just before.
    case.code(unmasking - 2)[..2].copy_from_slice(&WFI);
    assert_lacks(&case.run("--check"), "unsampled");
    case.code(unmasking - 2)[..2].fill(0);
    case.rename("fir_filter", "profCount");
    assert_lacks(&case.run("--check"), "unsampled");
}

#[test]
fn a_function_that_waits_is_a_note() {
    let check = run("habits/waits", "--check image");
    assert_finds(&check, "note: unsampled", "await_reply ran and calls poll");
}

#[test]
fn code_in_step_with_the_tick_is_a_note() {
    let mut case = Edited::of("firmware");
    let busy = case.address("fir_filter") + 16;
    case.sample(4, &[(busy, 1250), (busy + 4, 1250)]);
    assert_finds(
        &case.run("--check"),
        "note: unsampled",
        "2500 calls, one for each sample",
    );
    case.rename("fir_filter", "usleep");
    assert_finds(
        &case.run("--check"),
        "note: unsampled",
        "calls usleep, so the tick wakes it",
    );
}

#[test]
fn the_profilers_share_is_a_note_and_from_half_a_warning() {
    let mut case = Edited::of("firmware");
    let (own, busy) = (case.address("mcount_internal"), case.address("crc32"));
    case.sample(4, &[(own, 30), (busy, 170)]);
    let evidence = "15% of the samples; leave them out with --hide-profiler";
    assert_finds(&case.run("--check"), "note: profiler-overhead", evidence);
    case.sample(4, &[(own, 170), (busy, 30)]);
    assert_finds(&case.run("--check"), "warning: profiler-overhead", "85%");
    for flag in ["--hide-profiler", "-Pmcount_internal"] {
        assert_lacks(&case.run(&format!("--check {flag}")), "profiler-overhead");
    }
}

#[test]
fn one_wide_bin_beside_millions_of_calls_is_a_stuck_sampler() {
    let mut case = Edited::of("firmware");
    case.sample(16, &[(case.address("crc32"), 35_000)]);
    assert_lacks(&case.run("--check"), "stuck-sampler");
    case.profile
        .arcs
        .iter_mut()
        .for_each(|arc| arc.count *= 10_000);
    let check = case.run("--check");
    assert_finds(
        &check,
        "warning: stuck-sampler",
        "never left a range of 16 bytes",
    );
    assert_lacks(&check, "coarse-bins");
}

#[test]
fn nuttxs_handlers_are_named_and_warn_if_they_outrun_the_tick() {
    let mut case = Edited::of("firmware");
    let handler = case.address("crc32");
    case.sample(4, &[(case.address("fir_filter") + 8, 5900)]);
    case.rename("count_peaks", "nx_start");
    case.rename("log_compress", "irq_dispatch");
    let from = case.address("irq_dispatch") + 16;
    case.profile
        .arcs
        .retain(|it| (handler..handler + 16).contains(&it.to));
    case.profile.arcs.truncate(1);
    (case.profile.arcs[0].from, case.profile.arcs[0].count) = (from, 5900);
    assert_finds(
        &case.run("--check"),
        "note: unsampled",
        "crc32 (5900 calls)",
    );
    case.profile.arcs[0].count = 50_000;
    assert!(
        case.run("-b")
            .err
            .contains("warning: unsampled: the sampler cannot interrupt")
    );
}

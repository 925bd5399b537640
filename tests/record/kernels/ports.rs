//! How each port saves a task's registers. `write_flash` calls `alloca`, so a frame pointer from
//! the wrong place breaks its path.

use super::firmware::Firmware;
use super::{INVERSION, PATHS_IN_INVERSION};
use crate::target::Stop;

fn assert_unwinds(firmware: &Firmware, stop: Stop) {
    // updater has gone no deeper than where it is parked, so its paint ends at its saved registers.
    let truth = &firmware.truth.stacks["updater"];
    let word = |offset| firmware.word(&stop, truth.bottom + offset);
    let painted = (0..truth.size).step_by(4).find(|&it| word(it) != word(0));
    let (profile, name) = (firmware.record(&[stop]), firmware.name);
    assert_eq!(profile.paths(), PATHS_IN_INVERSION, "{name}");
    assert_eq!(profile.inversions(), [INVERSION], "{name}");
    let stack = profile.stack("updater");
    assert_eq!(
        stack["sampled"],
        truth.size - painted.unwrap(),
        "{name}: {stack}"
    );
}

fn assert_builds_unwind(names: &[&'static str]) {
    for firmware in names.iter().map(|it| Firmware::of(it)) {
        assert_unwinds(&firmware, firmware.at("inversion"));
    }
}

/// Rearranges the first `count` words that FreeRTOS has saved of each waiting task. Any further
/// words go below them.
fn rearranged(firmware: &Firmware, count: u64, change: fn(&mut Vec<u64>)) -> Stop {
    let mut stop = firmware.at("inversion");
    let (first, running) = (firmware.block_at("idle"), firmware.block_at("inversion"));
    let each = firmware.block_at("holding") - first;
    for block in (0..8)
        .map(|it| first + it * each)
        .filter(|&it| it != running)
    {
        let top = firmware.word(&stop, block);
        let mut words = Vec::from_iter((0..count).map(|it| firmware.word(&stop, top + 4 * it)));
        change(&mut words);
        let top = top + 4 * count - 4 * words.len() as u64;
        stop.write_word(block, top);
        (0..)
            .zip(words)
            .for_each(|(at, it)| stop.write_word(top + 4 * at, it));
    }
    stop
}

#[test]
fn a_cortex_m3_is_unwound() {
    assert_builds_unwind(&super::KERNELS);
}

#[test]
fn a_cortex_m0_is_unwound() {
    assert_builds_unwind(&["freertos-m0", "threadx-m0"]);
}

/// `control`, `logger`, `updater` and `blinker` have floating-point registers, and the others none.
#[test]
fn tasks_with_and_without_floats_are_unwound() {
    assert_builds_unwind(&["freertos-m4f", "freertos-m33", "threadx-m4f", "zephyr-m4f"]);
}

#[test]
fn risc_v_is_unwound() {
    assert_builds_unwind(&["freertos-rv32", "nuttx-rv32", "threadx-rv32"]);
}

/// Zephyr preempts a thread within its trap handler, and this firmware does not. Here no thread has
/// been preempted.
#[test]
fn zephyrs_blocked_threads_are_unwound_on_risc_v() {
    let paths = Firmware::of("zephyr-rv32").record_at(&["holding"]).paths();
    let mut expected = PATHS_IN_INVERSION;
    expected[2] = "radio: radio_task > sleep_until > reschedule";
    expected.sort_unstable();
    assert_eq!(paths, expected);
}

#[test]
fn zephyrs_table_says_which_threads_have_floats() {
    let firmware = Firmware::of("zephyr-m4f").without_dwarf();
    let profile = firmware.record_at(&["inversion"]);
    assert_eq!(profile.paths(), PATHS_IN_INVERSION);
}

#[test]
fn nuttx_is_unwound_without_its_table() {
    let firmware = Firmware::of("nuttx").without("g_tcbinfo");
    assert_unwinds(&firmware, firmware.at("inversion"));
}

#[test]
fn freertos_with_trustzone_has_one_more_word_and_another_return_code() {
    let firmware = Firmware::of("freertos-m33");
    let stop = rearranged(&firmware, 2, |words| {
        words[1] &= !0x41;
        words.insert(0, 0);
    });
    assert_unwinds(&firmware, stop);
}

/// An M3 has the same layout.
#[test]
fn an_older_freertos_saves_no_return_code_on_a_cortex_m0() {
    let firmware = Firmware::of("freertos-m0");
    let profile = firmware.record(&[rearranged(&firmware, 1, Vec::clear)]);
    assert_eq!(profile.paths(), PATHS_IN_INVERSION);
}

#[test]
fn an_older_freertos_has_mstatus_last() {
    let firmware = Firmware::of("freertos-rv32");
    let stop = rearranged(&firmware, 31, |words| words[1..].rotate_left(1));
    assert_unwinds(&firmware, stop);
}

#[test]
fn an_unknown_port_has_states_and_objects_and_says_why_it_has_no_stacks() {
    let firmware = Firmware::of("freertos");
    let stop = rearranged(&firmware, 0, |words| words.extend([0; 5]));
    let profile = firmware.record(&[stop]);
    assert_eq!(profile.inversions(), [INVERSION]);
    let paths = profile.paths();
    assert!(
        paths.iter().all(|it| it.ends_with(": <unfinished stack>")),
        "{paths:?}"
    );
    let finding = profile.finding("missing-tasks").unwrap();
    assert!(
        finding.to_string().contains("but not its stack"),
        "{finding}"
    );
}

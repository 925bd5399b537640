//! A waiting task is unwound again when it may have moved, and seldom otherwise.

use super::KERNELS;
use super::firmware::Firmware;
use super::profile::Profile;
use crate::server::Habits;

/// The halts at which the deepest word of a task's stack was read.
fn unwindings(firmware: &Firmware, profile: &Profile, task: &str) -> usize {
    let stack = &firmware.truth.stacks[task];
    let deepest = stack.bottom + stack.size - stack.marked.unwrap();
    let mut halts = profile.reads();
    halts.retain(|reads| reads.iter().any(|it| it.contains(&deepest)));
    halts.len()
}

#[test]
fn a_task_that_has_not_run_is_seldom_unwound_again() {
    const HALTS: usize = 100;
    for firmware in KERNELS.map(Firmware::of) {
        let server = firmware.server(Habits::OpenOcd, &[firmware.at("inversion")]);
        let profile = Profile::record(&firmware, server, HALTS, |it| it.all_tasks = true);
        let (count, name) = (unwindings(&firmware, &profile, "updater"), firmware.name);
        assert!((1..HALTS / 8).contains(&count), "{name}: {count}");
        assert!(profile.coverage("updater") > 0.999_999, "{name}");
    }
}

/// Zephyr and NuttX keep nothing that tells `blinker`'s two sleeps apart.
#[test]
fn a_task_that_moves_with_the_same_stack_pointer_and_state_is_shown_in_both_places() {
    for firmware in KERNELS.map(Firmware::of) {
        let mut stops = vec![firmware.at("inversion"); 5];
        stops.extend(vec![firmware.at("idle"); 5]);
        let mut paths = firmware.record(&stops).paths();
        paths.retain(|it| it.starts_with("blinker"));
        let path = |it| format!("blinker: blinker_task > {it} > sleep_until > reschedule");
        assert_eq!(paths, ["led_off", "led_on"].map(path), "{}", firmware.name);
    }
}

#[test]
fn a_task_that_has_once_moved_unnoticed_is_unwound_at_every_halt() {
    let firmware = Firmware::of("zephyr");
    let stops = ["inversion", "idle", "idle"].map(|it| firmware.at(it));
    let server = firmware.server(Habits::OpenOcd, &stops);
    let profile = Profile::record(&firmware, server, 60, |it| it.all_tasks = true);
    let count = unwindings(&firmware, &profile, "blinker");
    assert!(count > 30, "{count}");
}

#[test]
fn a_mutex_that_changes_hands_while_its_waiter_stands_still_shows_both_holders() {
    let firmware = Firmware::of("zephyr");
    let mut stops = vec![firmware.at("inversion"); 30];
    let (owner, parser) = (
        firmware.address_of("bus_lock") + 8,
        firmware.block_at("deep"),
    );
    // control is not due to be unwound at these halts.
    stops[25].write_word(owner, parser);
    stops[26].write_word(owner, parser);
    let server = firmware.server(Habits::Qemu, &stops);
    let mut waits = Profile::record(&firmware, server, 29, |it| it.all_tasks = true).waits();
    waits.retain(|it| it.starts_with("control"));
    let wait = |it| format!("control blocked on bus_lock held by {it}");
    assert_eq!(waits, ["logger", "parser"].map(wait));
}

//! Which task runs, and what the others wait for.

use super::firmware::Firmware;
use super::profile::{Profile, number, rows};
use super::{INVERSION, KERNELS, PATHS_IN_INVERSION, TASKS};
use crate::server::Habits;

const WAITS_IN_INVERSION: [&str; 6] = [
    "blinker blocked",
    "control blocked on bus_lock held by logger",
    "logger ready behind radio",
    "parser blocked",
    "updater blocked on update_ready",
    "watchdog blocked",
];

fn each_kernel() -> impl Iterator<Item = Firmware> {
    KERNELS.into_iter().map(Firmware::of)
}

#[test]
fn the_running_task_has_its_name_and_its_whole_stack_with_or_without_dwarf() {
    for firmware in each_kernel().chain(each_kernel().map(Firmware::without_dwarf)) {
        let stops = ["holding", "deep"].map(|it| firmware.at(it));
        let server = firmware.server(Habits::Qemu, &stops);
        let profile = Profile::record(&firmware, server, 8, |_| ());
        let (name, deep) = (firmware.name, "parse_message > parse_header > parse_field");
        let logger = profile.running("logger");
        assert_eq!(logger, ["logger_task > write_flash"], "{name}");
        let parser = profile.running("parser");
        assert_eq!(parser, [format!("parser_task > {deep}")], "{name}");
        assert_eq!(profile.waits(), [""; 0], "{name}: nobody asked for them");
    }
}

#[test]
fn time_in_which_every_task_is_blocked_is_idle() {
    for firmware in each_kernel().chain(each_kernel().map(Firmware::without_dwarf)) {
        let (profile, name) = (firmware.record_at(&["idle"]), firmware.name);
        let total = number(&profile.json["total_samples"]);
        let is_all = |samples| (number(samples) - total).abs() < 1e-6;
        assert!(
            total > 0.0 && is_all(&profile.json["states"]["idle"]),
            "{name}"
        );
        assert_eq!(profile.tasks(), TASKS, "{name}");
        let mut tasks = rows(&profile.json, "tasks").iter();
        assert!(tasks.all(|it| is_all(&it["blocked"])), "{name}");
    }
}

#[test]
fn each_waiting_task_has_its_state_its_object_and_its_call_path() {
    for firmware in each_kernel() {
        let (profile, name) = (firmware.record_at(&["inversion"]), firmware.name);
        assert_eq!(profile.waits(), WAITS_IN_INVERSION, "{name}");
        assert_eq!(profile.paths(), PATHS_IN_INVERSION, "{name}");
        assert_eq!(profile.inversions(), [INVERSION], "{name}");
        assert_eq!(profile.finding("missing-tasks"), None, "{name}");
    }
}

#[test]
fn there_is_no_inversion_while_the_holder_or_a_more_urgent_task_runs() {
    for firmware in each_kernel() {
        let (profile, name) = (firmware.record_at(&["holding", "watchdog"]), firmware.name);
        let waits = profile.waits();
        for wait in [WAITS_IN_INVERSION[1], "logger ready behind watchdog"] {
            assert!(waits.iter().any(|it| it == wait), "{name}: {waits:?}");
        }
        assert_eq!(profile.inversions(), [""; 0], "{name}");
    }
}

#[test]
fn a_task_that_has_had_its_mutex_no_longer_waits_for_it() {
    for firmware in each_kernel() {
        let mut waits = firmware.record_at(&["deep"]).waits();
        waits.retain(|it| it.starts_with("control"));
        assert_eq!(waits, ["control blocked"], "{}", firmware.name);
    }
}

#[test]
fn a_task_that_an_interrupt_fell_on_is_ready_behind_it() {
    for firmware in each_kernel() {
        let (profile, name) = (firmware.record_at(&["interrupt"]), firmware.name);
        let (waits, paths) = (profile.waits(), profile.paths());
        let (wait, path) = (
            "radio ready behind SysTick_Handler",
            "radio: radio_task > decode",
        );
        assert!(waits.iter().any(|it| it == wait), "{name}: {waits:?}");
        assert!(paths.iter().any(|it| it == path), "{name}: {paths:?}");
        assert_eq!(profile.inversions(), [""; 0], "{name}");
    }
}

#[test]
fn without_dwarf_the_usual_layout_gives_the_mutex_and_its_holder() {
    for name in ["freertos", "threadx", "zephyr"] {
        let profile = Firmware::of(name).without_dwarf().record_at(&["inversion"]);
        assert_eq!(profile.paths(), PATHS_IN_INVERSION, "{name}");
        assert_eq!(profile.inversions(), [INVERSION], "{name}");
    }
}

#[test]
fn without_dwarf_nuttxs_table_gives_states_and_paths_but_names_no_object() {
    let states = WAITS_IN_INVERSION.map(|it| match it.split_once(" on ") {
        Some((state, _)) => format!("{state} on an object"),
        None => it.to_owned(),
    });
    let profile = Firmware::of("nuttx")
        .without_dwarf()
        .record_at(&["inversion"]);
    assert_eq!(profile.waits(), states);
    assert_eq!(profile.paths(), PATHS_IN_INVERSION);
}

#[test]
fn zephyr_without_a_list_shows_threads_that_are_variables_or_have_run() {
    let firmware = Firmware::of("zephyr-unlisted");
    // radio, which is on the heap, does not run here.
    let profile = firmware.record_at(&["holding"]);
    let variables = Vec::from_iter(TASKS.into_iter().filter(|&it| it != "radio"));
    assert_eq!(profile.tasks(), variables);
    let finding = profile.finding("missing-tasks").unwrap();
    assert!(finding.to_string().contains("CONFIG_THREAD_MONITOR"));

    let profile = firmware.record_at(&["inversion", "watchdog"]);
    assert!(
        profile
            .waits()
            .contains(&"radio ready behind watchdog".into())
    );
    assert_eq!(profile.inversions(), [INVERSION]);
}

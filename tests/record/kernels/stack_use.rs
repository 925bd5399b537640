//! How deep the stacks were, by the samples and by the kernel's paint.

use std::time::Duration;

use serde_json::Value;

use super::firmware::Firmware;
use super::profile::{Profile, rows, text};
use super::{KERNELS, TASKS};
use crate::server::Habits;

const INTERRUPTS: &str = "(interrupt stack)";
const DEEP_PATH: [&str; 4] = [
    "parser_task",
    "parse_message",
    "parse_header",
    "parse_field",
];

/// The deepest sample of `task` must be the one at `moment`, and end with the frames of `path`.
fn assert_deepest(firmware: &Firmware, profile: &Profile, task: &str, moment: &str, path: &[&str]) {
    let (stack, truth) = (profile.stack(task), &firmware.truth.stacks[task]);
    let depth = truth.bottom + truth.size - firmware.at(moment).registers["sp"];
    assert_eq!(stack["sampled"], depth, "{}: {stack}", firmware.name);
    let frames = rows(stack, "frames").iter();
    let frames =
        Vec::from_iter(frames.map(|it| (text(&it["name"]), it["bytes"].as_u64().unwrap())));
    let expected = Vec::from_iter(path.iter().map(|&it| (it, firmware.truth.frames[it])));
    assert!(frames.ends_with(&expected), "{}: {frames:?}", firmware.name);
    assert_eq!(frames.iter().map(|it| it.1).sum::<u64>(), depth);
}

fn assert_sizes_and_marks(firmware: &Firmware, profile: &Profile) {
    for (task, truth) in &firmware.truth.stacks {
        let stack = profile.stack(task);
        let found = (stack["size"].as_u64(), stack["marked"].as_u64());
        assert_eq!(
            found,
            (Some(truth.size), truth.marked),
            "{}: {task}",
            firmware.name
        );
    }
}

fn warnings(profile: &Profile) -> Vec<String> {
    let stacks = rows(&profile.json, "stack_use").iter();
    let warning = |it: &Value| {
        Some(format!(
            "{}: {}",
            text(&it["name"]),
            it["warning"].as_str()?
        ))
    };
    stacks.filter_map(warning).collect()
}

#[test]
fn each_stack_has_its_size_its_mark_and_the_frames_of_its_deepest_sample() {
    // Without DWARF, Zephyr does not say where its stacks are.
    let stripped = ["freertos", "nuttx", "threadx"].map(|it| Firmware::of(it).without_dwarf());
    for firmware in KERNELS.map(Firmware::of).into_iter().chain(stripped) {
        let profile = firmware.record_at(&["holding", "interrupt", "deep"]);
        assert_sizes_and_marks(&firmware, &profile);
        assert_deepest(&firmware, &profile, "parser", "deep", &DEEP_PATH);
        let handler = ["SysTick_Handler", "tick", "sample_adc"];
        assert_deepest(&firmware, &profile, INTERRUPTS, "interrupt", &handler);
        // No sample shows it, but the paint does.
        assert_eq!(
            warnings(&profile),
            ["watchdog: nearly full"],
            "{}",
            firmware.name
        );
    }
}

#[test]
fn so_has_each_on_risc_v() {
    for name in ["freertos-rv32", "nuttx-rv32", "zephyr-rv32"] {
        let firmware = Firmware::of(name);
        let profile = firmware.record_at(&["deep"]);
        assert_sizes_and_marks(&firmware, &profile);
        assert_deepest(&firmware, &profile, "parser", "deep", &DEEP_PATH);
    }
}

#[test]
fn a_stack_without_known_bounds_still_has_its_sampled_depth() {
    let firmware = Firmware::of("zephyr").without_dwarf();
    let profile = firmware.record_at(&["deep"]);
    assert_deepest(&firmware, &profile, "parser", "deep", &DEEP_PATH);
    let stack = profile.stack("parser");
    assert!(
        stack["size"].is_null() && stack["marked"].is_null(),
        "{stack}"
    );
}

#[test]
fn a_stack_without_any_paint_left_is_full() {
    for firmware in KERNELS.map(Firmware::of) {
        let mut stop = firmware.at("idle");
        stop.write_word(firmware.truth.stacks["radio"].bottom, 7);
        let expected = ["radio: full", "watchdog: nearly full"];
        assert_eq!(
            warnings(&firmware.record(&[stop])),
            expected,
            "{}",
            firmware.name
        );
    }
}

#[test]
fn a_sample_below_the_bottom_of_its_stack_shows_an_overflow() {
    let firmware = Firmware::of("threadx");
    let (mut stop, block) = (firmware.at("deep"), firmware.block_at("deep"));
    // The parser keeps only the upper half of its stack.
    stop.write_word(block + 12, firmware.truth.stacks["parser"].bottom + 1024);
    stop.write_word(block + 20, 1024);
    let profile = firmware.record(&[stop]);
    let stack = profile.stack("parser");
    assert_eq!(stack["warning"], "overflowed");
    assert!(stack["size"] == 1024 && stack["sampled"].as_u64() > Some(1200));
}

#[test]
fn a_kernel_that_does_not_paint_has_no_marks_and_no_full_stacks() {
    for firmware in KERNELS.map(Firmware::of) {
        let mut stop = firmware.at("idle");
        for stack in firmware.truth.stacks.values() {
            let painted = stack.size - stack.marked.unwrap_or(stack.size);
            stop.write(stack.bottom, &vec![0; painted as usize]);
        }
        let (profile, name) = (firmware.record(&[stop]), firmware.name);
        for task in TASKS {
            let stack = profile.stack(task);
            assert!(
                stack["marked"].is_null() && stack["size"].is_u64(),
                "{name}: {stack}"
            );
        }
        assert_eq!(warnings(&profile), [""; 0], "{name}");
    }
}

/// For each halt, the bytes that were read of paint that lies well below any frame.
fn paint_read(firmware: &Firmware, profile: &Profile) -> Vec<u64> {
    let is_paint = |address: u64| {
        firmware.truth.stacks.values().any(|it| {
            let painted = it.size - it.marked.unwrap_or(it.size);
            (it.bottom + 128..it.bottom + painted).contains(&address)
        })
    };
    let halts = profile.reads().into_iter();
    let bytes = halts.map(|reads| {
        reads
            .into_iter()
            .flatten()
            .filter(|&it| is_paint(it))
            .count()
    });
    bytes.map(|it| it as u64).collect()
}

#[test]
fn through_a_probe_no_paint_is_read_unasked() {
    let firmware = Firmware::of("threadx");
    let server = firmware.server(Habits::OpenOcd, &[firmware.at("deep")]);
    let profile = Profile::record(&firmware, server, 30, |_| ());
    assert_deepest(&firmware, &profile, "parser", "deep", &DEEP_PATH);
    assert!(profile.stack("parser")["marked"].is_null());
    assert_eq!(paint_read(&firmware, &profile).iter().max(), Some(&0));
}

#[test]
fn through_a_probe_paint_is_read_in_slices_until_every_stack_has_its_mark() {
    for firmware in KERNELS.map(Firmware::of) {
        let server = firmware.server(Habits::OpenOcd, &[firmware.at("deep")]);
        let profile = Profile::record(&firmware, server, 1000, |options| {
            options.stack_use = true;
            options.duration = Some(Duration::from_millis(2));
        });
        assert_sizes_and_marks(&firmware, &profile);
        let mut slices = paint_read(&firmware, &profile);
        slices.retain(|&it| it > 0);
        assert!(
            slices.len() > 3 && slices.iter().all(|&it| it <= 1024),
            "{slices:?}"
        );
    }
}

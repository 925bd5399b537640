//! Lists that are corrupt, or are caught halfway through a change.

use super::firmware::Firmware;
use super::profile::Profile;
use super::{INVERSION, KERNELS, PATHS_IN_INVERSION, TASKS};
use crate::server::Habits;
use crate::target::Stop;

/// Reading a UART's data register takes a byte from the firmware.
const PERIPHERAL: u64 = 0x4000_4000;

/// The inversion, with the pointer that follows `parser` in its list set to `value`. Without one, it
/// leads back to `parser`.
fn with_link(firmware: &Firmware, value: Option<u64>) -> Stop {
    let (mut stop, parser) = (firmware.at("inversion"), firmware.block_at("deep"));
    let (link, own) = match firmware.name {
        "freertos" => (parser + 8, parser + 4),
        "threadx" => (parser + 136, parser),
        "zephyr" => (parser + 60, parser),
        // Its id is 18, and the table has 16 slots.
        _ => (firmware.address_of("slots") + 4 * 5, parser),
    };
    let other = firmware.word(&stop, link);
    assert!(
        other != own && other >> 16 == parser >> 16,
        "no link is there"
    );
    stop.write_word(link, value.unwrap_or(own));
    stop
}

fn assert_reads_no_peripheral(profile: &Profile) {
    let mut reads = profile.reads().into_iter().flatten();
    let is_peripheral = |it: &std::ops::Range<u64>| it.end > 0x4000_0000 && it.start < 0x6000_0000;
    assert_eq!(reads.find(is_peripheral), None);
}

#[test]
fn a_loop_or_a_wild_pointer_costs_only_the_tasks_beyond_it() {
    for firmware in KERNELS.map(Firmware::of) {
        // The last two point at paint, and at no word.
        let paint = firmware.truth.stacks["parser"].bottom + 64;
        for value in [None, Some(PERIPHERAL), Some(paint), Some(0xffff_ffff)] {
            let profile = firmware.record(&[with_link(&firmware, value)]);
            let (case, paths) = (format!("{} {value:x?}", firmware.name), profile.paths());
            let finding = profile.finding("missing-tasks").expect(&case);
            assert_eq!(finding["severity"], "warning", "{case}");
            assert_eq!(profile.running("radio"), ["radio_task > decode"], "{case}");
            let is_true = |it: &String| PATHS_IN_INVERSION.contains(&&**it);
            assert!(paths.iter().all(is_true), "{case}: {paths:?}");
            assert!(
                paths.iter().any(|it| it.starts_with("parser")),
                "{case}: {paths:?}"
            );
            assert_reads_no_peripheral(&profile);
        }
    }
}

#[test]
fn a_list_that_is_broken_at_some_halts_costs_only_those_samples() {
    for firmware in KERNELS.map(Firmware::of) {
        let mut stops = vec![firmware.at("inversion"); 9];
        stops.push(with_link(&firmware, None));
        let (profile, name) = (firmware.record(&stops), firmware.name);
        assert_eq!(profile.paths(), PATHS_IN_INVERSION, "{name}");
        assert_eq!(profile.inversions(), [INVERSION], "{name}");
        let finding = profile.finding("missing-tasks").expect(name);
        assert_eq!(finding["severity"], "note", "{name}");
        let lacking = TASKS.iter().filter(|it| profile.coverage(it) < 0.999_999);
        assert!(
            lacking.count() > 0 && profile.coverage("parser") > 0.999_999,
            "{name}"
        );
    }
}

#[test]
fn the_command_succeeds_with_a_broken_list_and_says_what_it_lacks() {
    let firmware = Firmware::of("threadx");
    let server = firmware.server(Habits::OpenOcd, &[with_link(&firmware, Some(PERIPHERAL))]);
    let run = crate::record(server, "--all-tasks --duration 0.5").run;
    assert!(
        run.status == 0 && run.err.contains("missing-tasks"),
        "{}",
        run.err
    );
}

/// Changes some of the words that are neither zero nor paint, since the others are seldom read.
fn damaged(firmware: &Firmware, random: &mut fastrand::Rng) -> Stop {
    let mut stop = firmware.at(random.choice(["inversion", "interrupt", "idle"]).unwrap());
    let (start, digits) = stop.memory[0].clone();
    let words = Vec::from_iter(digits.as_bytes().chunks(8));
    let changes = (1..words.len()).filter(|&at| words[at] != words[at - 1]);
    let places = Vec::from_iter(changes.map(|at| start + 4 * at as u64));
    for _ in 0..random.usize(1..40) {
        let [place, other] = [(); 2].map(|()| *random.choice(&places).unwrap());
        let (any, small) = (random.u32(..).into(), random.u64(..16));
        let copied = firmware.word(&stop, other);
        let values = [
            0,
            small,
            any,
            other,
            copied,
            PERIPHERAL,
            0xffff_fffc,
            0xffff_ffff,
        ];
        stop.write_word(place, random.choice(values).unwrap());
    }
    stop
}

#[test]
fn no_damage_to_the_ram_makes_a_reader_panic_or_hang() {
    const HALTS: usize = 60;
    let mut random = fastrand::Rng::with_seed(23);
    let others = [
        "zephyr-unlisted",
        "freertos-rv32",
        "nuttx-rv32",
        "threadx-rv32",
        "zephyr-rv32",
    ];
    for firmware in KERNELS.into_iter().chain(others).map(Firmware::of) {
        let stops = Vec::from_iter((0..HALTS).map(|_| damaged(&firmware, &mut random)));
        let server = firmware.server(Habits::Qemu, &stops);
        let profile = Profile::record(&firmware, server, HALTS, |options| {
            (options.all_tasks, options.stack_use) = (true, true);
        });
        assert_eq!(profile.log.halts, HALTS, "{}", firmware.name);
        assert!(profile.view("--by thread --stack-use").contains("control"));
        if !firmware.name.ends_with("rv32") {
            assert_reads_no_peripheral(&profile);
        }
    }
}

//! Which of a perf.data's events is shown, and what its samples weigh.

use super::builder::{
    Builder, CLOCK, CYCLES, DUMMY, FAULTS, FLAGS, FORMAT, INHERIT, ONLY_KERNEL, ONLY_USER, READ,
    READ_FORMAT, SECOND_ID, TRACEPOINT, USER,
};
use super::{Read, gzip, modules, read, read_event};
use crate::base::finding::FindingCode;

/// The bits of a read format.
const TIMES: u64 = 0b11;
const ID: u64 = 0b100;
const GROUP: u64 = 0b1000;
const LOST: u64 = 0b1_0000;

/// A process with three files. A sample in one has a stack that is told by that file's name.
fn process(events: &[(u32, u64)]) -> Builder {
    let mut builder = Builder::new(events);
    for (name, start) in ["/gone/a", "/gone/b", "/gone/c"].into_iter().zip(1..) {
        builder.map(1, start << 16, name);
    }
    builder
}

fn chain(file: u64) -> [u64; 3] {
    [USER, (file + 1) << 16, ((file + 1) << 16) + 1]
}

/// Each event has one sample in a file of its own. Their periods are 1, 2 and 4.
fn one_each(events: &[(u32, u64)], names: &[&str]) -> Builder {
    let mut builder = process(events);
    for event in 0..events.len() as u64 {
        builder.of(event).sample(1, 1 << event, &chain(event));
    }
    builder.name(names);
    builder
}

fn by_default(builder: &Builder) -> Read {
    read(&builder.file(), modules("", &[]))
}

fn summaries(found: &Read) -> Vec<(&str, u64, bool)> {
    let events = found.recording.events.iter();
    events
        .map(|it| (&*it.name, it.samples, it.is_shown))
        .collect()
}

fn shown(found: &Read) -> Vec<&str> {
    summaries(found)
        .iter()
        .filter(|it| it.2)
        .map(|it| it.0)
        .collect()
}

#[test]
fn the_first_event_that_has_samples_is_shown_and_the_others_are_named() {
    let mut builder = process(&[DUMMY, CYCLES, FAULTS, CLOCK]);
    builder.name(&["dummy:HG", "cycles:P", "faults/period=3/", "cpu-clock"]);
    builder.of(3).sample(1, 1000, &chain(0));
    builder
        .of(2)
        .sample(1, 3, &chain(1))
        .sample(1, 3, &chain(1));
    for bytes in [builder.file(), builder.pipe(), gzip(&builder.file())] {
        let found = read(&bytes, modules("", &[]));
        found.assert_stacks(&[("b;b", 6.0)]);
        assert_eq!(
            summaries(&found),
            [
                ("cycles:P", 0, false),
                ("faults/period=3/", 2, true),
                ("cpu-clock", 1, false)
            ]
        );
        assert_eq!(found.recording.unit.name(), "page-faults");
        assert_eq!(
            found.recording.origin,
            "perf, faults/period=3/ (2 of 3 samples; left out: cpu-clock)"
        );
        read_event(&bytes, "cpu-clock")
            .unwrap()
            .assert_stacks(&[("a;a", 1e-6)]);
    }
}

#[test]
fn a_single_event_is_listed_too_even_without_samples() {
    assert_eq!(
        summaries(&by_default(&one_each(&[FAULTS], &[]))),
        [("page-faults", 1, true)]
    );
    let empty = by_default(&process(&[CLOCK, FAULTS]));
    assert_eq!(
        summaries(&empty),
        [("cpu-clock", 0, true), ("page-faults", 0, false)]
    );
    assert!(empty.message(FindingCode::NoSamples).contains("no samples"));
}

#[test]
fn an_event_answers_to_its_full_name_its_bare_name_and_its_aliases() {
    let names = [
        "cpu-cycles:ppu",
        "faults/period=1/k",
        "sched:sched_wakeup:k",
    ];
    let bytes = one_each(&[CYCLES, FAULTS, TRACEPOINT], &names).file();
    let spellings: [&[&str]; 3] = [
        &["cpu-cycles:ppu", "cpu-cycles", "cycles", "cycles:u"],
        &[
            "faults/period=1/k",
            "faults",
            "page-faults",
            "page-faults:k",
        ],
        &["sched:sched_wakeup:k", "sched:sched_wakeup"],
    ];
    for (name, spellings) in names.into_iter().zip(spellings) {
        for spelling in spellings {
            assert_eq!(shown(&read_event(&bytes, spelling).unwrap()), [name]);
        }
    }
    for wrong in ["cycles:k", "sched", "fault", ""] {
        assert!(read_event(&bytes, wrong).is_err(), "{wrong}");
    }
}

#[test]
fn an_unknown_or_empty_event_is_an_error_that_lists_the_events() {
    let mut builder = process(&[CYCLES, FAULTS, DUMMY]);
    let bytes = builder
        .of(1)
        .sample(1, 1, &chain(0))
        .sample(1, 1, &chain(0))
        .file();
    for (name, cause) in [
        ("cycles", "no samples of cycles"),
        ("dummy", "no event dummy"),
    ] {
        let error = read_event(&bytes, name).err().unwrap().to_string();
        let expected = format!("has {cause}; it has cycles (0 samples), page-faults (2 samples)");
        assert!(error.contains(&expected), "{error}");
    }
}

#[test]
fn an_event_that_is_split_by_privilege_is_shown_whole() {
    let mut builder = one_each(&[FAULTS; 3], &["faults:k", "page-faults:u", "faults:uk"]);
    builder.set(0, FLAGS, ONLY_KERNEL).set(1, FLAGS, ONLY_USER);
    let bytes = builder.file();
    for found in [by_default(&builder), read_event(&bytes, "faults").unwrap()] {
        found.assert_stacks(&[("a;a", 1.0), ("b;b", 2.0)]);
        assert_eq!(shown(&found), ["faults:k", "page-faults:u"]);
    }
    read_event(&bytes, "faults:k")
        .unwrap()
        .assert_stacks(&[("a;a", 1.0)]);
}

#[test]
fn only_one_event_on_two_kinds_of_core_counts_as_one() {
    let codes = [(0, 4 << 32), (0, 8 << 32), (0, 8 << 32 | 1)];
    let names = [
        "cpu_core/cycles/u",
        "cpu_atom/cycles:u/",
        "cpu_atom/instructions/u",
    ];
    let builder = one_each(&codes, &names);
    assert_eq!(shown(&by_default(&builder)), names[..2]);
    let choose = |name| read_event(&builder.file(), name).unwrap();
    assert_eq!(shown(&choose("cycles:u")), names[..2]);
    assert_eq!(shown(&choose(names[1])), [names[1]]);

    let names = [
        "armv8_cortex_a53/cpu_cycles/",
        "armv8_cortex_a72/cpu_cycles/",
    ];
    let found = by_default(&one_each(&[(8, 17), (9, 17)], &names));
    assert_eq!(
        (shown(&found), found.recording.unit.name()),
        (names.into(), "cycles")
    );
}

#[test]
fn events_that_overlap_are_not_added_and_each_can_be_chosen() {
    let mut builder = one_each(&[CLOCK; 3], &["cpu-clock:u", "cpu-clock", "cpu-clock"]);
    builder.set(0, FLAGS, ONLY_USER);
    assert_eq!(shown(&by_default(&builder)), ["cpu-clock:u"]);
    for name in ["cpu-clock", "cpu-clock#2"] {
        assert_eq!(shown(&read_event(&builder.file(), name).unwrap()), [name]);
    }
}

fn group(events: &[(u32, u64)], read_format: u64) -> Builder {
    let mut builder = process(events);
    for event in 0..events.len() {
        builder
            .set(event, FORMAT, READ)
            .set(event, READ_FORMAT, read_format);
    }
    builder
}

#[test]
fn a_groups_members_weigh_what_their_counters_gained_on_each_processor() {
    let mut builder = group(&[CYCLES, FAULTS], GROUP | TIMES | ID | LOST);
    for (file, id, cycles, faults) in [
        (0, 0, 100, 5),
        (1, SECOND_ID, 30, 2),
        (2, 0, 150, 5),
        (0, SECOND_ID, 40, 9),
    ] {
        builder.counters = vec![2, 999, 999, cycles, id, 0, faults, id + 1, 0];
        builder.of(id).sample(1, 77, &chain(file));
    }
    let found = by_default(&builder);
    found.assert_stacks(&[("a;a", 110.0), ("b;b", 30.0), ("c;c", 50.0)]);
    assert_eq!(
        summaries(&found),
        [("cycles", 4, true), ("page-faults", 3, false)]
    );
    let found = read_event(&builder.pipe(), "faults").unwrap();
    found.assert_stacks(&[("a;a", 12.0), ("b;b", 2.0)]);
    assert_eq!(found.recording.count(), 3);
}

#[test]
fn an_inherited_counter_is_each_threads_own() {
    let mut builder = group(&[FAULTS], TIMES | ID);
    builder.set(0, FLAGS, INHERIT);
    for (file, thread, faults) in [(0, 1, 10), (1, 2, 30), (0, 1, 11), (1, 2, 32), (2, 2, 4)] {
        (builder.thread, builder.counters) = (Some(thread), vec![faults, 999, 999, 0]);
        builder.sample(1, 77, &chain(file));
    }
    by_default(&builder).assert_stacks(&[("a;a", 11.0), ("b;b", 32.0), ("c;c", 4.0)]);
}

#[test]
fn the_counters_of_a_split_clock_are_not_added() {
    let mut builder = group(&[CLOCK; 2], GROUP | ID);
    builder.set(0, FLAGS, ONLY_USER).set(1, FLAGS, ONLY_KERNEL);
    builder.counters = vec![2, 1000, 0, 1000, 1];
    by_default(builder.sample(1, 77, &chain(0))).assert_stacks(&[("a;a", 1e-6)]);
}

#[test]
fn a_group_that_is_larger_than_its_record_is_damage() {
    let mut builder = group(&[CYCLES, FAULTS], GROUP | ID);
    builder.counters = vec![u64::MAX, 1, 0];
    let error = read_event(&builder.sample(1, 1, &chain(0)).file(), "faults");
    assert!(error.err().unwrap().to_string().contains("damaged at byte"));
}

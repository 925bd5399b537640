use std::io::Read as _;

use prost::Message;

use super::{MILL, Read, SQUASH, address, gzip, modules, read, refusal, try_read};
use crate::base::finding::{FindingCode, Severity};
use crate::base::state::State;
use crate::base::unit::Unit;
use crate::modules::{Address, ModuleId};
use crate::recording::{
    Paths, Recording, Sample, StackEntry, Thread, Work, is_recording, proto, save,
};

const FIRMWARE: &str = "testdata/inlined/image";

/// Every instruction of `main`, with its inlined frames, interrupted on an unfinished stack.
fn firmware() -> Read {
    let mut recording = Recording {
        origin: "a GDB server".to_owned(),
        unit: Unit::Seconds,
        findings: vec![Severity::Note.of(FindingCode::Halted, "for a moment")],
        ..Recording::default()
    };
    recording.threads.push(Thread::default());
    recording.threads.push(Thread {
        name: "idle".to_owned(),
        id: Some(0),
        process: Some(("board".to_owned(), 0)),
        state: State::Idle,
    });
    let main = address(FIRMWARE, "main");
    let code = |offset| {
        StackEntry::Code(Address {
            module: ModuleId::MAIN,
            offset,
        })
    };
    for index in 0..60 {
        let entries = [
            StackEntry::Unfinished,
            code(main),
            StackEntry::Exception,
            code(main + 2 * u64::from(index)),
        ];
        let stack = recording.stacks.add(entries).unwrap();
        recording.add(Sample {
            stack,
            thread: index % 2,
            count: u64::from(index) + 1,
            weight: f64::from(index) / 8.0,
            time: f64::from(index) / 4.0,
            ..Sample::default()
        });
    }
    let modules = modules(FIRMWARE, &[]);
    Read { recording, modules }
}

fn saved(found: &Read) -> Vec<u8> {
    let mut bytes = Vec::new();
    save(&found.recording, &found.modules, &mut bytes).unwrap();
    bytes
}

fn unpacked(bytes: &[u8]) -> Vec<u8> {
    let mut plain = Vec::new();
    flate2::read::GzDecoder::new(bytes)
        .read_to_end(&mut plain)
        .unwrap();
    plain
}

#[test]
fn reading_back_loses_nothing_with_or_without_the_image() {
    let mut first = firmware();
    first.recording.cores = 3;
    first.recording.threads[0].state = State::Interrupt;
    first.recording.work = Some(Work {
        symbol: "frames".to_owned(),
        count: 7,
        seconds: 2.5,
    });
    for (sample, index) in first.recording.samples.iter_mut().zip(0..) {
        (sample.core, sample.is_waiting) = (index % 3, index % 5 == 0);
    }
    first.modules[ModuleId::MAIN].path = "gone/image".to_owned();
    assert!(first.folded().keys().any(|it| it.split(';').count() > 5));
    let bytes = saved(&first);
    assert!(is_recording(&bytes));
    for main in [FIRMWARE, ""] {
        let again = read(&bytes, modules(main, &[]));
        assert_eq!(again.modules.main_image().is_some(), !main.is_empty());
        assert_eq!(again.recording.samples, first.recording.samples);
        assert_eq!(again.recording.threads, first.recording.threads);
        assert_eq!(again.recording.work, first.recording.work);
        assert_eq!(again.recording.cores, 3);
        assert_eq!(again.recording.findings, first.recording.findings);
        assert_eq!(again.folded(), first.folded());
        let sources = |found: &Read| {
            let offsets = Vec::from_iter((0..60).map(|it| address(FIRMWARE, "main") + 2 * it));
            let names = save::names::of(&found.modules[ModuleId::MAIN], &offsets);
            let extents = names.stored.symbols.iter().map(|it| it.start..it.end);
            (Vec::from_iter(extents), names.frames)
        };
        assert_eq!(sources(&again), sources(&first));
        assert_eq!(again.recording.unit.name(), "seconds");
    }
}

#[test]
fn rebuilt_firmware_is_known_by_its_code() {
    let bytes = saved(&firmware());
    assert!(refusal(&bytes, modules("testdata/firmware/image", &[])).contains("its code differs"));
}

#[test]
fn a_recording_of_the_first_version_stays_readable() {
    let found = read(
        include_bytes!("../../../testdata/perf/stored.pb.gz"),
        modules("", &[]),
    );
    assert_eq!(found.recording.samples, firmware().recording.samples);
    assert_eq!(found.recording.threads, firmware().recording.threads);
    assert_eq!(
        (&*found.recording.origin, found.message(FindingCode::Halted)),
        ("a GDB server", "for a moment")
    );
    assert_eq!(found.folded().values().sum::<f64>(), 221.25);
    assert!(
        found
            .folded()
            .contains_key("Unfinished;main;Exception;main;log_blocks;sensor_block")
    );
}

#[test]
fn a_later_version_is_refused() {
    let mut bytes = unpacked(&saved(&firmware()));
    let version = memchr::memmem::find(&bytes, b"\x08\x02\x12\x0ca GDB").unwrap();
    bytes[version + 1] = 3;
    assert!(refusal(&bytes, modules("", &[])).contains("newer rgprof"));
}

#[test]
fn a_cut_recording_keeps_its_first_samples() {
    let packed = saved(&firmware());
    let plain = unpacked(&packed);
    for cut in [&packed[..packed.len() - 40], &plain[..plain.len() - 100]] {
        assert!(refusal(cut, modules("", &[])).contains("--salvage"));
        let samples = try_read(cut, modules("", &[]), true)
            .unwrap()
            .unwrap()
            .recording
            .samples;
        assert!(samples.len() > 30 && firmware().recording.samples.starts_with(&samples));
    }
}

/// One sample with `values`, whose frames are an address in the library and a bare name.
fn foreign(types: &[(&str, &str)], values: &[i64]) -> Vec<u8> {
    let mut profile = proto::Profile::default();
    let strings = ["", SQUASH, "script.run", "thread", "worker"].into_iter();
    let strings = strings.chain(types.iter().flat_map(|it| [it.0, it.1]));
    profile.string_table = strings.map(String::from).collect();
    let places = (5..).step_by(2).take(types.len());
    profile.sample_type = places
        .map(|kind| proto::ValueType {
            kind,
            unit: kind + 1,
        })
        .collect();
    profile.mapping.push(proto::Mapping {
        id: 4,
        memory_start: 0x7000_0100,
        memory_limit: 0x7001_0000,
        file_offset: 0x100,
        filename: 1,
        ..Default::default()
    });
    profile.function.push(proto::Function {
        id: 9,
        name: 2,
        ..Default::default()
    });
    let address = 0x7000_0000 + address(SQUASH, "_ZN6squash3mixEjj");
    let line = vec![proto::Line {
        function_id: 9,
        line: 0,
    }];
    profile.location.push(proto::Location {
        id: 1,
        mapping_id: 4,
        address,
        line: Vec::new(),
    });
    profile.location.push(proto::Location {
        id: 2,
        line,
        ..Default::default()
    });
    profile.sample.push(proto::Sample {
        location_id: vec![1, 2],
        value: values.to_vec(),
        label: vec![proto::Label {
            key: 3,
            text: 4,
            ..Default::default()
        }],
    });
    profile.encode_to_vec()
}

#[test]
fn another_tools_profile_gives_its_time_else_its_samples() {
    let (calls, samples) = (("calls", "count"), ("samples", "count"));
    for (types, values, unit, count, weight) in [
        (
            &[("cpu", "milliseconds"), samples][..],
            &[500, 5][..],
            "seconds",
            5,
            0.5,
        ),
        (&[samples, calls], &[5, 70], "samples", 5, 5.0),
        (
            &[samples],
            &[20_000_000_000],
            "samples",
            20_000_000_000,
            2e10,
        ),
        (
            &[("objects", "count"), ("space", "bytes")],
            &[2, 64],
            "bytes",
            1,
            64.0,
        ),
    ] {
        let plain = foreign(types, values);
        for bytes in [gzip(&plain), plain] {
            assert!(!is_recording(&bytes));
            let found = read(&bytes, modules("", &[]));
            found.assert_stacks(&[("script.run;_ZN6squash3mixEjj", weight)]);
            assert_eq!(
                (
                    found.recording.unit.name(),
                    found.recording.samples[0].count
                ),
                (unit, count)
            );
            assert_eq!(found.recording.threads[0].name, "worker");
        }
    }
}

#[test]
fn a_difference_and_a_profile_of_another_program_are_refused() {
    let samples = [("samples", "count")];
    assert!(refusal(&foreign(&samples, &[-3]), modules("", &[])).contains("--diff"));
    let found = refusal(&foreign(&samples, &[3]), modules(MILL, &[]));
    assert!(found.contains("its build id or its name"), "{found}");
}

/// [`foreign`] with a change, gzipped.
fn changed(change: impl FnOnce(&mut proto::Profile)) -> Vec<u8> {
    let mut profile = proto::Profile::decode(&*foreign(&[("samples", "count")], &[1])).unwrap();
    change(&mut profile);
    gzip(&profile.encode_to_vec())
}

#[test]
fn a_string_need_not_be_utf8() {
    let mut bytes = foreign(&[("samples", "count")], &[3]);
    let name = memchr::memmem::find(&bytes, b"script").unwrap();
    bytes[name + 3] = 0xef;
    read(&bytes, modules("", &[])).assert_stacks(&[("scr\u{fffd}pt.run;_ZN6squash3mixEjj", 3.0)]);
}

#[test]
fn a_unit_and_a_path_stay_on_their_line() {
    let found = read(&foreign(&[("a\nb", "count")], &[3]), modules("", &[]));
    assert_eq!(found.recording.unit.name(), "a\u{fffd}b");
    let found = read(
        &changed(|it| it.string_table[1] = "c\nd".into()),
        modules("", &[]),
    );
    assert!(
        found
            .message(FindingCode::TimeElsewhere)
            .contains("c\u{fffd}d was not found")
    );
}

#[test]
fn a_profile_may_start_with_its_samples_however_long_they_are() {
    for (depth, count) in [(1, 2000), (5000, 1)] {
        let sample = || proto::Sample {
            location_id: vec![2; depth],
            value: vec![1],
            label: Vec::new(),
        };
        let samples = proto::Profile {
            sample: Vec::from_iter(std::iter::repeat_with(sample).take(count)),
            ..Default::default()
        };
        let bytes = [
            gzip(&samples.encode_to_vec()),
            changed(|it| it.sample.clear()),
        ]
        .concat();
        assert_eq!(
            read(&bytes, modules("", &[])).recording.count(),
            count as u64
        );
    }
}

#[test]
fn a_small_file_that_asks_for_much_memory_is_refused() {
    let lines = |count| {
        (0..count)
            .map(|_| proto::Line {
                function_id: 9,
                line: 0,
            })
            .collect()
    };
    let deep = changed(|it| it.sample[0].location_id = vec![2; 300_000]);
    let inlined = changed(|it| {
        it.location[1].line = lines(1000);
        it.sample[0].location_id = vec![2; 1000];
    });
    for bytes in [deep, inlined] {
        assert!(refusal(&bytes, modules("", &[])).contains("more than the limit of 250000"));
    }
    let long_names = changed(|it| {
        it.string_table[2] = "x".repeat(16_000);
        it.location[1].line = lines(10_000);
    });
    let strings = changed(|it| it.string_table.resize(2 << 20, String::new()));
    let one_field = changed(|it| it.string_table[2] = "x".repeat(16 << 20));
    for bytes in [long_names, strings, one_field] {
        assert!(refusal(&bytes, modules("", &[])).contains("MiB of memory for a file of its size"));
    }
}

#[test]
fn a_recording_says_by_a_comment_or_an_older_finding_that_it_has_no_stacks() {
    let (mut newer, mut older) = (firmware(), firmware());
    newer.recording.paths = Paths::Absent;
    older.recording.findings = vec![Severity::Note.of(FindingCode::NoArcs, "no stacks")];
    for found in [newer, older] {
        let again = read(&saved(&found), modules("", &[]));
        assert_eq!(again.recording.paths, Paths::Absent);
    }
}

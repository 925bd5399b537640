use std::fs;
use std::io::Write;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::builder::{Builder, CYCLES, FLAGS, KERNEL, NO_USER_CHAINS, USER, pair, record, words};
use super::{MILL, Read, SQUASH, address, gzip, modules, read, refusal, try_read};
use crate::base::contents::Contents;
use crate::base::finding::FindingCode;
use crate::base::state::State;
use crate::demangle::{Demangler, Style};
use crate::image::Image;
use crate::import::ImportFormat;
use crate::recording::Paths;

pub(super) const BASE: u64 = 0x5500_0000;
pub(super) const MIX: &str = "_ZN6squash3mixEjj";
pub(super) const PACK: &str = "_ZN6squash4packEj";

fn recorded(name: &str) -> Vec<u8> {
    fs::read(format!("testdata/perf/{name}.data")).unwrap()
}

/// In `mix`, called by `pack`, with the library at `base`.
pub(super) fn in_mix(base: u64) -> [u64; 3] {
    [
        USER,
        base + address(SQUASH, MIX),
        base + address(SQUASH, PACK) + 9,
    ]
}

pub(super) fn one_process() -> Builder {
    let mut builder = Builder::new(&[CYCLES]);
    builder.exec(1, "one").map(1, BASE, SQUASH);
    builder
}

#[test]
fn each_share_is_perf_reports() {
    let short = |symbol: &str| {
        let mut name = Vec::new();
        Demangler::new(Style::Auto).write_full(symbol.as_bytes(), &mut name);
        let name = String::from_utf8(name).unwrap();
        let name = name.split('(').next().unwrap();
        name.trim_start_matches("unsigned int ").to_owned()
    };
    for name in ["chains", "dwarf"] {
        let folded = read(&recorded(name), modules("", &["testdata/perf"])).folded();
        let stacks = folded.keys().map(|it| it.split(';').map(short).collect());
        let stacks: Vec<Vec<_>> = stacks.collect();
        let percent = |has: &dyn Fn(&[String]) -> bool| {
            let all = stacks.iter().zip(folded.values());
            let chosen = all.filter(|it| has(it.0)).map(|it| it.1);
            100.0 * chosen.sum::<f64>() / folded.values().sum::<f64>()
        };
        let report = fs::read_to_string(format!("testdata/perf/{name}.tsv")).unwrap();
        // The way to `_start` leads through the C library of the machine that recorded.
        let rows: Vec<_> = report
            .lines()
            .filter(|it| !it.starts_with("_start"))
            .collect();
        assert!(rows.len() >= 10);
        for row in rows {
            let [function, own, total] = row.split('\t').collect::<Vec<_>>()[..] else {
                panic!("{row}");
            };
            let is_it = |name: &String| name == function;
            let ours = [
                percent(&|stack| stack.last().is_some_and(is_it)),
                percent(&|stack| stack.iter().any(is_it)),
            ];
            for (ours, theirs) in ours.into_iter().zip([own, total]) {
                let difference = ours - theirs.parse::<f64>().unwrap();
                assert!(difference.abs() < 0.01, "{name}: {row}: {ours}");
            }
        }
    }
}

#[test]
fn threads_have_their_last_names_and_the_program_comes_first() {
    let found = read(&recorded("chains"), modules("", &["testdata/perf"]));
    let threads = &found.recording.threads;
    let process = |name| &threads.iter().find(|it| it.name == name).unwrap().process;
    assert_eq!(process("packer"), process("checker"));
    assert_eq!(process("packer").as_ref().unwrap().0, "mill");
    assert!(
        threads
            .iter()
            .any(|it| it.name == "mill" && it.process != *process("packer"))
    );
    assert_eq!(found.modules.iter().next().unwrap().1.name(), "mill");
    assert_eq!(
        (found.recording.unit.name(), &*found.recording.origin),
        ("seconds", "perf, cpu-clock:u")
    );
    assert!(found.recording.samples.iter().all(|it| it.weight == 0.001));
}

#[test]
fn a_missing_library_keeps_its_name_and_gets_a_cure() {
    let found = read(&recorded("chains"), modules(MILL, &[]));
    assert!(
        found
            .folded()
            .keys()
            .any(|it| it.ends_with("_Z6packerPv;libsquash.so;libsquash.so"))
    );
    let message = found.message(FindingCode::TimeElsewhere);
    assert!(message.contains("/tmp/mill/libsquash.so (build id") && message.contains("--module"));
}

#[test]
fn mappings_follow_time_forks_and_exec() {
    let mut builder = one_process();
    builder.sample(1, 1, &in_mix(BASE)).fork(1, 2).fork(1, 3);
    builder
        .map_as(1, [BASE, 0x1000, 0], "/gone/libnew.so", 5)
        .exec(3, "three");
    builder
        .sample(1, 2, &in_mix(BASE))
        .sample(2, 4, &in_mix(BASE))
        .sample(3, 8, &in_mix(BASE));
    let expected = [
        (&*format!("{PACK};{MIX}"), 5.0),
        ("libnew.so;libnew.so", 2.0),
        ("Unfinished;[unknown]", 8.0),
    ];
    for bytes in [builder.file(), builder.pipe(), gzip(&builder.file())] {
        read(&bytes, modules("", &[])).assert_stacks(&expected);
    }
}

#[test]
fn a_mapping_that_another_processor_wrote_later_still_comes_first() {
    let mut builder = Builder::new(&[CYCLES]);
    builder.time = 100;
    builder.sample(1, 3, &in_mix(BASE)).end_round().time = 0;
    builder.map(1, BASE, SQUASH).end_round();
    read(&builder.file(), modules("", &[])).assert_stacks(&[(&format!("{PACK};{MIX}"), 3.0)]);
}

#[test]
fn a_kernel_without_names_is_one_frame_under_its_caller() {
    let text = 0xffff_ffff_8100_0000;
    let chain = [&[KERNEL, text + 9, text + 99][..], &in_mix(BASE)].concat();
    let bytes = one_process()
        .map_kernel("_text", text)
        .sample(1, 2, &chain)
        .file();
    read(&bytes, modules("", &[])).assert_stacks(&[(&format!("{PACK};{MIX};[kernel]"), 2.0)]);
}

#[test]
fn a_kernels_image_is_moved_to_where_its_landmark_ran() {
    let (text, start) = (0xffff_ffff_8100_0000_u64, address(MILL, "_start"));
    let main = text.wrapping_add(address(MILL, "main").wrapping_sub(start));
    let mut builder = Builder::new(&[CYCLES]);
    builder.build_id(
        "[kernel.kallsyms]",
        Image::open(MILL).unwrap().build_id().unwrap(),
    );
    let bytes = builder
        .map_kernel("_start", text)
        .sample(0, 2, &[KERNEL, main])
        .file();
    let found = read(&bytes, modules("", &[MILL]));
    found.assert_stacks(&[("main", 2.0)]);
    assert_eq!(found.recording.threads[0].state, State::Idle);
}

#[test]
fn a_file_without_a_build_id_that_is_newer_than_the_recording_is_doubted() {
    let bytes = one_process().sample(1, 1, &in_mix(BASE)).file();
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, &bytes).unwrap();
    let is_doubted = || {
        let contents = Contents::new(bytes.clone().into(), Some(file.path().into()));
        let found = crate::import::read(
            "file",
            ImportFormat::Perf,
            &contents,
            &mut modules("", &[]),
            Default::default(),
        );
        found
            .unwrap()
            .findings
            .iter()
            .any(|it| it.code == FindingCode::ImageMismatch)
    };
    assert!(!is_doubted());
    file.as_file().set_modified(std::time::UNIX_EPOCH).unwrap();
    assert!(is_doubted());
}

#[test]
fn chains_through_code_without_frame_pointers_are_cut_and_reported() {
    let [_, mix, pack] = in_mix(BASE);
    let found = read(
        &one_process().sample(1, 1, &[USER, mix, 77, pack]).file(),
        modules("", &[]),
    );
    found.assert_stacks(&[(&format!("Unfinished;{MIX}"), 1.0)]);
    assert!(
        found
            .message(FindingCode::ShortStacks)
            .contains("--call-graph dwarf")
    );
}

#[test]
fn chains_without_a_user_part_are_unfinished_unless_their_thread_is_the_kernels() {
    let ([_, mix, _], text) = (in_mix(BASE), 0xffff_ffff_8100_0000);
    let mut builder = one_process();
    builder
        .set(0, FLAGS, NO_USER_CHAINS)
        .sample_at(1, 1, [USER, mix], &[]);
    builder
        .sample(1, 2, &[KERNEL, text])
        .sample(9, 4, &[KERNEL, text]);
    let found = read(&builder.file(), modules("", &[]));
    found.assert_stacks(&[
        (&format!("Unfinished;{MIX}"), 1.0),
        ("Unfinished;[kernel]", 2.0),
        ("[kernel]", 4.0),
    ]);
    assert_eq!(found.recording.paths, Paths::KernelOnly);
    assert!(
        found
            .message(FindingCode::ShortStacks)
            .contains("without --kernel-callchains")
    );
}

#[test]
fn stacks_are_measured_if_they_are_unwound_or_only_an_ending_thread_lacks_its_user_part() {
    let mut builder = one_process();
    builder
        .sample(1, 1, &in_mix(BASE))
        .sample(1, 2, &[KERNEL, 0xffff_ffff_8100_0000]);
    let found = read(&builder.file(), modules("", &[]));
    found.assert_stacks(&[(&format!("{PACK};{MIX}"), 1.0), ("[kernel]", 2.0)]);
    let unwound = read(&recorded("dwarf"), modules("", &["testdata/perf"]));
    assert_eq!(
        [found, unwound].map(|it| it.recording.paths),
        [Paths::Measured; 2]
    );
}

#[test]
fn a_loss_that_perf_reports_twice_counts_once() {
    let mut builder = one_process();
    builder.sample(1, 1, &in_mix(BASE));
    builder
        .other(2, 0, &[&words(&[0, 3])])
        .other(13, 0, &[&words(&[3])]);
    let found = read(&builder.file(), modules("", &[]));
    assert!(
        found
            .message(FindingCode::LostSamples)
            .starts_with("3 samples (75%)")
    );
}

#[test]
fn a_cut_file_names_its_byte_and_salvage_keeps_what_is_whole() {
    let mut builder = one_process();
    builder
        .sample(1, 1, &in_mix(BASE))
        .sample(1, 2, &in_mix(BASE));
    let mut killed = builder.file();
    killed[48..56].fill(0);
    assert!(refusal(&killed, modules("", &[])).contains("perf is killed"));
    let salvaged = |bytes| try_read(bytes, modules("", &[]), true).unwrap().unwrap();
    salvaged(&killed).assert_stacks(&[(&format!("{PACK};{MIX}"), 3.0)]);
    for whole in [builder.file(), builder.pipe()] {
        let cut = &whole[..whole.len() - 5];
        let error = refusal(cut, modules("", &[]));
        assert!(error.contains(&format!("byte {};", cut.len())) && error.contains("--salvage"));
        let found = try_read(cut, modules("", &[]), true).unwrap().unwrap();
        found.assert_stacks(&[(&format!("{PACK};{MIX}"), 1.0)]);
        assert!(found.message(FindingCode::Truncated).contains("cut off"));
    }
}

#[test]
fn a_damaged_record_is_named_by_its_byte() {
    let mut builder = one_process();
    let at = builder.file().len();
    let mut bytes = builder.sample(1, 1, &in_mix(BASE)).file();
    bytes[at + 48..at + 56].fill(0xff);
    assert!(refusal(&bytes, modules("", &[])).contains(&format!("damaged at byte {at} ")));
}

#[test]
fn the_formats_of_tracepoints_may_follow_their_record_or_lie_inside_it() {
    let (size, formats) = (words(&[64]), [b'x'; 64]);
    let perfs = [record(66, 0, &size), formats.to_vec()].concat();
    let old_simpleperfs = record(66, 0, &[&size[..4], &formats].concat());
    for bytes in [perfs, old_simpleperfs] {
        let mut builder = one_process();
        builder.records.extend(bytes);
        let found = read(
            &builder.sample(1, 1, &in_mix(BASE)).file(),
            modules("", &[]),
        );
        found.assert_stacks(&[(&format!("{PACK};{MIX}"), 1.0)]);
    }
}

#[test]
fn records_that_cross_the_pieces_in_which_a_file_is_read_are_whole() {
    let mut builder = one_process();
    let trace = [record(71, 0, &words(&[600_000, 0])), vec![0; 600_000]].concat();
    let chain = in_mix(BASE);
    for round in 0..20_000 {
        if round == 9_000 {
            builder.records.extend(&trace);
        }
        builder.sample(1, 1, &chain);
    }
    let (bytes, file) = (builder.file(), tempfile::NamedTempFile::new().unwrap());
    fs::write(&file, &bytes).unwrap();
    for path in [None, Some(file.path().into())] {
        let (contents, mut modules) = (Contents::new(bytes.clone().into(), path), modules("", &[]));
        let (format, options) = (ImportFormat::Perf, Default::default());
        let recording =
            crate::import::read("file", format, &contents, &mut modules, options).unwrap();
        Read { recording, modules }.assert_stacks(&[(&format!("{PACK};{MIX}"), 20_000.0)]);
    }
}

#[test]
fn a_mapping_of_an_apk_is_one_of_the_library_that_is_stored_there() {
    let library = fs::read(SQUASH).unwrap();
    let mut zip = rawzip::ZipArchiveWriter::new(Vec::new());
    let (mut entry, config) = zip.new_file("lib/x86_64/libsquash.so").start().unwrap();
    let mut writer = config.wrap(&mut entry);
    writer.write_all(&library).unwrap();
    let (_, descriptor) = writer.finish().unwrap();
    entry.finish(descriptor).unwrap();
    let (apk, folder) = (zip.finish().unwrap(), tempfile::tempdir().unwrap());
    fs::write(folder.path().join("base.apk"), &apk).unwrap();

    let start = memchr::memmem::find(&apk, &library).unwrap() as u64;
    let mut builder = Builder::new(&[CYCLES]);
    builder.map_as(1, [BASE, 0x2000, start], "/data/app/demo/base.apk", 5);
    let bytes = builder.sample(1, 1, &in_mix(BASE)).file();
    read(&bytes, modules("", &[])).assert_stacks(&[("base.apk;base.apk", 1.0)]);
    read(&bytes, modules("", &[folder.path().to_str().unwrap()]))
        .assert_stacks(&[(&format!("{PACK};{MIX}"), 1.0)]);
}

#[test]
fn a_processors_trace_is_named_with_the_command_that_converts_it() {
    let mut builder = one_process();
    builder.records.extend(record(70, 0, &words(&[pair(3, 0)])));
    let error = refusal(&builder.file(), modules("", &[]));
    assert!(error.contains("an ETM trace") && error.contains("perf inject --itrace"));

    let mut by_simpleperf = builder.clone();
    by_simpleperf.features.insert(129, Vec::new());
    assert!(refusal(&by_simpleperf.file(), modules("", &[])).contains("simpleperf inject"));

    let found = read(
        &builder.sample(1, 1, &in_mix(BASE)).file(),
        modules("", &[]),
    );
    assert!(
        found
            .message(FindingCode::LostSamples)
            .contains("also holds an ETM trace")
    );
}

#[test]
fn a_big_endian_file_has_its_flags_the_other_way_round() {
    let words = |words: &[u64]| Vec::from_iter(words.iter().flat_map(|it| it.to_be_bytes()));
    let (has_rate, clock) = (1 << (63 - 10), 1 << 32 | 64);
    let file = [
        &b"2ELIFREP"[..],
        &words(&[104, 80, 104, 80, 184, 16, 0, 0, 0, 0, 0, 0]),
        &words(&[clock, 0, 250, 1, 0, has_rate, 0, 0, 0, 0]),
        &words(&[9 << 32 | 1 << 16 | 16, 0xffff_0000]),
    ];
    read(&file.concat(), modules("", &[])).assert_stacks(&[("[kernel]", 0.004)]);
}

#[test]
fn no_cut_of_a_real_file_passes_in_silence() {
    for name in ["chains", "dwarf"] {
        let whole = recorded(name);
        for length in (8..whole.len()).step_by(97) {
            assert!(
                refusal(&whole[..length], modules("", &[])).contains("cut off"),
                "{length}"
            );
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 100,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn damage_leaves_an_error_or_a_sound_recording(
        edits in prop::collection::vec((0..700_usize, any::<u8>()), 1..6),
    ) {
        let mut bytes = one_process().fork(1, 2).sample(2, 1, &in_mix(BASE)).build_id("a", b"b").file();
        let length = bytes.len();
        edits.into_iter().for_each(|(at, byte)| bytes[at % length] = byte);
        if let Ok(Some(found)) = try_read(&bytes, modules("", &[]), true) {
            let threads = found.recording.threads.len() as u32;
            prop_assert!(found.recording.samples.iter().all(|it| it.thread < threads));
            prop_assert!(found.folded().values().all(|weight| weight.is_finite()));
        }
    }
}

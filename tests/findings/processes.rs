//! Time that went to other code or other processes, and files that do not add up.

use crate::support::edited::{Edited, histogram};
use crate::support::gmon::Layout;
use crate::support::{run, scratch};
use crate::{assert_finds, assert_lacks};

#[test]
fn calls_into_the_programs_own_library_warn() {
    let check = run("habits/library", "--check image");
    let evidence = "40 calls left the image, so time is missing: it went to the program's \
                    libraries (libcodec.so)";
    assert_finds(&check, "warning: time-elsewhere", evidence);
    let check = run("habits/plugin", "--check image");
    assert_finds(&check, "warning: time-elsewhere", "dlopen");
}

#[test]
fn a_library_that_shows_no_calls_warns_if_the_image_has_little_time() {
    let mut case = Edited::of("habits/library");
    let end = case.profile.histograms[0].high;
    case.profile.arcs.retain(|arc| arc.to < end);
    let err = case.run("-b").err;
    assert!(
        err.contains("warning: time-elsewhere") && err.contains("libcodec.so"),
        "{err}"
    );
    case.sample(4, &[(case.address("main") + 8, 300)]);
    assert_finds(&case.run("--check"), "note: time-elsewhere", "libcodec.so");
    assert_lacks(&run("cpp", "--check image"), "time-elsewhere");
}

#[test]
fn a_called_function_outside_the_range_warns() {
    let mut case = Edited::of("firmware");
    let crc = case.address("crc32") & !3;
    case.profile.histograms = vec![histogram(crc, 0x8ac, 4, &[(crc + 16, 90), (crc + 20, 90)])];
    let check = case.run("--check");
    assert_finds(
        &check,
        "warning: time-elsewhere",
        "outside the sampled range",
    );
}

#[test]
fn a_probes_samples_are_in_a_rom_when_far_and_of_another_build_when_near() {
    let mut case = Edited::of("firmware");
    case.drop_arcs();
    let crc = case.address("crc32");
    for (address, heading, evidence) in [
        (
            0x1fff_0000,
            "warning: time-elsewhere",
            "37% of the samples are in code that has no symbol in the image, most at 0x1fff0000",
        ),
        (
            0x1400,
            "warning: image-mismatch",
            "37% of the samples are in no function",
        ),
    ] {
        let piece = |low: u64, count| histogram(low, low + 8, 2, &[(low, count)]);
        case.profile.histograms = vec![piece(crc, 630), piece(address, 370)];
        let check = case.run_on(&[&case.bytes(Layout::Tagged)], "--check");
        assert_finds(&check, heading, evidence);
    }
}

#[test]
fn forked_processes_warn_until_they_restart_the_profiler() {
    let all = "--check image gmon.out.1 gmon.out.2 gmon.out.3";
    assert_finds(
        &run("habits/forks", all),
        "warning: forked",
        "the sum includes them twice",
    );
    assert_lacks(&run("habits/forks-cured", all), "forked");
}

#[test]
fn runs_of_a_program_that_can_fork_are_not_its_children() {
    let folder = scratch("habits/forks", &["image", "gmon.out.1"]);
    std::fs::copy(
        folder.path().join("gmon.out.1"),
        folder.path().join("gmon.out.9"),
    )
    .unwrap();
    let check = run(folder.path(), "--check image gmon.out.1 gmon.out.9");
    assert_finds(&check, "note: forked", "can fork");
}

#[test]
fn one_file_of_a_program_that_forks_is_a_note() {
    let folder = scratch("habits/forks", &["image", "gmon.out.1"]);
    let check = run(folder.path(), "--check image gmon.out.1");
    assert_finds(&check, "note: forked", "pass them all as gmon.out.*");
    std::fs::rename(
        folder.path().join("gmon.out.1"),
        folder.path().join("gmon.out"),
    )
    .unwrap();
    assert_finds(
        &run(folder.path(), "--check image"),
        "note: forked",
        "GMON_OUT_PREFIX",
    );
}

#[test]
fn one_file_with_many_calls_and_no_samples_warns() {
    let mut case = Edited::of("habits/waits");
    let parent = case.bytes(Layout::Tagged);
    assert_lacks(&case.run_on(&[&parent, &parent], "--check"), "forked");
    case.profile.histograms[0].bins.clear();
    case.profile.arcs.truncate(1);
    case.profile.arcs[0].count = 25_000_000;
    let check = case.run_on(&[&parent, &case.bytes(Layout::Tagged)], "--check");
    assert_finds(
        &check,
        "warning: forked",
        "2 has 25000000 calls and 0 samples",
    );
}

#[test]
fn rates_that_differ_warn_unless_barely_or_overruled() {
    let mut case = Edited::of("firmware");
    let mut at = |rate| {
        case.profile.rate = rate;
        case.bytes(Layout::Tagged)
    };
    let (fast, nearly, slow) = (at(1000), at(990), at(100));
    let check = case.run_on(&[&fast, &slow], "--check --gnu");
    assert_finds(
        &check,
        "warning: mixed-rates",
        "2 states 100 Hz and 1 states 1000 Hz",
    );
    assert_finds(
        &case.run_on(&[&fast, &nearly], "--check"),
        "note: mixed-rates",
        "990 Hz",
    );
    assert_finds(
        &case.run_on(&[&fast, &slow], "--check --top"),
        "note: mixed-rates",
        "at its own rate",
    );
    assert_lacks(
        &case.run_on(&[&fast, &slow], "--check --rate 100"),
        "mixed-rates",
    );
}

#[test]
fn a_module_names_what_the_image_does_not() {
    let mut case = Edited::of("firmware");
    case.drop_arcs();
    let piece = |low: u64| histogram(low, low + 8, 2, &[(low, 500)]);
    let crc = case.address("crc32");
    case.profile.histograms = vec![piece(crc), piece(crc + 0x1000_0000)];
    let run = |flags| case.run_on(&[&case.bytes(Layout::Tagged)], flags).err;
    assert!(run("--top").contains("time-elsewhere"));
    assert_eq!(run("--top --module image@0x10000000"), "");
}

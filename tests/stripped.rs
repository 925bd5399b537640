//! Images without symbols or lines, and the files that have them.

mod support;

use std::fs;
use std::path::Path;

use support::{Run, fixture, run, scratch, stdout};
use tempfile::TempDir;

const STRIPPED: &str = "libs/armeabi-v7a/libfoo.so";
const WHOLE: &str = "obj/local/armeabi-v7a/libfoo.so";
const DEBUG_FILE: &str = "split/libfoo.debug";

/// Both the build id and the code start in the file where they do in memory.
const NOTE_TYPE: usize = 0xd4 + 8;
const BUILD_ID: std::ops::Range<usize> = 0xd4 + 16..0xd4 + 36;
const IN_THE_CODE: usize = 0x600;

fn read(name: &str) -> Vec<u8> {
    fs::read(fixture("stripped").join(name)).unwrap()
}

fn flipped(mut bytes: Vec<u8>, at: usize) -> Vec<u8> {
    assert_eq!(&bytes[NOTE_TYPE + 4..BUILD_ID.start], b"GNU\0");
    bytes[at] ^= 0x40;
    bytes
}

fn without_build_id(name: &str) -> Vec<u8> {
    flipped(read(name), NOTE_TYPE)
}

/// A folder with the profile and these files.
fn project(files: &[(&str, Vec<u8>)]) -> TempDir {
    let folder = scratch("stripped", &["gmon.out"]);
    for (name, bytes) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    folder
}

fn by_line(folder: impl AsRef<Path>, operands: &str) -> Run {
    run(folder, &format!("--precise -b -l {operands}"))
}

/// The report is that of the whole image, and one line names `twin`.
fn assert_used(ran: &Run, twin: &str) {
    assert_eq!(ran.out, by_line("stripped", WHOLE).out, "{}", ran.err);
    assert!(ran.out.contains("add_noise.isra.0 (foo.c:"));
    assert_eq!(ran.err.lines().count(), 1, "{}", ran.err);
    assert!(ran.err.replace('\\', "/").contains(twin), "{}", ran.err);
}

fn assert_refused(ran: &Run, phrases: &[&str]) {
    assert_eq!((ran.status, &*ran.out), (1, ""));
    for phrase in phrases {
        assert!(ran.err.contains(phrase), "{phrase}: {}", ran.err);
    }
}

#[test]
fn ndk_builds_twin_is_found_from_any_working_directory() {
    assert_used(&by_line("stripped", STRIPPED), WHOLE);
    assert_used(
        &by_line("stripped/libs/armeabi-v7a", "libfoo.so ../../gmon.out"),
        WHOLE,
    );
    let operands = format!("../stripped/{STRIPPED} ../stripped/gmon.out");
    assert_used(&by_line("cycles", &operands), WHOLE);

    let plain = |image| stdout("stripped", &format!("-b {image}"));
    assert_eq!(plain(STRIPPED), plain(WHOLE));
    assert_eq!(by_line("stripped", &format!("--quiet {STRIPPED}")).err, "");
}

#[test]
fn twins_are_found_where_gradle_and_debuggers_keep_them() {
    let id: String = (read(WHOLE)[BUILD_ID].iter().map(|b| format!("{b:02x}"))).collect();
    let by_id = format!(".build-id/{}/{}.debug", &id[..2], &id[2..]);
    let gradle = "app/build/intermediates";
    let packaged = format!("{gradle}/stripped_native_libs/debug/out/lib/armeabi-v7a/libfoo.so");
    for twin in [
        format!("{gradle}/merged_native_libs/debug/mergeLibs/out/lib/armeabi-v7a/libfoo.so"),
        format!("{gradle}/cxx/Debug/5z3x/obj/armeabi-v7a/libfoo.so"),
        format!("{gradle}/ndkBuild/debug/obj/local/armeabi-v7a/libfoo.so"),
        by_id,
        "libfoo.so.dbg".to_owned(),
    ] {
        for image in [&packaged, "pulled/libfoo.so"] {
            let folder = project(&[(image, read(STRIPPED)), (&twin, read(WHOLE))]);
            assert_used(&by_line(&folder, image), &twin);
        }
    }
}

#[test]
fn another_build_is_passed_over_and_named() {
    let stale = || flipped(read(WHOLE), BUILD_ID.start);
    let folder = project(&[(STRIPPED, read(STRIPPED)), (WHOLE, stale())]);
    let phrases = [
        "file `libs/armeabi-v7a/libfoo.so' has no symbols",
        "obj/local/<abi>/",
        "libfoo.so is another build (its build id is ",
        "--debug-file",
    ];
    assert_refused(&run(&folder, STRIPPED), &phrases);

    let earlier = "obj/local/armeabi/libfoo.so";
    let files = [
        (STRIPPED, read(STRIPPED)),
        (earlier, stale()),
        (WHOLE, read(WHOLE)),
    ];
    assert_used(&by_line(project(&files).path(), STRIPPED), WHOLE);
}

#[test]
fn without_build_ids_the_code_must_be_the_same() {
    let with_twin = |twin| project(&[(STRIPPED, without_build_id(STRIPPED)), (WHOLE, twin)]);
    assert_used(
        &by_line(with_twin(without_build_id(WHOLE)).path(), STRIPPED),
        WHOLE,
    );
    let rebuilt = flipped(without_build_id(WHOLE), IN_THE_CODE);
    assert_refused(
        &run(with_twin(rebuilt).path(), STRIPPED),
        &["its code differs"],
    );
}

#[test]
fn an_image_without_a_section_table_finds_its_twin() {
    let mut image = without_build_id(STRIPPED);
    image[32..36].fill(0);
    image[48..52].fill(0);
    let folder = project(&[(STRIPPED, image), (WHOLE, read(WHOLE))]);
    assert_used(&by_line(&folder, STRIPPED), WHOLE);
}

#[test]
fn a_debug_link_supplies_symbols_or_just_lines() {
    for image in ["split/no-symbols.so", "split/no-lines.so"] {
        assert_used(&by_line("stripped", image), DEBUG_FILE);
        // The debug file has no code, so -c shows that it is read from the image.
        let report = |image| stdout("stripped", &format!("--precise -b -c -z {image}"));
        assert_eq!(report(image), report(WHOLE));
    }
}

#[test]
fn without_a_build_id_a_debug_link_goes_by_its_checksum() {
    let image = ("libfoo.so", without_build_id("split/no-symbols.so"));
    let with = |bytes| project(&[image.clone(), (".debug/libfoo.debug", bytes)]);
    assert_used(
        &by_line(with(read(DEBUG_FILE)).path(), image.0),
        "libfoo.debug",
    );
    let changed = [read(DEBUG_FILE), vec![0]].concat();
    assert_refused(&run(with(changed).path(), image.0), &["checksum"]);
}

#[test]
fn gnus_reports_take_lines_only_from_where_gnu_does() {
    let has_lines = |folder: &TempDir, flags| {
        stdout(folder, &format!("-b -l {flags} {STRIPPED}")).contains("(foo.c:")
    };
    let with = |name, bytes| project(&[(STRIPPED, read("split/no-lines.so")), (name, bytes)]);
    let linked = "libs/armeabi-v7a/libfoo.debug";
    assert!(has_lines(&with(linked, read(DEBUG_FILE)), ""));
    let changed = [read(DEBUG_FILE), vec![0]].concat();
    for folder in [with(WHOLE, read(WHOLE)), with(linked, changed)] {
        assert!(!has_lines(&folder, ""));
        assert!(has_lines(&folder, "--precise"));
    }
}

#[test]
fn a_debug_file_named_by_hand_must_be_of_the_same_build() {
    let folder = project(&[
        ("libfoo.so", read(STRIPPED)),
        ("right", read(DEBUG_FILE)),
        ("stale", flipped(read(WHOLE), BUILD_ID.start)),
    ]);
    let with = |file| by_line(&folder, &format!("--debug-file {file} libfoo.so"));
    assert_eq!(with("right").out, by_line("stripped", WHOLE).out);
    assert_eq!(with("right").err, "");
    assert_refused(&with("stale"), &["stale: not the same build as libfoo.so"]);
    assert_refused(&with("libfoo.so"), &["has no symbols or lines"]);
    assert_refused(&with("absent"), &["absent: no such file"]);
}

#[test]
fn exported_functions_serve_precise_reports_alone() {
    let folder = project(&[("libfoo.so", read(STRIPPED))]);
    assert_refused(&run(&folder, "libfoo.so"), &["has no symbols"]);
    let ran = run(&folder, "--precise -b -p libfoo.so");
    assert_eq!(ran.status, 0);
    assert!(ran.err.contains("warning: libfoo.so is stripped"));
    assert!(ran.out.contains("  .text\n") && !ran.out.contains("add_noise"));
}

#[test]
fn a_listing_needs_no_twin() {
    let listing = ("nm", b"000004b8 T everything\n000008f0 T etext\n".to_vec());
    let folder = project(&[(STRIPPED, read(STRIPPED)), (WHOLE, read(WHOLE)), listing]);
    let ran = run(&folder, &format!("-b -p -S nm {STRIPPED}"));
    assert!(ran.out.contains("  everything\n"), "{}", ran.err);
    assert!(!ran.err.contains("stripped"), "{}", ran.err);
}

#[test]
fn what_dwz_moved_to_a_shared_file_is_read_from_there() {
    let report = stdout("stripped/dwz", "--precise -b -p -l -L image");
    assert!(report.contains("(/shared/by/dwz/"), "{report}");
}

//! `--module` with an APK, or another zip archive.

use std::io::Write;

use flate2::Compression;
use flate2::write::DeflateEncoder;
use rawzip::{CompressionMethod, ZipArchiveWriter};

use crate::support::{Run, run, scratch, stdout};
use crate::{STRIPPED, WHOLE, address, build_id, folder_of, pprof, read, rebuilt};

const STORED: CompressionMethod = CompressionMethod::STORE;
const DEFLATED: CompressionMethod = CompressionMethod::DEFLATE;
const ENTRY: &str = "lib/armeabi-v7a/libfoo.so";
const ON_DEVICE: &str = "/data/app/demo/base.apk!/lib/armeabi-v7a/libfoo.so";
/// A static function, whose name stripping removes.
const STATIC: &str = "add_noise";
const NAMED: &str = "add_noise.isra.0 1\n";

fn zip(method: CompressionMethod, entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = ZipArchiveWriter::new(Vec::new());
    for &(name, bytes) in [("AndroidManifest.xml", &b"<manifest/>"[..])]
        .iter()
        .chain(entries)
    {
        let file = archive.new_file(name).compression_method(method);
        let (mut entry, config) = file.start().unwrap();
        let packer: Box<dyn Write> = match method {
            DEFLATED => Box::new(DeflateEncoder::new(&mut entry, Compression::new(2))),
            _ => Box::new(&mut entry),
        };
        let mut writer = config.wrap(packer);
        writer.write_all(bytes).unwrap();
        let (_, descriptor) = writer.finish().unwrap();
        entry.finish(descriptor).unwrap();
    }
    archive.finish().unwrap()
}

fn apk_of(library: &str) -> Vec<u8> {
    zip(STORED, &[(ENTRY, &read(library))])
}

/// One sample in a function of the library.
fn sampled(path: &str, function: &str) -> Vec<u8> {
    let whole = read(WHOLE);
    pprof(&[(path, build_id(&whole), address(&whole, function))])
}

/// Gives the folded stacks of `recording`, with these files at hand.
fn folded(recording: Vec<u8>, files: &[(&str, Vec<u8>)], flags: &str) -> Run {
    let folder = folder_of(files.iter().cloned().chain([("recording", recording)]));
    run(
        &folder,
        &format!("recording {flags} --no-inlines --export folded"),
    )
}

fn assert_refused(ran: &Run, phrase: &str) {
    assert_eq!((ran.status, &*ran.out), (1, ""), "{}", ran.err);
    assert!(ran.err.contains(phrase), "{phrase}: {}", ran.err);
}

#[test]
fn a_library_is_found_by_its_build_id_however_it_is_packed_and_named() {
    let (whole, other) = (read(WHOLE), read("perf/libsquash.so"));
    for (method, entry, path) in [
        (STORED, ENTRY, ON_DEVICE),
        (DEFLATED, ENTRY, "/data/app/demo/lib/arm/libfoo.so"),
        (
            DEFLATED,
            "base/lib/armeabi-v7a/libfoo.so",
            "base.apk!libfoo.so",
        ),
        (DEFLATED, "armeabi-v7a/libfoo.so.dbg", ON_DEVICE),
    ] {
        let apk = zip(method, &[("lib/x86_64/libfoo.so", &other), (entry, &whole)]);
        for flag in ["--module out/app.apk", "--module out"] {
            let ran = folded(sampled(path, STATIC), &[("out/app.apk", apk.clone())], flag);
            assert_eq!((&*ran.out, &*ran.err), (NAMED, ""), "{entry} {flag}");
        }
    }
}

#[test]
fn without_a_build_id_the_recorded_folder_chooses_among_namesakes() {
    let (whole, other) = (read(WHOLE), read("perf/libsquash.so"));
    let apk = zip(
        DEFLATED,
        &[("lib/arm64-v8a/libfoo.so", &other), (ENTRY, &whole)],
    );
    let recording = pprof(&[(ON_DEVICE, Vec::new(), address(&whole, STATIC))]);
    assert_eq!(
        folded(recording, &[("app.apk", apk)], "--module app.apk").out,
        NAMED
    );
}

#[test]
fn a_recording_of_perf_is_the_same_from_an_apk_as_from_a_folder() {
    let [mill, squash] = ["perf/mill", "perf/libsquash.so"].map(read);
    let apk = zip(
        DEFLATED,
        &[("assets/mill", &mill), ("lib/x86_64/libsquash.so", &squash)],
    );
    let folder = folder_of([("app.apk", apk), ("dwarf.data", read("perf/dwarf.data"))]);
    let unpacked = scratch("perf", &["mill", "libsquash.so", "dwarf.data"]);
    assert_eq!(
        stdout(&folder, "dwarf.data --module app.apk --export folded"),
        stdout(&unpacked, "dwarf.data --module . --export folded")
    );
}

#[test]
fn an_apk_at_its_recorded_path_needs_no_flag() {
    for path in [&format!("base.apk!/{ENTRY}"), "base.apk!libfoo.so"] {
        let files = [("base.apk", apk_of(WHOLE))];
        assert_eq!(
            folded(sampled(path, STATIC), &files, "--within libfoo").out,
            NAMED
        );
    }
}

#[test]
fn a_stripped_library_gives_its_exports_and_its_code() {
    let recording = sampled(ON_DEVICE, "box_blur");
    let folder = folder_of([("app.apk", apk_of(STRIPPED)), ("recording", recording)]);
    let code = stdout(&folder, "recording --module app.apk --code=box_blur");
    assert!(code.contains("box_blur") && code.contains("push"), "{code}");
}

#[test]
fn a_stripped_library_joins_its_twin() {
    let symbols = zip(
        DEFLATED,
        &[("libfoo.so.dbg", &read("stripped/split/libfoo.debug"))],
    );
    let (apk, of_gradle) = (
        "app/build/outputs/apk/app.apk",
        "app/build/intermediates/cxx/a/libfoo.so",
    );
    for (twin, flag) in [
        (("symbols.zip", symbols), "--module symbols.zip"),
        ((of_gradle, read(WHOLE)), ""),
    ] {
        let (files, flags) = (
            [(apk, apk_of(STRIPPED)), twin],
            format!("--module {apk} {flag}"),
        );
        let ran = folded(sampled(ON_DEVICE, STATIC), &files, &flags);
        assert_eq!((&*ran.out, &*ran.err), (NAMED, ""));
    }
}

#[test]
fn a_library_in_an_apk_is_the_image_of_a_gmon_out() {
    let folder = folder_of([
        ("app.apk", apk_of(WHOLE)),
        ("gmon.out", read("stripped/gmon.out")),
    ]);
    assert_eq!(
        stdout(&folder, &format!("app.apk!/{ENTRY} -b")),
        stdout("stripped", "obj/local/armeabi-v7a/libfoo.so -b")
    );
    assert_refused(&run(&folder, "app.apk"), "app.apk!/lib/ABI/NAME.so");
    assert_refused(
        &run(&folder, "app.apk!/libfoo.so"),
        &format!("app.apk!/{ENTRY}"),
    );
    let ran = run(&folder, &format!("app.apk!/{ENTRY} --top --module app.apk"));
    assert!(
        ran.err
            .contains("was not used: this profile does not list the files"),
        "{}",
        ran.err
    );
}

#[test]
fn an_apk_that_adds_nothing_is_told_why() {
    let whole = read(WHOLE);
    for (entry, library, flag, cause) in [
        (
            ENTRY,
            rebuilt(&whole, 1),
            "",
            "libfoo.so is not the build that ran (its build id is",
        ),
        (
            "lib/libbar.so",
            rebuilt(&whole, 1),
            "",
            "none of its files matches a build",
        ),
        (
            ENTRY,
            read(STRIPPED),
            "--module whole.so",
            "libfoo.so is taken from whole.so",
        ),
    ] {
        let files = [
            ("app.apk", zip(STORED, &[(entry, &library)])),
            ("whole.so", whole.clone()),
        ];
        let ran = folded(
            sampled(ON_DEVICE, STATIC),
            &files,
            &format!("--module app.apk {flag}"),
        );
        let mut notes = ran.err.lines();
        let note = notes.find(|it| it.contains("--module app.apk was not used"));
        assert!(
            note.is_some_and(|it| it.contains(cause)),
            "{cause}: {}",
            ran.err
        );
    }
}

#[test]
fn an_apk_that_cannot_serve_is_refused_if_it_is_named_and_passed_over_in_a_folder() {
    let (apk, whole) = (apk_of(WHOLE), read(WHOLE));
    let mut flipped = apk.clone();
    flipped[apk.len() / 2] ^= 1;
    let bomb = [&whole[..], &vec![0; 65 << 20]].concat();
    let mut claims_much = zip(DEFLATED, &[(ENTRY, &whole)]);
    let record = memchr::memmem::rfind(&claims_much, b"PK\x01\x02").unwrap();
    claims_much[record + 24..][..4].copy_from_slice(&(1_u32 << 31).to_le_bytes());
    for (bytes, cause) in [
        (
            apk[..apk.len() / 2].to_vec(),
            "app.apk: the archive is cut off or damaged",
        ),
        (flipped, "libfoo.so: the archive is cut off or damaged"),
        (claims_much, "would unpack to 2147483648 bytes"),
        (zip(DEFLATED, &[(ENTRY, &bomb)]), "and its limit is"),
        (
            zip(CompressionMethod::new(12), &[(ENTRY, &whole)]),
            "is packed with",
        ),
    ] {
        let files = [("out/app.apk", bytes)];
        assert_refused(
            &folded(sampled(ON_DEVICE, STATIC), &files, "--module out/app.apk"),
            cause,
        );
        let ran = folded(sampled(ON_DEVICE, STATIC), &files, "--module out");
        assert!(
            ran.status == 0 && ran.err.contains(cause),
            "{cause}: {}",
            ran.err
        );
    }
}

#[test]
fn a_library_that_did_not_run_is_not_unpacked() {
    let whole = read(WHOLE);
    let mut apk = zip(
        STORED,
        &[(ENTRY, &whole), ("lib/x86/libfoo.so", &rebuilt(&whole, 1))],
    );
    let in_the_second = apk.len() - whole.len() / 4;
    apk[in_the_second] ^= 1;
    let ran = folded(
        sampled(ON_DEVICE, STATIC),
        &[("app.apk", apk)],
        "--module app.apk",
    );
    assert_eq!((&*ran.out, &*ran.err), (NAMED, ""));
}

#[test]
fn only_one_part_of_a_split_app_needs_libraries() {
    let files = [
        ("app/base.apk", zip(DEFLATED, &[])),
        ("app/split_config.apk", apk_of(WHOLE)),
    ];
    let with = |flag| folded(sampled(ON_DEVICE, STATIC), &files, flag);
    assert_eq!(with("--module app").out, NAMED);
    assert_refused(
        &with("--module app/base.apk"),
        "base.apk: has no native libraries",
    );
    assert_refused(
        &with("--module app/split_config.apk@0x1000"),
        "has no address",
    );
}

//! Inputs from which no table can be right.

use std::fs;

use tempfile::TempDir;

use super::support::edited::Edited;
use super::support::{fixture, run, scratch, stdout};

const REBUILT: &str = "thumb-O2/image thumb-Os/gmon.out";

#[test]
fn another_build_gets_no_table_without_force() {
    for flags in [
        "",
        "-b -p",
        "-r",
        "--precise",
        "--top",
        "--call-paths",
        "--export csv",
        "--export html",
    ] {
        let refused = run("counted", &format!("{REBUILT} {flags}"));
        assert_eq!((refused.status, &*refused.out), (1, ""), "{flags}");
        assert!(refused.err.contains("not the build that ran") && refused.err.contains("--force"));
        let forced = run("counted", &format!("{REBUILT} {flags} --force --quiet"));
        assert!(forced.status == 0 && !forced.out.is_empty(), "{flags}");
        assert!(
            forced.err.contains("--force overrode"),
            "{flags}: {}",
            forced.err
        );
    }
    for flags in [
        "--top",
        "--export json",
        "--export dot",
        "--export callgrind",
        "--export flamegraph",
    ] {
        assert!(
            stdout("counted", &format!("{REBUILT} {flags} --force")).contains("--force"),
            "{flags}"
        );
    }
    assert!(stdout("counted", &format!("{REBUILT} -b --gnu")).starts_with("Flat profile"));
    assert!(stdout("counted", &format!("{REBUILT} -i")).contains("histogram record"));
    for flags in ["--check", "--check -b -p", "--check --top"] {
        let check = run("counted", &format!("{REBUILT} {flags}"));
        assert!(
            check.status == 2 && check.out.starts_with("image "),
            "{flags}"
        );
    }
}

#[test]
fn a_range_that_a_port_or_a_converter_chose_is_only_suspect() {
    for (name, bin_bytes) in [("firmware", 4), ("cycles", 8)] {
        let mut case = Edited::of(name);
        case.profile.histograms[0].high -= 64;
        case.sample(bin_bytes, &[(case.address("main") + 8, 200)]);
        let report = case.run("-b");
        assert!(
            report.status == 0 && report.err.contains("warning: image-mismatch"),
            "{}",
            report.err
        );
    }
}

/// A field of a protocol buffer, of under 128 bytes.
fn field(number: u8, contents: &[u8]) -> Vec<u8> {
    [&[number << 3 | 2, contents.len() as u8], contents].concat()
}

/// A pprof file that gives the functions `a`, `b` and so on these amounts, and counts no samples.
fn write_pprof(folder: &TempDir, name: &str, [kind, unit]: [&str; 2], amounts: &[u8]) {
    let mut bytes = field(1, &[8, 1, 16, 2]);
    for (&amount, id) in amounts.iter().zip(1..) {
        bytes.extend(field(2, &[8, id, 16, amount]));
        bytes.extend(field(4, &[&[8, id], &*field(4, &[8, id])].concat()));
        bytes.extend(field(5, &[8, id, 16, id + 2]));
    }
    for text in ["", kind, unit, "a", "b", "c"] {
        bytes.extend(field(6, text.as_bytes()));
    }
    fs::write(folder.path().join(name), bytes).unwrap();
}

#[test]
fn unlike_profiles_are_neither_added_nor_compared() {
    let folder = scratch("recorded", &["rgprof.pb.gz"]);
    for (kind, unit) in [
        ("cpu", "seconds"),
        ("delay", "seconds"),
        ("inuse", "bytes"),
        ("alloc", "bytes"),
    ] {
        write_pprof(&folder, kind, [kind, unit], &[30]);
        // An export keeps what it measures.
        stdout(&folder, &format!("{kind} --export pprof -o {kind}.pb.gz"));
        stdout(&folder, &format!("{kind} --diff {kind}.pb.gz"));
    }
    stdout(&folder, "rgprof.pb.gz --export pprof -o target.pb.gz");
    stdout(&folder, "rgprof.pb.gz --diff target.pb.gz");
    for [a, b] in [
        ["cpu", "delay"],
        ["inuse", "alloc"],
        ["cpu", "delay.pb.gz"],
        ["cpu", "target.pb.gz"],
    ] {
        for files in [format!("{a} {b}"), format!("{a} --diff {b}")] {
            let refused = run(&folder, &files);
            assert_eq!((refused.status, &*refused.out), (1, ""), "{files}");
            assert!(refused.err.contains("unlike-inputs"), "{}", refused.err);
            assert!(stdout(&folder, &format!("{files} --force")).starts_with("--force overrode"));
        }
    }
}

#[test]
fn a_gmon_out_is_compared_with_its_export_but_with_no_recording() {
    let folder = scratch("firmware", &["image", "gmon.out"]);
    stdout(&folder, "image --export pprof -o old.pb.gz");
    stdout(&folder, "image --diff old.pb.gz --fail-above 1");
    let recording = fixture("recorded/rgprof.pb.gz");
    let files = format!(
        "image --diff {} --diff-image {}",
        recording.display(),
        fixture("recorded/image").display()
    );
    assert!(
        run(&folder, &files)
            .err
            .starts_with("rgprof: unlike-inputs")
    );
}

#[test]
fn amounts_without_counts_are_exact() {
    let folder = tempfile::tempdir().unwrap();
    write_pprof(&folder, "short", ["cpu", "seconds"], &[10, 1]);
    write_pprof(&folder, "long", ["cpu", "seconds"], &[30, 1]);
    write_pprof(&folder, "three", ["cpu", "ms"], &[70, 16, 14]);
    assert_eq!(run(&folder, "long --diff short --fail-above 5").status, 2);
    assert_eq!(run(&folder, "long --diff long --fail-above 0").status, 0);
    assert_eq!(
        stdout(&folder, "three --export folded"),
        "a 70\nb 16\nc 14\n"
    );
    let top = stdout(&folder, "three");
    assert!(top.contains("100 ms\n") && !top.contains('±'), "{top}");
}

#[test]
fn a_module_that_adds_nothing_gets_a_word() {
    let idle = |flags: &str| run("perf", flags).err.contains("was not used");
    assert!(!idle("mill chains.data --module libsquash.so") && !idle("chains.data --module ."));
    assert!(
        idle("mill chains.data --module ../cycles/image") && idle("chains.data --module ../cpp")
    );
    for flags in ["-b", "--top"] {
        assert!(idle(&format!(
            "../cycles/image ../cycles/gmon.out --module mill@0x7000000 {flags}"
        )));
    }
}

//! gprof's reports, where GNU's rules misplace much.

use std::collections::BTreeMap;
use std::fs;

use super::flat_rows;
use super::support::edited::Edited;
use super::support::gmon::Layout;
use super::support::{fixture, run, stdout};

#[test]
fn only_what_was_misplaced_moves_and_one_line_says_so() {
    let gnu = fs::read_to_string(fixture("android/golden/001.txt")).unwrap();
    let corrected = run("android", "-b image");
    let mut expected = flat_rows(&gnu);
    let misplaced = expected.remove("frame_dummy").unwrap();
    expected.insert("add_noise.isra.0".to_owned(), misplaced);
    assert_eq!(flat_rows(&corrected.out), expected);
    assert!(corrected.out.lines().take(5).eq(gnu.lines().take(5)));
    let [line] = corrected.err.lines().collect::<Vec<_>>()[..] else {
        panic!("{}", corrected.err);
    };
    assert!(
        line.contains("add_noise.isra.0") && line.contains("--gnu") && !line.contains("warning")
    );
    assert_eq!(run("android", "--check image").status, 0);
}

#[test]
fn corrected_calls_are_those_that_the_program_counted() {
    for build in ["x86_64-O2", "thumb-O2", "aarch64-O2"] {
        let folder = fixture("counted").join(build);
        let (mut truth, mut found) = (BTreeMap::<_, u64>::new(), BTreeMap::<_, u64>::new());
        for row in fs::read_to_string(folder.join("calls.tsv"))
            .unwrap()
            .lines()
        {
            let [caller, callee, count] = row.split('\t').collect::<Vec<_>>()[..] else {
                panic!("{row}");
            };
            // The flat profile leaves out a function's calls of itself.
            if caller != callee {
                *truth.entry(callee.to_owned()).or_default() += count.parse::<u64>().unwrap();
            }
        }
        for (name, (_, calls)) in flat_rows(&stdout(&folder, "-b -p image")) {
            *found
                .entry(name.split('.').next().unwrap().to_owned())
                .or_default() += calls;
        }
        found.retain(|_, calls| *calls > 0);
        assert_eq!(found, truth, "{build}");
    }
}

#[test]
fn a_symspec_takes_clones_with_it_in_every_report() {
    for flags in ["-Padd_noise", "-Padd_noise -l", "-Zadd_noise"] {
        let report = stdout("android", &format!("-b {flags} image"));
        assert!(report.contains("box_blur"), "{report}");
        assert!(
            !report.contains("add_noise") && !report.contains("frame_dummy"),
            "{report}"
        );
    }
    let only = flat_rows(&stdout("android", "-b -padd_noise image"));
    assert_eq!(Vec::from_iter(only.keys()), ["add_noise.isra.0"]);
}

#[test]
fn a_stub_has_a_row_and_goes_with_its_function() {
    let mut case = Edited::of("habits/library");
    let stub = case.stub_address();
    case.sample(4, &[(stub, 400), (case.address("main") + 8, 600)]);
    let rows = flat_rows(&case.run("-b -p").out);
    let (name, _) = rows.iter().find(|it| it.1.0 == 4.0).unwrap();
    let function = name.strip_suffix("@plt").unwrap();
    let without = case.run(&format!("-b -P{function}")).out;
    assert!(
        without.contains("100.00      6.00     6.00") && !without.contains("_init"),
        "{without}"
    );
    assert_eq!(flat_rows(&case.run("-b -p --gnu").out)["_init"].0, 4.0);
}

#[test]
fn calls_of_inlined_functions_are_not_their_hosts() {
    let calls =
        |flags| flat_rows(&stdout("habits/lto", &format!("-b -p {flags} image")))["sweep"].1;
    assert_eq!([calls(""), calls("--precise"), calls("--gnu")], [1, 1, 31]);
}

#[test]
fn an_image_that_is_only_suspected_still_has_its_calls_corrected() {
    let mut case = Edited::of("habits/lto");
    // With bins of another size than glibc's, a wrong end proves nothing.
    case.profile.histograms[0].high += 0x400;
    // Samples would now be misplaced, and call for the correction by themselves.
    case.profile.histograms[0].bins.clear();
    let run = case.run("-b -p");
    assert!(
        run.err.contains("may not be the build that ran"),
        "{}",
        run.err
    );
    let row = run.out.lines().find(|it| it.ends_with(" sweep")).unwrap();
    assert_eq!(row.split_whitespace().nth(3), Some("1"), "{row}");
}

#[cfg(unix)]
#[test]
fn the_name_gprof_implies_gnu() {
    let (folder, gnu) = (
        tempfile::tempdir().unwrap(),
        stdout("android", "-b --gnu image"),
    );
    for (name, is_gnu) in [
        ("gprof", true),
        ("arm-none-eabi-gprof", true),
        ("mygprof", false),
    ] {
        let link = folder.path().join(name);
        std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_rgprof"), &link).unwrap();
        let mut command = std::process::Command::new(link);
        command
            .current_dir(fixture("android"))
            .args(["-b", "image"]);
        assert_eq!(
            super::support::Run::from(command.output().unwrap()).out == gnu,
            is_gnu,
            "{name}"
        );
    }
}

#[test]
fn gnu_keeps_its_reading_of_a_shift_a_rate_of_0_and_a_cut_arc() {
    let mut shifted = Edited::of("cycles");
    shifted.profile.shift(0x5555_5555_4000_u64.wrapping_neg());
    assert_eq!(shifted.run("-b").out, stdout("cycles", "-b image"));
    let as_gnu = shifted.run("-b -p --gnu").out;
    assert!(as_gnu.starts_with("Flat profile") && flat_rows(&as_gnu).is_empty());

    let mut without_rate = Edited::of("cycles");
    without_rate.profile.rate = 0;
    assert!(without_rate.run("-b").out.contains("as 1 samples"));
    let as_gnu = without_rate.run("-b --gnu").out;
    assert!(as_gnu.contains("as inf seconds") && !as_gnu.contains("/call"));

    let case = Edited::of("firmware");
    let whole = case.bytes(Layout::Bsd44);
    let cut = &whole[..whole.len() - 5];
    let statuses = ["-b", "-b --gnu"].map(|flags| case.run_on(&[cut], flags).status);
    assert_eq!(statuses, [1, 0]);
}

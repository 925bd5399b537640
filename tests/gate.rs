//! `--diff`, and the gate on it. `src/model/diff/tests.rs` measures its rates of error.

mod support;

use std::fs;

use serde_json::Value;
use support::edited::Edited;
use support::gmon::Layout;
use support::synthetic::{self, name};
use support::{Run, fixture, rgprof, run, scratch, stdout};
use tempfile::TempDir;

/// A folder with a generated `image`.
fn program(functions: u64) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("image"), synthetic::image(functions)).unwrap();
    folder
}

const FEW: u64 = 4;

/// A profile of [`FEW`] functions, in which the first calls the others.
fn write(folder: &TempDir, file: &str, samples: &[u64], calls: &[u64]) {
    let calls = (1..).zip(calls).map(|(callee, &count)| (0, callee, count));
    let samples = (0..).zip(samples.iter().copied());
    let profile = synthetic::profile(
        FEW,
        calls.filter(|call| call.2 > 0),
        samples.filter(|bin| bin.1 > 0),
    );
    fs::write(folder.path().join(file), profile).unwrap();
}

fn rows(text: &str) -> Vec<&str> {
    let rows = text.lines().skip(3);
    rows.take_while(|row| !row.is_empty()).collect()
}

/// The arguments for five runs of `new` against five of `base`.
fn five_runs(new: &str, base: &str) -> String {
    let files = (1..=5).map(|run| format!(" {new}.{run} --diff {base}.{run}"));
    format!("--runs{}", String::from_iter(files))
}

/// Real runs of a C++ program on a busy host, after one change to it.
fn gate_on(change: &str, flags: &str) -> Run {
    let runs = five_runs(change, "base");
    let arguments = format!("{change} {runs} --diff-image base --fail-above 5 {flags}");
    run("gate", &arguments)
}

#[test]
fn a_planted_slowdown_trips_the_gate_and_a_second_run_does_not() {
    let slow = "slow/image slow/gmon.out --diff gmon.out --diff-image image --fail-above";
    let tripped = run("cycles", &format!("{slow} 5"));
    assert_eq!(tripped.status, 2);
    assert!(tripped.err.contains("hash_text grew by"));
    assert!(
        rows(&tripped.out)[1].contains("slower") && rows(&tripped.out)[1].ends_with("hash_text")
    );
    assert_eq!(run("cycles", &format!("{slow} 90")).status, 0);
    let exported = run("cycles", &format!("{slow} 5 --export json"));
    assert_eq!(exported.status, 2);
    assert!(serde_json::from_str::<Value>(&exported.out).is_ok());

    for (new, base) in [("gmon.out", "gmon-2.out"), ("gmon-2.out", "gmon.out")] {
        let text = stdout(
            "cycles",
            &format!("image {new} --diff {base} --fail-above 0"),
        );
        assert!(text.contains("noise") && !text.contains("slower"));
    }
}

#[test]
fn chance_among_thousands_of_functions_does_not_trip_the_gate() {
    const FUNCTIONS: u64 = 2000;
    let folder = program(FUNCTIONS);
    let mut state = 1_u64;
    for file in ["0", "1", "2", "3", "4"] {
        let mut counts = vec![0; FUNCTIONS as usize];
        for _ in 0..FUNCTIONS * 100 {
            state = state
                .wrapping_mul(6_364_136_223_846_793_005)
                .wrapping_add(1);
            counts[((state >> 33) % FUNCTIONS) as usize] += 1;
        }
        let profile = synthetic::profile(FUNCTIONS, [], (0..).zip(counts));
        fs::write(folder.path().join(file), profile).unwrap();
        stdout(
            folder.path(),
            &format!("image {file} --diff 0 --fail-above 0"),
        );
    }
}

#[test]
fn a_diff_compares_times_across_rates_and_clones_with_their_origin() {
    let folder = scratch("android", &["image", "gmon.out"]);
    let mut base = Edited::of("android");
    base.rename("add_noise.isra.0", "add_noise");
    base.profile.rate *= 4;
    (base.profile.histograms[0].bins.iter_mut()).for_each(|bin| bin.count *= 4);
    fs::write(folder.path().join("old"), &base.image).unwrap();
    fs::write(folder.path().join("old.out"), base.bytes(Layout::Tagged)).unwrap();
    let text = stdout(folder.path(), "image --diff old.out --diff-image old");
    assert_eq!(rows(&text).len(), 1, "{text}");
    assert!(rows(&text)[0].starts_with("same"));
}

#[test]
fn time_that_moved_passes_on_the_total_and_the_default_gate_says_so() {
    assert_eq!(gate_on("hashed", "--fail-on total").status, 0);
    for flags in ["", "--fail-on function", "--quiet"] {
        let Run { status, err, .. } = gate_on("hashed", flags);
        assert_eq!(status, 2);
        assert!(err.contains("% faster; use --fail-on total"), "{err}");
    }
}

#[test]
fn calls_show_a_copy_whose_time_is_spent_in_the_c_library() {
    assert_eq!(gate_on("copied", "--fail-on total").status, 0);
    for flags in ["--fail-on total,calls", "--fail-on calls --fail-on total"] {
        let Run { status, out, err } = gate_on("copied", flags);
        assert_eq!(status, 2);
        assert!(err.contains("the total number of calls grew from 32001074 to 48002098"));
        assert!(out.contains("+16,001,024   +50.0%"), "{out}");
    }
}

#[test]
fn half_as_much_work_again_fails_every_gate_and_the_same_work_none() {
    let same = "base base.1 base.2 base.3 --diff base.4 --diff base.5 --runs --fail-above 0";
    for flags in [
        "",
        "--fail-on total",
        "--fail-on function",
        "--fail-on calls",
    ] {
        assert_eq!(gate_on("longer", flags).status, 2, "{flags}");
        assert_eq!(run("gate", &format!("{same} {flags}")).status, 0, "{flags}");
    }
}

#[test]
fn runs_are_compared_by_their_means_and_their_spread_is_noise() {
    let folder = program(FEW);
    for (run, samples) in (1..).zip([8000, 9000, 10_000, 11_000, 12_000]) {
        write(&folder, &format!("base.{run}"), &[samples], &[]);
        write(&folder, &format!("busy.{run}"), &[samples + 1000], &[]);
        write(&folder, &format!("slow.{run}"), &[samples * 3 / 2], &[]);
    }
    let gate = |files: &str| run(folder.path(), &format!("image {files} --fail-above 5"));
    let busy = gate(&five_runs("busy", "base"));
    assert_eq!(busy.status, 0);
    // The standard error is 10 s, and Student's t at 8 degrees of freedom 2.78.
    let whole: Vec<_> = rows(&busy.out)[0].split_whitespace().collect();
    assert_eq!(whole[2..].join(" "), "noise 100 s 110 s ±27.8 s (all)");
    assert_eq!(gate(&five_runs("slow", "base")).status, 2);
    let timed = format!("{} --run-time 3", five_runs("slow", "base"));
    assert!(rows(&gate(&timed).out)[0].contains("2.00 s  3.00 s"));

    let single = gate("busy.3 --diff base.3");
    assert_eq!(single.status, 2);
    assert!(single.out.contains("run-to-run noise"));
    assert!(single.err.contains("use --runs to measure"));
    assert_eq!(gate("base.1 base.3 base.5 --diff base.3 --runs").status, 0);
}

#[test]
fn runs_that_happen_to_agree_still_have_the_noise_of_sampling() {
    let folder = program(FEW);
    for run in 1..=5 {
        write(&folder, &format!("base.{run}"), &[20], &[]);
        write(&folder, &format!("new.{run}"), &[24], &[]);
    }
    let runs = five_runs("new", "base");
    stdout(folder.path(), &format!("image {runs} --fail-above 0"));
}

#[test]
fn files_that_look_like_runs_are_warned_of() {
    for (files, warning) in [
        ("base.1 base.2 --diff base.3", "the sum of 2 profiles"),
        ("base.1 --diff base.2 --runs", "run-to-run noise"),
        (
            "../gate/base.1 --runs --diff base.2 base.3",
            "--diff before each baseline file",
        ),
    ] {
        let Run { status, err, .. } = run("gate", &format!("base {files}"));
        assert!(status == 0 && err.contains(warning), "{files}: {err}");
    }
    assert!(
        !run("gate", "base base.1 --diff base.2")
            .err
            .contains("--runs")
    );
}

#[test]
fn a_run_may_come_from_standard_input_and_other_views_show_the_sum() {
    let flags = "--runs --diff base.3 --diff base.4 --top";
    let mut command = rgprof("gate");
    command.args(["base", "base.1", "-"]).args(flags.split(' '));
    let piped = command.write_stdin(fs::read(fixture("gate/base.2")).unwrap());
    let piped = Run::from(piped.output().unwrap()).out;
    assert_eq!(
        piped,
        stdout("gate", &format!("base base.1 base.2 {flags}"))
    );
    assert!(piped.starts_with(&stdout("gate", "base base.1 base.2 --top")));
}

#[test]
fn calls_fail_when_they_are_added_and_pass_when_they_move() {
    let folder = program(FEW);
    write(&folder, "base", &[100], &[1_000_000, 20_000]);
    for (calls, status) in [
        ([1_000_000, 20_000, 0], 0),
        ([1_040_000, 20_000, 0], 0),
        ([1_060_000, 20_000, 0], 2),
        ([1_000_000, 30_000, 0], 2),
        ([1_000_000, 20_000, 10], 0),
        ([1_000_000, 20_000, 10_000], 2),
        ([0, 20_000, 1_000_000], 0),
    ] {
        write(&folder, "new", &[300], &calls);
        let arguments = "image new --diff base --fail-above 5 --fail-on calls";
        assert_eq!(run(folder.path(), arguments).status, status, "{calls:?}");
    }
    write(&folder, "bare", &[100], &[]);
    for files in ["bare --diff base", "base --diff bare"] {
        let arguments = format!("image {files} --fail-above 5 --fail-on calls");
        let Run { status, err, .. } = run(folder.path(), &arguments);
        assert!(status == 1 && err.contains("has no call counts"), "{err}");
    }
}

#[test]
fn a_profile_of_another_build_is_not_judged_and_does_not_pass() {
    for files in [
        "hashed hashed.1 --diff base.1",
        "hashed hashed.1 --diff base.1 --diff-image copied",
        "hashed base.1 --diff base.2 --diff-image base",
        "base base.1 --runs --diff base.2 --diff hashed.1",
    ] {
        for flags in ["", "--fail-on total --quiet"] {
            let gated = run("gate", &format!("{files} --fail-above 1000 {flags}"));
            assert_eq!(gated.status, 1, "{files}");
            assert!(gated.err.contains(" build ") && gated.err.contains("--force"));
        }
        let ungated = run("gate", files);
        assert_eq!((ungated.status, &*ungated.out), (1, ""));
        let forced = stdout("gate", &format!("{files} --force"));
        assert!(forced.starts_with("--force overrode") && forced.contains("Changes in self time"));
    }
}

#[test]
fn the_table_leads_with_what_changed_and_leaves_calls_without_time_to_their_own() {
    let folder = program(FEW);
    write(&folder, "base", &[10_000, 10], &[5, 5, 5]);
    write(&folder, "new", &[10_200, 100], &[5, 6, 7]);
    let text = stdout(folder.path(), "image new --diff base");
    let [_, first, second] = rows(&text)[..] else {
        panic!("{text}");
    };
    assert!(first.contains("slower") && first.ends_with(&name(1)));
    assert!(second.contains("noise") && second.ends_with(&name(0)));
    let calls = rows(&text[text.find("Changes in calls, to 2 functions").unwrap()..]);
    let words = Vec::from_iter(calls[1].split_whitespace());
    assert_eq!(words, ["+2", "+40.0%", "5", "7", &name(3)]);
}

#[test]
fn instances_of_a_template_differ_on_any_screen() {
    for width in ["60", "80", "250"] {
        let mut command = rgprof("cpp");
        command.env("COLUMNS", width);
        command.args("image gmon.out gmon.out --diff gmon.out".split(' '));
        let text = Run::from(command.output().unwrap()).out;
        for argument in ["double", "long"] {
            let is_its = |row: &str| row.contains("operator*") && row.contains(argument);
            assert_eq!(
                rows(&text).into_iter().filter(|row| is_its(row)).count(),
                1,
                "{text}"
            );
        }
    }
}

#[test]
fn inlined_functions_explain_their_symbol_but_only_that_is_judged() {
    let twice = "image gmon.out gmon.out --diff gmon.out --fail-on function --fail-above 30";
    let Run { out, err, .. } = run("inlined", twice);
    let mut below = rows(&out)
        .into_iter()
        .skip_while(|row| !row.ends_with(" main"));
    assert!(below.nth(1).unwrap().ends_with("├ sensor_block (inlined)"));
    assert!(err.contains("main grew") && !err.contains("frame_crc"));
    assert!(
        !run("inlined", &format!("{twice} --no-inlines"))
            .out
            .contains("(inlined)")
    );
}

#[test]
fn measured_stacks_show_through_which_caller_the_time_grew() {
    let (folder, firmware) = (scratch("firmware", &["image"]), Edited::of("firmware"));
    let write = |file: String, counts: [u64; 2]| {
        let [main, first, second, leaf] =
            ["main", "adc_read", "board_sleep", "fir_filter"].map(|it| firmware.address(it) + 2);
        let stacks = [(first, counts[0]), (second, counts[1])]
            .map(|(caller, count)| format!("{main:#x};{caller:#x};{leaf:#x} {count}\n"));
        fs::write(folder.path().join(file), stacks.concat()).unwrap();
    };
    for run in 1..=5 {
        write(format!("base.{run}"), [900 + run, 100 + run]);
        write(format!("new.{run}"), [900 + run, 600 + run]);
    }
    for files in ["new.1 --diff base.1", &five_runs("new", "base")] {
        let text = stdout(folder.path(), &format!("image {files} --no-inlines"));
        let paths: Vec<_> = text.lines().filter(|row| row.contains('→')).collect();
        assert_eq!(paths.len(), 1, "{text}");
        assert!(paths[0].starts_with("+49."), "{text}");
        assert!(
            paths[0].ends_with("main → board_sleep → fir_filter"),
            "{text}"
        );
    }
}

#[test]
fn no_path_grows_because_its_stacks_were_followed_another_way() {
    let arguments = "mill chains.data --module libsquash.so --diff dwarf.data";
    let text = stdout("perf", arguments);
    assert!(!text.contains('→'), "{text}");
}

#[test]
fn several_bases_need_runs() {
    let refused = run("gate", "base base.1 --diff base.2 --diff base.3");
    assert!(
        refused.status == 1 && refused.err.contains("add --runs"),
        "{}",
        refused.err
    );
}

#[test]
fn the_gate_does_not_pass_on_nothing() {
    let folder = program(FEW);
    write(&folder, "full", &[0, 300], &[5]);
    write(&folder, "empty", &[], &[5]);
    for flags in [
        "empty --diff full",
        "full --diff empty",
        "empty --diff empty --force",
        "full empty --runs --diff full --diff full",
        "full --diff full --hide step",
    ] {
        let gated = run(&folder, &format!("image {flags} --fail-above 5"));
        assert!(
            gated.status == 1 && gated.err.contains("nothing to check"),
            "{flags}"
        );
    }
    stdout(
        &folder,
        "image empty --diff full --fail-above 5 --fail-on calls",
    );
}

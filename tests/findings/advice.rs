//! The cure that is offered suits the image and the folder.

use std::fs;

use crate::support::edited::Edited;
use crate::support::{fixture, run, scratch};
use crate::{assert_finds, assert_lacks};

/// What is said of an image that has no profile beside it.
fn without_profile(image: &[u8]) -> String {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("image"), image).unwrap();
    let run = run(folder.path(), "image");
    assert_eq!(run.status, 1);
    run.err
}

#[test]
fn a_missing_profile_is_explained_by_the_image() {
    for (image, cure) in [
        ("habits/compile-only/image", "add -pg to the link command"),
        (
            "habits/own-atexit/image",
            "call _mcleanup() before the program exits",
        ),
        ("habits/waits/image", "until it calls exit"),
        ("plt/aarch64-bfd.so", "record with simpleperf"),
        ("plt/thumb-bfd.so", "link android-ndk-profiler"),
        ("android/image", "adb pull"),
        ("firmware/image", "let the firmware write its profile"),
    ] {
        let err = without_profile(&fs::read(fixture(image)).unwrap());
        assert!(err.contains(cure), "{image}: {err}");
    }
    let mut nuttx = Edited::of("firmware");
    nuttx.rename("link_send", "nx_start");
    assert!(without_profile(&nuttx.image).contains("gprof dump"));
}

#[test]
fn profiles_under_other_names_are_pointed_out() {
    let folder = scratch("habits/forks", &["image", "gmon.out.2", "gmon.out.3"]);
    fs::write(folder.path().join("gmon.log.1"), "no profile").unwrap();
    let err = run(folder.path(), "image").err;
    let cure = "2 profiles such as gmon.out.2: pass them all as gmon.out.*";
    assert!(err.contains(cure), "{err}");
    assert!(
        run(folder.path(), "image typo/gmon.out")
            .err
            .contains("folder typo does not exist")
    );
}

#[test]
fn pg_at_the_link_only_warns_with_gprofs_reports() {
    let err = run("habits/link-only", "-b image").err;
    assert!(
        err.contains("warning: no-arcs") && err.contains("compile command"),
        "{err}"
    );
    assert!(
        !run("habits/link-only", "--top image")
            .err
            .contains("no-arcs")
    );
}

#[test]
fn code_that_is_compiled_with_pg_is_not_told_to_be() {
    let mut case = Edited::of("habits/waits");
    case.drop_arcs();
    case.sample(4, &[]);
    assert_finds(&case.run("--check"), "note: no-arcs", "only main ran");
}

#[test]
fn no_samples_has_the_cause_that_the_evidence_suggests() {
    let cause = |name, calls| {
        let mut case = Edited::of(name);
        case.sample(4, &[]);
        case.profile.arcs[0].count = calls;
        case.run("--check")
    };
    for (name, calls, evidence) in [
        (
            "habits/plugin",
            20,
            "may have gone to the program's libraries (those loaded with dlopen)",
        ),
        ("habits/waits", 5, "await_reply calls poll"),
        (
            "habits/waits",
            90_000_000,
            "the profiling timer never fired",
        ),
    ] {
        let check = cause(name, calls);
        assert_finds(&check, "warning: no-samples", evidence);
        assert!(!check.out.contains("-static"), "{}", check.out);
    }
    let mut nuttx = Edited::of("firmware");
    nuttx.rename("link_send", "nx_start");
    nuttx.sample(4, &[]);
    assert_finds(&nuttx.run("--check"), "warning: no-samples", "every vector");
}

#[test]
fn lines_that_were_asked_for_and_are_missing_warn() {
    for flags in ["-b -l", "-A"] {
        let err = run("habits/waits", &format!("{flags} image")).err;
        assert!(
            err.contains("no-lines: image has no source lines"),
            "{flags}: {err}"
        );
    }
    assert_lacks(&run("habits/waits", "--check image"), "no-lines");
}

#[test]
fn a_missing_dwo_matters_to_the_views_alone() {
    let check = run("habits/no-dwo", "--check image");
    assert_finds(&check, "note: no-lines", "image-plain.dwo");
    assert!(
        run("habits/no-dwo", "--by line image")
            .err
            .contains("warning: no-lines")
    );
    assert!(!run("habits/no-dwo", "-b -l image").err.contains("no-lines"));
}

#[cfg(unix)]
#[test]
fn advice_can_be_pasted_into_the_shell() {
    let folder = scratch("habits/forks", &["image"]);
    let runs = folder.path().join("Ann's $runs");
    fs::create_dir(&runs).unwrap();
    for name in ["gmon.out.2", "gmon.out.3"] {
        fs::copy(fixture("habits/forks").join(name), runs.join(name)).unwrap();
    }
    let mut command = crate::support::rgprof(&folder);
    let output = command.arg("image").arg(runs.join("gmon.out")).output();
    let err = String::from_utf8(output.unwrap().stderr).unwrap();
    let line = format!("\"$0\" -b image {}", err.split_once(" all as ").unwrap().1);
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", &line, env!("CARGO_BIN_EXE_rgprof")]);
    let pasted = shell.current_dir(&folder).output().unwrap().stdout;
    let expected = run("habits/forks", "-b image gmon.out.2 gmon.out.3").out;
    assert_eq!(String::from_utf8(pasted).unwrap(), expected);
}

//! The command, as somebody meets it for the first time or in a script.

mod support;

use std::process::{Command, Stdio};

use support::{fixture, run, stdout};

#[test]
fn the_short_help_is_one_screen_and_says_how_to_get_a_profile() {
    let help = stdout("", "-h");
    assert!(
        help.lines().count() <= 24 && help.lines().all(|line| line.len() <= 80),
        "{help}"
    );
    assert!(help.contains("-pg") && help.contains("--record") && help.contains("--help"));
    assert!(stdout("", "--help").lines().count() > 100);
}

#[test]
fn a_detached_value_is_told_to_be_attached() {
    for flag in ["--top 5", "--code fir_filter", "--call-paths main"] {
        for line in [format!("image gmon.out {flag}"), format!("{flag} image")] {
            let run = run("firmware", &line);
            assert_eq!(run.status, 1);
            assert!(
                run.err
                    .contains(&format!("write {}", flag.replace(' ', "="))),
                "{}",
                run.err
            );
        }
    }
    assert!(stdout("firmware", "--code image gmon.out").starts_with("Code of fir_filter"));
    assert!(
        !run("firmware", "image --code gmon.absent")
            .err
            .contains("--code=")
    );
}

#[test]
fn an_abbreviation_that_is_not_gnus_must_fit_one_flag() {
    assert_eq!(
        stdout("firmware", "image --top --sal --ra 50"),
        stdout("firmware", "image --top --salvage --rate 50")
    );
    for (short, flags) in [
        ("--hid", "--hide"),
        ("--fail", "--fail-on"),
        ("--r", "--runs"),
    ] {
        let run = run("firmware", &format!("image --top {short} 5"));
        assert_eq!((run.status, &*run.out), (1, ""));
        assert!(
            run.err.contains("is ambiguous") && run.err.contains(flags),
            "{}",
            run.err
        );
    }
}

#[test]
fn a_closed_pipe_keeps_the_status_and_the_warnings() {
    let with_closed_pipe = |flags: &[&str]| {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = Command::new(env!("CARGO_BIN_EXE_rgprof"));
        command
            .current_dir(fixture("android"))
            .args(["image", "--gnu"])
            .args(flags)
            .stdout(writer)
            .stderr(Stdio::piped());
        support::Run::from(command.output().unwrap())
    };
    assert_eq!(with_closed_pipe(&["-b", "-q", "--check"]).status, 2);
    let run = with_closed_pipe(&["-b"]);
    assert!(
        run.status == 0 && run.err.contains("warning: hidden-functions"),
        "{}",
        run.err
    );
}

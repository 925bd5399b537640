//! What golden files cannot show: other streams, files, the environment and our own texts.

mod support;

use std::collections::BTreeSet;
use std::fs;

use support::{Run, fixture, rgprof, run, scratch, stdout};

#[test]
fn a_profile_of_any_layout_may_come_from_standard_input() {
    for name in ["cycles", "firmware"] {
        let profile = fs::read(fixture(name).join("gmon.out")).unwrap();
        let piped: Run = rgprof(name)
            .args(["-b", "image", "-"])
            .write_stdin(profile)
            .output()
            .unwrap()
            .into();
        assert_eq!(piped.out, stdout(name, "-b image"));
    }
}

#[test]
fn a_console_log_gives_the_report_of_the_file_in_it() {
    assert_eq!(
        stdout("firmware", "-b image console.log"),
        stdout("firmware", "-b image")
    );
}

#[test]
fn argument_files_nest() {
    let folder = scratch("cycles", &["image", "gmon.out"]);
    fs::write(folder.path().join("outer"), "-b\r\n@inner 'image'\r\n").unwrap();
    fs::write(folder.path().join("inner"), "\"-Pspin\"").unwrap();
    assert_eq!(
        stdout(&folder, "@outer"),
        stdout(&folder, "-b -Pspin image")
    );
}

#[test]
fn an_argument_file_may_start_with_a_byte_order_mark() {
    let folder = scratch("cycles", &["image", "gmon.out"]);
    fs::write(folder.path().join("flags"), "\u{feff}-b image").unwrap();
    assert_eq!(stdout(&folder, "@flags"), stdout(&folder, "-b image"));
}

#[test]
fn the_last_flag_for_a_report_decides() {
    assert_eq!(
        stdout("cycles", "-b -p -q -P image"),
        stdout("cycles", "-b -q image")
    );
    assert_eq!(
        stdout("cycles", "-b -Q -B image"),
        stdout("cycles", "-b -q image")
    );
    assert_eq!(
        stdout("cpp", "-b --no-demangle --demangle image"),
        stdout("cpp", "-b image")
    );
    assert_eq!(
        stdout("cpp", "-b --demangle --no-demangle image"),
        stdout("cpp", "-b --no-demangle image")
    );
}

#[test]
fn explanations_follow_the_same_tables() {
    let (brief, full) = (stdout("firmware", "-b image"), stdout("firmware", "image"));
    let brief = brief.replace(
        "\t\t\tCall graph",
        "\t\t     Call graph (explanation follows)",
    );
    let pages: Vec<_> = brief.split("\x0c\n").zip(full.split("\x0c\n")).collect();
    assert_eq!((pages.len(), full.matches('\x0c').count()), (3, 2));
    for (table, explained) in &pages[..2] {
        assert!(explained.strip_prefix(table).unwrap().starts_with("\nThe "));
    }
    assert_eq!(pages[2].0, pages[2].1);
}

#[test]
fn debug_is_ignored_with_a_word() {
    let run = run("firmware", "-b -d3 image");
    assert_eq!(run.out, stdout("firmware", "-b image"));
    assert!(run.err.contains("-d is ignored"));
    assert_eq!(support::run("firmware", "-b -d --quiet image").err, "");
}

#[test]
fn separate_files_hold_what_would_be_printed() {
    let folder = scratch("cycles", &["image", "gmon.out", "parser.c"]);
    let printed = stdout(&folder, "-Aparser.c image");
    assert_eq!(stdout(&folder, "-Aparser.c -y image"), "");
    let written = fs::read_to_string(folder.path().join("parser.c-ann")).unwrap();
    assert_eq!(printed.split_once(":\n").unwrap().1, written);
}

#[test]
fn sources_are_found_by_flag_or_environment_and_missed_aloud() {
    let folder = scratch("cycles", &["image", "gmon.out"]);
    let expected = stdout("cycles", "-Aparser.c image");
    let missed = run(&folder, "-Aparser.c image");
    assert_eq!((missed.status, missed.out.as_str()), (0, ""));
    assert!(
        missed.err.contains("parser.c: could not locate"),
        "{}",
        missed.err
    );

    let sources = fixture("cycles").display().to_string();
    let mut by_environment = rgprof(&folder);
    by_environment.env("GPROF_PATH", &sources);
    let mut by_map = rgprof(&folder);
    by_map.arg(format!("--source-map=.={sources}"));
    for mut command in [by_environment, by_map] {
        assert_eq!(
            Run::from(command.args(["-Aparser.c", "image"]).output().unwrap()).out,
            expected
        );
    }
}

/// Each caller and callee of a report's call graph.
fn calls(report: &str) -> BTreeSet<(String, String)> {
    let name = |line: &str| line[45..].split_whitespace().next().unwrap().to_owned();
    let mut calls = BTreeSet::new();
    for entry in report.split("-\n") {
        let mut lines = entry.lines().skip_while(|line| !line.starts_with('['));
        if let Some(own) = lines.next().filter(|own| !own.contains("as a whole")) {
            calls.extend(lines.map(|line| (name(own), name(line))));
        }
    }
    calls
}

#[test]
fn the_static_call_graph_holds_the_calls_that_were_made_on_arm_and_riscv() {
    for (name, call) in [
        ("firmware", ("fir_filter", "__gnu_mcount_nc")),
        ("riscv64", ("frame_dummy", "register_tm_clones")),
    ] {
        let graph = |flags: &str| calls(&stdout(name, &format!("-b -q -z {flags} image")));
        // With every recorded arc dropped, what is left was read from the code.
        let (made, in_code) = (graph("--precise"), graph("--precise -c -k /"));
        assert!(made.len() > 5);
        let through_pointers = ["ascending", "descending"];
        for call @ (_, callee) in &made {
            assert_eq!(
                in_code.contains(call),
                !through_pointers.contains(&callee.as_str()),
                "{call:?}"
            );
        }
        assert!(
            graph("-c").contains(&(call.0.to_owned(), call.1.to_owned())),
            "{name}"
        );
    }
}

#[test]
fn the_static_call_graph_of_another_machine_is_not_supported() {
    const SPARC: [u8; 2] = [0, 2];
    let folder = scratch("powerpc", &["gmon.out"]);
    let mut image = fs::read(fixture("powerpc/image")).unwrap();
    image[18..20].copy_from_slice(&SPARC);
    fs::write(folder.path().join("image"), image).unwrap();
    let run = run(&folder, "-b -c image");
    assert_eq!((run.status, run.out), (0, stdout(&folder, "-b image")));
    assert!(run.err.contains("-c not supported on architecture"));
}

#[cfg(unix)]
#[test]
fn under_a_toolchains_name_it_answers_by_that_name() {
    let folder = scratch("firmware", &["image", "gmon.out"]);
    let link = folder.path().join("arm-none-eabi-gprof");
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_rgprof"), &link).unwrap();
    let linked = |arguments: &[&str]| -> Run {
        std::process::Command::new(&link)
            .current_dir(&folder)
            .args(arguments)
            .output()
            .unwrap()
            .into()
    };
    assert_eq!(linked(&["-b", "image"]).out, stdout(&folder, "-b image"));
    assert!(
        linked(&["lost"])
            .err
            .starts_with("arm-none-eabi-gprof: lost: ")
    );
    assert!(
        linked(&["--help"])
            .out
            .contains("Usage: arm-none-eabi-gprof ")
    );
}

#[test]
fn completions_know_the_flags() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert!(
            stdout("", &format!("--generate {shell}")).contains("no-flat-profile"),
            "{shell}"
        );
    }
}

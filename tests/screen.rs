//! What a terminal of 80 columns and 24 lines gets: short names, folded trees and a pager.

mod support;

use std::collections::BTreeMap;
use std::fs;

use support::recording::{Recording, in_process};
use support::{Run, rgprof};
use tempfile::TempDir;

/// A folder with a recording `new` of these stacks, and a `base` that has none of them.
fn recorded(stacks: &[(u32, String)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, stacks) in [("new", stacks), ("base", &[(900, "main;rest".to_owned())])] {
        let samples = stacks
            .iter()
            .map(|(count, stack)| in_process(*count, "running", "main", stack));
        fs::write(folder.path().join(name), Recording::of(samples).bytes()).unwrap();
    }
    folder
}

fn at_width(folder: &TempDir, columns: usize, flags: &str) -> String {
    let mut command = rgprof(folder.path());
    command.env("COLUMNS", columns.to_string()).arg("new");
    let run = Run::from(command.args(flags.split(' ')).output().unwrap());
    assert_eq!(run.status, 0, "{}", run.err);
    run.out
}

/// The rows of a tree, each as its total, its self time and its name with the lines before it.
fn tree(text: &str) -> Vec<(f64, f64, String)> {
    let mut lines = text.lines().skip_while(|it| !it.contains("Function"));
    let heading = lines.next().unwrap();
    let name = heading.find("Function").unwrap();
    let own = heading.find("Self").map(|at| at + "Self".len());
    let percent = |text: &str| text.trim_matches(['<', '%', ' ']).parse().unwrap_or(0.0);
    let row = |line: &str| {
        let between = |from, to| String::from_iter(line.chars().take(to).skip(from));
        let own = own.map_or(0.0, |end| percent(&between(end - 6, end)));
        (percent(&between(0, 6)), own, between(name, usize::MAX))
    };
    lines.take_while(|it| !it.is_empty()).map(row).collect()
}

fn names(text: &str) -> Vec<String> {
    tree(text).into_iter().map(|it| it.2).collect()
}

#[test]
fn a_chain_takes_one_line_and_keeps_its_ends() {
    let folder = recorded(&[(60, "main;a;b;c;d;work".into()), (40, "main;other".into())]);
    let expected = [
        "main",
        "├ a",
        "│ └ ⋮ 3 frames: b → c → d",
        "│   └ work",
        "└ other",
    ];
    assert_eq!(names(&at_width(&folder, 80, "--call-paths")), expected);
    let expected = ["work", "└ ⋮ 4 frames: a → b → c → d", "  └ main"];
    assert_eq!(names(&at_width(&folder, 80, "--callers work")), expected);
    for (columns, flags) in [(80, "--call-paths --min-percent 0"), (160, "--call-paths")] {
        assert_eq!(names(&at_width(&folder, columns, flags)).len(), 7);
    }
}

#[test]
fn a_frame_with_time_of_its_own_is_no_part_of_a_chain() {
    let folder = recorded(&[(98, "main;a;b;c;work".into()), (2, "main;a;b".into())]);
    assert!(!at_width(&folder, 80, "--call-paths").contains('⋮'));
}

#[test]
fn a_recursion_takes_one_line_with_all_that_it_calls() {
    let turns = (1..=20).flat_map(|turns| {
        let stack = format!("main{}", ";even;odd".repeat(turns));
        [(1, stack.clone()), (4, stack + ";leaf")]
    });
    let folder = recorded(&Vec::from_iter(turns));
    let expected = [
        (100.0, 0.0, "main"),
        (100.0, 0.0, "└ even"),
        (100.0, 1.0, "  └ odd"),
        (95.0, 19.0, "    ├ ⋮ 38 recursive frames: even → odd"),
        (76.0, 76.0, "    │ └ leaf"),
        (4.0, 4.0, "    └ leaf"),
    ];
    assert_eq!(
        tree(&at_width(&folder, 80, "--call-paths")),
        expected.map(|it| (it.0, it.1, it.2.to_owned()))
    );
    let callers = names(&at_width(&folder, 80, "--callers leaf"));
    assert!(
        callers.len() < 8 && callers[3].contains("⋮ 38 recursive frames"),
        "{callers:?}"
    );
}

#[test]
fn folding_loses_no_time_in_random_stacks() {
    for seed in 0..20 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut stack = vec!["main".to_owned()];
        let stacks = (0..10).map(|leaf| {
            stack.truncate(random.usize(1..=stack.len()));
            stack.extend((0..random.usize(..6)).map(|_| format!("f{}", random.u8(..5))));
            (10, format!("{};leaf{}", stack.join(";"), leaf % 3))
        });
        let folder = recorded(&Vec::from_iter(stacks));
        let mut own = BTreeMap::new();
        for (_, percent, name) in tree(&at_width(&folder, 150, "--call-paths")) {
            *own.entry(name.rsplit(' ').next().unwrap().to_owned())
                .or_insert(0.0) += percent;
        }
        own.retain(|_, percent| *percent > 0.0);
        assert_eq!(
            Vec::from_iter(own.into_values()),
            [40.0, 30.0, 30.0],
            "seed {seed}"
        );
    }
}

#[test]
fn instances_of_a_template_are_told_apart_beside_base_and_now() {
    let types = ["double", "float", "short"];
    let name = |it| {
        format!(
            "numerics::detail::Matrix<std::vector<std::complex<{it}>, std::allocator<char> >, 64>::multiply"
        )
    };
    let folder = recorded(&types.map(|it| (300, format!("main;{}:1", name(it)))));
    for flags in ["--top", "--call-paths", "--timeline", "--diff base"] {
        let text = at_width(&folder, 80, flags);
        assert!(text.lines().all(|it| it.chars().count() <= 80), "{text}");
        for kind in types {
            let shows = |line: &str| line.contains(kind) && line.contains("multiply");
            assert!(text.lines().any(shows), "{text}");
        }
    }
    let diff = at_width(&folder, 80, "--diff base");
    let headings = Vec::from_iter(
        diff.lines()
            .filter(|it| it.trim_start().starts_with("Change  ")),
    );
    assert!(
        headings.len() > 1
            && headings
                .iter()
                .all(|it| it.contains("Base") && it.contains("Now"))
    );
}

#[test]
fn what_must_stay_of_a_name_goes_on_in_a_second_line() {
    let class = |it| format!("AnExtremelyLongNameOfAClassThat{it}AllDayAndAllNight");
    let stacks = ["Reads", "Writes"]
        .map(|it| (50, format!("app::{}::handle_the_next_request:1", class(it))));
    let text = at_width(&recorded(&stacks), 60, "--top");
    assert!(text.lines().all(|it| it.chars().count() <= 60), "{text}");
    let joined = text.replace([' ', '\n'], "");
    for kind in ["Reads", "Writes"] {
        assert!(
            joined.contains(&format!("{}::handle_the_next_request", class(kind))),
            "{text}"
        );
    }
}

#[cfg(target_os = "linux")]
mod pager {
    use std::fs::{self, File};
    use std::io::Read;
    use std::process::Command;

    use rustix::termios;

    use crate::support::{fixture, stdout, terminal};

    /// What reaches a terminal of 24 lines, and what reaches a pager that only keeps its input.
    fn on_terminal(arguments: &str, pager: Option<&str>) -> (String, Option<String>) {
        let (mut ours, path) = terminal::open();
        let size = termios::Winsize {
            ws_row: 24,
            ws_col: 160,
            ws_xpixel: 0,
            ws_ypixel: 0,
        };
        termios::tcsetwinsize(&ours, size).unwrap();
        let theirs = || File::options().write(true).open(&path).unwrap();
        let folder = tempfile::tempdir().unwrap();
        let kept = folder.path().join("kept");
        let mut child = Command::new(env!("CARGO_BIN_EXE_rgprof"))
            .current_dir(fixture("firmware"))
            .args(arguments.split(' '))
            .envs([("TERM", "xterm"), ("NO_COLOR", "1"), ("COLUMNS", "160")])
            .env("PAGER", pager.unwrap_or("cat >\"$KEPT\""))
            .env("KEPT", &kept)
            .stdout(theirs())
            .stderr(theirs())
            .spawn()
            .unwrap();
        let mut shown = Vec::new();
        // Reading ends in an error once the other side is closed.
        let _ = ours.read_to_end(&mut shown);
        assert!(child.wait().unwrap().success());
        (
            String::from_utf8(shown).unwrap().replace("\r\n", "\n"),
            fs::read_to_string(kept).ok(),
        )
    }

    #[test]
    fn gets_what_would_scroll_off_the_terminal() {
        for flags in ["image --top=0 --code", "image"] {
            assert_eq!(on_terminal(flags, None).1, Some(stdout("firmware", flags)));
        }
        let (shown, paged) = on_terminal("image --top=3", None);
        assert!(shown.contains("fir_filter") && paged.is_none());
    }

    #[test]
    fn shows_warnings_before_the_numbers() {
        let paged = on_terminal("image gmon.4 --call-paths --code", None)
            .1
            .unwrap();
        assert!(
            paged.starts_with("rgprof: warning: doubtful-paths"),
            "{paged}"
        );
    }

    #[test]
    fn never_holds_up_a_gate_or_a_stand_in_for_gprof() {
        for flags in [
            "image --gnu",
            "image --top=0 --diff gmon.out --fail-above 5",
        ] {
            let (shown, paged) = on_terminal(flags, None);
            assert!(shown.lines().count() > 24 && paged.is_none(), "{flags}");
        }
    }

    #[test]
    fn loses_nothing_if_it_cannot_start_and_may_quit_early() {
        for pager in ["no-such-pager", "false"] {
            let (shown, _) = on_terminal("image", Some(pager));
            assert!(shown.ends_with(&stdout("firmware", "image")), "{pager}");
        }
        assert!(!on_terminal("image", Some("true")).0.contains("fir_filter"));
    }

    #[test]
    fn outlasts_an_interrupt() {
        assert!(
            on_terminal("image", Some("kill -INT $PPID; cat"))
                .0
                .contains("fir_filter")
        );
    }
}

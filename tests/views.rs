//! The views' filters, trees and timeline, and how they fit a screen.

mod support;

use std::fs;

use serde_json::Value;
use support::edited::Edited;
use support::synthetic::{self, folder as program, name};
use support::{Run, fixture, rgprof, run, stdout};
use tempfile::TempDir;

/// 0 calls 1 and 2, which call 3 once and thrice, which calls 4 eight times.
fn diamond() -> TempDir {
    let calls = [(0, 1, 1), (0, 2, 1), (1, 3, 1), (2, 3, 3), (3, 4, 8)];
    program(5, &calls, &[(0, 5), (1, 10), (2, 20), (3, 40), (4, 80)])
}

/// Self samples, total samples and calls of the first five functions; `None` where left out.
fn costs(folder: &TempDir, flags: &str) -> [Option<(u64, u64, u64)>; 5] {
    let text = stdout(folder.path(), &format!("image --export json {flags}"));
    let json: Value = serde_json::from_str(&text).unwrap();
    [0, 1, 2, 3, 4].map(|function| {
        let mut functions = json["functions"].as_array().unwrap().iter();
        let row = functions.find(|row| row["name"] == name(function))?;
        let number = |field: &str| row[field].as_f64().unwrap_or(0.0).round() as u64;
        Some((
            number("self_samples"),
            number("total_samples"),
            number("calls"),
        ))
    })
}

fn rows(text: &str) -> Vec<&str> {
    let rows = text.lines().skip(3);
    rows.take_while(|row| !row.is_empty()).collect()
}

fn words(row: &str) -> Vec<&str> {
    row.split_whitespace().collect()
}

fn failure(folder: &str, arguments: &str) -> String {
    let run = run(folder, arguments);
    assert_eq!((run.status, run.out.as_str()), (1, ""), "{arguments}");
    run.err
}

#[test]
fn a_hidden_function_takes_its_samples_along_and_leaves_its_callees_connected() {
    let expected = [
        Some((5, 115, 0)),
        Some((10, 30, 1)),
        Some((20, 80, 1)),
        None,
        Some((80, 80, 8)),
    ];
    for flag in ["--hide ", "-P", "-Q"] {
        assert_eq!(costs(&diamond(), &format!("{flag}{}", name(3))), expected);
    }
    let but_ends = [Some((5, 85, 0)), None, None, None, Some((80, 80, 8))];
    assert_eq!(costs(&diamond(), "--hide step[123]"), but_ends);
}

#[test]
fn callees_stay_connected_through_a_hidden_cycle() {
    let calls = [(0, 3, 1), (3, 2, 5), (2, 1, 5), (1, 3, 4), (1, 4, 7)];
    let folder = program(5, &calls, &[(2, 30), (4, 50)]);
    let expected = [Some((0, 50, 0)), None, None, None, Some((50, 50, 7))];
    assert_eq!(costs(&folder, "--hide step[123]"), expected);
}

#[test]
fn focus_keeps_the_paths_through_a_function() {
    let expected = [
        Some((0, 40, 0)),
        Some((10, 40, 1)),
        None,
        Some((10, 30, 1)),
        Some((20, 20, 2)),
    ];
    assert_eq!(costs(&diamond(), "--focus step1"), expected);
    assert!(failure("firmware", "image --top --focus absent").contains("--focus: no function"));
}

#[test]
fn call_paths_share_a_function_among_its_callers_and_fold_small_branches() {
    let folder = diamond();
    let tree = |flags: &str| -> Vec<String> {
        let text = stdout(folder.path(), &format!("image {flags}"));
        assert_eq!(text.contains("estimate"), !flags.contains('='), "{text}");
        let last = |row: &str| row.rsplit(['_', '(']).next().unwrap().to_owned();
        (rows(&text).iter())
            .map(|row| format!("{} {}", words(row)[0], last(row)))
            .collect()
    };
    let down = [
        "100.0% step0",
        "71.0% step2",
        "58.1% step3",
        "38.7% step4",
        "25.8% step1",
        "19.4% 1 more)",
    ];
    assert_eq!(tree("--call-paths --min-percent 20"), down);
    let up = [
        "51.6% step4",
        "51.6% step3",
        "38.7% step2",
        "38.7% step0",
        "12.9% step1",
        "12.9% step0",
    ];
    assert_eq!(tree(&format!("--callers {}", name(4))), up);
    assert_eq!(
        tree(&format!("--call-paths={}", name(3))),
        ["77.4% step3", "51.6% step4"]
    );
}

#[test]
fn a_cycle_is_one_node_with_its_members() {
    let text = stdout("cycles", "image --call-paths=is_even");
    let rows = rows(&text);
    assert!(rows[0].ends_with("<cycle 1>"));
    assert!(rows[1].ends_with("↻ is_odd") && rows[2].ends_with("↻ is_even"));
    assert!(rows[3].ends_with("└ spin"));
}

#[test]
fn long_chains_and_countless_paths_give_short_trees() {
    let chain: Vec<_> = (0..199_999).map(|at| (at, at + 1, 1)).collect();
    let ladder = (0..400).flat_map(|at| [(at, (at | 1) + 1, 1), (at, (at | 1) + 2, 1)]);
    for (functions, calls) in [(200_000, chain), (402, ladder.collect())] {
        let folder = program(functions, &calls, &[(functions - 1, 100)]);
        let flags = format!("image --call-paths --callers {}", name(functions - 1));
        let text = stdout(folder.path(), &flags);
        assert!((20..400).contains(&text.lines().count()));
        assert!(text.lines().all(|row| row.chars().count() <= 160));
    }
}

#[test]
fn top_sorts_counts_and_sums_up_the_rest() {
    let first = |flags: &str| {
        let text = stdout("firmware", &format!("image --top=1 --no-inlines {flags}"));
        rows(&text)
            .iter()
            .map(|row| words(row).join(" "))
            .collect::<Vec<_>>()
    };
    let hottest = "70.5% ████████ 2.62 s ±51.2 ms 70.5% 5,000 524 µs fir_filter sensor.c:28";
    assert_eq!(first(""), [hottest, "29.5% (17 more)"]);
    assert!(first("--sort calls")[0].contains(" adc_read "));
    assert!(first("--sort total")[0].starts_with("98.9%"));
    assert!(
        first("--by file")[0].starts_with("75.6%") && first("--by file")[0].ends_with("sensor.c")
    );
}

#[test]
fn a_name_may_be_raw_demangled_or_short_and_a_miss_gets_a_suggestion() {
    let code = |name: &str| -> Run {
        rgprof("cpp")
            .args(["image", &format!("--code={name}")])
            .output()
            .unwrap()
            .into()
    };
    let expected = code("_ZN6shapes4areaEd").out;
    assert!(expected.starts_with("Code of shapes::area(double)"));
    for name in ["shapes::area(double)", "shapes::area", "area"] {
        assert_eq!(code(name).out, expected, "{name}");
    }
    assert!(code("area").err.contains("showing the hottest"));
    assert!(stdout("android", "image --code=add_noise").starts_with("Code of add_noise.isra.0"));
    assert!(
        failure("firmware", "image --top --code=fir_fliter").contains("did you mean fir_filter")
    );
    assert!(
        failure("firmware", "image --callers board_sleep").contains("neither samples nor calls")
    );
}

#[test]
fn timeline_columns_go_by_number_and_cumulative_dumps_are_differenced() {
    let folder = program(2, &[], &[]);
    for (file, samples) in [("gmon.1", 100), ("gmon.2", 130), ("gmon.10", 190)] {
        let profile = synthetic::profile(2, [], [(0, samples)]);
        fs::write(folder.path().join(file), profile).unwrap();
    }
    let numbers = |flags: &str| -> Vec<u64> {
        let text = stdout(
            folder.path(),
            &format!("image gmon.1 gmon.10 gmon.2 {flags}"),
        );
        words(rows(&text)[1])
            .iter()
            .filter_map(|it| it.parse().ok())
            .collect()
    };
    assert_eq!(numbers("--timeline"), [100, 130, 190]);
    assert_eq!(numbers("--timeline --cumulative"), [100, 30, 60]);
    let summed = stdout(
        folder.path(),
        "image gmon.1 gmon.10 gmon.2 --cumulative --top",
    );
    assert!(summed.contains("(190 samples"));
    let refusal = failure("firmware", "image gmon.1 gmon.2 --timeline --cumulative");
    assert!(refusal.contains("gmon.2: has fewer samples or calls than gmon.1"));
}

const ALL_VIEWS: &str = "--timeline --top --call-paths --code --diff gmon.out";

#[test]
fn every_view_fits_the_screen_and_has_colour_only_on_request() {
    for name in ["cpp", "rust", "cycles", "firmware"] {
        for width in [60, 80, 140] {
            let mut command = rgprof(name);
            command.env("COLUMNS", width.to_string()).arg("image");
            let run = Run::from(command.args(ALL_VIEWS.split(' ')).output().unwrap());
            assert_eq!(run.status, 0, "{}", run.err);
            // A path is never broken, so that it can be copied.
            let too_long = run
                .out
                .lines()
                .find(|row| row.chars().count() > width && row.contains(' '));
            assert_eq!(too_long, None, "{name} at {width}");
            assert!(!run.out.contains('\x1b'));
        }
    }
    assert!(stdout("firmware", "image --top --color always").contains("\x1b[1m"));
}

#[test]
fn control_characters_in_names_stay_inert() {
    let mut firmware = Edited::of("firmware");
    firmware.rename("fir_filter", "a\x1b[2J\n\u{9b}z");
    let views = "--timeline --top --call-paths --code --diff 1 --hide crc";
    for flags in [views, "--by line --full-names", "--code=a"] {
        let run = firmware.run(flags);
        let text = run.out + &run.err;
        assert!(
            text.contains("a\u{fffd}[2J\u{fffd}\u{fffd}z"),
            "{flags}: {text}"
        );
        assert!(!text.contains(['\x1b', '\u{9b}']));
    }
}

#[test]
fn a_profile_without_samples_still_shows_its_calls() {
    let folder = program(3, &[(0, 1, 7), (1, 2, 9)], &[]);
    let text = stdout(folder.path(), &format!("image {ALL_VIEWS}"));
    assert!(text.contains(&format!("9    └ {}", name(2))), "{text}");
    assert!(!text.contains("NaN") && !text.contains("inf%"));
    let empty = program(3, &[], &[]);
    assert!(stdout(empty.path(), "image --top").contains("nothing to rank"));
}

#[test]
fn flags_that_cannot_apply_are_refused() {
    for (flags, culprit) in [
        ("--focus main", "--focus:"),
        ("--cumulative", "--cumulative:"),
        ("--top -l", "-l:"),
        ("--top -s", "-s:"),
        ("--top -Nmain", "-N"),
        ("--by line --sort calls", "--sort:"),
        ("--code --export csv", "--code:"),
        ("--code --export csv -o -", "--code:"),
        ("--diff gmon.1 --export dot", "--diff:"),
    ] {
        assert!(failure("firmware", &format!("image {flags}")).contains(culprit));
    }
    assert!(!fixture("firmware/gmon.sum").exists());
}

#[test]
fn filters_lose_no_time_in_a_tangled_graph() {
    let folder = program(3000, &[], &[]);
    fs::write(
        folder.path().join("gmon.out"),
        synthetic::busy_profile(3000),
    )
    .unwrap();
    for flags in [
        "",
        "--hide [1-7]$",
        "--focus step1..$",
        "--hide [1-4]$ --focus 77",
    ] {
        let text = stdout(folder.path(), &format!("image --export json {flags}"));
        let json: Value = serde_json::from_str(&text).unwrap();
        let functions = json["functions"].as_array().unwrap().iter();
        let own: f64 = functions
            .map(|it| it["self_samples"].as_f64().unwrap())
            .sum();
        assert!((own / json["total_samples"].as_f64().unwrap() - 1.0).abs() < 1e-6);

        let text = stdout(
            folder.path(),
            &format!("image --call-paths --min-percent 2 {flags}"),
        );
        let roots = rows(&text)
            .into_iter()
            .filter(|row| !row.contains(['├', '└', '↻']));
        let shares = roots.map(|row| {
            words(row)[0]
                .trim_matches(['<', '%'])
                .parse::<f64>()
                .unwrap()
        });
        assert!((shares.sum::<f64>() - 100.0).abs() < 0.5, "{flags}\n{text}");
    }
}

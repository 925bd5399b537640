//! Totals from a `gmon.out`: their bounds hold the truth, and the views say what is open.

mod support;

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use rgprof::{OpenOptions, Pattern, Session, ViewOptions};
use support::edited::Edited;
use support::synthetic::{self, name};
use support::{run, stdout};
use tempfile::TempDir;

const FUNCTIONS: u64 = 9;

/// A run of a random program, which knows its own stacks.
#[derive(Default)]
struct Run {
    calls: BTreeMap<(u64, u64), u64>,
    stacks: Vec<(Vec<u64>, u64)>,
}

impl Run {
    /// Function 0 is `main`. Each calls up to three others, mostly later ones, at any cost.
    fn random(random: &mut Rng) -> Self {
        let mut callees_of = |caller| {
            let callee = |_| {
                let first = if random.u8(..8) == 0 { 1 } else { caller + 1 };
                random.u64(first..FUNCTIONS)
            };
            Vec::from_iter(
                (0..if caller == FUNCTIONS - 1 {
                    0
                } else {
                    3 - caller % 3
                })
                    .map(callee),
            )
        };
        let callees: Vec<_> = (0..FUNCTIONS).map(&mut callees_of).collect();
        let (mut run, mut waiting) = (Self::default(), vec![vec![0]]);
        while let Some(stack) = waiting.pop() {
            let caller = stack[stack.len() - 1];
            for &callee in callees[caller as usize].iter().filter(|_| stack.len() < 7) {
                for _ in 0..random.u8(u8::from(caller == 0)..3) {
                    *run.calls.entry((caller, callee)).or_default() += 1;
                    waiting.push([&stack[..], &[callee]].concat());
                }
            }
            run.stacks.push((stack, 1 + random.u64(..4).pow(3)));
        }
        run
    }

    fn samples(&self, is_counted: impl Fn(&[u64]) -> bool) -> f64 {
        self.stacks
            .iter()
            .filter(|(stack, _)| is_counted(stack))
            .map(|it| it.1 as f64)
            .sum()
    }

    fn reached(&self, start: u64, avoided: Option<u64>) -> BTreeSet<u64> {
        let (mut reached, mut waiting) = (BTreeSet::new(), vec![start]);
        while let Some(next) = waiting.pop() {
            if Some(next) != avoided && reached.insert(next) {
                waiting.extend(
                    self.calls
                        .keys()
                        .filter(|call| call.0 == next)
                        .map(|call| call.1),
                );
            }
        }
        reached
    }

    fn folder(&self) -> TempDir {
        let own = (0..FUNCTIONS).map(|function| {
            (
                function,
                self.samples(|stack| stack.ends_with(&[function])) as u64,
            )
        });
        let calls = self
            .calls
            .iter()
            .map(|(&(caller, callee), &count)| (caller, callee, count));
        program(
            &Vec::from_iter(calls),
            &Vec::from_iter(own.filter(|it| it.1 > 0)),
        )
    }
}

fn program(calls: &[(u64, u64, u64)], samples: &[(u64, u64)]) -> TempDir {
    synthetic::folder(FUNCTIONS, calls, samples)
}

#[test]
fn bounds_are_those_of_their_definition_and_hold_the_truth() {
    let mut open = 0;
    for seed in 0..200 {
        let mut random = Rng::with_seed(seed);
        let (run, files) = (Run::random(&mut random), ["image", "gmon.out"]);
        let folder = run.folder();
        let [image, profile] = files.map(|file| folder.path().join(file));
        let session = Session::open(image, [profile], &OpenOptions::default()).unwrap();
        let all = session.overview(&ViewOptions::default()).unwrap();
        let ran = Vec::from_iter(run.reached(0, None));
        for &function in &ran {
            let found = all.function(&name(function)).unwrap();
            let bounds = found.total_bounds;
            assert!(
                bounds.contains(&found.total_samples),
                "seed {seed}, function {function}"
            );
            let (without, below) = (run.reached(0, Some(function)), run.reached(function, None));
            let least = run.samples(|stack| !without.contains(&stack[stack.len() - 1]));
            let most = run.samples(|stack| below.contains(&stack[stack.len() - 1]));
            assert_eq!(bounds, least..=most, "seed {seed}, function {function}");
            assert!(bounds.contains(&run.samples(|stack| stack.contains(&function))));
            open += usize::from(least < most);
        }

        // The paths, which no bound has corrected, come to the same totals.
        for function in all.functions() {
            let ending_here = all
                .paths()
                .filter(|path| path.names.last() == Some(&function.name));
            let total: f64 = ending_here.map(|path| path.total_samples).sum();
            assert!(
                (total - function.total_samples).abs() < 1e-6,
                "seed {seed}, {}",
                function.name
            );
        }

        let hidden = ran[random.usize(1..ran.len())];
        let mut options = ViewOptions::default();
        options.hide.push(Pattern::name(name(hidden)));
        let rest = session.overview(&options).unwrap();
        for &function in ran.iter().filter(|&&function| function != hidden) {
            let truth =
                run.samples(|stack| stack.contains(&function) && !stack.ends_with(&[hidden]));
            let bounds = rest.function(&name(function)).unwrap().total_bounds;
            assert!(
                bounds.contains(&truth),
                "seed {seed}, {function} without {hidden}: {truth} {bounds:?}"
            );
        }

        let mut options = ViewOptions::default();
        options.focus.push(Pattern::name(name(hidden)));
        let part = session.overview(&options).unwrap();
        for &function in &ran {
            let Ok(found) = part.function(&name(function)) else {
                continue;
            };
            let truth = run.samples(|stack| stack.contains(&function) && stack.contains(&hidden));
            let bounds = found.total_bounds;
            assert!(
                bounds.contains(&truth),
                "seed {seed}, {function} within {hidden}: {truth} {bounds:?}"
            );
        }
    }
    assert!(open > 200);
}

#[test]
fn a_cheap_and_a_dear_caller_get_a_range_and_a_warning_only_where_paths_are_asked_for() {
    let folder = program(&[(0, 1, 1), (0, 2, 1), (1, 3, 1), (2, 3, 1)], &[(3, 900)]);
    for flags in [
        "--call-paths",
        "--sort total",
        "--export folded",
        "--export flamegraph",
        "--export html",
    ] {
        let run = run(folder.path(), &format!("image {flags}"));
        assert!(
            run.err.contains("warning: doubtful-paths: ") && run.err.contains(&name(3)),
            "{flags}"
        );
    }
    for flags in ["-b", "-b -q", "--top", "--check", "--export json"] {
        let run = run(folder.path(), &format!("image {flags}"));
        assert!(!(run.out + &run.err).contains("doubtful-paths"), "{flags}");
    }
    for flags in ["--top", "--call-paths", &format!("--callers {}", name(3))] {
        let text = stdout(folder.path(), &format!("image {flags}"));
        let row = |function| {
            text.lines()
                .skip(2)
                .find(|row| row.contains(&name(function)))
                .unwrap()
        };
        assert!(
            row(1).contains("0.0–100.0%") && row(2).contains("0.0–100.0%"),
            "{text}"
        );
        assert!(text.contains("estimate"));
    }
}

#[test]
fn certain_totals_have_no_caveat() {
    let folder = program(
        &[(0, 1, 5), (0, 2, 9), (1, 3, 2), (3, 3, 7)],
        &[(1, 200), (2, 300), (3, 400)],
    );
    let run = run(
        folder.path(),
        &format!("image --top --call-paths --callers {}", name(3)),
    );
    assert!(
        !run.out.contains("estimate") && !run.out.contains("Range"),
        "{}",
        run.out
    );
    assert!(!run.err.contains("doubtful-paths"));
}

#[test]
fn a_cycle_is_unfolded_once_and_its_members_name_their_own_callers() {
    let calls = [
        (0, 1, 1),
        (0, 2, 1),
        (1, 3, 3),
        (2, 4, 1),
        (3, 4, 70),
        (4, 5, 80),
        (5, 3, 90),
    ];
    let folder = program(&calls, &[(3, 100), (4, 200), (5, 300)]);
    let down = stdout(folder.path(), "image --call-paths");
    assert_eq!(
        (
            down.matches("<cycle 1>").count(),
            down.matches(&name(5)).count()
        ),
        (2, 1)
    );

    let up = stdout(folder.path(), &format!("image --callers {}", name(4)));
    let calls_from = |caller| {
        up.lines()
            .find(|row| row.ends_with(&format!("↻ {}", name(caller))))?
            .split_whitespace()
            .next()
    };
    assert_eq!([3, 2, 5].map(calls_from), [Some("70"), Some("1"), None]);

    let focused = run(folder.path(), &format!("image --top --focus {}", name(5)));
    assert!(
        focused
            .err
            .contains("doubtful-paths: --focus keeps all of <cycle 1>")
    );
}

#[test]
fn a_deep_chain_whose_links_share_a_helper_is_not_quadratic() {
    const LINKS: u64 = 50_000;
    let calls = (1..LINKS).flat_map(|link| [(link - 1, link, 1), (link, LINKS, 1)]);
    let folder = synthetic::folder(LINKS + 1, &Vec::from_iter(calls), &[(LINKS, 100)]);
    assert!(stdout(folder.path(), "image --sort total --top=5").contains("0.0–100.0%"));
}

#[test]
fn a_function_without_arcs_hangs_under_its_only_caller_in_the_code() {
    let without_calls_to = |function: &str, flags: &str| {
        let mut firmware = Edited::of("firmware");
        let entry = firmware.address(function);
        firmware
            .profile
            .arcs
            .retain(|arc| !(entry..entry + 16).contains(&arc.to));
        firmware.run(flags).out
    };
    let text = without_calls_to("fir_filter", "--call-paths=sensor_poll");
    assert!(
        text.contains("├ fir_filter (inferred)")
            && text.contains("built without -pg, and only one function calls it"),
        "{text}"
    );

    // A pointer may lead there too, so the caller is not sure of that time.
    let top = without_calls_to("fir_filter", "--top");
    let caller = top.lines().find(|row| row.contains("sensor_poll")).unwrap();
    assert!(
        caller.contains(" 2.0–75.7%") && top.contains("fir_filter (70.5%) has an inferred caller"),
        "{top}"
    );

    // Two functions call this one.
    let text = without_calls_to("crc32", "--call-paths");
    assert!(
        text.contains("  crc32\n") && text.contains("crc32 (17.1%) has no recorded caller"),
        "{text}"
    );
}

#[test]
fn a_hidden_function_hands_one_call_evenly_to_its_callers() {
    let calls = (1..=4)
        .flat_map(|caller| [(0, caller, 1), (caller, 5, 10)])
        .chain([(5, 6, 1)]);
    let folder = program(&Vec::from_iter(calls), &[(6, 400)]);
    let folded = stdout(
        folder.path(),
        &format!("image --export folded -P{}", name(5)),
    );
    assert!(
        folded
            .lines()
            .map(|line| line.ends_with(" 100"))
            .eq([true; 4]),
        "{folded}"
    );
}

#[test]
fn a_pattern_that_hides_nothing_gets_a_word() {
    assert!(
        run("firmware", "image --top -Psensor.c")
            .err
            .contains("nothing is hidden")
    );
    assert_eq!(run("firmware", "image --top -Pcrc32 -Pabsent").err, "");
}

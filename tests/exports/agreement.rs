//! On random profiles and filters, every view and export gives one answer, stack by stack.

use std::fs;
use std::path::Path;

use fastrand::Rng;
use object::{Object, ObjectSymbol};
use serde_json::Value;

use super::read::{self, Pprof, Sums};
use super::support::edited::Edited;
use super::support::gmon::{Arc, Bin, Layout, Profile};
use super::support::{rgprof, run};
use super::{list, number};

/// With a rate of 1 Hz, seconds are samples. The arcs are made up, so they need `--force`.
struct Trial<'t> {
    folder: &'t Path,
    files: String,
    filters: String,
}

impl Trial<'_> {
    fn bytes(&self, flags: &str) -> Vec<u8> {
        let all = format!(
            "image {} --force --rate 1 {} {flags}",
            self.files, self.filters
        );
        let mut command = rgprof(self.folder);
        command.env("COLUMNS", "5000").args(all.split_whitespace());
        command.assert().success().get_output().stdout.clone()
    }

    fn text(&self, flags: &str) -> String {
        String::from_utf8(self.bytes(flags)).unwrap()
    }

    fn table(&self, flags: &str) -> Vec<read::Row> {
        read::table(&self.text(&format!("{flags} --min-percent 0 --full-names")))
    }

    fn pprof(&self) -> Pprof {
        Pprof::new(&self.bytes("--export pprof --full-names"))
    }

    #[track_caller]
    fn agree(&self, what: &str, found: &Sums, expected: &Sums, slack: f64) {
        for key in found.keys().chain(expected.keys()) {
            let [a, b] = [found, expected].map(|sums| sums.get(key).copied().unwrap_or(0.0));
            assert!(
                (a - b).abs() <= slack,
                "{what} {}: {key} has {a}, not {b}",
                self.filters
            );
        }
    }
}

fn sums<K: ToString>(parts: impl IntoIterator<Item = (K, f64)>) -> Sums {
    let mut sums = Sums::new();
    parts
        .into_iter()
        .for_each(|(key, value)| *sums.entry(key.to_string()).or_default() += value);
    sums
}

/// pprof has no mark for an inlined function.
fn unmarked(name: &str) -> String {
    let name = name.split(" <cycle").next().unwrap();
    ["↻ ", " (inlined)", " (inferred)", "_[i]"]
        .iter()
        .fold(name.to_owned(), |name, mark| name.replace(mark, ""))
}

/// Samples anywhere in the code, and calls between any functions, so that cycles are common.
fn random_profile(base: &Edited, random: &mut Rng) -> Profile {
    let file = object::File::parse(&*base.image).unwrap();
    let functions = file
        .symbols()
        .filter(|it| it.kind() == object::SymbolKind::Text && it.size() >= 16);
    let functions: Vec<_> = functions.map(|it| (it.address() & !1, it.size())).collect();
    let mut profile = base.profile.clone();
    let histogram = &mut profile.histograms[0];
    let bin = |index| {
        Some(Bin {
            index,
            count: random.u64(1..500),
        })
        .filter(|_| random.u32(..histogram.bin_count) < 60)
    };
    histogram.bins = (0..histogram.bin_count).filter_map(bin).collect();
    let arcs = (0..random.usize(1..functions.len() * 3 / 2)).map(|_| {
        let [(caller, size), (callee, _)] =
            [(); 2].map(|()| functions[random.usize(..functions.len())]);
        Arc {
            from: caller + random.u64(4..size),
            to: callee + 8,
            count: random.u64(1..1000),
        }
    });
    profile.arcs = arcs.collect();
    profile
}

fn random_filters(trial: &Trial<'_>, random: &mut Rng) -> String {
    let json: Value = serde_json::from_str(&trial.text("--export json")).unwrap();
    let rows = list(&json, "functions")
        .iter()
        .chain(list(&json, "inlined"));
    let names = rows
        .filter(|row| number(row, "total_samples") > 0.0)
        .map(|row| row["name"].as_str().unwrap());
    let mut names: Vec<_> = names.filter(|name| !name.contains([' ', '/'])).collect();
    random.shuffle(&mut names);
    let flags = [
        format!("-P{}", names[0]),
        format!("-P{}", names[1]),
        format!("-p{}", names[2]),
        "--no-inlines".into(),
    ];
    let filters = Vec::from_iter(flags.into_iter().filter(|_| random.u8(..5) < 2)).join(" ");
    let is_empty = run(
        trial.folder,
        &format!("image {} --top {filters}", trial.files),
    )
    .out
    .lines()
    .count()
        < 4;
    if is_empty { String::new() } else { filters }
}

fn check(trial: &Trial<'_>) {
    let pprof = trial.pprof();
    let stacks: Vec<_> = pprof
        .stacks("cpu")
        .into_iter()
        .map(|(stack, time)| (stack, time / 1e9))
        .collect();
    let path =
        |stack: &[(&str, u64)]| Vec::from_iter(stack.iter().rev().map(|frame| frame.0)).join(";");
    let own_of_paths = sums(
        stacks
            .iter()
            .map(|(stack, samples)| (path(stack), *samples)),
    );
    let prefixes = stacks
        .iter()
        .flat_map(|(stack, samples)| (0..stack.len()).map(|at| (path(&stack[at..]), *samples)));
    let total_of_paths = sums(prefixes);
    let (own, _) = pprof.sums("cpu", 1e-9);
    let whole: f64 = own.values().sum();
    // A few shares of one decimal may be added up.
    let (share, shown) = (
        |row: &read::Row, column| row.share(column) * whole / 100.0,
        whole * 0.002,
    );

    let top = trial.table("--top=0");
    trial.agree(
        "--top",
        &sums(
            top.iter()
                .map(|row| (unmarked(&row["Function"]), share(row, "Self"))),
        ),
        &own,
        shown,
    );

    let folded = trial.text("--export folded --min-percent 0 --full-names");
    let folded = read::folded(&folded)
        .into_iter()
        .map(|(stack, samples)| (unmarked(&stack.join(";")), samples));
    let without_semicolons = sums(stacks.iter().map(|(stack, samples)| {
        (
            Vec::from_iter(stack.iter().rev().map(|frame| frame.0.replace(';', ","))).join(";"),
            *samples,
        )
    }));
    trial.agree("folded", &sums(folded), &without_semicolons, 2.0);

    let (mut way, mut printed) = (Vec::new(), Vec::new());
    for row in trial.table("--call-paths") {
        let name = row["Function"].trim_start_matches(['│', '├', '└', ' ']);
        way.truncate((row["Function"].chars().count() - name.chars().count()) / 2);
        way.push(unmarked(name).replace(" (expanded elsewhere)", ""));
        printed.push((
            way.join(";"),
            share(&row, "Total"),
            name.ends_with("elsewhere)"),
        ));
    }
    let is_folded = |path: &String| {
        printed
            .iter()
            .any(|(start, _, is_folded)| *is_folded && path.starts_with(&format!("{start};")))
    };
    let unfolded = total_of_paths
        .into_iter()
        .filter(|(path, _)| !is_folded(path));
    trial.agree(
        "--call-paths",
        &sums(printed.iter().map(|it| (&it.0, it.1))),
        &unfolded.collect(),
        shown,
    );
    assert!(own_of_paths.len() > 1 || !trial.filters.is_empty());

    let by_line = sums(
        stacks
            .iter()
            .filter(|it| it.0[0].1 != 0)
            .map(|(stack, samples)| (stack[0].1, *samples)),
    );
    let number_of = |place: &str| place.rsplit_once(':').map(|(_, number)| number.to_owned());
    let lines = trial.table("--by line --top=0 -L");
    let lines = lines
        .iter()
        .filter_map(|row| Some((number_of(row.get("Location")?)?, share(row, "Self"))));
    trial.agree("--by line", &sums(lines), &by_line, 2.0 * shown);
    if trial.filters.is_empty() {
        let flat = trial.text("-b -p -l --precise");
        let rows = flat.lines().skip(5).filter_map(|row| {
            Some((
                number_of(row.rsplit_once(" @ ")?.0)?,
                row.split_whitespace().nth(2)?.parse().unwrap(),
            ))
        });
        trial.agree("--precise -l", &sums(rows), &by_line, 0.1);
    }

    let timeline = trial.table("--timeline");
    let series = timeline
        .iter()
        .skip(1)
        .map(|row| (unmarked(&row["Function"]), share(row, "Self")));
    trial.agree("--timeline", &sums(series), &own, shown);
    assert!(
        (timeline[0].numbers().sum::<f64>() - whole).abs() <= 2.0,
        "{}",
        trial.filters
    );

    let callgrind = read::callgrind(&trial.text("--export callgrind --full-names"));
    trial.agree(
        "callgrind",
        &sums(
            callgrind
                .own
                .iter()
                .map(|(name, &samples)| (unmarked(name), samples)),
        ),
        &own,
        2.0,
    );
    let json: Value = serde_json::from_str(&trial.text("--export json --full-names")).unwrap();
    assert!((number(&json, "total_samples") - whole).abs() < 1e-3);
    let (_, total) = pprof.sums("cpu", 1e-9);
    let rows = || {
        list(&json, "functions")
            .iter()
            .chain(list(&json, "inlined"))
    };
    for row in rows().filter(|row| rows().filter(|other| other["name"] == row["name"]).count() == 1)
    {
        let (name, found) = (row["name"].as_str().unwrap(), number(row, "total_samples"));
        let expected = total.get(name).copied().unwrap_or(0.0);
        assert!(
            (found - expected).abs() < 0.01,
            "{}: {name} has {found}, not {expected}",
            trial.filters
        );
    }
}

#[test]
fn views_and_exports_agree_stack_by_stack() {
    for (seed, fixture) in (0..).zip(["inlined", "firmware", "rust", "cpp", "cycles"].repeat(5)) {
        let (mut random, mut edited) = (Rng::with_seed(seed), Edited::of(fixture));
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("image"), &edited.image).unwrap();
        let files: Vec<_> = (1..=random.u8(1..4))
            .map(|number| format!("gmon.{number}"))
            .collect();
        for file in &files {
            edited.profile = random_profile(&edited, &mut random);
            fs::write(folder.path().join(file), edited.bytes(Layout::Tagged)).unwrap();
        }
        println!("seed {seed}, {fixture}");
        let mut trial = Trial {
            folder: folder.path(),
            files: files.join(" "),
            filters: String::new(),
        };
        if seed >= 5 {
            trial.filters = random_filters(&trial, &mut random);
        }
        check(&trial);
    }
}

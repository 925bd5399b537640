//! Each format, held against the JSON.

use super::read::{self, Pprof, Sums};
use super::support::edited::histogram;
use super::support::gmon::{Arc, Layout, Profile};
use super::support::synthetic;
use super::{Case, busy, folder_with, list, number};

/// Asserts that the formats agree on the whole, and function by function where they can.
fn agree(case: &Case) {
    let what = format!("{} {}", case.folder.display(), case.flags);
    let near = |format: &str, found: f64, expected: f64, slack: f64| {
        assert!(
            (found - expected).abs() < slack,
            "{what}: {format} has {found}, not {expected}"
        );
    };
    let json = case.json();
    let (functions, total) = (list(&json, "functions"), number(&json, "total_samples"));
    let has_total = |format, found| near(format, found, total, 1e-6);
    let has_whole_total = |format, found| near(format, found, (total + 1e-6).round(), 1e-6);
    let each_has = |format: &str, found: &Sums, key: &str, slack: f64| {
        for function in functions {
            let name = function["name"].as_str().unwrap();
            let expected = function[key].as_f64().unwrap_or(0.0);
            let found = found.get(name).copied().unwrap_or(0.0);
            near(
                &format!("{format}, for {key} of {name},"),
                found,
                expected,
                slack,
            );
        }
    };
    has_total(
        "json",
        functions.iter().map(|it| number(it, "self_samples")).sum(),
    );

    let rows = read::csv(&case.text("csv"));
    for key in ["self_samples", "total_samples", "calls"] {
        let cells = rows
            .iter()
            .map(|row| (row["name"].clone(), row[key].parse().unwrap_or(0.0)));
        each_has("csv", &cells.collect(), key, 1e-6);
    }

    let pprof = Pprof::new(&case.bytes("pprof"));
    let (samples, _) = pprof.sums("samples", 1.0);
    has_whole_total("pprof", samples.values().sum());
    each_has("pprof", &samples, "self_samples", 1.0);
    each_has("pprof", &pprof.sums("calls", 1.0).0, "calls", 1e-6);
    let (flat, cumulative) = pprof.sums("cpu", number(&json, "rate") / 1e9);
    each_has("pprof's time", &flat, "self_samples", 1e-3);
    if !case.flags.contains("--min-percent") {
        each_has("pprof's time", &cumulative, "total_samples", 1e-3);
    }

    let callgrind = read::callgrind(&case.text("callgrind"));
    has_whole_total("callgrind", callgrind.own.values().sum());
    each_has("callgrind", &callgrind.own, "self_samples", 1.0);
    each_has("callgrind", &callgrind.calls, "calls", 1e-6);

    let folded = case.text("folded");
    has_whole_total("folded", read::folded(&folded).iter().map(|it| it.1).sum());
    has_total(
        "dot",
        read::attributes(&case.text("dot"), "_samples").iter().sum(),
    );

    let picture = case.text("flamegraph");
    let [depths, starts, widths] =
        ["data-depth", "data-start", "data-samples"].map(|key| read::attributes(&picture, key));
    // For each level of the current path: the samples that are not yet given to a callee.
    let mut free = vec![0.0..total];
    let mut roots = 0.0;
    for ((depth, start), width) in depths.into_iter().zip(starts).zip(widths) {
        free.truncate(depth as usize + 1);
        let room = &mut free[depth as usize];
        near("a frame's start", start, room.start, 1e-6);
        room.start += width;
        assert!(room.start < room.end + 1e-6, "{what}: a frame juts out");
        free.push(start..start + width);
        roots += if depth == 1.0 { width } else { 0.0 };
    }
    has_total("flamegraph", roots);
}

#[test]
fn formats_agree_on_real_profiles() {
    for fixture in ["firmware", "cycles", "cpp", "android", "mingw32"] {
        agree(&Case::new(fixture, "--no-inlines"));
    }
}

#[test]
fn formats_agree_after_filters() {
    for flags in [
        "--focus spin",
        "--hide parse_product -Ppower",
        "--min-percent 10",
    ] {
        agree(&Case::new("cycles", flags));
    }
}

#[test]
fn formats_agree_where_most_paths_are_folded() {
    let folder = busy();
    agree(&Case::new(folder.path(), ""));
    agree(&Case::new(folder.path(), "--focus step3..$"));
}

#[test]
fn formats_agree_on_fractions_of_samples() {
    // One bin covers seven functions, which are called from three.
    let (low, high) = (0x10000, 0x10000 + 7 * 32);
    let arcs = (0..21).map(|call| Arc {
        from: high + call % 3 * 32 + 16,
        to: low + call % 7 * 32 + 8,
        count: 1,
    });
    let profile = Profile {
        rate: 100,
        histograms: vec![histogram(low, high, high - low, &[(low, 10)])],
        arcs: arcs.collect(),
        blocks: Vec::new(),
    };
    let bytes = profile.bytes(synthetic::MACHINE, Layout::Tagged);
    let folder = folder_with(&synthetic::image(10), &bytes);
    let case = Case::new(folder.path(), "");
    assert_ne!(
        number(&case.json()["functions"][0], "self_samples").fract(),
        0.0
    );
    agree(&case);
}

#[test]
fn formats_agree_on_a_profile_without_samples_or_without_calls() {
    for profile in [
        synthetic::profile(2, [(0, 1, 5)], []),
        synthetic::profile(2, [], [(1, 5)]),
    ] {
        agree(&Case::new(
            folder_with(&synthetic::image(2), &profile).path(),
            "",
        ));
    }
}

#[test]
fn a_long_chain_is_cut_short_and_keeps_its_samples() {
    const LINKS: u64 = 1000;
    let calls = (1..LINKS).map(|callee| (callee - 1, callee, 1));
    let profile = synthetic::profile(LINKS, calls, [(LINKS - 1, 700)]);
    let folder = folder_with(&synthetic::image(LINKS), &profile);
    let case = Case::new(folder.path(), "");
    agree(&case);
    let folded = case.text("folded");
    assert_eq!(folded.matches(';').count(), 128);
    assert!(folded.ends_with(";<deeper calls> 700\n"));
}

#[test]
fn stacks_divide_a_function_s_time_by_call_count() {
    let calls = [(0, 2, 3), (1, 2, 1), (2, 3, 1)];
    let profile = synthetic::profile(4, calls, [(2, 40), (3, 80)]);
    let folder = folder_with(&synthetic::image(4), &profile);
    let case = Case::new(folder.path(), "");
    let [a, b, c, d] = [0, 1, 2, 3].map(synthetic::name);
    let expected = format!("{a};{c} 30\n{a};{c};{d} 60\n{b};{c} 10\n{b};{c};{d} 20\n");
    assert_eq!(case.text("folded"), expected);

    let pprof = Pprof::new(&case.bytes("pprof"));
    let stacks = pprof.stacks("samples").into_iter().filter(|it| it.1 > 0.0);
    let mut lines = Vec::from_iter(stacks.map(|(stack, samples)| {
        let names: Vec<_> = stack.iter().rev().map(|frame| frame.0).collect();
        format!("{} {samples}", names.join(";"))
    }));
    lines.sort_by_key(|line| expected.find(line.as_str()));
    assert_eq!(lines, Vec::from_iter(expected.lines()));
}

#[test]
fn callgrind_s_inclusive_costs_are_the_totals_or_the_way_into_a_cycle() {
    let case = Case::new("cycles", "");
    let (json, costs) = (case.json(), read::callgrind(&case.text("callgrind")));
    for (index, function) in list(&json, "functions").iter().enumerate() {
        let arcs = list(&json, "arcs")
            .iter()
            .filter(|arc| arc["callee"] == index);
        let entered: f64 = arcs.map(|arc| number(arc, "samples")).sum();
        let expected = number(function, "total_samples").max(entered);
        if !function["calls"].is_null() {
            let found = costs.inclusive[function["name"].as_str().unwrap()];
            assert!((found - expected).abs() < 1.0, "{found} for {function}");
        }
    }
}

#[test]
fn pprof_and_callgrind_have_the_hot_line() {
    let source = std::fs::read_to_string(super::support::fixture("firmware/sensor.c")).unwrap();
    let hot = source
        .lines()
        .position(|line| line.contains("sum += taps[k]"))
        .unwrap() as u64
        + 1;
    let case = Case::new("firmware", "");
    let pprof = Pprof::new(&case.bytes("pprof"));
    let stacks = pprof.stacks("samples");
    let (stack, samples) = stacks.iter().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
    assert_eq!(stack[0], ("fir_filter", hot));
    assert!(
        case.text("callgrind")
            .contains(&format!("\n{hot} {samples}\n"))
    );
}

#[test]
fn dot_is_pruned_and_pictures_say_that_they_are_estimates() {
    let folder = busy();
    let case = Case::new(folder.path(), "--min-percent 0");
    let graph = case.text("dot");
    assert_eq!(graph.matches("self_samples=").count(), 80);
    assert!((79..=160).contains(&graph.matches(" -> ").count()));
    assert!(graph.contains("Shown: 80 of 600 functions"));
    assert!(graph.contains("are estimates") && case.text("flamegraph").contains("are estimates"));
}

//! `--export ld`. `scripts/check-linking` tries its lines with real linkers.

use std::fs;

use object::{Object, ObjectSymbol};
use regex::Regex;
use serde_json::Value;
use tempfile::TempDir;

use super::support::edited::histogram;
use super::support::gmon::{Layout, Machine, Profile};
use super::support::{fixture, run, scratch, stdout, synthetic};
use super::{Case, folder_with, hostile, list, number};

const FIRMWARE: &str = "fast_memory";
const RECORDING: &str = "image rgprof.pb.gz";

fn json(flags: &str) -> Value {
    let text = stdout(FIRMWARE, &format!("{RECORDING} --export json {flags}"));
    serde_json::from_str(&text).unwrap()
}

fn named<'j>(json: &'j Value, key: &str, name: &str) -> &'j Value {
    let found = list(json, key).iter().find(|it| it["name"] == name);
    found.unwrap_or_else(|| panic!("{name} is not in {}", json[key]))
}

fn ranked<'j>(json: &'j Value, name: &str) -> &'j Value {
    named(json, "fast_memory_ranking", name)
}

fn reason<'j>(json: &'j Value, name: &str) -> &'j Value {
    &named(json, "fast_memory_left_out", name)["reason"]
}

/// One of the firmware's images, and a `gmon.out` with ten samples at each of these offsets from a symbol.
fn sampled_at(image: &str, places: &[(&str, u64)]) -> TempDir {
    let image = fs::read(fixture(FIRMWARE).join(image)).unwrap();
    let file = object::File::parse(&*image).unwrap();
    let address = |name| file.symbol_by_name(name).unwrap().address() & !1;
    let mut samples: Vec<_> = places
        .iter()
        .map(|&(name, at)| (address(name) + at, 10))
        .collect();
    samples.sort_unstable();
    let low = address("reset") & !0xfff;
    let profile = Profile {
        rate: 100,
        histograms: vec![histogram(low, address("shapes") + 8, 2, &samples)],
        arcs: Vec::new(),
        blocks: Vec::new(),
    };
    let machine = Machine::of(&image).unwrap();
    folder_with(&image, &profile.bytes(machine, Layout::Tagged))
}

/// The section names of a script. Fails unless all else is comments and brackets.
fn sections(script: &str) -> Vec<String> {
    let comment = Regex::new(r"(?s)/\*.*?\*/").unwrap();
    let name = r#"(\.text\.[0-9A-Za-z_.$]+|"\.text\.[\w.$]+")"#;
    let line = Regex::new(&format!(r"^\*\({name}( {name})*\)$")).unwrap();
    let code = comment.replace_all(script, "");
    let lines = code.lines().filter(|it| !it.is_empty());
    let lines = lines.inspect(|it| assert!(line.is_match(it), "{it}"));
    let names = lines.flat_map(|it| it[2..it.len() - 1].split(' '));
    names.map(Into::into).collect()
}

#[test]
fn a_budget_is_read_as_people_write_it() {
    let spellings = [
        "1536", "0x600", "0X600", "1.5K", "1.5k", "1.5KiB", "1.5kB", "1536B",
    ];
    for text in spellings {
        assert_eq!(
            json(&format!("--budget {text}"))["fast_memory"]["budget"],
            1536,
            "{text}"
        );
    }
    assert_eq!(json("--budget 2M")["fast_memory"]["budget"], 2 << 20);
    for text in ["0", "-1", "K", "1.5", "16Q", "0x", "1e3", "4096M"] {
        let run = run(
            FIRMWARE,
            &format!("{RECORDING} --export ld --budget {text}"),
        );
        assert!(
            run.status == 1 && run.err.contains("such as 16384"),
            "{text}: {}",
            run.err
        );
    }
}

#[test]
fn what_cannot_be_answered_is_refused_with_its_cure() {
    for (folder, flags, cure) in [
        (FIRMWARE, "absent --export ld", "--budget 16K"),
        (FIRMWARE, "image --budget 1K", "--export ld"),
        (FIRMWARE, "image --budget 1K --export csv", "--export ld"),
        ("mingw64", "image --budget 1K --export ld", "ELF file"),
    ] {
        let run = run(folder, flags);
        assert!(run.status == 1 && run.out.is_empty(), "{flags}");
        assert!(run.err.contains(cure), "{flags}: {}", run.err);
    }
}

#[test]
fn the_script_has_what_the_json_chooses_and_stays_within_the_budget() {
    for budget in [1, 60, 200, 400, 4096] {
        let json = json(&format!("--budget {budget}"));
        let script = stdout(
            FIRMWARE,
            &format!("{RECORDING} --export ld --budget {budget}"),
        );
        let (sections, mut samples) = (sections(&script), 0.0);
        for function in list(&json, "fast_memory_ranking") {
            let is_chosen = function["chosen"] == true;
            samples += f64::from(is_chosen) * number(function, "samples");
            for symbol in list(function, "symbols") {
                let section = format!(".text.{}", symbol.as_str().unwrap());
                let is_listed = sections.iter().any(|it| it.trim_matches('"') == section);
                assert_eq!(is_listed, is_chosen, "{section} in {budget}");
            }
        }
        let summary = &json["fast_memory"];
        assert!(number(summary, "bytes") <= f64::from(budget));
        assert_eq!(samples > 0.0, budget > 1);
        let share = 100.0 * samples / number(summary, "busy_samples");
        assert!(script.contains(&format!("with {share:.1}% of")), "{script}");
    }
}

#[test]
fn each_name_that_a_section_may_have_is_listed() {
    let script = stdout(FIRMWARE, &format!("{RECORDING} --export ld --budget 4K"));
    let sections = sections(&script);
    for name in [
        ".text.hot.default_filter",
        ".text.startup.main",
        ".text.unlikely.recover",
        ".text.smooth.constprop.0",
        ".text._ZN5ShapeC2Ej",
        "\".text.größe\"",
    ] {
        assert!(sections.iter().any(|it| it == name), "{name}");
    }
}

#[test]
fn a_function_has_its_inlined_code_and_its_namesakes() {
    let json = json("");
    let inlined = number(named(&json, "inlined", "clamp"), "self_samples");
    assert!(number(ranked(&json, "filter"), "samples") > inlined);

    let steps = ["step (filter.c)", "step (encode.c)"].map(|it| named(&json, "functions", it));
    let sum = |key| steps.iter().map(|it| number(it, key)).sum::<f64>();
    let both = ranked(&json, "step (filter.c)");
    assert!((number(both, "samples") - sum("self_samples")).abs() < 1e-6);
    // One of them calls a function that cannot move.
    assert!(number(both, "bytes") >= sum("size") + 16.0);
}

#[test]
fn what_cannot_move_is_left_out_with_its_reason() {
    let json = json("");
    assert_eq!(reason(&json, "legacy_sum"), "shared-section");
    // The reset handler reaches `divide` through a register.
    assert_eq!(reason(&json, "divide"), "startup");
    assert_eq!(reason(&json, "memcpy"), "startup");
    let run = run(FIRMWARE, &format!("{RECORDING} --export ld --budget 4K"));
    assert!(run.err.contains("legacy_sum") && run.err.contains("-ffunction-sections"));
}

#[test]
fn without_main_the_reset_handlers_last_call_is_the_program() {
    let folder = scratch(FIRMWARE, &["image", "rgprof.pb.gz"]);
    let image = fs::read(folder.path().join("image")).unwrap();
    let main = regex::bytes::Regex::new("main\0").unwrap();
    fs::write(
        folder.path().join("image"),
        main.replace_all(&image, b"loop\0"),
    )
    .unwrap();
    let json = Case::new(&folder, "rgprof.pb.gz").json();
    assert_eq!(
        [reason(&json, "divide"), reason(&json, "loop")],
        ["startup"; 2]
    );
    assert_eq!(ranked(&json, "filter")["section_is_known"], true);
}

#[test]
fn on_risc_v_calls_grow_and_a_jump_in_assembly_pins_its_target() {
    let folder = sampled_at(
        "image-rv32",
        &[("shapes", 2), ("trap_work", 2), ("divide", 2)],
    );
    let json = Case::new(&folder, "").json();
    assert_eq!(reason(&json, "trap_work"), "short-branch");
    assert_eq!(reason(&json, "divide"), "startup");
    // It makes two calls of two bytes each.
    let size = number(named(&json, "functions", "shapes"), "size");
    assert!(number(ranked(&json, "shapes"), "bytes") >= size + 2.0 * 6.0);
}

#[test]
fn sleep_and_an_empty_loop_in_a_gmon_out_are_not_busy() {
    let folder = sampled_at("image", &[("stop", 0), ("stop", 2), ("encode", 4)]);
    let json = Case::new(&folder, "").json();
    assert_eq!(json["total_samples"], 30);
    assert_eq!(json["fast_memory"]["busy_samples"], 10);
    assert_eq!(list(&json, "fast_memory_ranking").len(), 1);
}

#[test]
fn an_idle_task_and_the_profiler_are_not_busy() {
    let mut image = synthetic::image(3);
    hostile::overwrite(&mut image, &synthetic::name(0), b"prvIdleTask");
    // The function after the last is `mcount`.
    let profile = synthetic::profile(3, [], [(0, 50), (1, 7), (3, 20)]);
    let folder = folder_with(&image, &profile);
    let json = Case::new(&folder, "").json();
    assert_eq!(json["total_samples"], 77);
    assert_eq!(json["fast_memory"]["busy_samples"], 7);
}

#[test]
fn interrupts_are_busy_whichever_states_are_shown() {
    let arguments = "cortex-m version-2.pb.gz --export json --state all";
    let json: Value = serde_json::from_str(&stdout("recorded/states", arguments)).unwrap();
    let busy = number(&json["states"], "running") + number(&json["states"], "interrupt");
    assert!((number(&json["fast_memory"], "busy_samples") - busy).abs() < 1e-6);
}

#[test]
fn the_filters_apply() {
    let names = |flags| {
        let json = json(flags);
        let names = list(&json, "fast_memory_ranking").iter();
        Vec::from_iter(names.map(|it| it["name"].as_str().unwrap().to_owned()))
    };
    assert_eq!(names("--focus smooth"), ["smooth.constprop.0"]);
    assert_eq!(names("--min-percent 22"), ["filter"]);
    assert!(!names("--hide encode").contains(&"encode".to_owned()));
}

#[test]
fn without_debug_information_the_share_is_a_range() {
    let folder = synthetic::folder(4, &[], &[(1, 30), (2, 10)]);
    let run = run(&folder, "image --export ld --budget 4K");
    assert_eq!(sections(&run.out).len(), 2 * 5);
    assert!(run.out.contains("0.0% to 100.0%"), "{}", run.out);
    assert!(run.err.contains("might not move"), "{}", run.err);
}

#[test]
fn a_program_for_linux_is_ranked_only_with_a_budget() {
    assert_eq!(Case::new("cpp", "").json()["fast_memory"], Value::Null);
    let json = Case::new("cpp", "--budget 4K").json();
    assert!(number(&json["fast_memory"], "busy_samples") > 0.0);
}

#[test]
fn no_name_breaks_out_of_the_script() {
    let chain = hostile::chain();
    sections(&Case::new(&chain, "--budget 1M").text("ld"));
    for name in [
        "a*/b", "*/*(*)/*", "a*", "a?", "[a-z]", "a\"b", "a\nb", "a) *(b", "a b", "a;", "startup",
    ] {
        let mut image = synthetic::image(3);
        hostile::overwrite(&mut image, &synthetic::name(1), name.as_bytes());
        let folder = folder_with(&image, &synthetic::profile(3, [], [(1, 10)]));
        let case = Case::new(&folder, "--budget 1M");
        assert_eq!(sections(&case.text("ld")), [""; 0], "{name}");
        assert_eq!(reason(&case.json(), name), "name");
    }
}

#[test]
fn only_an_earlier_script_of_ours_is_replaced() {
    let folder = scratch(FIRMWARE, &["image", "rgprof.pb.gz", "firmware.ld"]);
    let export = |file| {
        run(
            &folder,
            &format!("{RECORDING} --export ld --budget 1K -o {file}"),
        )
        .status
    };
    assert_eq!(["fast.ld", "fast.ld", "firmware.ld"].map(export), [0, 0, 1]);
}

//! rgprof opens each pprof file that it exports, and finds the same numbers in it.

use std::collections::BTreeMap;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use flate2::read::GzDecoder;
use serde_json::Value;

use super::support::{fixture, rgprof, run, scratch, stdout, synthetic};
use super::{Case, busy, folder_with, list, number};

/// Each function's own samples, by its full name.
fn own_samples(json: &Value) -> BTreeMap<&str, f64> {
    let mut own = BTreeMap::new();
    for function in list(json, "functions") {
        let name = function["full_name"].as_str().unwrap();
        *own.entry(name).or_default() += number(function, "self_samples");
    }
    own
}

/// The JSON of the profile that `arguments` name, and that of its export.
fn before_and_after(folder: &Path, arguments: &str) -> [Value; 2] {
    let mut command = rgprof(folder);
    command
        .args(arguments.split_whitespace())
        .args(["--export", "pprof"]);
    let scratch = tempfile::tempdir().unwrap();
    let export = command.assert().success().get_output().stdout.clone();
    fs::write(scratch.path().join("export"), export).unwrap();
    [(folder, arguments), (scratch.path(), "export --state all")].map(|(folder, arguments)| {
        serde_json::from_str(&stdout(folder, &format!("{arguments} --export json"))).unwrap()
    })
}

fn assert_same(folder: &Path, arguments: &str) {
    let [before, after] = before_and_after(folder, arguments);
    let case = format!("{} {arguments}", folder.display());
    let [own, read_back] = [&before, &after].map(own_samples);
    if own.values().any(|&it| it > 0.0) {
        assert_eq!(before["unit"], after["unit"], "{case}");
    }
    // The export has whole samples, so each function may gain or lose part of one.
    let [rate, rate_after] = [&before, &after].map(|it| number(it, "rate"));
    for name in own.keys().chain(read_back.keys()) {
        let [samples, samples_after] = [&own, &read_back].map(|it| *it.get(name).unwrap_or(&0.0));
        let difference = samples - samples_after * rate / rate_after;
        assert!(
            difference.abs() <= 1.01,
            "{case}: {name} is off by {difference}"
        );
    }
}

#[test]
fn every_fixture_comes_back() {
    let folders = fs::read_dir(fixture(""))
        .unwrap()
        .map(|it| it.unwrap().path());
    let has_profile = |it: &PathBuf| {
        ["image", "gmon.out"]
            .iter()
            .all(|file| it.join(file).exists())
    };
    let folders = Vec::from_iter(folders.filter(has_profile));
    assert!(folders.len() > 10);
    for folder in folders {
        assert_same(&folder, "image gmon.out --force");
    }
    for arguments in [
        "perf/mill perf/chains.data --module perf",
        "perf/mill perf/dwarf.data --module perf --between 0.1,0.3",
        "perf/chains.data",
        "perf/stored.pb.gz",
        "recorded/rgprof.pb.gz --state idle",
        "recorded/kernels/freertos.pb.gz --state all",
        "firmware/image firmware/gmon.out --focus crc32",
        "firmware/image firmware/gmon.out --hide .",
    ] {
        assert_same(&fixture(""), arguments);
    }
}

#[test]
fn an_export_with_many_samples_or_deep_stacks_comes_back() {
    assert_same(busy().path(), "image gmon.out --force");
    let depth = 20_000;
    let calls = (1..depth).map(|it| (it - 1, it, 1));
    let chain = synthetic::profile(depth, calls, [(depth - 1, 9)]);
    assert_same(
        folder_with(&synthetic::image(depth), &chain).path(),
        "image gmon.out --force",
    );
}

#[test]
fn an_event_that_is_not_time_comes_back_as_itself() {
    let (export, mut profile) = (Case::new(fixture("cycles"), "").bytes("pprof"), Vec::new());
    GzDecoder::new(&*export).read_to_end(&mut profile).unwrap();
    let unit = memchr::memmem::find(&profile, b"nanoseconds").unwrap();
    profile[unit..][..11].copy_from_slice(b"occurrences");
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("events"), profile).unwrap();
    assert_eq!(before_and_after(folder.path(), "events")[1]["unit"], "cpu");
    assert_same(folder.path(), "events");
}

/// Exports what `arguments` name to the file `name`.
fn export(folder: impl AsRef<Path>, arguments: &str, name: &str) {
    stdout(folder, &format!("{arguments} --export pprof -o {name}"));
}

#[test]
fn a_filtered_export_has_no_load_and_is_compared_only_with_its_like() {
    let folder = scratch("recorded/states", &["cortex-m", "version-2.pb.gz"]);
    let whole = "cortex-m version-2.pb.gz";
    let load = |arguments: &str| {
        let shown = stdout(&folder, &format!("{arguments} --top"));
        shown
            .lines()
            .find(|it| it.starts_with("Load"))
            .map(str::to_owned)
    };
    for filter in ["--state running", "--hide ^[a-m]", "--thread ^[a-m]"] {
        export(&folder, &format!("{whole} {filter}"), "part");
        export(&folder, "part", "again");
        for files in ["part", "again", "cortex-m version-2.pb.gz part"] {
            assert_eq!(load(files), None, "{filter}: {files}");
        }
        for sides in ["version-2.pb.gz --diff part", "part --diff version-2.pb.gz"] {
            let gate = run(&folder, &format!("cortex-m {sides} --fail-above 5"));
            let is_told = gate.err.contains("part: was exported with filters");
            assert!(gate.status == 1 && is_told, "{}", gate.err);
        }
        stdout(&folder, "again --diff part --fail-above 5");
    }
    for options in ["--state all", "--between 0.5,1.5"] {
        let arguments = format!("{whole} {options}");
        export(&folder, &arguments, "part");
        assert_eq!(load("part").unwrap(), load(&arguments).unwrap());
    }
}

#[test]
fn only_what_has_no_stacks_at_all_says_so() {
    let folder = scratch("cycles", &["image"]);
    let whole = stdout("cycles", "image gmon.out --export json");
    let whole: Value = serde_json::from_str(&whole).unwrap();
    let [a, b] = [0, 1].map(|it| &list(&whole, "functions")[it]["address"]);
    let [a, b] = [a, b].map(|it| u64::from_str_radix(&it.as_str().unwrap()[2..], 16).unwrap() + 4);
    fs::write(folder.path().join("flat"), format!("{a:#x}\n{b:#x}\n")).unwrap();
    fs::write(folder.path().join("deep"), format!("{a:#x} {b:#x}\n")).unwrap();
    export(&folder, "image flat", "export");
    for (files, has_stacks) in [
        ("image flat", false),
        ("image flat flat", false),
        ("export", false),
        ("image flat deep", true),
        ("image deep flat", true),
    ] {
        let shown = |flags| stdout(&folder, &format!("{files} {flags}"));
        let json: Value = serde_json::from_str(&shown("--export json")).unwrap();
        assert_eq!(json["stacks"], "measured", "{files}");
        assert_eq!(shown("--top").contains("no call stacks"), !has_stacks);
        let picture = shown("--export flamegraph");
        assert_eq!(picture.contains("measured flame graph"), has_stacks);
    }
}

#[test]
fn the_mark_of_force_comes_back() {
    let folder = scratch("cpp", &["image"]);
    fs::copy(fixture("cycles/gmon.out"), folder.path().join("gmon.out")).unwrap();
    export(&folder, "image gmon.out --force", "forced");
    export(&folder, "forced", "again");
    for file in ["forced", "again"] {
        let check = run(&folder, &format!("{file} --check"));
        assert!(check.status == 2 && check.out.contains("warning: image-mismatch"));
        assert!(stdout(&folder, &format!("{file} --top")).starts_with("--force overrode"));
    }
}

//! rgprof opens each pprof file that it exports, and finds the same numbers in it.

use std::collections::BTreeMap;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use flate2::read::GzDecoder;
use serde_json::Value;

use super::support::{fixture, rgprof, stdout, synthetic};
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

//! `--export`: every format holds the JSON's numbers, keeps names inert, and harms no file.

mod agreement;
mod destination;
mod fast_memory;
mod hostile;
mod json;
mod link_order;
mod read;
mod round_trip;
#[path = "../support/mod.rs"]
mod support;
mod totals;

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;
use support::synthetic;
use tempfile::TempDir;

const FORMATS: [&str; 7] = [
    "json",
    "csv",
    "pprof",
    "callgrind",
    "folded",
    "dot",
    "flamegraph",
];

/// A folder with an `image` and a `gmon.out`, and the flags to export them with.
struct Case {
    folder: PathBuf,
    flags: &'static str,
}

impl Case {
    fn new(folder: impl AsRef<Path>, flags: &'static str) -> Self {
        let folder = folder.as_ref().to_owned();
        Self { folder, flags }
    }

    fn bytes(&self, format: &str) -> Vec<u8> {
        let mut command = support::rgprof(&self.folder);
        command
            .args(["image", "--export", format])
            .args(self.flags.split_whitespace());
        command.assert().success().get_output().stdout.clone()
    }

    fn text(&self, format: &str) -> String {
        String::from_utf8(self.bytes(format)).unwrap()
    }

    fn json(&self) -> Value {
        serde_json::from_str(&self.text("json")).unwrap()
    }
}

fn folder_with(image: &[u8], profile: &[u8]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("image"), image).unwrap();
    fs::write(folder.path().join("gmon.out"), profile).unwrap();
    folder
}

/// Cycles, and far more paths than could be listed.
fn busy() -> TempDir {
    folder_with(&synthetic::image(600), &synthetic::busy_profile(600))
}

fn list<'j>(json: &'j Value, key: &str) -> &'j [Value] {
    json[key].as_array().unwrap()
}

fn number(json: &Value, key: &str) -> f64 {
    json[key].as_f64().unwrap()
}

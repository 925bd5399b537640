//! What kind of time a sample is, and through which call it went. `scripts/check-states` records
//! real targets.

mod call_sites;
mod filters;
mod gate;
mod kinds;
mod properties;
#[allow(dead_code, reason = "the tests of exports use the rest")]
#[path = "../exports/read.rs"]
mod read;
#[path = "../support/mod.rs"]
mod support;

use std::fs;

use serde_json::Value;
use support::Run;
use support::recording::{Recording, Sample};
use tempfile::TempDir;

/// A folder with recordings in it. The first is `new`.
struct Folder(TempDir);

impl Folder {
    fn of(samples: impl IntoIterator<Item = Sample>) -> Self {
        Self::with(Recording::of(samples))
    }

    fn with(recording: Recording) -> Self {
        Self(tempfile::tempdir().unwrap()).and("new", recording)
    }

    fn and(self, name: &str, recording: Recording) -> Self {
        fs::write(self.0.path().join(name), recording.bytes()).unwrap();
        self
    }

    fn run(&self, flags: &str) -> Run {
        support::run(&self.0, &format!("new {flags}"))
    }

    fn view(&self, flags: &str) -> String {
        support::stdout(&self.0, &format!("new {flags}"))
    }

    fn json(&self, flags: &str) -> Value {
        serde_json::from_str(&self.view(&format!("--export json {flags}"))).unwrap()
    }

    /// The lines of the folded export, in order.
    fn stacks(&self, flags: &str) -> Vec<String> {
        let folded = self.view(&format!("--export folded {flags}"));
        let mut stacks: Vec<_> = folded.lines().map(str::to_owned).collect();
        stacks.sort();
        stacks
    }
}

/// Running, interrupt, idle and waiting, to the nearest sample.
fn states(json: &Value) -> [u32; 4] {
    ["running", "interrupt", "idle", "waiting"]
        .map(|it| json["states"][it].as_f64().unwrap().round() as u32)
}

/// Each thread's name and samples, heaviest first.
fn threads(json: &Value) -> Vec<(&str, u32)> {
    let all = json["threads"].as_array().unwrap().iter();
    all.map(|it| {
        (
            it["name"].as_str().unwrap(),
            it["samples"].as_f64().unwrap().round() as u32,
        )
    })
    .collect()
}

/// The words of the first line that has `text`, without its bars.
fn row<'t>(view: &'t str, text: &str) -> Vec<&'t str> {
    let line = view.lines().find(|it| it.contains(text)).expect(view);
    let words = line.split_whitespace();
    words
        .filter(|it| !it.starts_with(|c| ('\u{2500}'..='\u{259f}').contains(&c)))
        .collect()
}

//! A recording of the firmware, as the JSON export gives it.

use std::fs;
use std::ops::Range;

use rgprof::{OpenOptions, RecordOptions, Session};
use serde_json::Value;
use tempfile::TempDir;

use super::firmware::Firmware;
use crate::server::{Log, Server};
use crate::support;

pub struct Profile {
    pub json: Value,
    pub log: Log,
    /// It has `image` and `rgprof.pb.gz`.
    pub folder: TempDir,
    entry: Option<&'static str>,
}

impl Profile {
    /// Ends after so many `halts`, however long they take, unless `choose` sets a duration.
    pub fn record(
        firmware: &Firmware,
        mut server: Server,
        halts: usize,
        choose: impl FnOnce(&mut RecordOptions),
    ) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let image = folder.path().join("image");
        fs::write(&image, &firmware.image).unwrap();
        let mut options = RecordOptions::new("");
        options.frequency = 1000.0;
        options.save = folder.path().join("rgprof.pb.gz");
        choose(&mut options);
        server.alarm = Some((halts, options.stop.clone()));
        let serving;
        (options.address, serving) = server.start();
        let session = Session::record(&image, &OpenOptions::default(), &options).unwrap();
        assert_eq!(session.interruption(), None, "{}", firmware.name);
        Self {
            json: export(&folder, "image rgprof.pb.gz"),
            log: serving.join().unwrap(),
            folder,
            entry: firmware.entry(),
        }
    }

    pub fn view(&self, flags: &str) -> String {
        support::stdout(&self.folder, &format!("image rgprof.pb.gz {flags}"))
    }

    /// The stacks that had the core, in the form of [`Self::paths`].
    pub fn running(&self, thread: &str) -> Vec<String> {
        let folded = self.view(&format!("--export folded --thread {thread}"));
        let stacks = folded.lines().map(|it| it.rsplit_once(' ').unwrap().0);
        sorted(stacks.map(|it| self.below_entry(it.split(';').collect())))
    }

    /// Where each task waited, as `task: caller > callee`.
    pub fn paths(&self) -> Vec<String> {
        sorted(rows(&self.json, "waits").iter().map(|wait| {
            let path = rows(wait, "path").iter().map(text).collect();
            format!("{}: {}", text(&wait["task"]), self.below_entry(path))
        }))
    }

    /// Leaves out the kernel's entry function, and marks a path that lacks it.
    fn below_entry(&self, path: Vec<&str>) -> String {
        match self.entry {
            Some(entry) if path[0] == entry => path[1..].join(" > "),
            Some(_) => format!("? > {}", path.join(" > ")),
            None => path.join(" > "),
        }
    }

    pub fn waits(&self) -> Vec<String> {
        sentences(&self.json, "waits")
    }

    pub fn inversions(&self) -> Vec<String> {
        sentences(&self.json, "inversions")
    }

    pub fn tasks(&self) -> Vec<String> {
        names(&self.json, "tasks")
    }

    pub fn stack(&self, task: &str) -> &Value {
        row(&self.json, "stack_use", task)
    }

    /// The share of the samples in which a task is known to have run or waited.
    pub fn coverage(&self, task: &str) -> f64 {
        let times = row(&self.json, "tasks", task);
        let sum = ["running", "ready", "blocked"].map(|it| number(&times[it]));
        sum.iter().sum::<f64>() / number(&self.json["total_samples"])
    }

    pub fn finding(&self, code: &str) -> Option<&Value> {
        let findings = rows(&self.json, "findings");
        findings.iter().find(|it| it["code"] == code)
    }

    /// The addresses that were read, for each halt.
    pub fn reads(&self) -> Vec<Vec<Range<u64>>> {
        let read = |request: &String| {
            let (address, length) = request.strip_prefix('m')?.split_once(',')?;
            let [address, length] =
                [address, length].map(|it| u64::from_str_radix(it, 16).unwrap());
            Some(address..address + length)
        };
        let halts = self.log.requests.split(|it| it == "c").skip(1);
        (halts.map(|it| it.iter().filter_map(read).collect())).collect()
    }
}

pub fn export(folder: impl AsRef<std::path::Path>, arguments: &str) -> Value {
    let json = support::stdout(folder, &format!("{arguments} --export json"));
    serde_json::from_str(&json).unwrap()
}

pub fn rows<'a>(json: &'a Value, list: &str) -> &'a [Value] {
    json[list].as_array().unwrap()
}

pub fn row<'a>(json: &'a Value, list: &str, name: &str) -> &'a Value {
    let found = rows(json, list).iter().find(|it| it["name"] == name);
    found.unwrap_or_else(|| panic!("no {name} in {}", json[list]))
}

pub fn names(json: &Value, list: &str) -> Vec<String> {
    sorted(rows(json, list).iter().map(|it| text(&it["name"]).into()))
}

/// The waits in a list, such as `control blocked on bus_lock held by logger`.
pub fn sentences(json: &Value, list: &str) -> Vec<String> {
    let parts = [
        ("", "task"),
        (" ", "state"),
        (" on ", "object"),
        (" held by ", "holder"),
        (" behind ", "behind"),
    ];
    sorted(rows(json, list).iter().map(|wait| {
        let known = |(words, key)| Some(format!("{words}{}", wait.get(key)?.as_str()?));
        parts.into_iter().filter_map(known).collect()
    }))
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

fn sorted(all: impl Iterator<Item = String>) -> Vec<String> {
    let mut all: Vec<_> = all.collect();
    all.sort();
    all.dedup();
    all
}

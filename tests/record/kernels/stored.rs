//! Waits and stack use in files: an old one, two together, and one that was cut.

use std::fs;

use serde_json::Value;

use super::firmware::Firmware;
use super::profile::{export, names, number, row, sentences};
use super::{INVERSION, TASKS};
use crate::support;

const FOLDER: &str = "recorded/kernels";

fn time_of(json: &Value, task: &str) -> f64 {
    let times = ["running", "ready", "blocked"].map(|it| number(&row(json, "tasks", task)[it]));
    times.iter().sum::<f64>() / number(&json["rate"])
}

#[test]
fn the_first_recording_with_tasks_opens_whole() {
    let json = export(FOLDER, "freertos freertos.pb.gz");
    let seconds = number(&json["total_samples"]) / number(&json["rate"]);
    assert_eq!(json["total_samples"], 249);
    assert_eq!(names(&json, "tasks"), TASKS);
    assert!(
        TASKS
            .iter()
            .all(|it| (time_of(&json, it) - seconds).abs() < 1e-6)
    );
    assert!(sentences(&json, "waits").contains(&"updater blocked on update_ready".into()));
    assert_eq!(sentences(&json, "inversions"), [INVERSION]);
    // radio works for 30 ticks in 100.
    let inverted = number(&json["inversions"][0]["samples"]) / 249.0;
    assert!((0.25..0.35).contains(&inverted), "{inverted}");

    let firmware = Firmware::of("freertos");
    for (task, truth) in &firmware.truth.stacks {
        let stack = row(&json, "stack_use", task);
        let found = (stack["size"].as_u64(), stack["marked"].as_u64());
        assert_eq!(found, (Some(truth.size), truth.marked), "{task}");
    }
    let deepest = &row(&json, "stack_use", "parser")["frames"][4];
    assert_eq!(deepest["name"], "parse_field");
    assert_eq!(deepest["bytes"], firmware.truth.frames["parse_field"]);
}

#[test]
fn two_recordings_add_their_waits_and_keep_the_deeper_stacks() {
    let firmware = Firmware::of("nuttx");
    let mut full = firmware.at("inversion");
    full.write_word(firmware.truth.stacks["radio"].bottom, 7);
    let (first, second) = (firmware.record(&[full]), firmware.record_at(&["deep"]));
    let copy = first.folder.path().join("second.pb.gz");
    fs::copy(second.folder.path().join("rgprof.pb.gz"), copy).unwrap();
    let mut waits = [first.waits(), second.waits()].concat();
    waits.sort();
    waits.dedup();
    for files in ["rgprof.pb.gz second.pb.gz", "second.pb.gz rgprof.pb.gz"] {
        let json = export(&first.folder, &format!("image {files}"));
        assert_eq!(sentences(&json, "waits"), waits);
        assert_eq!(sentences(&json, "inversions"), [INVERSION]);
        let sum = time_of(&first.json, "updater") + time_of(&second.json, "updater");
        assert!((time_of(&json, "updater") - sum).abs() < 1e-6);
        assert_eq!(row(&json, "stack_use", "parser"), second.stack("parser"));
        assert_eq!(row(&json, "stack_use", "radio")["warning"], "full");
    }
}

#[test]
fn a_span_has_its_own_waits_and_the_stacks_of_the_whole() {
    let whole = export(FOLDER, "freertos freertos.pb.gz");
    let span = export(FOLDER, "freertos freertos.pb.gz --between 1,2");
    assert!(
        TASKS
            .iter()
            .all(|it| (time_of(&span, it) - 1.0).abs() < 0.05)
    );
    assert_eq!(sentences(&span, "inversions"), [INVERSION]);
    assert_eq!(span["stack_use"], whole["stack_use"]);
}

#[test]
fn a_file_that_was_cut_short_gives_what_it_has_or_is_refused() {
    let folder = support::scratch(FOLDER, &["freertos", "freertos.pb.gz"]);
    let bytes = fs::read(folder.path().join("freertos.pb.gz")).unwrap();
    let whole = sentences(&export(&folder, "freertos freertos.pb.gz"), "waits");
    for tenths in [1, 5, 9] {
        let part = &bytes[..bytes.len() * tenths / 10];
        fs::write(folder.path().join("cut.pb.gz"), part).unwrap();
        let run = support::run(&folder, "freertos cut.pb.gz --export json");
        assert!(run.err.contains("cut.pb.gz"), "{tenths}: {}", run.err);
        if run.status != 1 {
            let waits = sentences(&serde_json::from_str(&run.out).unwrap(), "waits");
            assert!(waits.iter().all(|it| whole.contains(it)), "{waits:?}");
        }
    }
}

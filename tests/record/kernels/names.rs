//! A name is whatever the target's memory holds.

use super::firmware::Firmware;
use super::profile::{rows, text};
use super::{KERNELS, TASKS};
use crate::support;
use crate::target::Stop;

/// RAM that the firmware does not use.
const SPARE: u64 = 0x2000_8000;

/// Renames the task that runs at `moment`.
fn rename(firmware: &Firmware, stop: &mut Stop, moment: &str, name: &[u8]) {
    let block = firmware.block_at(moment);
    let place = match firmware.name {
        "freertos" => block + 52,
        "nuttx" => block + 164,
        "zephyr" => block + 64,
        _ => {
            stop.write_word(block + 40, SPARE);
            SPARE
        }
    };
    stop.write(place, &[name, b"\0"].concat());
}

#[test]
fn two_tasks_of_one_name_stay_two() {
    for firmware in KERNELS.map(Firmware::of) {
        let mut stop = firmware.at("inversion");
        rename(&firmware, &mut stop, "deep", b"logger");
        let (profile, name) = (firmware.record(&[stop]), firmware.name);
        assert_eq!(profile.tasks().len(), TASKS.len(), "{name}");
        let is_logger = |it: &&serde_json::Value| text(&it["name"]).starts_with("logger");
        let stacks = rows(&profile.json, "stack_use").iter().filter(is_logger);
        let stacks = Vec::from_iter(stacks.map(|it| (&it["name"], it["size"].as_u64().unwrap())));
        let [(_, 2048), (holder, 1024)] = stacks[..] else {
            panic!("{name}: {stacks:?}");
        };
        assert_eq!(&profile.json["inversions"][0]["holder"], holder, "{name}");
    }
}

#[test]
fn markup_in_the_name_of_a_task_or_an_object_stays_text() {
    let (task, object) = ("</script>\"'\\;x", "<!--<img src=x>&\"");
    let firmware = Firmware::of("threadx");
    let mut stop = firmware.at("inversion");
    rename(&firmware, &mut stop, "holding", task.as_bytes());
    stop.write_word(firmware.address_of("bus_mutex") + 4, SPARE + 64);
    stop.write(SPARE + 64, object.as_bytes());
    let profile = firmware.record(&[stop]);
    let inversion = format!("control blocked on {object} held by {task} behind radio");
    assert_eq!(profile.inversions(), [inversion]);
    assert!(
        profile
            .view("--by thread")
            .contains(&format!("{object}, held by {task}"))
    );
    profile.view("--export html -o page.html");
    let page = std::fs::read_to_string(profile.folder.path().join("page.html")).unwrap();
    assert!(!page.contains("</script>\"'") && !page.contains("<img src=x>"));
}

#[test]
fn no_name_reaches_the_terminal_as_a_command() {
    // An escape sequence, its form in one character, and a change of direction.
    for name in ["\x1b[2Jx", "\u{9b}2Jx", "a\u{202e}b"] {
        let firmware = Firmware::of("threadx");
        let mut stop = firmware.at("inversion");
        rename(&firmware, &mut stop, "holding", name.as_bytes());
        stop.write_word(firmware.address_of("bus_mutex") + 4, SPARE);
        let profile = firmware.record(&[stop]);
        assert_eq!((profile.tasks().len(), profile.inversions().len()), (7, 1));
        let shown = profile.view("--by thread --stack-use");
        assert!(!shown.contains(['\x1b', '\u{9b}', '\u{202e}']), "{shown:?}");
    }
}

#[test]
fn a_task_that_is_named_like_a_core_stays_a_task() {
    let firmware = Firmware::of("freertos");
    let mut stop = firmware.at("inversion");
    rename(&firmware, &mut stop, "inversion", b"core 1");
    let profile = firmware.record(&[stop]);
    let mut threads = rows(&profile.json, "threads").iter();
    let task = threads.find(|it| it["name"] == "core 1").unwrap();
    assert_eq!(task["id"], 1);
    // The stack of the handlers goes with a core, and not with a task.
    let arguments = ["image", "rgprof.pb.gz", "--stack-use", "--thread", "core 1"];
    let shown = support::rgprof(&profile.folder).args(arguments).output();
    let shown = support::Run::from(shown.unwrap()).out;
    assert!(
        shown.contains("core 1") && !shown.contains("interrupt stack"),
        "{shown}"
    );
}

//! No recording is lost: not to a later one, to another recorder or to a crash.

use std::fs;
use std::path::Path;
#[cfg(unix)]
use std::process::{Child, Command, Stdio};
#[cfg(unix)]
use std::time::{Duration, Instant};

use super::server::{Habits, Server};
use super::{support, with_task};

/// A recorder that runs until it is stopped. `shell` comes before it in a script.
#[cfg(unix)]
fn start(folder: &Path, task: &str, shell: &str) -> Child {
    let (address, _) = Server::new(Habits::Qemu, with_task(task)).start();
    let script = format!("{shell} exec \"$0\" image --record {address}");
    let mut command = Command::new("sh");
    command
        .args(["-c", &script, env!("CARGO_BIN_EXE_rgprof")])
        .current_dir(folder);
    command
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap()
}

#[cfg(unix)]
fn signal(child: &Child, name: &str) {
    let script = format!("kill -{name} {}", child.id());
    assert!(
        Command::new("sh")
            .args(["-c", &script])
            .status()
            .unwrap()
            .success()
    );
}

/// 0 while there is no such file.
fn samples_in(folder: &Path, file: &str) -> u64 {
    let json = support::run(folder, &format!("{file} --export json")).out;
    let json = serde_json::from_str::<serde_json::Value>(&json).unwrap_or_default();
    json["total_samples"].as_f64().unwrap_or(0.0) as u64
}

#[cfg(unix)]
fn wait_for_more_than(samples: u64, folder: &Path, file: &str) -> u64 {
    let started = Instant::now();
    loop {
        match samples_in(folder, file) {
            found if found > samples => return found,
            _ => assert!(
                started.elapsed().as_secs() < 60,
                "{file} stays at {samples}"
            ),
        }
        std::thread::sleep(Duration::from_millis(50));
    }
}

#[test]
fn earlier_recordings_get_other_names_but_a_base_keeps_its_own() {
    let folder = support::scratch("recorded", &["image"]);
    let read =
        |ending: &str| fs::read(folder.path().join(format!("rgprof.pb.gz{ending}"))).unwrap();
    let mut made = Vec::new();
    for flags in ["", "", "", "--diff rgprof.pb.gz.old"] {
        let (address, _) = Server::new(Habits::Qemu, with_task("radio")).start();
        support::stdout(
            &folder,
            &format!("image --record {address} --duration 0.1 {flags}"),
        );
        made.push(read(""));
    }
    assert!([".1", ".old", ".2", ""].map(read) == *made);
    assert_eq!(folder.path().read_dir().unwrap().count(), 5);
    assert!(samples_in(folder.path(), "rgprof.pb.gz.1") > 0);
}

#[cfg(unix)]
#[test]
fn two_recorders_in_one_folder_keep_both_recordings() {
    let folder = support::scratch("recorded", &["image"]);
    let runs = [("radio", "rgprof.pb.gz"), ("logger", "rgprof.pb.gz.1")];
    let recorders = runs.map(|(task, file)| {
        let recorder = start(folder.path(), task, "");
        wait_for_more_than(0, folder.path(), file);
        recorder
    });
    for (mut recorder, (task, file)) in recorders.into_iter().zip(runs) {
        signal(&recorder, "TERM");
        assert!(recorder.wait().unwrap().success());
        let threads = support::run(&folder, &format!("{file} --by thread"));
        assert!(threads.out.contains(task) && !threads.err.contains("truncated"));
    }
}

#[cfg(unix)]
#[test]
fn a_recorder_that_is_killed_leaves_its_samples_with_their_names() {
    let folder = support::scratch("recorded", &["image"]);
    let (path, file) = (folder.path(), "rgprof.pb.gz");
    let mut recorder = start(path, "radio", "");
    let first = wait_for_more_than(0, path, file);
    let first_part = fs::read(path.join(file)).unwrap().len();
    let later = wait_for_more_than(first, path, file);
    recorder.kill().unwrap();
    recorder.wait().unwrap();
    fs::remove_file(path.join("image")).unwrap();
    let left = support::run(path, &format!("{file} --top --by function"));
    assert!(
        left.status == 0 && left.out.contains("crc32"),
        "{}",
        left.err
    );
    assert!(left.err.contains("truncated") && samples_in(path, file) >= later);

    // A loss of power may cut the file anywhere, or end it in zeros.
    let whole = fs::read(path.join(file)).unwrap();
    for end in (first_part..whole.len()).step_by(37) {
        for padding in [0, 512] {
            fs::write(
                path.join("cut"),
                [&whole[..end], &vec![0; padding]].concat(),
            )
            .unwrap();
            assert!(samples_in(path, "cut") >= first, "{end} {padding}");
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_hang_up_ends_a_recording_unless_it_is_ignored() {
    // If the tests run under `nohup`, the recorder would inherit that. It inherits no handler.
    let hung_up = std::sync::Arc::new(std::sync::atomic::AtomicBool::new(false));
    signal_hook::flag::register(signal_hook::consts::SIGHUP, hung_up).unwrap();
    // `nohup` does what this trap does.
    for (shell, survives) in [("trap '' HUP;", true), ("", false)] {
        let folder = support::scratch("recorded", &["image"]);
        let (path, file) = (folder.path(), "rgprof.pb.gz");
        let mut recorder = start(path, "radio", shell);
        wait_for_more_than(0, path, file);
        signal(&recorder, "HUP");
        if survives {
            let next = wait_for_more_than(samples_in(path, file), path, file);
            wait_for_more_than(next, path, file);
            signal(&recorder, "TERM");
        }
        assert!(recorder.wait().unwrap().success());
    }
}

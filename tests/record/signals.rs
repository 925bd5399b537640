//! Ctrl-C, Ctrl-Z, and a pause that cannot be caught.
#![cfg(target_os = "linux")]

use std::process::{Child, Command, Stdio};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crate::server::{Habits, Log, Server};
use crate::{Recorded, fails_with, with_task};

struct Recording {
    child: Child,
    serving: JoinHandle<Log>,
    image: String,
    folder: tempfile::TempDir,
}

impl Recording {
    /// Returns once the first samples are on the disk.
    fn start(server: Server) -> Self {
        let (folder, image) = (tempfile::tempdir().unwrap(), server.target.image.clone());
        let (address, serving) = server.start();
        let mut command = Command::new(env!("CARGO_BIN_EXE_rgprof"));
        command
            .current_dir(&folder)
            .args([&image, "--record", &address]);
        let mut child = (command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn())
        .unwrap();
        while !folder.path().join("rgprof.pb.gz").exists() && child.try_wait().unwrap().is_none() {
            thread::sleep(Duration::from_millis(10));
        }
        Self {
            child,
            serving,
            image,
            folder,
        }
    }

    fn send(&self, signal: &str) {
        let command = format!("kill -{signal} {}", self.child.id());
        Command::new("sh").args(["-c", &command]).status().unwrap();
    }

    fn is_suspended(&self) -> bool {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.child.id()));
        status.unwrap().contains("(stopped)")
    }

    fn end(self) -> Recorded {
        // `timeout` sends two signals, and so do impatient people.
        self.send("INT");
        self.send("TERM");
        Recorded {
            run: self.child.wait_with_output().unwrap().into(),
            log: self.serving.join().unwrap(),
            image: self.image,
            folder: self.folder,
        }
    }
}

#[test]
fn ctrl_c_saves_and_leaves_the_target_running() {
    let Recorded { run, log, .. } =
        Recording::start(Server::new(Habits::OpenOcd, with_task("radio"))).end();
    assert!(run.status == 0 && run.out.contains("crc32"), "{}", run.err);
    assert!(log.is_running);
}

#[test]
fn ctrl_c_does_not_wait_for_a_slow_server() {
    let mut server = Server::new(Habits::OpenOcd, with_task("radio"));
    server.slowness = Some((6, Duration::from_secs(4)));
    let recording = Recording::start(server);
    thread::sleep(Duration::from_millis(500));
    let recorded = recording.end();
    fails_with(&recorded.run, "too slow to answer");
    fails_with(&recorded.run, "may be halted");
    assert!(recorded.run.out.contains("crc32"));
}

#[test]
fn ctrl_z_waits_until_the_target_runs_and_gives_no_sample_its_time() {
    // Each reply takes long, so the target is halted for much of the time.
    let mut server = Server::new(Habits::OpenOcd, with_task("radio"));
    server.slowness = Some((0, Duration::from_millis(2)));
    let recording = Recording::start(server);
    for _ in 0..4 {
        recording.send("TSTP");
        while !recording.is_suspended() {
            thread::sleep(Duration::from_millis(10));
        }
        thread::sleep(Duration::from_secs(1));
        recording.send("CONT");
        thread::sleep(Duration::from_millis(300));
    }
    // The file that a crash would leave has the same load as the finished one.
    let unfinished = crate::support::stdout(&recording.folder, "rgprof.pb.gz --top");
    let recorded = recording.end();
    assert!(unfinished.starts_with("Load: 100.0% busy"), "{unfinished}");
    let ran = recorded.log.ran.as_secs_f64();
    assert!(
        ran > 4.0 && recorded.seconds() < ran - 3.0,
        "{ran} {}",
        recorded.run.err
    );
    assert!(recorded.run.err.contains("warning: lost-samples"));
    // The load is of the time that was sampled.
    assert!(recorded.view("--top").starts_with("Load: 100.0% busy"));
}

//! `--no-halt`.

use crate::server::{Habits, Server};
use crate::target::Target;
use crate::{fails_with, record, with_task};

const FLAGS: &str = "--no-halt --duration 0.6";

/// Three samples of four are in `crc32`.
fn mostly_in_crc32() -> Target {
    let target = with_task("radio");
    let [crc32, idle] = ["crc32", "idle_task"].map(|it| target.address_of(it));
    target.stop_at(crc32).stop_at(crc32).stop_at(idle)
}

#[test]
fn each_server_is_watched_in_its_own_way_and_never_halted() {
    use Habits::*;
    for (habits, resume) in [
        (OpenOcd, "c"),
        (ProbeRs, "vCont;c"),
        (PyOcd, "monitor continue"),
        (StUtil, "monitor resume"),
        (JLink, "monitor go"),
    ] {
        let recorded = record(Server::new(habits, mostly_in_crc32()), FLAGS);
        let (run, log) = (&recorded.run, &recorded.log);
        assert!(
            run.status == 0 && run.err.contains("no call stacks"),
            "{}",
            run.err
        );
        assert!(log.is_running && log.halts == 0, "{habits:?}");
        assert_eq!(log.requests.iter().filter(|it| *it == resume).count(), 1);
        assert_eq!(recorded.stacks(""), ["crc32", "idle_task"], "{habits:?}");
        let json = recorded.json();
        let share = json["functions"][0]["self_samples"].as_f64().unwrap()
            / json["total_samples"].as_f64().unwrap();
        assert!((0.55..0.95).contains(&share), "{habits:?}: {share}");
    }
}

#[test]
fn views_and_exports_say_that_there_are_no_stacks() {
    let recorded = record(Server::new(Habits::OpenOcd, mostly_in_crc32()), FLAGS);
    let paths = recorded.view("--call-paths");
    assert!(
        paths.contains("has no call stacks") && !paths.contains("measured"),
        "{paths}"
    );
    assert!(
        recorded
            .view("--export callgrind")
            .contains("has no call stacks")
    );
}

#[test]
fn a_core_that_says_that_it_was_reset_ends_the_recording() {
    let mut server = Server::new(Habits::StUtil, with_task("radio"));
    server.change = |target| target.status = 1 << 25;
    fails_with(&record(server, "--no-halt --duration 30").run, "was reset");
}

#[test]
fn requests_are_kept_in_flight_where_the_server_allows() {
    for (habits, allows) in [(Habits::OpenOcd, true), (Habits::StUtil, false)] {
        let mut server = Server::new(habits, mostly_in_crc32());
        server.slowness = Some((0, std::time::Duration::from_millis(2)));
        assert_eq!(record(server, FLAGS).log.in_flight > 4, allows);
    }
}

#[test]
fn what_cannot_be_watched_is_refused_and_left_running() {
    let of = |habits| Server::new(habits, Target::in_leaf());
    let mut process = of(Habits::Gdbserver);
    process.documents = vec![("auxv", Vec::new())];
    for (server, cause) in [
        (of(Habits::Qemu), "QEMU does not emulate"),
        (
            of(Habits::BlackMagic),
            "cannot read memory while the target runs",
        ),
        (of(Habits::Renode), "this core does not have that register"),
        (
            of(Habits::OpenOcd).answering("me000101c", "00000000"),
            "this core does not have that register",
        ),
        (
            of(Habits::OpenOcd).answering("me000edfc", "00000000"),
            "TRCENA",
        ),
        (process, "this target is a process"),
    ] {
        let recorded = record(server, FLAGS);
        fails_with(&recorded.run, cause);
        assert!(
            recorded.log.is_running && recorded.log.halts == 0,
            "{cause}"
        );
    }
}

#[test]
fn tasks_are_named_only_if_they_outlast_the_reading() {
    let steady = record(Server::new(Habits::OpenOcd, with_task("radio")), FLAGS);
    assert_eq!(steady.threads(), ["radio"]);

    let mut server = Server::new(Habits::OpenOcd, with_task("radio"));
    server.change = |target| target.memory[1].1[1] = fastrand::u8(0xf0..0xf4);
    let fleeting = record(server, FLAGS);
    assert_eq!(fleeting.threads(), ["core 0"]);
    assert!(fleeting.run.err.contains("too fast to be told apart"));
    assert!(
        fleeting
            .run
            .out
            .starts_with("Load: 100.0% awake, 0.0% asleep")
    );
}

#[test]
fn no_address_is_sleep_only_if_the_core_says_so() {
    let hidden = || Server::new(Habits::OpenOcd, with_task("radio").stop_at(u32::MAX.into()));
    let awake = record(hidden(), FLAGS);
    assert_eq!(awake.json()["states"]["idle"], 0);

    let mut server = hidden();
    server.target.status = 1 << 18;
    let asleep = record(server, FLAGS);
    assert_eq!(asleep.threads(), ["core 0 (idle)", "radio"]);
    assert!(
        asleep
            .stacks("")
            .iter()
            .any(|it| it == "[asleep or halted]")
    );
    assert!(!asleep.run.err.contains("warning"), "{}", asleep.run.err);
}

#[test]
fn the_zeros_of_a_deaf_debug_port_are_no_samples_and_no_other_build() {
    for start in 14..26 {
        let mut server = Server::new(Habits::OpenOcd, mostly_in_crc32());
        server.deaf = start..start + 60;
        let recorded = record(server, "--no-halt --duration 0.3 --work xTickCount --quiet");
        assert_eq!(recorded.run.status, 0, "{}", recorded.run.err);
        assert!(!recorded.view("--check").contains("image-mismatch"));
        assert_eq!(recorded.stacks(""), ["crc32", "idle_task"]);
    }
}

#[test]
fn a_core_that_stops_by_itself_ends_the_recording() {
    let server = Server::new(Habits::OpenOcd, with_task("radio").stop_at(u32::MAX.into()));
    let mut halted = server.answering("me000edf0", "03000300");
    halted.target.stops.remove(0);
    fails_with(&record(halted, "--no-halt").run, "stopped by itself");
}

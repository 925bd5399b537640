//! What halts cost, and what a recording's time is.

use std::time::Duration;

use crate::record;
use crate::server::{Habits, Server};
use crate::target::Target;

/// From the note `halted`.
fn percent_halted(messages: &str) -> f64 {
    let (_, rest) = messages.split_once("That is ").unwrap();
    rest.split_once('%').unwrap().0.parse().unwrap()
}

#[test]
fn a_slow_probe_lowers_the_rate_unless_one_is_given() {
    let mut server = Server::new(Habits::OpenOcd, Target::in_leaf());
    server.slowness = Some((0, Duration::from_millis(4)));
    let usual = record(server.clone(), "--duration 2.5").run.err;
    assert!(percent_halted(&usual) <= 22.0, "{usual}");
    assert!(
        usual.contains("rate was lowered") && usual.contains("--no-halt"),
        "{usual}"
    );

    let without_pcsr = server.answering("me000101c", "00000000");
    let chosen = record(without_pcsr, "--duration 1 --frequency 200").run.err;
    assert!(percent_halted(&chosen) > 40.0, "{chosen}");
    assert!(
        !chosen.contains("rate was lowered") && !chosen.contains("--no-halt"),
        "{chosen}"
    );
}

#[test]
fn a_server_that_looks_for_interrupts_seldom_gives_the_time_that_the_chip_ran() {
    let without_commands = Server::new(Habits::StUtil, Target::in_leaf()).answering("monitor", "");
    let recorded = record(without_commands, "--duration 2");
    let ratio = recorded.seconds() / recorded.log.ran.as_secs_f64();
    assert!((0.7..1.3).contains(&ratio), "{ratio}");
}

#[test]
fn a_deaf_debug_port_neither_ends_the_recording_nor_repeats_old_registers() {
    for habits in [Habits::OpenOcd, Habits::PyOcd, Habits::StUtil] {
        let mut server = Server::new(habits, Target::in_leaf());
        server.deaf = 70..100;
        let recorded = record(server, "--duration 2 --frequency 500");
        let (run, log) = (&recorded.run, &recorded.log);
        assert!(
            run.status == 0 && run.err.contains("have no samples"),
            "{}",
            run.err
        );
        assert!(log.is_running && log.requests.len() > 110, "{habits:?}");
        // Eight halts measure the server, and one ends the deafness.
        let samples = recorded.json()["total_samples"].as_f64().unwrap();
        assert!(samples <= log.halts as f64 - 9.0, "{habits:?}");
    }
}

//! Where servers differ: in what their threads are, and in how they are entered and left.

use crate::server::{Habits, Server};
use crate::target::{Target, hex};
use crate::{BRIEFLY, fails_with, record, with_task};

fn listing_three(habits: Habits, about: &str) -> Server {
    let mut target = Target::in_leaf();
    target.stops.truncate(1);
    (Server::new(habits, target).answering("qfThreadInfo", "m1,2,3"))
        .answering("qThreadExtraInfo", &hex(about.as_bytes()))
}

#[test]
fn threads_are_cores_only_where_the_server_says_so() {
    let mut renode = listing_three(Habits::Renode, "");
    renode.overrides.clear();
    let cores = (1..=3).map(|id| format!(r#"<thread id="{id}" core="{}"/>"#, id - 1));
    let document = format!("<threads>{}</threads>", cores.collect::<String>());
    renode.documents = vec![("threads", document.into())];
    for (server, cores) in [
        (
            listing_three(Habits::Nuttx, "Name: nsh, State: Waiting,Semaphore"),
            1,
        ),
        (listing_three(Habits::OpenOcd, "Name: idle, pending"), 1),
        (
            listing_three(Habits::OpenOcd, "Name: rp2040.core0, state: debug-request"),
            3,
        ),
        (listing_three(Habits::Qemu, ""), 3),
        (listing_three(Habits::ProbeRs, ""), 3),
        (renode, 3),
    ] {
        let habits = server.habits;
        let recorded = record(server, "--duration 0.3");
        assert_eq!(recorded.threads().len(), cores, "{habits:?}");
    }
}

#[test]
fn a_core_with_a_port_of_its_own_has_its_own_number() {
    let second = |target| {
        Server::new(Habits::PyOcd, target)
            .answering("monitor core", &hex(b"Core 1 (None) is selected\n"))
    };
    let mut target = Target::in_leaf();
    target.stops.truncate(1);
    assert_eq!(
        record(second(target), "--duration 0.3").threads(),
        ["core 1"]
    );
    // A kernel for one core has one current task, whichever core it is on.
    assert_eq!(
        record(second(with_task("radio")), "--duration 0.3").threads(),
        ["radio"]
    );
}

#[test]
fn probe_rs_is_detached_from_while_its_target_runs() {
    let log = record(
        Server::new(Habits::ProbeRs, Target::in_leaf()),
        "--duration 0.2",
    )
    .log;
    assert!(log.is_running && log.requests.last().unwrap() == "D;1");
}

#[test]
fn pyocd_is_asked_for_single_registers_and_not_for_all() {
    let recorded = record(Server::new(Habits::PyOcd, Target::in_leaf()), BRIEFLY);
    let has = |request: &str| recorded.log.requests.iter().any(|it| it == request);
    assert!(has("monitor reg psp") && !has("g"));
}

#[cfg(target_os = "linux")]
#[test]
fn black_magic_is_attached_to_over_a_serial_port() {
    let target = Target::in_leaf();
    let (image, truth) = (target.image.clone(), target.folded_stacks());
    let port = Server::new(Habits::BlackMagic, target).start_on_serial_port();
    let recorded = crate::record_at(port, image, BRIEFLY);
    assert_eq!(recorded.stacks(""), truth, "{}", recorded.run.err);
    assert!(recorded.log.is_running && recorded.log.requests.last().unwrap() == "D");
}

#[test]
fn a_probe_without_a_chip_is_not_said_to_have_exited() {
    let server = Server::new(Habits::BlackMagic, Target::in_leaf()).answering("vAttach", "E01");
    fails_with(&record(server, "").run, "a scan found none");
}

#[test]
fn st_util_is_left_to_watch_a_target_that_meets_breakpoints() {
    let usual = Server::new(Habits::StUtil, Target::in_leaf());
    let semihosted = usual.clone().answering("me000ed30", "02000000");
    for (server, watches) in [(usual, false), (semihosted, true)] {
        let log = record(server, "--duration 0.3").log;
        assert_eq!(log.requests.iter().any(|it| it == "c"), watches);
    }
}

//! What cannot be done is refused, with the cause.

use super::firmware::Firmware;
use crate::server::{Habits, Server};
use crate::target::Target;
use crate::{fails_with, record, support};

#[test]
fn all_tasks_needs_a_kernel() {
    let server = Server::new(Habits::OpenOcd, Target::in_leaf());
    let recorded = record(server, "--all-tasks --duration 1");
    fails_with(&recorded.run, "needs FreeRTOS, NuttX, ThreadX or Zephyr");
    assert!(recorded.log.is_running);
}

#[test]
fn all_tasks_needs_dwarf_or_the_kernels_table() {
    let nuttx = Firmware::of("nuttx").without("g_tcbinfo");
    let zephyr = Firmware::of("zephyr-unlisted");
    for (firmware, cure) in [
        (nuttx, "CONFIG_DEBUG_SYMBOLS"),
        (zephyr, "CONFIG_DEBUG_THREAD_INFO"),
    ] {
        let (firmware, image) = (
            firmware.without_dwarf(),
            tempfile::NamedTempFile::new().unwrap(),
        );
        std::fs::write(&image, &firmware.image).unwrap();
        let mut server = firmware.server(Habits::OpenOcd, &[firmware.at("idle")]);
        server.target.image = image.path().display().to_string();
        let recorded = record(server, "--all-tasks --duration 1");
        fails_with(&recorded.run, cure);
        assert!(recorded.log.is_running);
    }
}

#[test]
fn neither_flag_works_without_halting() {
    let firmware = Firmware::of("freertos");
    let (address, _) = firmware
        .server(Habits::OpenOcd, &[firmware.at("idle")])
        .start();
    let folder = support::scratch("recorded/kernels", &["freertos"]);
    for flag in ["--all-tasks", "--stack-use"] {
        let flags = format!("freertos --record {address} --duration 1 --no-halt {flag}");
        let run = support::run(&folder, &flags);
        fails_with(&run, flag);
        fails_with(&run, "leave out --no-halt");
    }
}

#[test]
fn a_gmon_out_has_no_stack_use() {
    let run = support::run("firmware", "image gmon.out --stack-use");
    fails_with(&run, "--stack-use");
    fails_with(&run, "--record");
    assert_eq!(run.out, "");
}

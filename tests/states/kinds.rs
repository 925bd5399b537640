//! States in the views, and in the stored recordings of each version.

use serde_json::Value;

use crate::support::recording::{Recording, Sample, in_process, on_core};
use crate::support::{run, stdout};
use crate::{Folder, row, states, threads};

fn board() -> Folder {
    Folder::of([
        on_core(100, "running", "job", "main;job"),
        on_core(50, "running", "job", "main;job;<exception>;svc"),
        on_core(200, "interrupt", "tick", "main;job;<interrupt>;tick"),
        on_core(
            50,
            "interrupt",
            "uart",
            "main;job;<interrupt>;tick;<interrupt>;uart",
        ),
        on_core(600, "idle", "IDLE", "idle"),
    ])
}

#[test]
fn an_interrupt_is_in_no_total_of_what_it_fell_on_but_a_system_call_is() {
    let board = board();
    let expected = [
        "<exception>;tick 200",
        "<exception>;uart 50",
        "idle 600",
        "main;job 100",
        "main;job;<exception>;svc 50",
    ];
    assert_eq!(board.stacks(""), expected);
    assert_eq!(board.stacks("--focus job"), expected[3..]);
    assert_eq!(board.stacks("--thread job"), expected[3..]);
    assert_eq!(board.stacks("--state interrupt,idle"), expected[..3]);
    assert_eq!(
        threads(&board.json("")),
        [("IDLE", 600), ("tick", 200), ("job", 150), ("uart", 50)]
    );
    assert_eq!(states(&board.json("--state idle")), [150, 250, 600, 0]);
    assert_eq!(
        row(&board.view("--timeline"), "uart")[..3],
        ["5.0%", "uart", "(interrupt)"]
    );
    assert_eq!(row(&board.view("--by state"), "  interrupt")[0], "25.0%");
}

#[test]
fn every_view_begins_with_the_load_whatever_the_filters() {
    let board = board();
    let load = "Load: 40.0% busy (15.0% tasks, 25.0% interrupts), 60.0% idle\n";
    for flags in [
        "",
        "--call-paths --thread job",
        "--callers svc",
        "--code",
        "--timeline",
        "--diff new",
    ] {
        assert!(board.view(flags).starts_with(load), "{flags}");
    }
    assert!(
        board
            .view("--between 0,0.4")
            .starts_with("Load: 100.0% busy (37.5% tasks")
    );
}

#[test]
fn each_core_has_a_load_of_its_own_also_after_an_export() {
    let second = |sample| Sample {
        core: Some(1),
        ..sample
    };
    let board = Folder::of([
        on_core(100, "running", "job", "job"),
        second(on_core(30, "running", "job", "job")),
        second(on_core(70, "idle", "IDLE1", "idle")),
    ]);
    let load = "Load of core 0: 100.0% busy (100.0% tasks, 0.0% interrupts), 0.0% idle\n\
                Load of core 1: 30.0% busy (30.0% tasks, 0.0% interrupts), 70.0% idle\n";
    assert!(board.view("").starts_with(load));
    board.view("--export pprof -o out.pb.gz");
    assert!(stdout(&board.0, "out.pb.gz").starts_with(load));
}

fn process() -> Recording {
    Recording::of([
        in_process(
            100,
            "running",
            "app",
            "libc.so.6/__libc_start_main;main;spin",
        ),
        in_process(
            25,
            "running",
            "worker",
            "libc.so.6/start_thread;serve;libc.so.6/memcpy",
        ),
        in_process(
            75,
            "waiting",
            "worker",
            "libc.so.6/start_thread;serve;libc.so.6/epoll_wait",
        ),
    ])
}

#[test]
fn waiting_is_left_out_unless_it_is_asked_for() {
    let process = Folder::with(process());
    let top = process.view("");
    assert!(top.starts_with("Load: 1.25 cores busy over 100 ms\nThreads also waited for 75.0 ms"));
    assert_eq!(row(&top, "spin")[0], "80.0%");
    assert!(!top.contains("epoll_wait") && !top.contains("filters"));
    assert_eq!(
        process.stacks("--state waiting"),
        ["start_thread;serve;epoll_wait 75"]
    );
    let all = process.view("--by thread --state all");
    assert!(all.contains("25.0% running, 75.0% waiting"), "{all}");
    let only_waits = process.view("--focus epoll_wait");
    assert!(only_waits.contains("--state all"), "{only_waits}");
}

#[test]
fn version_1_of_a_process_gets_its_waiting_from_its_stacks() {
    let old = Folder::with(Recording {
        version: 1,
        ..process()
    });
    assert_eq!(states(&old.json("")), [125, 0, 0, 75]);
}

#[test]
fn version_1_of_a_board_gets_its_interrupts_from_its_stacks() {
    let samples = [
        on_core(
            1,
            "running",
            "job",
            "job;<exception>;exception_common;arm_doirq;arm_svcall",
        ),
        on_core(2, "running", "job", "job;<exception>;HardFault_Handler"),
        on_core(4, "running", "job", "<unfinished>;NVIC_SetIRQHandler"),
        on_core(
            8,
            "idle",
            "IDLE",
            "idle;<exception>;exception_common;irq_dispatch;uart_rx;copy",
        ),
        on_core(16, "running", "job", "<unfinished>;TIM2_IRQHandler;filter"),
        on_core(
            32,
            "idle",
            "IDLE",
            "idle;<exception>;Default_Handler;<exception>;SVC_Handler",
        ),
        on_core(64, "idle", "IDLE", "idle"),
    ];
    let json = Folder::with(Recording {
        version: 1,
        ..Recording::of(samples)
    })
    .json("");
    let expected = [
        ("IDLE", 64),
        ("Default_Handler", 32),
        ("TIM2_IRQHandler", 16),
        ("uart_rx", 8),
        ("job", 7),
    ];
    assert_eq!(threads(&json), expected);
    assert_eq!(states(&json), [7, 56, 64, 0]);
}

/// Both files are of the program that knows its states, in which no name says what a handler is for.
#[test]
fn the_stored_recordings_of_each_version_open_whole_with_their_true_states() {
    for (files, samples) in [
        ("cortex-m version-1.pb.gz", 1325),
        ("cortex-m version-2.pb.gz", 1121),
        ("version-2.pb.gz", 1121),
    ] {
        let json = stdout("recorded/states", &format!("{files} --export json"));
        let json: Value = serde_json::from_str(&json).unwrap();
        assert_eq!(json["total_samples"], samples);
        for (found, truth) in states(&json).into_iter().zip([0.55, 0.2, 0.25, 0.0]) {
            assert!(
                (f64::from(found) / f64::from(samples) - truth).abs() < 0.03,
                "{files}: {json}"
            );
        }
        let names = Vec::from_iter(threads(&json).into_iter().map(|it| it.0));
        assert_eq!(names, ["core 0", "core 0 (idle)", "timer"]);
        assert_eq!(json["work"].as_u64(), files.contains("-2").then_some(38));
    }
}

#[test]
fn a_gmon_out_is_all_running() {
    let json = stdout("firmware", "image --export json --state running");
    assert_eq!(
        states(&serde_json::from_str(&json).unwrap()),
        [3715, 0, 0, 0]
    );
    assert!(!stdout("firmware", "image --top").contains("Load"));
    assert!(
        run("firmware", "image --top --state idle")
            .err
            .contains("does not record thread states")
    );
}

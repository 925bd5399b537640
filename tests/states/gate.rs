//! Comparisons of windows of time.

use rgprof::{CompareOptions, Gate, Session};

use crate::support::recording::{Recording, in_process, on_core};
use crate::{Folder, row};

/// A board with so many samples in its job, in its handler and idle.
fn window([job, tick, idle]: [u32; 3]) -> Recording {
    Recording::of([
        on_core(job, "running", "job", "main;step;job"),
        on_core(tick, "interrupt", "tick", "main;<interrupt>;tick"),
        on_core(idle, "idle", "IDLE", "main;idle"),
    ])
}

fn with_work(samples: [u32; 3], work: u64) -> Recording {
    Recording {
        work: Some(work),
        ..window(samples)
    }
}

fn gate(new: Recording, base: Recording, flags: &str) -> (i32, String) {
    let run = Folder::with(new)
        .and("base", base)
        .run(&format!("--diff base --fail-above 5 {flags}"));
    (run.status, run.out + &run.err)
}

#[test]
fn neither_a_longer_window_nor_more_idle_time_is_a_regression() {
    let usual = [2000, 500, 2500];
    for (new, status) in [
        ([8000, 2000, 10_000], 0),
        ([500, 500, 4000], 0),
        ([600, 100, 300], 2),
        ([2000, 1500, 1500], 2),
        ([4500, 500, 0], 2),
    ] {
        for flags in ["", "--fail-on total", "--state all"] {
            assert_eq!(
                gate(window(new), window(usual), flags).0,
                status,
                "{new:?} {flags}"
            );
        }
    }
    let (_, text) = gate(window([500, 500, 4000]), window(usual), "");
    assert_eq!(
        row(&text, "(all)")[..4],
        ["-60.0%", "faster", "50.0%", "20.0%"]
    );
    assert_eq!(row(&text, "  step"), ["-60.0%", "40.0%", "10.0%", "step"]);
    assert!(
        text.contains("shrank")
            && text.contains("main → step → job")
            && !text.contains(" idle\n  ")
    );
}

#[test]
fn a_core_that_is_always_busy_is_judged_only_against_work() {
    let busy = [4500, 500, 0];
    for flags in ["", "--thread job", "--state running"] {
        let (status, text) = gate(window(busy), window(busy), flags);
        assert!(status == 1 && text.contains("--work"), "{text}");
    }
    assert_eq!(gate(window(busy), window([4450, 490, 160]), "").0, 1);
    assert_eq!(gate(window([1000, 500, 3500]), window(busy), "").0, 0);
    assert_eq!(gate(window(busy), window(busy), "--hide job").0, 0);
    assert_eq!(gate(with_work(busy, 500), window(busy), "").0, 1);
    let ungated = Folder::with(window(busy)).run("--diff new");
    assert!(ungated.status == 0 && ungated.err.contains("always busy"));

    let (status, text) = gate(with_work(busy, 250), with_work(busy, 1000), "");
    assert_eq!(status, 2);
    assert_eq!(
        row(&text, "(all)")[..6],
        ["+300.0%", "slower", "5.00", "ms", "20.0", "ms"]
    );
    assert_eq!(
        gate(with_work([9000, 1000, 0], 2000), with_work(busy, 1000), "").0,
        0
    );
    // One step more or less is chance.
    assert_eq!(gate(with_work(busy, 4), with_work(busy, 5), "").0, 0);
    assert_eq!(
        gate(with_work([0, 500, 4500], 0), with_work(busy, 5), "").0,
        1
    );
}

#[test]
fn a_process_is_judged_by_the_load_of_its_threads() {
    let process = |running, waiting| {
        Recording::of([
            in_process(running, "running", "app", "main;serve"),
            in_process(waiting, "waiting", "app", "main;poll"),
        ])
    };
    assert_eq!(gate(process(2000, 8000), process(1000, 1000), "").0, 0);
    assert_eq!(gate(process(1000, 1000), process(2000, 8000), "").0, 2);
    assert_eq!(gate(process(1000, 0), process(2000, 0), "").0, 1);
}

/// The share of so many seeded trials that fail. Each sample falls by chance, and the windows differ
/// in length.
fn failures(shares: [[f64; 2]; 2], is_by_work: bool) -> f64 {
    const TRIALS: u32 = 250;
    let (mut random, mut failed) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..TRIALS {
        let [new, base] = shares.map(|[job, tick]| {
            let (length, mut counts) = (random.u32(500..3000), [0; 3]);
            for chance in (0..length).map(|_| random.f64()) {
                counts[usize::from(chance > job) + usize::from(chance > job + tick)] += 1;
            }
            let work = (f64::from(length) / 50.0 + random.f64()) as u64;
            Recording {
                work: is_by_work.then_some(work),
                ..window(counts)
            }
        });
        let folder = Folder::with(new).and("base", base);
        let mut comparison = CompareOptions::new(folder.0.path().join("base"));
        comparison.gate = Some(Gate::new(0.0));
        let (new, none) = (folder.0.path().join("new"), None::<&str>);
        let outcome = Session::compare(
            new,
            none,
            &Default::default(),
            &comparison,
            &Default::default(),
        );
        failed += u32::from(!outcome.unwrap().regressions.is_empty());
    }
    f64::from(failed) / f64::from(TRIALS)
}

#[test]
fn unchanged_firmware_fails_at_most_twice_in_a_hundred_and_slower_firmware_nearly_always() {
    for (shares, is_by_work) in [
        ([0.03, 0.02], false),
        ([0.4, 0.1], false),
        ([0.9, 0.1], true),
    ] {
        assert!(failures([shares, shares], is_by_work) <= 0.02, "{shares:?}");
    }
    assert!(failures([[0.6, 0.1], [0.4, 0.1]], false) >= 0.95);
}

#[test]
fn a_gate_that_is_left_only_idle_time_is_refused() {
    let line = "cortex-m version-2.pb.gz --diff version-2.pb.gz --fail-above 1 --state";
    let run = |state| crate::support::run("recorded/states", &format!("{line} {state}"));
    assert_eq!(run("running").status, 0);
    let idle = run("idle");
    assert!(
        idle.status == 1 && idle.err.contains("only idle"),
        "{}",
        idle.err
    );
}

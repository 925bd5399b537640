//! Recordings in the views, the exports and gprof's reports; and profiles side by side.

mod support;

use std::fs;

use serde_json::Value;
use support::edited::Edited;
use support::gmon::Layout;
use support::synthetic::{self, name};
use support::{fixture, run, scratch, stdout};

fn view(flags: &str) -> String {
    stdout("recorded", &format!("image rgprof.pb.gz {flags}"))
}

fn json(flags: &str) -> Value {
    serde_json::from_str(&view(&format!("--export json {flags}"))).unwrap()
}

fn total(flags: &str) -> f64 {
    json(flags)["total_samples"].as_f64().unwrap()
}

fn share_of(text: &str, name: &str) -> f64 {
    let row = text
        .lines()
        .skip(3)
        .find(|row| row.contains(name))
        .expect(text);
    row.split('%').next().unwrap().trim().parse().unwrap()
}

#[test]
fn totals_are_measured_and_say_so() {
    let json = json("");
    assert_eq!(
        (&json["stacks"], &json["total_samples"]),
        (&"measured".into(), &1120.into())
    );
    for function in json["functions"].as_array().unwrap() {
        let total = &function["total_samples"];
        assert_eq!(
            (&function["total_min"], &function["total_max"]),
            (total, total)
        );
    }
    let text = view("--callers crc32");
    assert_eq!(
        [share_of(&text, "log_flush"), share_of(&text, "link_ack")],
        [27.7, 13.8]
    );
    assert!(text.contains("measured") && !text.contains("estimate"));
}

#[test]
fn threads_and_seconds_divide_the_whole() {
    let threads = json("")["threads"].as_array().unwrap().clone();
    assert_eq!(
        Vec::from_iter(threads.iter().map(|it| it["name"].as_str().unwrap())),
        ["IDLE", "logger", "systick_handler", "radio"]
    );
    for thread in &threads {
        let (name, samples) = (
            thread["name"].as_str().unwrap(),
            thread["samples"].as_f64().unwrap(),
        );
        assert!((total(&format!("--thread {name}")) - samples).abs() < 1e-6);
        for flags in ["--by thread", "--timeline"] {
            assert!((share_of(&view(flags), name) - samples / 11.2).abs() < 0.06);
        }
    }
    assert!((total("--between 0,1.5") + total("--between 1.5,") - 1120.0).abs() < 1e-6);
    assert!((total("--between 1,2") / json("")["rate"].as_f64().unwrap() - 1.0).abs() < 0.02);
    assert!(
        view("--timeline").contains("1.00 s")
            && view("--timeline --thread logger").contains("crc32")
    );
    assert!(
        run("recorded", "image rgprof.pb.gz --top --thread absent")
            .err
            .contains("the filter leaves no samples")
    );
    assert!(
        run("firmware", "image --top --between 0,1")
            .err
            .contains("no threads and no timestamps")
    );
}

#[test]
fn recursion_is_no_cycle_and_counts_each_sample_once() {
    let folder = synthetic::folder(3, &[], &[]);
    let [main, even, odd] = [0x10008, 0x10028, 0x10048].map(|address| format!("{address:#x}"));
    let lines = [
        format!("{odd} {even} {odd} {even} {main}\n").repeat(3),
        format!("{even} {main}\n"),
        format!("{main}\n"),
    ];
    fs::write(folder.path().join("stacks"), lines.concat()).unwrap();
    let [main, even, odd] = [0, 1, 2].map(name);
    let folded = stdout(folder.path(), "image stacks --export folded");
    assert_eq!(
        folded,
        format!("{main} 1\n{main};{even} 1\n{main};{even};{odd};{even};{odd} 3\n")
    );
    let text = stdout(folder.path(), "image stacks --sort total");
    assert_eq!(
        [&main, &even, &odd].map(|name| share_of(&text, name)),
        [100.0, 80.0, 60.0]
    );
    let folded = stdout(
        folder.path(),
        &format!("image stacks --export folded -P{even} -p{odd}"),
    );
    assert_eq!(folded, format!("{main};{odd};{odd} 3\n"));
}

#[test]
fn the_flat_profile_and_the_sum_are_the_main_images_histogram() {
    let folder = scratch("recorded", &["image", "rgprof.pb.gz"]);
    stdout(folder.path(), "image rgprof.pb.gz -s");
    let shares = |file: &str| {
        let text = stdout(folder.path(), &format!("image {file} -b -p"));
        Vec::from_iter(
            text.lines()
                .skip(5)
                .map(|row| (row[..6].to_owned(), row[54..].to_owned())),
        )
    };
    assert_eq!(shares("rgprof.pb.gz"), shares("gmon.sum"));
    let (share, name) = &shares("gmon.sum")[0];
    assert!((share.trim().parse::<f64>().unwrap() - share_of(&view("--top"), name)).abs() < 0.2);
}

#[test]
fn recordings_add_up_but_not_with_a_gmon_out() {
    assert_eq!(total("rgprof.pb.gz"), 2240.0);
    let mixed = run("recorded", "image rgprof.pb.gz ../firmware/gmon.out --top");
    assert!(mixed.status == 1 && mixed.err.contains("cannot be added"));
}

#[test]
fn modules_are_ranked() {
    let text = stdout("perf", "chains.data --module . --by module");
    let rows = text.lines().skip(5).take_while(|row| !row.is_empty());
    let shares = rows.map(|row| {
        row.split('%')
            .next()
            .unwrap()
            .trim()
            .parse::<f64>()
            .unwrap()
    });
    assert!((shares.sum::<f64>() - 100.0).abs() < 0.5);
    assert!(
        share_of(&text, "  mill") > 10.0 && share_of(&text, ".so") > 10.0,
        "{text}"
    );
}

#[test]
fn one_slow_process_among_many_is_named_with_its_function() {
    let folder = synthetic::folder(2, &[], &[]);
    let by_process = |slow_rank| {
        let files = (0..100).map(|rank| {
            // It makes up for the time elsewhere, as ranks that wait for each other do.
            let halo = if rank == slow_rank {
                700
            } else {
                100 + rank % 7
            };
            let file = format!("gmon.out.{}", 9000 + rank);
            fs::write(
                folder.path().join(&file),
                synthetic::profile(2, [], [(0, halo), (1, 1000 - halo)]),
            )
            .unwrap();
            file
        });
        stdout(
            folder.path(),
            &format!("image {} --by process", Vec::from_iter(files).join(" ")),
        )
    };
    let text = by_process(30);
    assert!(
        text.contains("100 processes: least 10.0 s, mean 10.0 s, most 10.0 s"),
        "{text}"
    );
    assert!(text.contains(&format!(
        "gmon.out.9030 stands out: it has 7.00 s in {}",
        name(0)
    )));
    assert!(by_process(100).contains("None stands out"));
}

#[test]
fn a_focus_has_no_time_in_the_profiles_where_it_never_ran() {
    let all = "image gmon.1 gmon.2 gmon.3 gmon.4 gmon.5 gmon.6";
    let numbers = |focus: &str| -> Vec<u32> {
        let text = stdout("firmware", &format!("{all} --timeline --focus {focus}"));
        text.lines()
            .nth(3)
            .unwrap()
            .split(' ')
            .filter_map(|word| word.parse().ok())
            .collect()
    };
    assert_eq!(numbers("sensor_calibrate"), [410]);
    assert!(
        stdout("firmware", "image gmon.1 --top --focus sensor_calibrate").contains("(410 samples")
    );
    assert_eq!(numbers("^main$").len(), 6);
}

#[test]
fn profiles_of_different_rates_add_up_to_their_true_time_in_either_order() {
    const RATE: usize = 20 + 1 + 16 + 4;
    let folder = synthetic::folder(2, &[], &[(0, 100)]);
    let mut fast = synthetic::profile(2, [], [(1, 750)]);
    fast[RATE] = 250;
    fs::write(folder.path().join("fast"), fast).unwrap();
    for files in ["gmon.out fast", "fast gmon.out"] {
        let text = stdout(folder.path(), &format!("image {files} --top"));
        assert!(text.contains(": 4.00 s (850 samples"), "{text}");
        assert_eq!(
            [0, 1].map(|function| share_of(&text, &name(function))),
            [25.0, 75.0]
        );
    }
    assert!(
        stdout(folder.path(), "image --top --run-time 8")
            .contains(": 8.00 s (100 samples at 12.5 Hz)")
    );
    assert!(stdout(folder.path(), "image -b -p --run-time 8").contains("counts as 0.08 seconds"));
}

#[test]
fn a_module_names_the_samples_and_calls_of_a_gmon_out_that_fall_in_it() {
    let (mut both, mut rom) = (Edited::of("firmware"), Edited::of("inlined").profile);
    rom.shift(0x1000_0000_u64.wrapping_neg());
    both.profile.histograms.extend(rom.histograms);
    both.profile.arcs.extend(rom.arcs);
    let folded = |module: &str| {
        let run = both.run_on(
            &[&both.bytes(Layout::Tagged)],
            &format!("--export folded {module}"),
        );
        (run.out, run.err)
    };
    let (stacks, warnings) = folded("");
    assert!(
        stacks.contains("<unknown> 2630\n") && warnings.contains("--module"),
        "{stacks}{warnings}"
    );
    let (stacks, warnings) = folded(&format!(
        "--module {}@0x10000000",
        fixture("inlined/image").display()
    ));
    assert!(
        stacks.contains(";log_blocks_[i];sensor_block_[i];read_adc 65\n"),
        "{stacks}"
    );
    assert!(
        !stacks.contains("<unknown>") && !warnings.contains("time-elsewhere"),
        "{warnings}"
    );
}

#[test]
fn a_flag_that_the_kind_of_profile_cannot_serve_is_refused() {
    for (flags, cure) in [
        ("--sort calls", "--sort total"),
        ("--top --cumulative", "--between"),
        ("--top -k log_flush/crc32", "--hide"),
        ("-i", "--check"),
        ("-b -q", "--call-paths"),
        (
            "--top --thread radio --between 100,200",
            "--thread with --between",
        ),
    ] {
        let run = run("recorded", &format!("image rgprof.pb.gz {flags}"));
        assert!(
            run.status == 1 && run.err.contains(cure),
            "{flags}: {}",
            run.err
        );
    }
    assert!(
        run("firmware", "image --by thread")
            .err
            .contains("a gmon.out has no threads")
    );
}

#[test]
fn a_process_that_a_filter_leaves_out_is_no_reason_for_another_to_stand_out() {
    let text = |flags| {
        stdout(
            "perf",
            &format!("chains.data --module . --by process {flags}"),
        )
    };
    assert!(text("").contains("2 processes") && !text("--thread mill").contains("stands out"));
    assert!(stdout("firmware", "image gmon.1 gmon.1 --by process").contains("2 processes"));
    assert!(
        stdout("firmware", "image --top --hide .").contains("no samples that the filters keep")
    );
}

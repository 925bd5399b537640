//! On random recordings, the states that are shown add up to the total of every view and export.

use regex::Regex;

use crate::support::recording::{Sample, in_process};
use crate::{Folder, read, states};

const STATES: [&str; 4] = ["running", "interrupt", "idle", "waiting"];
const FRAMES: [&str; 6] = [
    "main:1",
    "parse:2",
    "parse:3",
    "hash:4",
    "libc.so.6/memcpy",
    "<exception>",
];

fn random_sample(random: &mut fastrand::Rng, has_cores: bool) -> Sample {
    let state = random.choice(STATES).unwrap();
    let mut frames: Vec<_> = (0..random.u32(0..5))
        .map(|_| random.choice(FRAMES).unwrap())
        .collect();
    frames.extend((state == "interrupt").then_some("<interrupt>"));
    frames.push(random.choice(&FRAMES[..5]).unwrap());
    let thread = match state {
        "interrupt" | "idle" => state,
        _ => random.choice(["one", "two"]).unwrap(),
    };
    Sample {
        core: has_cores.then(|| random.u16(0..2)),
        ..in_process(random.u32(1..40), state, thread, &frames.join(";"))
    }
}

/// What each export holds, in samples.
fn export_totals(folder: &Folder, flags: &str) -> Vec<f64> {
    let export = |format| folder.view(&format!("{flags} --export {format}"));
    let json = folder.json(flags);
    let sum = |list: &str, field| {
        json[list]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it[field].as_f64().unwrap())
            .sum()
    };
    let csv = read::csv(&export("csv"));
    let dot = export("dot");
    let heading = Regex::new(r"([0-9.]+) samples").unwrap();
    folder.view(&format!("{flags} --export pprof -o out.pb.gz"));
    let again = crate::support::stdout(&folder.0, "out.pb.gz --export json --state all");
    vec![
        json["total_samples"].as_f64().unwrap(),
        sum("functions", "self_samples"),
        sum("threads", "samples"),
        csv.iter()
            .map(|it| it["self_samples"].parse::<f64>().unwrap())
            .sum(),
        read::folded(&export("folded")).iter().map(|it| it.1).sum(),
        read::callgrind(&export("callgrind")).own.values().sum(),
        ["self_samples", "omitted_samples"]
            .iter()
            .flat_map(|it| read::attributes(&dot, it))
            .sum(),
        heading.captures(&export("flamegraph")).unwrap()[1]
            .parse()
            .unwrap(),
        states(&serde_json::from_str(&again).unwrap())
            .iter()
            .sum::<u32>()
            .into(),
    ]
}

/// Each view has `total` samples in its heading, and its outermost rows add up to the whole.
fn check_views(folder: &Folder, flags: &str, total: f64) {
    let heading = Regex::new(r"\(([0-9,]+) samples? at").unwrap();
    let share = Regex::new(r"^ {0,2}([0-9.]+)%").unwrap();
    let ranked = [
        "function", "line", "file", "module", "thread", "process", "state",
    ];
    let views = ranked.map(|it| format!("--top=0 --by {it}")).into_iter();
    for view in views.chain(["--call-paths".into(), "--timeline".into()]) {
        let text = folder.view(&format!("{flags} {view} --min-percent 0"));
        let samples = heading.captures(&text).expect(&text)[1].replace(',', "");
        let rows = text
            .lines()
            .filter(|it| !it.contains(['├', '└']) && !it.contains("(all)"));
        let percent: f64 = rows
            .filter_map(|it| share.captures(it)?[1].parse::<f64>().ok())
            .sum();
        assert!(
            samples == total.to_string() && (percent - 100.0).abs() < 0.5,
            "{flags}: {text}"
        );
    }
}

#[test]
fn the_states_shown_add_up_to_every_total() {
    let mut random = fastrand::Rng::with_seed(21);
    let filters = [
        "",
        "--hide hash",
        "--fold memcpy|parse",
        "--focus parse",
        "--within app",
        "--thread one|idle",
    ];
    for (case, filter) in (0..).zip(filters.iter().cycle().take(12)) {
        let samples: Vec<_> = (0..60)
            .map(|_| random_sample(&mut random, case % 4 < 2))
            .collect();
        let truth = STATES.map(|state| {
            samples
                .iter()
                .filter(|it| it.state == state)
                .map(|it| it.count)
                .sum::<u32>()
        });
        let folder = Folder::of(samples);
        let (choice, shown) = random
            .choice([
                ("", &[0, 1, 2][..]),
                ("--state all", &[0, 1, 2, 3]),
                ("--state waiting", &[3]),
                ("--state running,interrupt", &[0, 1]),
            ])
            .unwrap();
        let flags = format!("{filter} {choice}");
        let found = states(&folder.json(&flags));
        assert_eq!(found, states(&folder.json(filter)), "{flags}");
        assert!(
            found == truth || !(filter.is_empty() || filter.starts_with("--fold")),
            "{flags}"
        );
        let total = f64::from(shown.iter().map(|&it| found[it]).sum::<u32>());
        let exported = export_totals(&folder, &flags);
        assert!(
            exported.iter().all(|it| (it - total).abs() < 1e-6),
            "{flags}: {total} {exported:?}"
        );
        check_views(&folder, &flags, total);
    }
}

//! `--fold`, `--within` and `--thread`.

use serde_json::Value;

use crate::support::recording::in_process;
use crate::support::{self, Run, run, stdout};
use crate::{Folder, row, threads};

fn program() -> Folder {
    Folder::of([
        in_process(10, "running", "app", "main:1;parse:7"),
        in_process(30, "running", "app", "main:1;parse:8;libc.so.6/memcpy"),
        in_process(
            20,
            "running",
            "app",
            "main:2;libc.so.6/qsort;compare:4;libc.so.6/memcpy",
        ),
        in_process(15, "running", "app", "main:2;libc.so.6/qsort"),
        in_process(25, "running", "app", "<unfinished>;libc.so.6/memcpy"),
    ])
}

#[test]
fn folding_gives_own_time_to_the_calling_line_and_keeps_the_total() {
    let program = program();
    let expected = [
        "<unfinished stack>;memcpy 25",
        "main 15",
        "main;compare 20",
        "main;parse 40",
    ];
    assert_eq!(program.stacks("--fold memcpy|qsort"), expected);
    assert_eq!(
        row(&program.view("--fold memcpy --by line"), "app.c:8")[0],
        "30.0%"
    );
    let payers = program.stacks("--fold memcpy --focus memcpy");
    assert_eq!(payers[1..], ["main;parse 30", "main;qsort;compare 20"]);
    assert_eq!(program.json("--fold .")["total_samples"], 100);
    assert!(
        program
            .run("--fold nothing")
            .err
            .contains("nothing is folded")
    );
}

#[test]
fn within_keeps_each_sample_at_its_innermost_frame_in_the_module() {
    let program = program();
    let expected = ["main 15", "main;parse 40", "main;qsort;compare 20"];
    assert_eq!(program.stacks("--within app"), expected);
    assert_eq!(program.json("--within libc")["total_samples"], 90);
    let missing = program.run("--within libm");
    assert!(
        missing.status == 1 && missing.err.contains("app, libc.so.6"),
        "{}",
        missing.err
    );
}

#[test]
fn androids_interpreter_is_folded_unless_it_is_asked_for() {
    let app = Folder::of([
        in_process(
            5,
            "running",
            "ui",
            "a.dex/Main.run;libart.so/mterp_op_invoke;libart.so/MterpInvoke;a.dex/Main.draw",
        ),
        in_process(
            3,
            "running",
            "ui",
            "a.dex/Main.run;libart.so/ExecuteNterpImpl",
        ),
        in_process(2, "running", "gc", "libart.so/CollectGarbage"),
        in_process(1, "running", "ui", "a.dex/Main.run;mterp_of_my_own"),
    ]);
    let expected = [
        "CollectGarbage 2",
        "Main.run 3",
        "Main.run;Main.draw 5",
        "Main.run;mterp_of_my_own 1",
    ];
    assert_eq!(app.stacks(""), expected);
    assert!(app.view("").contains("--show-runtime"));
    assert!(
        app.stacks("--show-runtime")
            .contains(&"Main.run;ExecuteNterpImpl 3".to_owned())
    );
}

#[test]
fn folding_an_estimate_shares_by_calls_and_moves_no_total() {
    let functions = |flags: &str| {
        let json = stdout(
            "firmware",
            &format!("image gmon.1 gmon.2 gmon.3 --export json {flags}"),
        );
        serde_json::from_str::<Value>(&json).unwrap()["functions"]
            .as_array()
            .unwrap()
            .clone()
    };
    let (before, after) = (functions(""), functions("--fold crc32"));
    let own = |all: &[Value]| {
        all.iter()
            .map(|it| it["self_samples"].as_f64().unwrap())
            .sum::<f64>()
    };
    assert!((own(&before) - own(&after)).abs() < 1e-6 && after.len() + 1 == before.len());
    for function in &after {
        let earlier = before
            .iter()
            .find(|it| it["name"] == function["name"])
            .unwrap();
        for field in ["total_samples", "total_min", "total_max"] {
            let [a, b] = [function, earlier].map(|it| it[field].as_f64().unwrap());
            assert!((a - b).abs() < 1e-6, "{function}");
        }
    }
    assert!(stdout("firmware", "image --top --fold crc32").contains("Self is an estimate"));
    assert!(!stdout("firmware", "image --top --fold fir_filter").contains("Self is an estimate"));
    let by_file = |flags| {
        stdout(
            "firmware",
            &format!("image gmon.1 gmon.2 --by process {flags}"),
        )
    };
    assert!(by_file("--fold crc32").starts_with(&by_file("")));
    assert_eq!(
        run("firmware", "image --top --fold crc32 --focus crc32").status,
        1
    );
}

#[test]
fn thread_takes_every_name_and_id_that_is_printed() {
    let names = [
        "task1",
        "task10",
        "pool@a",
        "pool@b",
        "pool-main",
        "c++ (gc",
        "[idle*]",
        "",
        "101x",
    ];
    let samples = names
        .iter()
        .zip(1..)
        .map(|(name, count)| in_process(count, "running", name, "f"));
    let process = Folder::of(samples);
    let total = |thread: &str| {
        let mut command = support::rgprof(&process.0);
        let run = Run::from(
            command
                .args(["new", "--export", "json", "--thread", thread])
                .output()
                .unwrap(),
        );
        serde_json::from_str::<Value>(&run.out).expect(&run.err)["total_samples"].clone()
    };
    let (json, table) = (process.json(""), process.view("--by thread"));
    assert_eq!(threads(&json).len(), names.len());
    for thread in json["threads"].as_array().unwrap() {
        let (name, id) = (thread["name"].as_str().unwrap(), thread["id"].to_string());
        assert!(table.contains(&format!("{id}  {name}\n")), "{table}");
        assert_eq!(
            [total(name), total(&id)],
            [0, 1].map(|_| thread["samples"].clone()),
            "{name}"
        );
    }
    assert_eq!([total("pool"), total("^pool"), total("task")], [7, 12, 3]);
}

//! The time that went through each calling line.

use serde_json::Value;

use crate::support::recording::in_process;
use crate::support::stdout;
use crate::{Folder, row};

fn two_calls() -> Folder {
    Folder::of([
        in_process(10, "running", "app", "main:2;frame:6;spin:3"),
        in_process(70, "running", "app", "main:2;frame:7;spin:3"),
        in_process(15, "running", "app", "main:2;frame:7;other:9"),
        in_process(5, "running", "app", "main:2;frame:8"),
    ])
}

/// The calling line and the samples of each site that calls `callee`.
fn sites(json: &Value, callee: &str) -> Vec<(u64, f64)> {
    let all = json["call_sites"].as_array().unwrap().iter();
    all.filter(|it| json["functions"][it["callee"].as_u64().unwrap() as usize]["name"] == callee)
        .map(|it| {
            (
                it["line"].as_u64().unwrap(),
                it["samples"].as_f64().unwrap(),
            )
        })
        .collect()
}

#[test]
fn each_line_has_what_went_through_it_in_every_view_and_export() {
    let program = two_calls();
    let code = program.view("--code=frame");
    assert_eq!(
        [6, 7, 8].map(|it| row(&code, &format!("  app.c:{it}"))[0]),
        ["10.0%", "85.0%", "5.0%"]
    );
    assert_eq!(row(&code, "→ other")[0], "15.0%");
    let callers = program.view("--callers spin");
    assert_eq!(
        [6, 7].map(|it| row(&callers, &format!("at app.c:{it}"))[0]),
        ["10.0%", "70.0%"]
    );
    assert_eq!(row(&callers, "main").last(), Some(&"app.c:2"));
    assert_eq!(sites(&program.json(""), "spin"), [(6, 10.0), (7, 70.0)]);
    let callgrind = program.view("--export callgrind");
    assert_eq!(callgrind.matches("\ncalls=").count(), 4, "{callgrind}");
}

#[test]
fn a_sample_in_a_recursion_goes_through_one_line() {
    let program = Folder::of([
        in_process(40, "running", "app", "walk:3;walk:4;walk:5;visit:9"),
        in_process(35, "running", "app", "walk:4;apply:7;walk:5;visit:9"),
        in_process(25, "running", "app", "walk:4;apply:8"),
    ]);
    let walk = program.view("--code=walk");
    assert_eq!(
        [4, 5].map(|it| row(&walk, &format!("  app.c:{it}"))[0]),
        ["25.0%", "75.0%"]
    );
    // It calls a function that is on the stack already, and all its time goes that way.
    assert_eq!(row(&program.view("--code=apply"), "  app.c:7")[0], "35.0%");
}

#[test]
fn a_gmon_out_has_each_sites_calls_and_an_estimate_with_its_range() {
    let code = stdout("firmware", "image --code=link_send");
    assert_eq!(row(&code, "<crc32>")[..3], ["~8.6%", "0.0–17.2%", "1,250"]);
    assert_eq!(
        row(&code, "<frame_escape>")[..3],
        ["~0.5%", "0.0–1.0%", "1,250"]
    );
    assert!(code.contains("is an estimate"));
    let json: Value = serde_json::from_str(&stdout("firmware", "image --export json")).unwrap();
    for arc in json["arcs"].as_array().unwrap() {
        let sites = json["call_sites"].as_array().unwrap().iter();
        let own = sites.filter(|it| it["caller"] == arc["caller"] && it["callee"] == arc["callee"]);
        for field in ["calls", "samples"] {
            let sum: f64 = own.clone().filter_map(|it| it[field].as_f64()).sum();
            assert!((sum - arc[field].as_f64().unwrap()).abs() < 1e-6, "{arc}");
        }
    }
    assert_eq!(sites(&json, "frame_escape").len(), 2);
}

#[test]
fn the_callers_of_inlined_code_name_its_lines() {
    let callers = stdout("firmware", "image --callers saturate");
    assert_eq!(row(&callers, "fir_filter").last(), Some(&"sensor.c:33"));
}

#[test]
fn sites_that_the_profiler_counted_together_share_their_calls_and_say_so() {
    for image in ["image", "image-no-lines"] {
        let code = stdout("sites", &format!("{image} --code=frame"));
        let calls = code.lines().filter(|it| it.ends_with("<spin>"));
        let calls = Vec::from_iter(calls.map(|it| row(it, "")[2]));
        assert_eq!(calls, ["~1,001", "~1,001", "1,001"], "{code}");
        assert!(code.contains("counted neighbouring call sites together"));
    }
    let callers = stdout("sites", "image --callers spin");
    assert_eq!(row(&callers, "at app.c:13")[..2], ["33.3%", "0.0–100.0%"]);
    let callgrind = stdout("sites", "image gmon.out gmon.out --export callgrind");
    assert_eq!(
        callgrind.matches("calls=2002 6\n").count(),
        3,
        "{callgrind}"
    );
}

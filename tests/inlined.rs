//! Inlined functions are rows and frames in every view and export.

mod support;

use serde_json::Value;
use support::{run, stdout};

fn names(flags: &str) -> Vec<String> {
    let text = stdout("inlined", &format!("image {flags} --full-names"));
    let start = text.lines().nth(2).unwrap().find("Function").unwrap();
    let rows = text.lines().skip(3).take_while(|row| !row.is_empty());
    rows.map(|row| row.chars().skip(start).collect()).collect()
}

fn json(flags: &str) -> Value {
    serde_json::from_str(&stdout("inlined", &format!("image --export json {flags}"))).unwrap()
}

#[test]
fn copies_count_together_and_no_inlines_gives_them_to_their_holders() {
    assert_eq!(
        names("--top=3")[..3],
        [
            "frame_crc (inlined)",
            "sensor_block (inlined)",
            "isqrt (inlined)"
        ]
    );
    assert_eq!(
        names("--top=3 --no-inlines")[..3],
        ["frame_send", "main", "frame_store"]
    );
    let (with, without) = (json(""), json("--no-inlines"));
    assert_eq!(
        (&with["functions"], &with["arcs"]),
        (&without["functions"], &without["arcs"])
    );
    assert_eq!(without["inlined"], Value::Array(Vec::new()));
    let hottest = &with["inlined"][0];
    assert_eq!(
        (&hottest["name"], &hottest["file"], &hottest["line"]),
        (&"frame_crc".into(), &"frame.c".into(), &6.into())
    );
}

#[test]
fn a_call_from_inlined_code_hangs_under_that_frame() {
    let folded = stdout("inlined", "image --export folded");
    assert!(
        folded.contains("\nmain;log_blocks_[i];sensor_block_[i];read_adc 65\n"),
        "{folded}"
    );
    assert_eq!(
        names("--callers read_adc"),
        [
            "read_adc",
            "└ sensor_block (inlined)",
            "  └ log_blocks (inlined)",
            "    └ main"
        ]
    );
    assert!(
        names("--callers frame_crc")
            .iter()
            .filter(|name| name.contains(" frame_s"))
            .count()
            == 2
    );
}

#[test]
fn filters_answer_to_inlined_functions() {
    let total = |flags| json(flags)["total_samples"].as_f64().unwrap();
    let isqrt = json("")["inlined"][2]["self_samples"].as_f64().unwrap();
    assert_eq!(total("--focus isqrt"), isqrt);
    assert_eq!(total("--hide isqrt"), total("") - isqrt);
    let folded = stdout("inlined", "image --export folded --hide sensor_block");
    assert!(
        folded.contains("main;log_blocks_[i];isqrt_[i] ")
            && folded.contains("main;log_blocks_[i];read_adc ")
    );
}

#[test]
fn an_inlined_function_has_a_listing_of_its_own() {
    let text = stdout("inlined", "image --code=isqrt");
    assert!(
        text.starts_with("Code of isqrt (inlined) at sensor.c:13: 17.6% of all"),
        "{text}"
    );
    assert!(text.contains("root >>= 1;") && !text.contains("read_adc"));
    assert!(stdout("inlined", "image --code").starts_with("Code of frame_crc (inlined)"));
    assert!(
        run("inlined", "image --code=isqrt --no-inlines")
            .err
            .contains("--no-inlines")
    );
}

#[test]
fn pictures_and_callgrind_name_them() {
    for format in ["callgrind", "dot", "flamegraph"] {
        assert!(
            stdout("inlined", &format!("image --export {format}")).contains("frame_crc (inlined)")
        );
    }
}

//! The HTML export, as a file. `tests/browser` uses it in a browser.

mod support;

use std::io::Read;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde_json::Value;
use sha2::{Digest, Sha256};
use support::{run, stdout};

fn between<'a>(page: &'a str, start: &str, end: &str) -> &'a str {
    let (_, rest) = page.split_once(start).unwrap();
    rest.split_once(end).unwrap().0
}

fn unpacked(page: &str) -> String {
    let packed = BASE64.decode(between(page, "gzip;base64\">", "</script>"));
    let mut json = String::new();
    let mut gzip = flate2::bufread::GzDecoder::new(packed.as_deref().unwrap());
    gzip.read_to_string(&mut json).unwrap();
    json
}

fn report(folder: &str, arguments: &str) -> Value {
    let page = stdout(folder, &format!("{arguments} --export html"));
    serde_json::from_str(&unpacked(&page)).unwrap()
}

fn sum(list: &Value, field: &str) -> f64 {
    let items = list.as_array().unwrap().iter();
    items.map(|item| item[field].as_f64().unwrap()).sum()
}

#[test]
fn the_policy_admits_the_pages_own_script_and_style_alone() {
    let page = stdout("firmware", "image --export html");
    let policy = between(&page, "Content-Security-Policy\" content=\"", "\"");
    assert!(policy.starts_with("default-src 'none';") && !policy.contains("unsafe"));
    for (kind, start) in [("style", "<style>"), ("script", "<script type=\"module\">")] {
        let text = between(&page, start, &format!("</{kind}"));
        let hash = BASE64.encode(Sha256::digest(text));
        assert!(policy.contains(&format!("{kind}-src 'sha256-{hash}';")));
    }
}

#[test]
fn source_is_embedded_with_a_note_unless_refused() {
    let with = run("firmware", "image --export html");
    assert!(unpacked(&with.out).contains("sum += taps[k]"));
    assert!(
        with.err.contains("--no-source leaves it out"),
        "{}",
        with.err
    );

    let without = run("firmware", "image --export html --no-source");
    assert!(!unpacked(&without.out).contains("taps[k]"));
    assert!(unpacked(&without.out).contains("\"mnemonic\":\"ldr"));
    assert_eq!(without.err, "");
}

#[test]
fn a_functions_instructions_add_up_to_its_samples() {
    for folder in ["firmware", "cpp", "aarch64", "powerpc"] {
        let report = report(folder, "image");
        for (id, row) in report["whole"]["rows"]
            .as_array()
            .unwrap()
            .iter()
            .enumerate()
        {
            let listing = &report["code"]["listings"][id.to_string()];
            let difference = sum(&listing["instructions"], "samples") - row[1].as_f64().unwrap();
            assert!(
                difference.abs() < 1e-6,
                "{folder}: {}",
                report["functions"][id]
            );
        }
    }
}

#[test]
fn each_column_of_the_timeline_is_its_own_profile() {
    let all = report("firmware", "image gmon.3 gmon.1 gmon.2");
    let columns = &all["timeline"]["columns"];
    assert_eq!(sum(columns, "samples").round(), all["whole"]["samples"]);

    let alone = report("firmware", "image gmon.3");
    assert!(alone["timeline"].is_null());
    let named = |report: &Value, scope: &Value| -> Vec<_> {
        let rows = scope["rows"].as_array().unwrap().iter();
        let name = |id: &Value| report["functions"][id.as_u64().unwrap() as usize]["name"].clone();
        (rows.map(|row| (name(&row[0]), row.as_array().unwrap()[1..].to_vec()))).collect()
    };
    assert_eq!(
        named(&all, &columns[2]["scope"]),
        named(&alone, &alone["whole"])
    );
}

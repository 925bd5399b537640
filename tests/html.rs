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
fn the_instructions_of_all_symbols_add_up_to_the_samples() {
    let profiles = ["firmware", "cpp", "aarch64", "powerpc", "inlined"].map(|it| (it, "image"));
    for (folder, arguments) in profiles
        .into_iter()
        .chain([("recorded", "image rgprof.pb.gz")])
    {
        let report = report(folder, arguments);
        let functions = report["functions"].as_array().unwrap().iter().enumerate();
        let symbols = functions.filter(|(_, function)| function["kind"] == "function");
        let listings = symbols.map(|(id, _)| &report["code"]["listings"][id.to_string()]);
        let samples: f64 = listings.map(|it| sum(&it["instructions"], "samples")).sum();
        let whole = report["whole"]["samples"].as_f64().unwrap();
        assert!(
            (samples - whole).abs() < 1e-6,
            "{folder}: {samples} of {whole}"
        );
    }
}

#[test]
fn each_column_of_the_timeline_is_its_own_profile() {
    let all = report("firmware", "image gmon.3 gmon.1 gmon.2");
    let columns = &all["dumps"]["columns"];
    assert_eq!(sum(columns, "samples").round(), all["whole"]["samples"]);

    let alone = report("firmware", "image gmon.3");
    assert!(alone["dumps"].is_null());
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

#[test]
fn a_recording_keeps_each_sample_that_the_filters_do_in_order_of_time() {
    let report = report("recorded", "image rgprof.pb.gz --between 1,2 --hide crc32");
    let column = |name: &str| -> Vec<_> {
        let values = report["recording"]["samples"][name].as_array().unwrap();
        values.iter().map(|it| it.as_f64().unwrap()).collect()
    };
    let (times, weight) = (column("time"), column("weight").iter().sum::<f64>());
    assert!(times.len() > 10 && times.is_sorted());
    assert!(times.iter().all(|time| (1.0..2.0).contains(time)));
    assert!((weight - report["whole"]["samples"].as_f64().unwrap()).abs() < 1e-6);
}

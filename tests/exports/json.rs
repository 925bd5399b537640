//! The JSON export and its promise.

use std::fs;

use serde_json::{Value, json};

use super::read::Pprof;
use super::support::{fixture, synthetic};
use super::{Case, folder_with, list, number};

/// The stored file is never remade: a change that fails here breaks its readers.
#[test]
fn the_fields_of_schema_1_stay() {
    let stored = fs::read(fixture("exports/schema-1.json")).unwrap();
    let stored: Value = serde_json::from_slice(&stored).unwrap();
    let current = Case::new("android", "").json();
    for key in ["schema", "rate", "unit", "total_samples"] {
        assert_eq!(current[key], stored[key], "{key}");
    }
    let identities = [
        ("functions", &["address"][..]),
        ("arcs", &["caller", "callee"]),
        ("findings", &["code"]),
    ];
    for (key, identity) in identities {
        assert!(!list(&stored, key).is_empty());
        for old in list(&stored, key) {
            let is_same = |new: &&Value| identity.iter().all(|&key| new[key] == old[key]);
            let new = list(&current, key).iter().find(is_same).expect(key);
            for (field, value) in old.as_object().unwrap() {
                let found = new.get(field).expect(field);
                match field.as_str() {
                    "message" => assert!(found.is_string()),
                    _ if field.ends_with("samples") => {
                        assert!(
                            (number(new, field) - number(old, field)).abs() < 0.5,
                            "{new}"
                        );
                    }
                    _ => assert_eq!(found, value, "{field} of {old}"),
                }
            }
        }
    }
}

#[test]
fn calls_count_recursion_and_outside_callers_and_are_null_where_unknown() {
    let outside = 1 << 20;
    let profile = synthetic::profile(3, [(0, 1, 2), (1, 1, 30), (outside, 1, 400)], [(1, 9)]);
    let folder = folder_with(&synthetic::image(3), &profile);
    let json = Case::new(folder.path(), "").json();
    let [callee, caller] = list(&json, "functions") else {
        panic!("{json}");
    };
    assert_eq!(
        (&callee["calls"], &caller["calls"]),
        (&json!(432), &Value::Null)
    );
    assert_eq!(
        (&callee["file"], &callee["line"]),
        (&Value::Null, &Value::Null)
    );
    let arcs = list(&json, "arcs").iter();
    let arcs: Value = arcs
        .map(|arc| json!([arc["caller"], arc["callee"], arc["calls"]]))
        .collect();
    assert_eq!(arcs, json!([[null, 0, 400], [0, 0, 30], [1, 0, 2]]));
}

#[test]
fn the_rate_is_an_integer_where_it_is_whole() {
    for (flags, rate) in [("", "1000"), ("--rate 250", "250"), ("--rate 62.5", "62.5")] {
        let text = Case::new("firmware", flags).text("json");
        assert!(text.contains(&format!("\"rate\": {rate},")), "{flags}");
    }
}

#[test]
fn without_a_rate_samples_are_the_unit() {
    // The tagged header, the tag, two addresses and the count of bins come first.
    const RATE: usize = 20 + 1 + 16 + 4;
    let mut profile = synthetic::profile(1, [], [(0, 9)]);
    assert_eq!(std::mem::take(&mut profile[RATE]), 100);
    let folder = folder_with(&synthetic::image(1), &profile);
    let case = Case::new(folder.path(), "");
    let json = case.json();
    assert_eq!(
        (&json["rate"], &json["unit"]),
        (&json!(1), &json!("samples"))
    );
    assert!(
        list(&json, "findings")
            .iter()
            .any(|it| it["code"] == "bad-rate")
    );
    assert_eq!(Pprof::new(&case.bytes("pprof")).sample_types.len(), 2);
}

#[test]
fn a_name_is_short_and_has_its_other_spellings_beside_it() {
    let [short, full] = ["", "--full-names"].map(|flags| Case::new("cpp", flags).json());
    let functions = list(&short, "functions");
    let at = functions
        .iter()
        .position(|it| it["name"] != it["full_name"])
        .unwrap();
    let [name, full_name, symbol] =
        ["name", "full_name", "symbol"].map(|key| functions[at][key].as_str().unwrap());
    assert!(
        full_name.len() > name.len() && full_name.contains('('),
        "{full_name}"
    );
    assert!(symbol.starts_with("_Z"));
    assert_eq!(full["functions"][at]["name"], full_name);
}

#[test]
fn min_percent_folds_the_small_functions_into_one() {
    let [all, folded] = ["", "--min-percent 10"].map(|flags| Case::new("firmware", flags).json());
    let (rest, kept) = list(&folded, "functions").split_last().unwrap();
    let count = list(&all, "functions").len() - kept.len();
    assert_eq!(rest["name"], format!("<{count} more>"));
    let least = number(&all, "total_samples") / 10.0;
    assert!(count > 0 && kept.iter().all(|it| number(it, "total_samples") >= least));
}

#[test]
fn every_estimated_total_comes_with_its_bounds() {
    let text =
        |fixture, format| crate::support::stdout(fixture, &format!("image --export {format}"));
    let json = |fixture| serde_json::from_str::<serde_json::Value>(&text(fixture, "json")).unwrap();
    let (cycles, rows) = (json("cycles"), crate::read::csv(&text("cycles", "csv")));
    assert!(rows.iter().any(|row| row["total_min"] != row["total_max"]));
    for (row, function) in rows.iter().zip(cycles["functions"].as_array().unwrap()) {
        for bound in ["total_min", "total_max"] {
            let difference = row[bound].parse::<f64>().unwrap() - function[bound].as_f64().unwrap();
            assert!(difference.abs() < 1e-9);
        }
    }
    for inlined in json("inlined")["inlined"].as_array().unwrap() {
        let [least, total, most] =
            ["total_min", "total_samples", "total_max"].map(|it| inlined[it].as_f64().unwrap());
        assert!(least <= total + 1e-9 && total <= most + 1e-9, "{inlined}");
    }
}

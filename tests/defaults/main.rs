//! Without a flag, a number is right or there is none.

mod corrected;
mod refused;
#[path = "../support/mod.rs"]
mod support;
mod worked_out;

use std::collections::BTreeMap;

/// The self seconds and the calls of each row of a flat profile.
fn flat_rows(report: &str) -> BTreeMap<String, (f64, u64)> {
    let rows = report
        .lines()
        .skip(5)
        .take_while(|row| row.starts_with([' ', '1']));
    let rows = rows.map(|row| {
        let words: Vec<_> = row.split_whitespace().collect();
        let name = words[words.len() - 1].to_owned();
        (
            name,
            (words[2].parse().unwrap(), words[3].parse().unwrap_or(0)),
        )
    });
    rows.collect()
}

//! What `--diff` found.

use serde::Serialize;

use crate::view::diff::{self, Diff};

#[derive(Serialize)]
pub(super) struct Comparison<'a> {
    whole: Change<'a>,
    functions: Vec<Change<'a>>,
    sigmas: f64,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Change<'a> {
    name: &'a str,
    id: Option<u32>,
    /// `None` where a profile does not have the function.
    before: Option<f64>,
    after: Option<f64>,
    growth: f64,
    percent: f64,
    noise: f64,
    is_beyond_noise: bool,
    more_calls: Option<i128>,
}

impl<'a> Comparison<'a> {
    pub fn new(diff: &'a Diff) -> Self {
        let describe = |change: &'a diff::Change| Change {
            name: &change.name,
            id: change.row.map(|id| id.0),
            before: change.base.is_present.then_some(change.base.time),
            after: change.new.is_present.then_some(change.new.time),
            growth: change.growth(),
            percent: diff.percent(change),
            noise: change.noise,
            is_beyond_noise: change.is_beyond_noise(),
            more_calls: change.more_calls(),
        };
        Self {
            whole: describe(&diff.whole),
            functions: diff.functions.iter().map(describe).collect(),
            sigmas: diff.sigmas,
        }
    }
}

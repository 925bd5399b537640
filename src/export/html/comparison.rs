//! What `--diff` found.

use serde::Serialize;

use super::Remark;
use crate::model::diff::{self, Diff};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Comparison<'a> {
    title: String,
    base: &'a str,
    doubts: Vec<Remark<'a>>,
    whole: Change<'a>,
    functions: Vec<Change<'a>>,
    paths: Vec<Change<'a>>,
    notes: Vec<String>,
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
    inlined: Vec<Change<'a>>,
}

impl<'a> Comparison<'a> {
    pub fn new(diff: &'a Diff) -> Self {
        let describe = |change| Change::new(diff, change);
        let functions = diff.functions.iter();
        let telling = functions.filter(|it| it.has_time() || it.has_other_calls());
        Self {
            title: diff.title(),
            base: &diff.base,
            doubts: diff.warnings.iter().map(Remark::of_doubt).collect(),
            whole: describe(&diff.whole),
            functions: telling.map(describe).collect(),
            paths: diff.paths.iter().map(describe).collect(),
            notes: diff.notes(),
        }
    }
}

impl<'a> Change<'a> {
    fn new(diff: &Diff, change: &'a diff::Change) -> Self {
        Self {
            name: &change.name,
            id: change.row.map(|id| id.0),
            before: change.base.is_present.then_some(change.base.time),
            after: change.new.is_present.then_some(change.new.time),
            growth: change.growth(),
            percent: diff.percent(change),
            noise: change.noise,
            is_beyond_noise: change.is_beyond_noise(),
            more_calls: change.more_calls(),
            inlined: change
                .inlined
                .iter()
                .map(|it| Self::new(diff, it))
                .collect(),
        }
    }
}

//! What `--diff` found.

use serde::Serialize;

use super::HtmlFinding;
use crate::model::diff::{Change, Diff};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct HtmlComparison<'a> {
    title: String,
    base: &'a str,
    #[serde(rename = "doubts")]
    warnings: Vec<HtmlFinding<'a>>,
    whole: HtmlChange<'a>,
    functions: Vec<HtmlChange<'a>>,
    paths: Vec<HtmlChange<'a>>,
    notes: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct HtmlChange<'a> {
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
    inlined: Vec<HtmlChange<'a>>,
}

impl<'a> HtmlComparison<'a> {
    pub fn new(diff: &'a Diff) -> Self {
        let describe = |change| HtmlChange::new(diff, change);
        let functions = diff.functions.iter();
        let telling = functions.filter(|it| it.has_time() || it.has_other_calls());
        Self {
            title: diff.title(),
            base: &diff.base,
            warnings: diff.warnings.iter().map(HtmlFinding::of_run).collect(),
            whole: describe(&diff.whole),
            functions: telling.map(describe).collect(),
            paths: diff.paths.iter().map(describe).collect(),
            notes: diff.notes(),
        }
    }
}

impl<'a> HtmlChange<'a> {
    fn new(diff: &Diff, change: &'a Change) -> Self {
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

//! What `--diff` found.

use serde::Serialize;

use super::HtmlFinding;
use crate::base::numbers::percent;
use crate::model::diff::{Basis, Change, Diff};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct HtmlComparison<'a> {
    title: String,
    base: &'a str,
    quantity: &'a str,
    per_unit: String,
    is_load: bool,
    #[serde(rename = "doubts")]
    warnings: Vec<HtmlFinding<'a>>,
    whole: HtmlChange<'a>,
    functions: Vec<HtmlChange<'a>>,
    totals: Vec<HtmlChange<'a>>,
    paths: Vec<HtmlChange<'a>>,
    /// The functions whose calls changed. `None` if there is nothing to say of calls.
    by_calls: Option<Vec<HtmlChange<'a>>>,
    notes: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct HtmlChange<'a> {
    name: &'a str,
    id: Option<u32>,
    mark: Option<&'static str>,
    before: f64,
    after: f64,
    growth: f64,
    percent: f64,
    /// The least and the most that `percent` can truly be.
    bounds: [f64; 2],
    noise: f64,
    is_beyond_noise: bool,
    /// Before and after.
    calls: [u64; 2],
    calls_noise: f64,
    /// `None` within noise.
    more_calls: Option<i128>,
    inlined: Vec<HtmlChange<'a>>,
}

impl<'a> HtmlComparison<'a> {
    pub fn new(diff: &'a Diff) -> Self {
        let describe = |change| HtmlChange::new(diff, change);
        let functions = diff.functions.iter();
        let telling = functions.filter(|it| it.has_time() || it.has_other_calls());
        let by_calls = Some(diff.by_calls()).filter(|it| diff.judges_calls || !it.is_empty());
        Self {
            title: diff.title(),
            base: &diff.base,
            quantity: &diff.quantity,
            per_unit: diff.per_unit(),
            is_load: diff.basis == Basis::Load,
            warnings: diff.warnings.iter().map(HtmlFinding::of_run).collect(),
            whole: describe(&diff.whole),
            functions: telling.map(describe).collect(),
            totals: diff.totals.iter().map(describe).collect(),
            paths: diff.paths.iter().map(describe).collect(),
            by_calls: by_calls.map(|it| it.into_iter().map(describe).collect()),
            notes: diff.notes(),
        }
    }
}

impl<'a> HtmlChange<'a> {
    fn new(diff: &Diff, change: &'a Change) -> Self {
        Self {
            name: &change.name,
            id: change.row.map(|id| id.0),
            mark: change.mark(),
            before: change.base.time,
            after: change.new.time,
            growth: change.growth(),
            percent: diff.percent(change),
            bounds: (change.growth_bounds()).map(|it| percent(it, diff.whole.base.time)),
            noise: change.noise,
            is_beyond_noise: change.is_beyond_noise(),
            calls: [change.base, change.new].map(|side| side.calls.unwrap_or(0)),
            calls_noise: change.calls_noise,
            more_calls: change.more_calls().filter(|_| change.has_other_calls()),
            inlined: change
                .inlined
                .iter()
                .map(|it| Self::new(diff, it))
                .collect(),
        }
    }
}

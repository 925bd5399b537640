//! What `--diff` found.

use std::iter;

use serde::Serialize;

use super::HtmlFinding;
use super::labels::{HtmlLabel, labels};
use crate::base::numbers::percent;
use crate::model::diff::{Basis, Change, Diff, PATH_ARROW, Verdict};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct HtmlComparison<'a> {
    gate: Option<HtmlGate>,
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
    paths: Vec<HtmlPath<'a>>,
    /// The functions whose calls changed. `None` if there is nothing to say of calls.
    by_calls: Option<Vec<HtmlChange<'a>>>,
    notes: Vec<String>,
}

#[derive(Serialize)]
struct HtmlGate {
    flag: String,
    /// Empty if it passed.
    objections: Vec<String>,
    doubt: Option<&'static str>,
}

#[derive(Serialize)]
struct HtmlPath<'a> {
    #[serde(flatten)]
    change: HtmlChange<'a>,
    /// The outermost function first.
    steps: Vec<&'a str>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct HtmlChange<'a> {
    name: &'a str,
    #[serde(flatten)]
    label: HtmlLabel,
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
        let functions = diff.functions.iter();
        let telling = functions.filter(|it| it.has_time() || it.has_other_calls());
        let by_calls = Some(diff.by_calls()).filter(|it| diff.judges_calls || !it.is_empty());
        let paths = HtmlChange::of_table(diff, &diff.paths).into_iter();
        let paths = paths.map(|change| HtmlPath {
            steps: change.name.split(PATH_ARROW).collect(),
            change,
        });
        Self {
            gate: diff.verdict.as_ref().map(HtmlGate::new),
            title: diff.title(),
            base: &diff.base,
            quantity: &diff.quantity,
            per_unit: diff.per_unit(),
            is_load: diff.basis == Basis::Load,
            warnings: diff.warnings.iter().map(HtmlFinding::of_run).collect(),
            whole: HtmlChange::new(diff, &diff.whole, &mut iter::empty()),
            functions: HtmlChange::of_table(diff, telling),
            totals: HtmlChange::of_table(diff, &diff.totals),
            paths: paths.collect(),
            by_calls: by_calls.map(|it| HtmlChange::of_table(diff, it)),
            notes: diff.notes(),
        }
    }
}

impl HtmlGate {
    fn new(verdict: &Verdict) -> Self {
        Self {
            flag: verdict.flag(),
            objections: verdict.objections(),
            doubt: verdict.doubt,
        }
    }
}

impl<'a> HtmlChange<'a> {
    fn of_table(diff: &Diff, changes: impl IntoIterator<Item = &'a Change>) -> Vec<Self> {
        let changes = Vec::from_iter(changes);
        let rows = changes
            .iter()
            .flat_map(|&it| iter::once(it).chain(&it.inlined));
        let mut labels = labels(&Vec::from_iter(rows.map(|it| &*it.name))).into_iter();
        changes
            .iter()
            .map(|it| Self::new(diff, it, &mut labels))
            .collect()
    }

    /// Takes a label for itself, and then one for each inlined function.
    fn new(diff: &Diff, change: &'a Change, labels: &mut dyn Iterator<Item = HtmlLabel>) -> Self {
        Self {
            name: &change.name,
            label: labels.next().unwrap_or_default(),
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
                .map(|it| Self::new(diff, it, labels))
                .collect(),
        }
    }
}

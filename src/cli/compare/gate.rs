//! `--fail-above` and `--fail-on`.

use crate::base::sanitize::sanitize;
use crate::cli::Status;
use crate::cli::args::FailOn;
use crate::cli::console::Console;
use crate::cli::plan::Comparison;
use crate::model::diff::{Change, Diff};

const MOST_NAMED: usize = 5;

/// It speaks even with `--quiet`, as any failure does.
pub(in crate::cli) fn judge(plan: &Comparison, diff: &Diff, console: &Console) -> Status {
    let Some(limit) = plan.fail_above else {
        return Status::Done;
    };
    let judges = |what| match &plan.fail_on[..] {
        [] => what != FailOn::Calls,
        chosen => chosen.contains(&what),
    };
    let functions = diff.functions.iter().filter(|_| judges(FailOn::Function));
    let slower: Vec<_> = (functions.filter(|it| diff.takes_too_long(it, limit)))
        .take(MOST_NAMED)
        .chain(
            Some(&diff.whole).filter(|it| judges(FailOn::Total) && diff.takes_too_long(it, limit)),
        )
        .map(|change| time_grew(diff, change))
        .collect();
    let called: Vec<_> = ([&diff.whole].into_iter().chain(diff.by_calls()))
        .filter(|it| judges(FailOn::Calls) && diff.calls_too_often(it, limit))
        .take(MOST_NAMED)
        .map(calls_grew)
        .collect();
    if slower.is_empty() && called.is_empty() {
        return Status::Done;
    }
    for complaint in slower.iter().chain(&called) {
        console.error(format_args!(
            "--fail-above {limit}: {}",
            sanitize(complaint)
        ));
    }
    if diff.whole.growth() < 0.0 {
        let gain = -diff.percent(&diff.whole);
        let doubt = match diff.whole.is_beyond_noise() {
            true => "",
            false => ", though within noise",
        };
        console.error(format_args!(
            "the whole got {gain:.1}% faster{doubt}; --fail-on total judges only that"
        ));
    }
    if !slower.is_empty() && !diff.has_spread() {
        console.note("one run a side cannot see the host's noise; --runs measures it");
    }
    Status::Flagged
}

fn time_grew(diff: &Diff, change: &Change) -> String {
    let growth = match diff.whole.base.time {
        0.0 => "from a base without samples".to_owned(),
        _ => format!("by {:.1}% of the base's time", diff.percent(change)),
    };
    match change.name.as_str() {
        "" => format!("the whole grew {growth}"),
        name => format!("{name} grew {growth}"),
    }
}

fn calls_grew(change: &Change) -> String {
    let [base, new] = [change.base, change.new].map(|side| side.calls.unwrap_or(0));
    match change.name.as_str() {
        "" => format!("all calls grew from {base} to {new}"),
        name => format!("the calls of {name} grew from {base} to {new}"),
    }
}

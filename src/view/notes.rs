//! What the terminal and the page say of filters, and of callers that a profile leaves in doubt.

use crate::model::{RowId, Samples};
use crate::stacks::filter::Treatment;
use crate::view::format::{percent, range};

/// Less of the time than this is not worth a word.
const LEAST_PERCENT: f64 = 2.0;

/// `the 12.5% that the filters keep`, with its bounds if it is an estimate. `None` if they keep all.
pub(crate) fn kept(model: &Samples<'_>) -> Option<String> {
    if !model.options.has_filters() {
        return None;
    }
    let (samples, unfiltered) = (model.total_samples, model.unfiltered_samples());
    if !(0.0 < samples && samples < unfiltered) {
        return None;
    }
    let kept = format!("the {} that the filters keep", percent(samples, unfiltered));
    let bounds = model.whole_bounds();
    Some(match bounds.confirm(samples, unfiltered) {
        true => kept,
        false => format!("{kept} by estimate ({})", range(bounds, unfiltered)),
    })
}

/// What folding did that the reader did not ask for, or could not know.
pub(crate) fn folding(model: &Samples<'_>) -> Vec<String> {
    let runtime = model.treats_any_as(Treatment::Runtime).then(|| {
        "The frames of Android's interpreter are folded into their callers; --show-runtime keeps them.".to_owned()
    });
    let share =
        Some(percent(model.shared_by_folding(), model.total_samples)).filter(|it| !it.is_empty());
    let shared = share.map(|share| {
        format!(
            "Self is an estimate: folded functions with {share} of the time have several callers, \
             and their time is split by call count. A caller's true part may be anything from \
             none of it to all of it."
        )
    });
    runtime.into_iter().chain(shared).collect()
}

/// The functions of an estimate that have no caller, or only an inferred one.
pub(crate) fn callers(model: &Samples<'_>) -> Vec<String> {
    let uncalled = model.uncalled();
    let samples = uncalled.iter().map(|&id| model.rows[id].total_samples);
    let uncalled = having(model, &uncalled, samples.sum()).map(|these_have| {
        format!(
            "{these_have} no recorded caller, as is usual for code built without -pg, so that \
             time is not in any caller's total or range."
        )
    });
    let (inferred, samples) = model.inferred();
    let inferred = having(model, &inferred, samples).map(|these_have| {
        format!(
            "{these_have} an inferred caller: the code was built without -pg, and only one \
             function calls it directly. Calls through pointers are not detected."
        )
    });
    uncalled.into_iter().chain(inferred).collect()
}

/// `f and 2 more (12.5%) have`, if those are worth a word.
fn having(model: &Samples<'_>, rows: &[RowId], samples: f64) -> Option<String> {
    let (&first, others) = rows.split_first()?;
    let (name, share) = (
        &model.rows[first].name,
        percent(samples, model.total_samples),
    );
    (model.percent(samples) >= LEAST_PERCENT).then(|| match others.len() {
        0 => format!("{name} ({share}) has"),
        more => format!("{name} and {more} more ({share}) have"),
    })
}

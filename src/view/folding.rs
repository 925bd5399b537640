//! The notes with which every view ends if functions were folded into their callers.

use super::terminal::text::percent;
use crate::model::Samples;
use crate::stacks::filter::Treatment;

/// What folding did that the reader did not ask for, or could not know.
pub(crate) fn notes(model: &Samples<'_>) -> Vec<String> {
    let runtime = model.treats_any_as(Treatment::Runtime).then(|| {
        "The frames of Android's interpreter are folded into their callers; --show-runtime keeps them.".to_owned()
    });
    let share =
        Some(percent(model.shared_by_folding(), model.total_samples)).filter(|it| !it.is_empty());
    let shared = share.map(|share| {
        format!(
            "Self is an estimate: folded functions with {share} of the time have several callers, \
             who share it by calls. A caller's true part of that may be none or all."
        )
    });
    runtime.into_iter().chain(shared).collect()
}

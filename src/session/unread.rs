//! Leaves out the debug information of a library that has no row in a short table.
//!
//! That of the C library takes longer to unpack than a recording does to read.

use rustc_hash::FxHashMap;

use crate::image::Image;
use crate::model::{Observed, Samples};
use crate::modules::{ModuleId, Modules};
use crate::stacks::options::ViewOptions;

/// A library with more of the samples than this is read at once.
const LIKELY_SHOWN: f64 = 0.01;

/// The modules to leave unread at first.
pub(super) fn likely(observed: &Observed, modules: &Modules, view: &ViewOptions) -> Vec<ModuleId> {
    // A name may be that of an inlined function.
    let names_functions = view.has_focus() || !view.hide.is_empty() || !view.fold.is_empty();
    let is_short = view.shown_rows.is_some() && !names_functions;
    let Some(recording) = observed.recording().filter(|_| is_short) else {
        return Vec::new();
    };
    let weights = recording.own_weights();
    let weight = |id| weights.get(&id).map_or(0.0, |it| it.values().sum());
    let all: f64 = weights.keys().map(|&id| weight(id)).sum();
    let has_lines = |image: &Image| image.files().iter().any(|it| it.has_lines());
    let cold = modules.iter().skip(1).filter(|&(id, module)| {
        module.image.as_ref().is_some_and(has_lines) && weight(id) < all * LIKELY_SHOWN
    });
    cold.map(|it| it.0).collect()
}

/// The unread modules that may have a row after all. However inlining divides a module's samples,
/// no function gets more than all of them.
pub(super) fn wanted(model: &Samples<'_>) -> Vec<ModuleId> {
    let mut own = FxHashMap::<_, f64>::default();
    for row in &model.rows {
        *own.entry(row.routine.module).or_default() += row.self_samples;
    }
    let last_shown = (model.options.shown_rows).and_then(|it| model.rows.get(it.checked_sub(1)?));
    let least = last_shown.map_or(0.0, |it| it.self_samples);
    let unread = model.program.unread.iter().copied();
    unread
        .filter(|&id| own.get(&Some(id)).is_some_and(|&it| it >= least))
        .collect()
}

//! Leaves the debug information of a library packed, where a short table has no use for it.
//!
//! That of the C library takes longer to unpack than a recording does to read.

use crate::model::Observed;
use crate::modules::{ModuleId, Modules};
use crate::stacks::options::ViewOptions;

/// Under this share a table says only `<0.1%`.
const SMALLEST_SHOWN: f64 = 0.001;

/// The libraries whose functions then have neither lines nor inlined functions.
pub(super) fn modules(observed: &Observed, modules: &Modules, view: &ViewOptions) -> Vec<ModuleId> {
    let keeps_all = !view.has_filters() && view.fold.is_empty() && view.states.is_empty();
    let Some(recording) = observed
        .recording()
        .filter(|_| view.is_short_table && keeps_all)
    else {
        return Vec::new();
    };
    let weights = recording.own_weights();
    let weight = |id| weights.get(&id).map_or(0.0, |it| it.values().sum());
    let all: f64 = weights.keys().map(|&id| weight(id)).sum();
    let cold = modules.iter().skip(1).filter(|&(id, module)| {
        let is_packed = module
            .image
            .as_ref()
            .is_some_and(|it| it.has_packed_lines());
        is_packed && weight(id) < all * SMALLEST_SHOWN
    });
    cold.map(|it| it.0).collect()
}

//! What the views show, as data. The terminal, the HTML page and the exports only render it.
//!
//! A [`Model`] is a precise analysis after the user's filters. Every other model is made from it.

pub(crate) mod code;
pub(crate) mod diff;
mod focus;
mod hide;
pub(crate) mod lines;
mod model;
mod names;
mod options;
mod sources;
pub(crate) mod terminal;
pub(crate) mod timeline;
pub(crate) mod top;
pub(crate) mod tree;

pub(crate) use model::{Model, RowId, Unit};
pub(crate) use names::base_name;
pub(crate) use options::{Pattern, ViewOptions};

/// `part` as a percentage of `whole`, or 0 where there is no whole.
pub(crate) fn percent(part: f64, whole: f64) -> f64 {
    100.0 * ratio(part, whole)
}

fn ratio(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { part / whole } else { 0.0 }
}

//! The view models, written for other programs to read.

pub(crate) mod callgrind;
pub(crate) mod csv;
pub(crate) mod dot;
pub(crate) mod flamegraph;
pub(crate) mod folded;
mod frames;
mod functions;
pub(crate) mod html;
pub(crate) mod json;
pub(crate) mod pprof;
mod rounding;
mod text;

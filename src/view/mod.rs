//! What the views show, as data, each made from [`Samples`](crate::samples::Samples). The terminal
//! and the HTML page only render it.

pub(crate) mod code;
pub(crate) mod diff;
pub(crate) mod lines;
pub(crate) mod processes;
mod sources;
pub(crate) mod terminal;
pub(crate) mod timeline;
pub(crate) mod top;

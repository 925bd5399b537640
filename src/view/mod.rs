//! What the views show, as data, each made from [`Samples`](crate::model::Samples). The terminal
//! and the HTML page only render it.

pub(crate) mod code;
mod format;
pub(crate) mod lines;
pub(crate) mod load;
pub(crate) mod names;
pub(crate) mod notes;
pub(crate) mod processes;
mod sources;
pub(crate) mod tasks;
pub(crate) mod terminal;
pub(crate) mod timeline;
pub(crate) mod top;

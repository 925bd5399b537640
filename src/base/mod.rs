//! What every other folder builds on. Nothing here knows of images or profiles.

pub(crate) mod contents;
pub(crate) mod error;
pub(crate) mod finding;
pub(crate) mod graph;
pub(crate) mod ids;
pub(crate) mod input;
pub(crate) mod lookup;
pub(crate) mod names;
pub(crate) mod numbers;
pub(crate) mod other_tools;
pub(crate) mod output;
pub(crate) mod paths;
pub(crate) mod ranges;
pub(crate) mod sanitize;
pub(crate) mod shell;
pub(crate) mod signature;
pub(crate) mod state;
pub(crate) mod target;
pub(crate) mod unit;
pub(crate) mod wording;

//! What shapes every view and export.

use regex::Regex;

use super::names::Names;
use crate::demangle::Style;

#[derive(Debug, Clone, Default)]
pub(crate) struct ViewOptions {
    /// Keep only the call paths through these functions; all, if there are none.
    pub focus: Vec<Pattern>,
    pub hide: Vec<Pattern>,
    /// `None` leaves the threshold to each view.
    pub min_percent: Option<f64>,
    pub full_names: bool,
    pub style: Style,
}

#[derive(Debug, Clone)]
pub(crate) enum Pattern {
    /// Searched for in the short name, or with `--full-names` in the full one. Parameters would
    /// make `std::` match nearly all of a C++ program.
    Regex(Regex),
    /// A raw, full or short name, which also stands for its clones.
    Name(String),
}

impl ViewOptions {
    pub(super) fn matches(&self, patterns: &[Pattern], names: &Names) -> bool {
        patterns.iter().any(|pattern| match pattern {
            Pattern::Regex(regex) if regex.as_str() == names.symbol => true,
            Pattern::Regex(regex) => regex.is_match(names.shown(self)),
            Pattern::Name(name) => names.is(name) || names.is_clone_of(name),
        })
    }
}

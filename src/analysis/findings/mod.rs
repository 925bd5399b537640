//! Reasons to doubt a profile's numbers, each with its evidence and its cure.

use super::Analysis;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Severity {
    Note,
    Warning,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Finding {
    pub code: &'static str,
    pub severity: Severity,
    pub message: String,
}

/// What the user asked to see, which decides how much some findings matter.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Asked {
    /// A call graph or call paths, by name.
    pub calls: bool,
    /// One of gprof's reports, or `--check`, which speaks for them.
    pub gnu_report: bool,
}

pub(crate) fn find(_analysis: &Analysis<'_>, _asked: Asked) -> Vec<Finding> {
    Vec::new()
}

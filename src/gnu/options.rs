//! What shapes an analysis.

use super::Symspec;
use super::link_map::LinkMap;
use crate::precise::Attribution;

/// The defaults give GNU gprof's default analysis.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct AnalysisOptions {
    /// Whose rules give samples and calls to functions.
    pub(crate) attribution: Attribution,
    /// Samples per second, in place of the profile's own figure (`--rate`).
    pub(crate) rate: Option<f64>,
    /// A row for each source line (`-l`).
    pub(crate) by_line: bool,
    /// Add the calls that the code could make but did not (`-c`).
    pub(crate) static_calls: bool,
    /// Give what belongs to a static function to the global one before it (`-a`).
    pub(crate) no_static: bool,
    /// Pass over static symbols that are not marked as functions (`-D`).
    pub(crate) functions_only: bool,
    /// What to include and exclude, in command-line order.
    pub(crate) symspecs: Vec<Symspec>,
    /// Exclude the profiler's own functions, as `-P` and `-Q` do (`--hide-profiler`).
    pub(crate) hide_profiler: bool,
    /// `-r` and `-R` go by time, since the profile is a recording's and counts no calls.
    pub(crate) orders_by_time: bool,
    /// Rows are object files (`-R`).
    pub(crate) link_map: Option<LinkMap>,
}

//! A `gmon.out`'s bins and arcs, placed so that no sample or call is lost.

mod bins;
mod call_sites;
mod callers;
mod geometry;
mod inlined_calls;
mod lines;
mod placement;
pub(crate) mod producer;
pub(crate) mod profiler;
pub(crate) mod shift;

use bins::shares;
pub(crate) use bins::{Share, share_out};
pub(crate) use callers::{calls, calls_with_sites};
pub(crate) use geometry::{counted, counters, each_bin};
pub(crate) use inlined_calls::inlined_landings;
pub(crate) use lines::LineCutter;
pub(crate) use placement::Placement;

use crate::program::table::{Function, Kind};

/// The row is a function, a line or a stub, not what is left between them.
fn is_named(row: &Function<'_>) -> bool {
    !matches!(row.kind, Kind::Section | Kind::Unknown)
}

/// How samples and calls are given to functions.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub(crate) enum Attribution {
    /// As GNU gprof does it, mistakes included.
    #[default]
    Gnu,
    /// As GNU gprof does it, but what its rules misplace goes to the right row.
    Corrected,
    /// Every function has a row and covers its own size, and no sample is lost.
    Precise,
}

//! A `gmon.out`'s bins and arcs, placed so that no sample or call is lost.

mod bins;
mod call_sites;
mod callers;
mod geometry;
mod inlined_calls;
pub(crate) mod landmarks;
mod lines;
mod placement;
pub(crate) mod producer;
pub(crate) mod profiler;
pub(crate) mod shift;

pub(crate) use bins::{Share, share_out, shares};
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

//! Precise attribution: every function has its own row, and no sample or call is lost.

mod bins;
mod call_sites;
mod callers;
mod functions;
mod geometry;
mod lines;
mod rows;

pub(crate) use bins::{Share, samples, shares};
pub(crate) use callers::calls;

use super::AnalysisOptions;
use super::table::{Function, Kind, Table};
use crate::{Error, Image};

/// The table's extents cover every address, and its last row is `<unknown>`.
pub(crate) fn table<'a>(image: &'a Image, options: &AnalysisOptions) -> Result<Table<'a>, Error> {
    let table = rows::table(image, options)?;
    Ok(if options.by_line {
        lines::split(&table)
    } else {
        table
    })
}

/// The row is a function, a line or a stub, not what is left between them.
fn is_named(row: &Function<'_>) -> bool {
    !matches!(row.kind, Kind::Section | Kind::Unknown)
}

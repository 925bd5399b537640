//! Precise attribution: every function has its own row, and no sample or call is lost.

mod bins;
mod callers;
mod lines;
mod symbols;

pub(crate) use bins::{Share, samples, shares};
pub(crate) use callers::calls;

use super::AnalysisOptions;
use super::table::Table;
use crate::{Error, Image};

/// The table's extents cover every address, and its last row is `<unknown>`.
pub(crate) fn table<'a>(image: &'a Image, options: &AnalysisOptions) -> Result<Table<'a>, Error> {
    let table = symbols::table(image, options)?;
    Ok(if options.by_line {
        lines::split(&table)
    } else {
        table
    })
}

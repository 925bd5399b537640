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
use super::table::{Function, FunctionId, Kind, Table};
use crate::image::Place;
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

/// The row is neither a data section nor `<unknown>`.
pub(super) fn is_code(table: &Table<'_>, id: FunctionId) -> bool {
    let (row, image) = (&table[id], table.image);
    let is_code = |number: u32| image.sections()[number as usize].is_code;
    match row.kind {
        Kind::Section => matches!(image.place_of(row.address), Place::Section(n) if is_code(n)),
        kind => kind != Kind::Unknown,
    }
}

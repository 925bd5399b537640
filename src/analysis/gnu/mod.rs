//! GNU gprof's attribution, quirks included.

mod lines;
mod samples;
mod symbol_names;
mod symbols;

use super::AnalysisOptions;
use super::graph::Call;
use super::table::{Function, FunctionId, Locations, Table, merge_aliases};
use crate::gmon::{Arc, Profile};
use crate::image::dwarf::Reading;
use crate::{Error, Image};
pub(crate) use samples::{samples, units_per_bin};

pub(crate) fn table<'a>(
    image: &'a Image,
    profile: &Profile,
    options: &AnalysisOptions,
) -> Result<Table<'a>, Error> {
    let mut functions = symbols::kept(image, options);
    if functions.is_empty() {
        return Err(image.no_symbols());
    }
    merge_aliases(&mut functions);
    reach_to_next(&mut functions, image.text().end);

    let locations = if image.has_listing() {
        Some(Locations {
            of: vec![None; functions.len()],
            ..Locations::default()
        })
    } else if options.by_line {
        let locations;
        (functions, locations) = lines::split(image, profile, functions);
        Some(locations)
    } else if image.target().windows {
        Some(lines::locate_functions(image, &functions))
    } else {
        None
    };

    let next_addresses = functions
        .iter()
        .skip(1)
        .map(|next| Some(next.address))
        .chain([None]);
    let extents = (functions.iter().zip(next_addresses).enumerate())
        .map(|(index, (row, next))| (row.address..next.unwrap_or(row.end), FunctionId::at(index)))
        .filter(|(range, _)| !range.is_empty())
        .collect();
    let table = Table::new(image, functions, extents, Reading::Gnu);
    Ok(match locations {
        Some(locations) => table.with_locations(locations),
        None => table,
    })
}

/// Sizes are ignored. The last row ends with `.text`, even if it starts after that.
fn reach_to_next(functions: &mut [Function<'_>], text_end: u64) {
    let mut end = text_end;
    for function in functions.iter_mut().rev() {
        function.end = end;
        end = function.address;
    }
}

pub(crate) fn calls(table: &Table<'_>, profile: &Profile) -> Vec<Call> {
    let callees = table.callees();
    let mut calls = Vec::with_capacity(profile.arcs.len());
    for arcs in profile.arcs.chunks(256) {
        table.fetch_owners(arcs.iter().flat_map(|arc| [arc.from, arc.to]));
        calls.extend(arcs.iter().filter_map(|arc| call(table, &callees, arc)));
    }
    calls
}

/// An arc with an end outside every row is dropped. `callees` is [`Table::callees`].
pub(crate) fn call(table: &Table<'_>, callees: &[Option<FunctionId>], arc: &Arc) -> Option<Call> {
    let (caller, callee) = (
        table.owner(arc.from)?,
        callees[table.owner(arc.to)?.index()]?,
    );
    Some(Call {
        caller,
        callee,
        count: arc.count,
    })
}

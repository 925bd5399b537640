//! GNU gprof's attribution, quirks included.

mod lines;
mod namer;
mod samples;
mod symbol_names;
mod symbols;

use super::AnalysisOptions;
use super::graph::Call;
use super::table::{Function, FunctionId, Locations, Table, merge_aliases};
use crate::gmon::{Arc, Profile};
use crate::image::dwarf::Reading;
use crate::{Error, Image, parallel};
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
    const ARCS_WORTH_THREADS: usize = 50_000;
    let (first, second) = profile.arcs.split_at(profile.arcs.len() / 2);
    let resolve = |arcs, capacity| {
        let mut calls = Vec::with_capacity(capacity);
        calls.extend(call_of_each(table, arcs).flatten());
        calls
    };
    let (mut calls, rest) = parallel::join(
        profile.arcs.len() >= ARCS_WORTH_THREADS,
        || resolve(first, profile.arcs.len()),
        || resolve(second, second.len()),
    );
    calls.extend(rest);
    calls
}

/// `None` for an arc with an end outside every row, which GNU drops.
pub(crate) fn call_of_each(table: &Table<'_>, arcs: &[Arc]) -> impl Iterator<Item = Option<Call>> {
    const ARCS_AT_ONCE: usize = 128;
    let called = table.callees();
    arcs.chunks(ARCS_AT_ONCE).flat_map(move |arcs| {
        let callers = table.owners(arcs.iter().map(|arc| arc.from));
        let mut callees = table.owners(arcs.iter().map(|arc| arc.to));
        callees
            .iter_mut()
            .for_each(|row| *row = row.and_then(|row| called[row]));
        let ends = callers.into_iter().zip(callees);
        ends.zip(arcs).map(|((caller, callee), arc)| {
            Some(Call {
                caller: caller?,
                callee: callee?,
                count: arc.count,
            })
        })
    })
}

//! GNU gprof's attribution, quirks included.

pub(super) mod corrected;
mod lines;
mod namer;
mod samples;
mod symbol_names;
mod symbols;

use super::propagate::Weights;
use super::symspec::Selection;
use super::{AnalysisOptions, Attributed, static_calls};
use crate::base::error::Error;
use crate::gmon::{Arc, Profile};
use crate::gnu::locations::Locations;
use crate::gnu::table::ReportTable;
use crate::image::Image;
use crate::program::table::{Call, Function, FunctionId, merge_aliases};
use samples::Credits;
pub(crate) use samples::{has_narrow_bins, units_per_bin};

/// The profiler's own functions, which GNU leaves out unasked.
pub(super) const ALWAYS_EXCLUDED: &[&str] = &[
    "_gprof_mcount",
    "mcount",
    "_mcount",
    "__mcount",
    "__mcount_internal",
    "__mcleanup",
];

pub(super) fn attribute<'a>(
    image: &'a Image,
    profile: &Profile,
    options: &AnalysisOptions,
) -> Result<Attributed<'a>, Error> {
    let table = table(image, profile, options, functions(image, options)?);
    Ok(attribute_to(
        table,
        profile,
        &profile.arcs,
        options,
        |_, _| {},
    ))
}

/// `amend` may change how each sampled bin is shared out.
fn attribute_to<'a>(
    table: ReportTable<'a>,
    profile: &Profile,
    arcs: &[Arc],
    options: &AnalysisOptions,
    amend: impl FnMut(&ReportTable<'_>, &mut Credits),
) -> Attributed<'a> {
    let selection = Selection::new(&table, options, ALWAYS_EXCLUDED);
    let mut calls: Vec<_> = call_of_each(&table, arcs)
        .flatten()
        .filter(|call| selection.calls.admits_call(&table, call))
        .collect();
    if options.static_calls && profile.has_arcs {
        static_calls::add_as_gnu(&table, profile, &mut calls);
    }
    Attributed {
        samples: samples::samples(&table, profile, &selection.flat, amend),
        calls,
        weights: Weights::Inherited,
        selection,
        table,
    }
}

/// The symbols that GNU keeps, by address, each reaching to the next.
fn functions<'a>(image: &'a Image, options: &AnalysisOptions) -> Result<Vec<Function<'a>>, Error> {
    let mut functions = symbols::kept(image, options);
    if functions.is_empty() {
        return Err(image.no_symbols());
    }
    merge_aliases(&mut functions);
    reach_to_next(&mut functions, image.text().end);
    Ok(functions)
}

fn table<'a>(
    image: &'a Image,
    profile: &Profile,
    options: &AnalysisOptions,
    mut functions: Vec<Function<'a>>,
) -> ReportTable<'a> {
    let locations = if image.has_listing() {
        Some(Locations {
            of: vec![None; functions.len()],
            ..Locations::default()
        })
    } else if options.by_line {
        let locations;
        (functions, locations) = lines::split(image, profile, functions);
        Some(locations)
    } else if image.is_coff() {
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
    let table = ReportTable::gnu(crate::program::table::FunctionTable::new(
        image, functions, extents,
    ));
    match locations {
        Some(locations) => table.with_locations(locations),
        None => table,
    }
}

/// Sizes are ignored. The last row ends with `.text`, even if it starts after that.
fn reach_to_next(functions: &mut [Function<'_>], text_end: u64) {
    let mut end = text_end;
    for function in functions.iter_mut().rev() {
        function.end = end;
        end = function.address;
    }
}

/// `None` for an arc with an end outside every row, which GNU drops.
pub(super) fn call_of_each(
    table: &ReportTable<'_>,
    arcs: &[Arc],
) -> impl Iterator<Item = Option<Call>> {
    let called = table.callees();
    arcs.iter().map(move |arc| {
        Some(Call {
            caller: table.owner(arc.from)?,
            callee: called[table.owner(arc.to)?]?,
            count: arc.count,
        })
    })
}

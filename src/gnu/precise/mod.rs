//! The rows and samples of gprof's reports under `--precise`.

mod lines;

use std::borrow::Cow;

use super::link_map::LinkMap;
use super::propagate::Weights;
use super::symspec::{ScopeFilter, Selection};
use super::table::ReportTable;
use super::{AnalysisOptions, Attributed, SelfSamples, static_calls};
use crate::base::error::Error;
use crate::gmon::Profile;
use crate::image::{Image, SymbolSection};
use crate::precise::{Placement, Share, calls};
use crate::program::symbols;
use crate::program::table::{Function, FunctionId, Kind};

/// Gives every sample and call a row.
pub(super) fn attribute<'a>(
    placement: &Placement<'a>,
    profile: &Profile,
    options: &AnalysisOptions,
) -> Attributed<'a> {
    let of_lines;
    let (table, shares) = if options.by_line {
        let table;
        (table, of_lines) = lines::split(&placement.functions, &placement.shares);
        (table, &of_lines)
    } else {
        (
            ReportTable::precise(placement.functions.clone()),
            &placement.shares,
        )
    };
    let selection = Selection::new(&table, options, &[]);
    let calls = calls(&table, profile).into_iter().flatten();
    let mut calls = Vec::from_iter(calls.filter(|call| selection.calls.admits_call(&table, call)));
    if options.static_calls && profile.has_arcs {
        static_calls::add_decoded(&table, &mut calls);
    }
    Attributed {
        samples: samples(&table, shares, &selection.flat),
        calls,
        weights: if selection.time.admits_all() {
            Weights::Whole
        } else {
            Weights::Inherited
        },
        selection,
        table,
    }
}

/// Shares the profile among the rows of `-a` or `-R`, if either is asked for.
pub(super) fn other_rows<'a>(
    image: &'a Image,
    profile: &Profile,
    options: &AnalysisOptions,
) -> Result<Option<Placement<'a>>, Error> {
    if !options.no_static && options.link_map.is_none() {
        return Ok(None);
    }
    let mut functions = symbols::functions(image);
    if options.no_static {
        functions.retain(|row| !row.is_static);
    }
    if let Some(map) = &options.link_map {
        join_object_files(&mut functions, map);
    }
    Placement::among(image, functions, profile).map(Some)
}

/// Makes one row of each run of functions from one object file (`-R`).
fn join_object_files(rows: &mut Vec<Function<'_>>, map: &LinkMap) {
    let mut joined: Vec<Function<'_>> = Vec::with_capacity(rows.len());
    let mut latest_file = None;
    for mut row in rows.drain(..) {
        if let Some(mapping) = map.find(&row.name) {
            let file = latest_file.map(|index: usize| &mut joined[index]);
            if let Some(file) = file.filter(|file| *file.name == *mapping.file) {
                file.end = file.end.max(row.end);
                continue;
            }
            (row.name, row.is_object_file) = (Cow::Owned(mapping.file.clone()), true);
            latest_file = Some(joined.len());
        }
        joined.push(row);
    }
    *rows = joined;
}

fn samples(table: &ReportTable<'_>, shares: &[Share], shown: &ScopeFilter) -> SelfSamples {
    let mut samples = SelfSamples {
        by_function: vec![0.0; table.len()],
        total: 0.0,
    };
    for share in shares
        .iter()
        .filter(|share| shown.admits(table[share.function].address))
    {
        samples.by_function[share.function] += share.samples;
        samples.total += share.samples;
    }
    samples
}

/// The row is neither a data section nor `<unknown>`.
pub(super) fn is_code(table: &ReportTable<'_>, id: FunctionId) -> bool {
    let (row, image) = (&table[id], table.image);
    match row.kind {
        Kind::Section => image.is_code_at(row.address),
        // A ROM's functions are only absolute symbols.
        Kind::Function => image.place_of(row.address) != SymbolSection::Absolute,
        kind => kind != Kind::Unknown,
    }
}

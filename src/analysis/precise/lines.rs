//! Precise rows for source lines (`--precise -l`).

use crate::analysis::table::{Function, FunctionId, Kind, Locations, Table};
use crate::image::dwarf::{DebugInfo, Reading};
use crate::ranges;

/// Each function keeps its first line, and is followed by a row for each later one.
pub(super) fn split<'a>(functions: &Table<'a>) -> Table<'a> {
    let stretches = DebugInfo::new(functions.image, Reading::Precise).stretches();
    let mut own_extents = vec![Vec::new(); functions.len()];
    functions
        .extents
        .iter()
        .for_each(|(range, id)| own_extents[*id].push(range));

    let (mut rows, mut locations, mut claims) = (Vec::new(), Vec::new(), Vec::new());
    for (function, extents) in functions.functions.iter().zip(own_extents) {
        let has_lines = function.kind == Kind::Function;
        let first_row = FunctionId::at(rows.len());
        let entry = ranges::holding(&stretches.list, function.address).filter(|_| has_lines);
        rows.push(function.clone());
        locations.push(entry.and_then(|stretch| stretch.location));
        for extent in extents {
            claims.push((extent.clone(), (true, first_row)));
            let lines = ranges::overlapping(&stretches.list, extent).iter();
            for (range, stretch) in
                lines.filter(|(_, stretch)| has_lines && stretch.location.is_some())
            {
                let range = ranges::intersection(range, extent);
                if locations.last() != Some(&stretch.location) {
                    let row = Function::new(function.name.clone(), range.clone(), Kind::Line);
                    rows.push(Function {
                        is_static: function.is_static,
                        ..row
                    });
                    locations.push(stretch.location);
                }
                claims.push((range, (false, FunctionId::at(rows.len() - 1))));
            }
        }
    }
    let extents = ranges::flatten(claims)
        .into_iter()
        .map(|(range, (_, id))| (range, id));
    Table::new(functions.image, rows, extents.collect(), Reading::Precise).with_locations(
        Locations {
            files: stretches.files,
            of: locations,
        },
    )
}

//! Precise rows for source lines (`--precise -l`).

use std::cmp::Reverse;

use crate::base::ranges;
use crate::gnu::locations::Locations;
use crate::gnu::table::ReportTable;
use crate::image::dwarf::{DebugInfo, Line};
use crate::precise::{LineCutter, Share};
use crate::program::table::{self, Function, FunctionId, Kind};

/// Splits each function's row by source line. A function keeps its first line, and is followed by a
/// row for each later one, and for code that has none. The shares that are returned name these rows.
pub(super) fn split<'a>(
    functions: &table::FunctionTable<'a>,
    shares: &[Share],
) -> (ReportTable<'a>, Vec<Share>) {
    let has_lines = |id: FunctionId| functions[id].kind == Kind::Function;
    let code = functions.extents.iter().filter(|&&(_, id)| has_lines(id));
    let lines =
        DebugInfo::new(functions.image).rows(&Vec::from_iter(code.map(|(range, _)| range.clone())));
    let mut pieces = vec![Vec::new(); functions.len()];
    for &(ref extent, id) in &functions.extents {
        let rows = ranges::overlapping(&lines, extent)
            .iter()
            .filter(|_| has_lines(id));
        let rows =
            rows.map(|(range, line)| (ranges::intersection(range, extent), Reverse(Some(line))));
        pieces[id].extend(ranges::flatten(
            rows.chain([(extent.clone(), Reverse(None))]).collect(),
        ));
    }

    let (mut rows, mut locations, mut extents) = (Vec::new(), Locations::default(), Vec::new());
    for (function, pieces) in functions.functions.iter().zip(pieces) {
        let mut latest = pieces.first().and_then(|&(_, Reverse(line))| line);
        let mut add = |row, line: Option<&Line>| {
            let location = line.and_then(|line| locations.number(line));
            locations.of.push(location);
            rows.push(row);
            FunctionId::at(rows.len() - 1)
        };
        let mut id = add(function.clone(), latest);
        for (range, Reverse(line)) in pieces {
            if std::mem::replace(&mut latest, line) != line {
                let row = Function::new(function.name.clone(), range.clone(), Kind::Line);
                id = add(
                    Function {
                        is_static: function.is_static,
                        ..row
                    },
                    line,
                );
            }
            extents.push((range, id));
        }
    }
    extents.sort_by_key(|(range, _)| range.start);
    let table = table::FunctionTable::new(functions.image, rows, extents);

    let cutter = LineCutter::new(functions, lines);
    let parts = shares.iter().cloned().flat_map(|share| cutter.cut(share));
    let parts = parts.filter_map(|part| {
        Some(Share {
            function: table.owner(part.addresses.start)?,
            ..part
        })
    });
    let shares = parts.collect();
    (
        ReportTable::precise(table).with_locations(locations),
        shares,
    )
}

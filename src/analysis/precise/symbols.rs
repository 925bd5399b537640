//! One row for each function, for each section's uncovered code, and for the unknown.

use std::cmp::Reverse;

use crate::analysis::AnalysisOptions;
use crate::analysis::table::{Function, FunctionId, Kind, Table, merge_aliases};
use crate::image::dwarf::Reading;
use crate::image::{Binding, SymbolKind};
use crate::{Error, Image, ranges};

pub(super) fn table<'a>(image: &'a Image, options: &AnalysisOptions) -> Result<Table<'a>, Error> {
    let mut rows = functions(image, options);
    if rows.is_empty() {
        return Err(image.no_symbols());
    }
    let sections = image
        .sections()
        .iter()
        .filter(|section| section.is_loaded && !section.addresses.is_empty());
    rows.extend(
        sections.map(|s| Function::new(s.name.as_bytes(), s.addresses.clone(), Kind::Section)),
    );
    rows.sort_by_key(|row| (row.address, row.kind != Kind::Section));
    rows.push(Function::new(&b"<unknown>"[..], 0..u64::MAX, Kind::Unknown));

    // A function inside another takes its addresses from it, and any function from its section.
    let claims = rows.iter().enumerate().map(|(index, row)| {
        let precedence = (
            row.kind == Kind::Unknown,
            row.kind == Kind::Section,
            Reverse(FunctionId::at(index)),
        );
        (row.address..row.end, precedence)
    });
    let extents = ranges::flatten(claims.collect()).into_iter();
    let extents = extents
        .map(|(range, (.., Reverse(id)))| (range, id))
        .collect();
    Ok(Table::new(image, rows, extents, Reading::Entries))
}

fn functions<'a>(image: &'a Image, options: &AnalysisOptions) -> Vec<Function<'a>> {
    let mut rows = Vec::new();
    // Where a symbol with no size must stop.
    let mut stops = Vec::new();
    for (symbol, symbol_position) in image.symbols().zip(0..) {
        let Some(section) = image.section_of(&symbol).filter(|section| section.is_code) else {
            continue;
        };
        let is_static = symbol.binding == Binding::Local;
        let is_local_label = symbol.mapping().is_some() || symbol.strings.starts_with(b".L");
        let kind = match symbol.kind {
            SymbolKind::Function | SymbolKind::Resolver => Kind::Function,
            SymbolKind::Label if !is_local_label => Kind::Label,
            SymbolKind::Object => {
                stops.push(symbol.address);
                continue;
            }
            _ => continue,
        };
        if section.addresses.contains(&symbol.address) && !(is_static && options.no_static) {
            let end = symbol
                .address
                .saturating_add(symbol.size)
                .min(section.addresses.end);
            let row = Function::new(symbol.name(), symbol.address..end, kind);
            rows.push(Function {
                is_static,
                symbol_position,
                ..row
            });
        }
    }
    merge_aliases(&mut rows);

    // A label inside a function is no function.
    let mut covered_until = 0;
    rows.retain(|row| {
        let is_inner_label = row.kind == Kind::Label && row.address < covered_until;
        covered_until = covered_until.max(row.end);
        !is_inner_label
    });

    stops.extend(rows.iter().map(|row| row.address));
    stops.extend(
        image
            .sections()
            .iter()
            .filter(|s| s.is_code)
            .map(|s| s.addresses.end),
    );
    stops.sort_unstable();
    for row in &mut rows {
        row.kind = Kind::Function;
        if row.end == row.address {
            let next = stops.get(stops.partition_point(|&stop| stop <= row.address));
            row.end = next.copied().unwrap_or(row.address);
        }
    }
    rows
}

//! Functions in a chip's ROM, which the image knows only as absolute symbols.

use crate::image::{Binding, Image, Symbol, SymbolKind, SymbolSection};
use crate::program::table::{Function, Kind, merge_aliases};

/// A linker script gives no sizes, and may list only the functions that the image calls. What lies
/// farther from a symbol than this is more likely another function.
const FARTHEST_REACH: u64 = 512;
/// Lower values are counts and flags.
const LOWEST_ADDRESS: u64 = 0x100;

/// How linker scripts end the names of their constants.
const CONSTANTS: [&str; 15] = [
    "addr", "base", "begin", "bss", "data", "end", "heap", "limit", "load", "origin", "size",
    "stack", "start", "text", "top",
];

/// In order of address, and each outside every section. `symbols` are the absolute ones.
pub(super) fn functions<'a>(image: &'a Image, symbols: &[Symbol<'a>]) -> Vec<Function<'a>> {
    // With an operating system's loader there is no ROM, and addresses are not absolute.
    if image.target().windows || image.has_section(".dynamic") {
        return Vec::new();
    }
    let rows = symbols
        .iter()
        .zip(0..)
        .filter_map(|(symbol, symbol_position)| {
            let address = image.arch().code_address(symbol.address);
            let is_outside =
                address >= LOWEST_ADDRESS && image.place_of(address) == SymbolSection::Absolute;
            let addresses = address..address.saturating_add(symbol.size);
            (is_outside && could_be_code(symbol)).then(|| Function {
                symbol_position,
                ..Function::new(symbol.name(), addresses, Kind::Function)
            })
        });
    let mut rows: Vec<_> = rows.collect();
    merge_aliases(&mut rows);

    let (sections, mut next_symbol) = (image.section_map(), u64::MAX);
    for row in rows.iter_mut().rev() {
        if row.end == row.address {
            row.end = row.address.saturating_add(FARTHEST_REACH);
        }
        let after = sections.partition_point(|(range, _)| range.start <= row.address);
        let next_section = sections
            .get(after)
            .map_or(u64::MAX, |(range, _)| range.start);
        row.end = row.end.min(next_symbol).min(next_section);
        row.symbol_position = u32::MAX;
        next_symbol = row.address;
    }
    rows.retain(|row| row.address < row.end);
    rows
}

fn could_be_code(symbol: &Symbol<'_>) -> bool {
    match symbol.kind {
        SymbolKind::Function => true,
        SymbolKind::Label => symbol.binding != Binding::Local && !names_constant(symbol.name()),
        _ => false,
    }
}

fn names_constant(name: &[u8]) -> bool {
    let lower = String::from_utf8_lossy(name).to_ascii_lowercase();
    let ends_as_one = CONSTANTS
        .iter()
        .any(|it| lower.trim_end_matches('_').ends_with(it));
    match name {
        // The start, the size or the end of something: `_sinit`, `_sztext`, `_eronly`.
        [b'_', b's' | b'e', ..] => true,
        [b'_', ..] => ends_as_one,
        _ => !name.iter().any(u8::is_ascii_lowercase),
    }
}

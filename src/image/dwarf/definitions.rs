//! Which functions the debug information defines.

use super::{
    CompilationUnit, CompilationUnits, DebugEntry, DeclarationLink, Declared, SharedFileSearch,
};
use crate::image::Image;

/// Reading more would make a report wait.
const MOST_ENTRIES_READ: usize = 200_000;

/// Whether each of two symbols has a definition of its own.
pub(crate) fn defines_both(image: &Image, symbols: [&[u8]; 2]) -> bool {
    let (mut is_defined, mut read) = ([false; 2], 0);
    CompilationUnits::new(image, SharedFileSearch::AsLinked).find_map_entries(|unit, entry| {
        if entry.tag() == gimli::DW_TAG_subprogram && !entry.has_attr(gimli::DW_AT_declaration) {
            let name = declared_symbol(unit, entry);
            is_defined = [0, 1].map(|n| is_defined[n] || name == Some(symbols[n]));
        }
        read += 1;
        (read == MOST_ENTRIES_READ || is_defined == [true; 2]).then_some(())
    });
    is_defined == [true; 2]
}

/// The symbol that a definition's declaration names, or else the one that it names itself.
fn declared_symbol<'a>(unit: CompilationUnit<'_, 'a>, entry: &DebugEntry<'a>) -> Option<&'a [u8]> {
    let mut best = None;
    let follows = |link, distance| link == DeclarationLink::Specification && distance == 0;
    unit.visit_declared(entry, follows, |declared, _, distance| match declared {
        Declared::Name(name) => best = best.max(Some((distance, false, name))),
        Declared::LinkageName(name) => best = best.max(Some((distance, true, name))),
        Declared::File(_) | Declared::Line(_) => {}
    });
    best.map(|(.., name)| name)
}

//! Which functions the debug information defines.

use gimli::{AttributeValue, Reader as _};

use crate::image::Image;

/// Reading more would make a report wait.
const MOST_ENTRIES_READ: usize = 200_000;

/// `names` are symbols'.
pub(crate) fn defines_both(image: &Image, names: [&[u8]; 2]) -> gimli::Result<bool> {
    let dwarf = image.dwarf();
    let (mut is_defined, mut read) = ([false; 2], 0);
    let mut headers = dwarf.units();
    while let Some(header) = headers.next()? {
        let unit = dwarf.unit(header)?;
        let mut entries = unit.entries();
        while let Some(entry) = entries.next_dfs()? {
            read += 1;
            if read > MOST_ENTRIES_READ || is_defined == [true; 2] {
                return Ok(is_defined == [true; 2]);
            }
            if entry.tag() != gimli::DW_TAG_subprogram || entry.has_attr(gimli::DW_AT_declaration) {
                continue;
            }
            let declaration = match entry.attr_value(gimli::DW_AT_specification) {
                Some(AttributeValue::UnitRef(offset)) => Some(unit.entry(offset)?),
                _ => None,
            };
            let named = declaration.as_ref().unwrap_or(entry);
            let linked = named.attr_value(gimli::DW_AT_linkage_name);
            if let Some(found) = linked.or(named.attr_value(gimli::DW_AT_name)) {
                let found = dwarf.attr_string(&unit, found)?;
                let found = found.to_slice()?;
                is_defined = [0, 1].map(|n| is_defined[n] || *found == *names[n]);
            }
        }
    }
    Ok(is_defined == [true; 2])
}

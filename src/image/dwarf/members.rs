//! The layout of a structure.

use super::{CompilationUnit, CompilationUnits, DebugEntry, SharedFileSearch};
use crate::image::Image;

/// The offsets of some members of a structure, by the first definition of it that can be read.
pub(crate) fn member_offsets<const N: usize>(
    image: &Image,
    structure: &str,
    members: [&str; N],
) -> [Option<u64>; N] {
    let units = CompilationUnits::new(image, SharedFileSearch::AsLinked);
    let offsets = units.find_map_entries(|unit, entry| {
        let is_definition = entry.tag() == gimli::DW_TAG_structure_type
            && !entry.has_attr(gimli::DW_AT_declaration)
            && is_named(unit, entry, structure);
        is_definition.then(|| offsets_in(unit, entry, members))?
    });
    offsets.unwrap_or([None; N])
}

fn offsets_in<const N: usize>(
    unit: CompilationUnit<'_, '_>,
    structure: &DebugEntry<'_>,
    members: [&str; N],
) -> Option<[Option<u64>; N]> {
    let mut tree = unit.entries.entries_tree(Some(structure.offset())).ok()?;
    let mut children = tree.root().ok()?.children();
    let mut offsets = [None; N];
    while let Some(child) = children.next().ok()? {
        let entry = child.entry();
        if let Some(index) = members.iter().position(|it| is_named(unit, entry, it)) {
            offsets[index] = (entry.attr_value(gimli::DW_AT_data_member_location)?).udata_value();
        }
    }
    Some(offsets)
}

fn is_named<'a>(unit: CompilationUnit<'_, 'a>, entry: &DebugEntry<'a>, name: &str) -> bool {
    let value = entry.attr_value(gimli::DW_AT_name);
    value.and_then(|it| unit.text(it)) == Some(name.as_bytes())
}

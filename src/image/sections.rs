//! An image's sections, and which of them holds an address.

use std::ops::Range;

use object::{Object, ObjectSection, ObjectSegment, SectionFlags};

use super::{elf, pe};
use crate::base::ranges;

/// Keeps a damaged table, whose every name is the whole file, from filling the memory.
const LONGEST_NAME: usize = 1024;

/// Stands for a name where a file has no section table.
pub(super) const SEGMENT: &str = "<segment>";

/// A section, numbered as the file numbers it.
#[derive(Debug, Clone, Default)]
pub(crate) struct Section {
    pub name: String,
    pub addresses: Range<u64>,
    pub is_code: bool,
    /// It takes up memory when the program runs.
    pub is_loaded: bool,
    pub(super) file_range: Range<usize>,
}

/// Ascending and disjoint: the number of the section at each loaded address.
pub(super) type SectionMap = Vec<(Range<u64>, u32)>;

pub(super) fn read(file: &object::File<'_>) -> Vec<Section> {
    // Both formats number their sections from one.
    let mut sections = vec![Section::default()];
    sections.extend(file.sections().map(|section| {
        let (is_code, is_loaded) = match section.flags() {
            SectionFlags::Elf { sh_flags, .. } => elf::code_and_loaded(sh_flags),
            SectionFlags::Coff { characteristics } => pe::code_and_loaded(characteristics),
            _ => (false, false),
        };
        let name = section.name_bytes().unwrap_or_default();
        Section {
            name: String::from_utf8_lossy(name.get(..LONGEST_NAME).unwrap_or(name)).into_owned(),
            addresses: section.address()..section.address().saturating_add(section.size()),
            is_code,
            is_loaded,
            file_range: file_range(section.file_range().unwrap_or_default()),
        }
    }));
    // `sstrip` removes the section table, and leaves the code to be found by its segments.
    if sections.len() == 1 {
        sections.extend(file.segments().map(|segment| Section {
            name: SEGMENT.to_owned(),
            addresses: segment.address()..segment.address().saturating_add(segment.size()),
            is_code: segment.permissions().executable(),
            is_loaded: true,
            file_range: file_range(segment.file_range()),
        }));
    }
    sections
}

fn file_range((offset, size): (u64, u64)) -> Range<usize> {
    let position = |offset: u64| usize::try_from(offset).unwrap_or(usize::MAX);
    position(offset)..position(offset.saturating_add(size))
}

/// Where sections overlap, code wins, then what has bytes in the file, then the first.
pub(super) fn map(sections: &[Section]) -> SectionMap {
    let loaded = sections.iter().zip(0..).filter(|(s, _)| s.is_loaded);
    let claims = loaded.map(|(section, number)| {
        let precedence = (!section.is_code, section.file_range.is_empty(), number);
        (section.addresses.clone(), precedence)
    });
    let flat = ranges::flatten(claims.collect()).into_iter();
    flat.map(|(range, (.., number))| (range, number)).collect()
}

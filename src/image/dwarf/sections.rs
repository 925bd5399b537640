//! Finds the DWARF sections, and inflates the compressed ones.

use std::borrow::Cow;
use std::convert::Infallible;
use std::ops::Range;

use gimli::{RunTimeEndian, SectionId};
use object::{Object, ObjectSection};

use super::{Dwarf, Slice};
use crate::ByteOrder;

pub(crate) struct Sections(gimli::DwarfSections<Stored>);

enum Stored {
    InFile(Range<usize>),
    Inflated(Vec<u8>),
}

impl Sections {
    pub fn find(image: &[u8]) -> Self {
        let file = object::File::parse(image).ok();
        let Ok(sections) = gimli::DwarfSections::load(|id| {
            let stored = file
                .as_ref()
                .filter(|_| is_needed(id))
                .and_then(|file| load(file, id));
            Ok::<_, Infallible>(stored.unwrap_or(Stored::InFile(0..0)))
        });
        Self(sections)
    }

    pub fn borrow<'a>(&'a self, image: &'a [u8], order: ByteOrder) -> Dwarf<'a> {
        let endian = match order {
            ByteOrder::Little => RunTimeEndian::Little,
            ByteOrder::Big => RunTimeEndian::Big,
        };
        self.0.borrow(|stored| match stored {
            Stored::InFile(range) => {
                Slice::new(image.get(range.clone()).unwrap_or_default(), endian)
            }
            Stored::Inflated(bytes) => Slice::new(bytes, endian),
        })
    }
}

fn is_needed(id: SectionId) -> bool {
    use SectionId::*;
    matches!(
        id,
        DebugAbbrev
            | DebugAddr
            | DebugAranges
            | DebugInfo
            | DebugLine
            | DebugLineStr
            | DebugRanges
            | DebugRngLists
            | DebugStr
            | DebugStrOffsets
    )
}

fn load(file: &object::File<'_>, id: SectionId) -> Option<Stored> {
    let section = file.section_by_name(id.name())?;
    Some(match section.uncompressed_data().ok()? {
        Cow::Owned(bytes) => Stored::Inflated(bytes),
        Cow::Borrowed(bytes) => {
            let start = usize::try_from(section.file_range()?.0).ok()?;
            Stored::InFile(start..start.checked_add(bytes.len())?)
        }
    })
}

//! Finds the DWARF sections, and inflates the compressed ones.

use std::borrow::Cow;
use std::convert::Infallible;
use std::ops::Range;

use gimli::{RunTimeEndian, SectionId};
use object::{CompressedData, Object, ObjectSection};

use super::{Dwarf, Slice};
use crate::ByteOrder;

/// Debug information shrinks to between a third and a tenth, but small tables can be all repeats.
const LARGEST_RATIO: u64 = 100;
const ANY_RATIO_UP_TO: u64 = 64 << 20;

pub(crate) struct Sections {
    stored: gimli::DwarfSections<Stored>,
    /// The name of one that is there, but could not be read.
    pub unreadable: Option<&'static str>,
}

enum Stored {
    InFile(Range<usize>),
    Inflated(Vec<u8>),
}

impl Sections {
    pub fn find(image: &[u8]) -> Self {
        let file = object::File::parse(image).ok();
        let mut unreadable = None;
        let Ok(stored) = gimli::DwarfSections::load(|id| {
            let section = file
                .as_ref()
                .filter(|_| is_needed(id))
                .and_then(|file| file.section_by_name(id.name()));
            let stored = section.as_ref().and_then(load);
            if section.is_some() && stored.is_none() {
                unreadable = Some(id.name());
            }
            Ok::<_, Infallible>(stored.unwrap_or(Stored::InFile(0..0)))
        });
        Self { stored, unreadable }
    }

    pub fn borrow<'a>(&'a self, image: &'a [u8], order: ByteOrder) -> Dwarf<'a> {
        let endian = match order {
            ByteOrder::Little => RunTimeEndian::Little,
            ByteOrder::Big => RunTimeEndian::Big,
        };
        self.stored.borrow(|stored| match stored {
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

/// The size that a section claims is allocated before a byte of it is inflated.
fn is_plausible(section: &CompressedData<'_>) -> bool {
    let in_proportion = (section.data.len() as u64).saturating_mul(LARGEST_RATIO);
    section.uncompressed_size <= in_proportion.max(ANY_RATIO_UP_TO)
}

fn load(section: &object::Section<'_, '_>) -> Option<Stored> {
    let packed = section.compressed_data().ok().filter(is_plausible)?;
    Some(match packed.decompress().ok()? {
        Cow::Owned(bytes) => Stored::Inflated(bytes),
        Cow::Borrowed(bytes) => {
            let start = usize::try_from(section.file_range()?.0).ok()?;
            Stored::InFile(start..start.checked_add(bytes.len())?)
        }
    })
}

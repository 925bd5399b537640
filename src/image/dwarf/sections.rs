//! Finds the DWARF sections, and inflates the compressed ones.

use std::borrow::Cow;
use std::convert::Infallible;
use std::ops::Range;

use gimli::{DwarfPackage, SectionId};
use object::{CompressedData, Object, ObjectSection};

use super::{Dwarf, Slice};
use crate::image::Image;

/// Debug information shrinks to between a third and a tenth, but small tables can be all repeats.
const LARGEST_RATIO: u64 = 100;
const ANY_RATIO_UP_TO: u64 = 64 << 20;

const NEEDED: [SectionId; 10] = [
    SectionId::DebugAbbrev,
    SectionId::DebugAddr,
    SectionId::DebugCuIndex,
    SectionId::DebugInfo,
    SectionId::DebugLine,
    SectionId::DebugLineStr,
    SectionId::DebugRanges,
    SectionId::DebugRngLists,
    SectionId::DebugStr,
    SectionId::DebugStrOffsets,
];

/// Gimli cuts each unit's part out of these too, when it opens a package.
const PACKAGED: [SectionId; 4] = [
    SectionId::DebugLoc,
    SectionId::DebugLocLists,
    SectionId::DebugMacinfo,
    SectionId::DebugMacro,
];

#[derive(Default)]
pub(crate) struct Sections {
    stored: Vec<(SectionId, Stored)>,
    /// The name of one that is there, but could not be read.
    pub unreadable: Option<&'static str>,
}

enum Stored {
    InFile(Range<usize>),
    Inflated(Vec<u8>),
}

impl Image {
    pub(super) fn own_dwarf(&self) -> Dwarf<'_> {
        let find = || Sections::find(self.bytes(), &NEEDED, |id| Some(id.name()));
        self.dwarf.get_or_init(find).borrow(self)
    }

    /// Those of a `.dwo` or a `.dwp`.
    pub(super) fn split_sections(&self) -> &Sections {
        let ids = NEEDED.iter().chain(&PACKAGED);
        (self.dwarf).get_or_init(|| Sections::find(self.bytes(), ids, SectionId::dwo_name))
    }
}

impl Sections {
    fn find(
        image: &[u8],
        ids: impl IntoIterator<Item = &'static SectionId>,
        name_of: fn(SectionId) -> Option<&'static str>,
    ) -> Self {
        let mut found = Self::default();
        let Ok(file) = object::File::parse(image) else {
            return found;
        };
        for &id in ids {
            let section = name_of(id).and_then(|name| file.section_by_name(name));
            match section.as_ref().map(load) {
                Some(Some(stored)) => found.stored.push((id, stored)),
                Some(None) => found.unreadable = name_of(id),
                None => {}
            }
        }
        found
    }

    pub(super) fn borrow<'a>(&'a self, file: &'a Image) -> Dwarf<'a> {
        let Ok(dwarf) = Dwarf::load(|id| Ok::<_, Infallible>(self.slice(file, id)));
        dwarf
    }

    pub(super) fn package<'a>(&'a self, file: &'a Image) -> Option<DwarfPackage<Slice<'a>>> {
        // Types are not needed, so their index serves as the empty section.
        let empty = self.slice(file, SectionId::DebugTuIndex);
        DwarfPackage::load(|id| gimli::Result::Ok(self.slice(file, id)), empty).ok()
    }

    fn slice<'a>(&'a self, file: &'a Image, id: SectionId) -> Slice<'a> {
        let bytes = match self.stored.iter().find(|(stored, _)| *stored == id) {
            Some((_, Stored::InFile(range))) => file.bytes().get(range.clone()).unwrap_or_default(),
            Some((_, Stored::Inflated(bytes))) => bytes,
            None => &[],
        };
        Slice::new(bytes, file.target.order.for_gimli())
    }
}

/// The size that a section claims is allocated before a byte of it is inflated.
fn is_plausible(section: &CompressedData<'_>) -> bool {
    let in_proportion = (section.data.len() as u64).saturating_mul(LARGEST_RATIO);
    section.uncompressed_size <= in_proportion.max(ANY_RATIO_UP_TO)
}

pub(crate) fn inflated<'a>(section: &object::Section<'a, '_>) -> Option<Cow<'a, [u8]>> {
    let packed = section.compressed_data().ok().filter(is_plausible)?;
    packed.decompress().ok()
}

fn load(section: &object::Section<'_, '_>) -> Option<Stored> {
    Some(match inflated(section)? {
        Cow::Owned(bytes) => Stored::Inflated(bytes),
        Cow::Borrowed(bytes) => {
            let start = usize::try_from(section.file_range()?.0).ok()?;
            Stored::InFile(start..start.checked_add(bytes.len())?)
        }
    })
}

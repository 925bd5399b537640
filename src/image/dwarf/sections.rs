//! Finds the DWARF sections, and inflates the compressed ones.
//!
//! A compressed section's size is limited, because the size that it claims is allocated before it is
//! unpacked.

use std::borrow::Cow;
use std::convert::Infallible;
use std::sync::{Arc, OnceLock};

use gimli::{DwarfPackage, SectionId};
use object::{CompressedData, CompressedFileRange, CompressionFormat, Object, ObjectSection};
use rayon::prelude::*;

use super::{Dwarf, Slice};
use crate::image::Image;

/// Debug information shrinks to between a third and a tenth, but small tables can be all repeats.
const LARGEST_RATIO: u64 = 100;
const ANY_RATIO_UP_TO: u64 = 64 << 20;

/// The largest comes first.
const NEEDED: [SectionId; 11] = [
    SectionId::DebugInfo,
    SectionId::DebugAbbrev,
    SectionId::DebugAddr,
    SectionId::DebugAranges,
    SectionId::DebugCuIndex,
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
pub(crate) struct Sections(Vec<DebugSection>);

struct DebugSection {
    id: SectionId,
    name: &'static str,
    /// `None` if its header is damaged.
    place: Option<CompressedFileRange>,
    /// `None` if it could not be read.
    inflated: OnceLock<Option<Vec<u8>>>,
}

impl Image {
    pub(super) fn own_dwarf(&self) -> Dwarf<'_> {
        self.own_sections().borrow(self)
    }

    /// Does on several threads what [`Self::own_dwarf`] would do on one.
    pub(super) fn inflate_dwarf(&self) {
        // Another thread may be at the largest already, so the others come first.
        let packed = Vec::from_iter(self.own_sections().packed().rev());
        (packed.par_iter().with_max_len(1)).for_each(|it| _ = it.bytes(self.bytes()));
    }

    /// Whether its debug information must be inflated to be read.
    pub(crate) fn has_packed_lines(&self) -> bool {
        let mut sections = self.file_with_lines().own_sections().packed();
        sections.next().is_some()
    }

    /// Lets a spare thread begin on the debug information, which will probably be needed.
    pub(crate) fn start_inflating_dwarf(&self) {
        let file = self.file_with_lines();
        let (sections, input) = (Arc::clone(file.own_sections()), Arc::clone(&file.input));
        let start = file.start;
        if self.has_packed_lines() {
            rayon::spawn(move || {
                sections
                    .packed()
                    .for_each(|it| _ = it.bytes(&input[start..]))
            });
        }
    }

    fn own_sections(&self) -> &Arc<Sections> {
        let find = || Sections::find(self.bytes(), &NEEDED, |id| Some(id.name()));
        self.dwarf.get_or_init(|| find().into())
    }

    /// Those of a `.dwo` or a `.dwp`.
    pub(super) fn split_sections(&self) -> &Sections {
        let ids = NEEDED.iter().chain(&PACKAGED);
        (self.dwarf).get_or_init(|| Sections::find(self.bytes(), ids, SectionId::dwo_name).into())
    }
}

impl Sections {
    fn find(
        image: &[u8],
        ids: impl IntoIterator<Item = &'static SectionId>,
        name_of: fn(SectionId) -> Option<&'static str>,
    ) -> Self {
        let Ok(file) = object::File::parse(image) else {
            return Self::default();
        };
        let found = ids.into_iter().filter_map(|&id| {
            let name = name_of(id)?;
            Some(DebugSection {
                id,
                name,
                place: file.section_by_name(name)?.compressed_file_range().ok(),
                inflated: OnceLock::new(),
            })
        });
        Self(found.collect())
    }

    fn packed(&self) -> impl DoubleEndedIterator<Item = &DebugSection> {
        self.0.iter().filter(|it| it.is_packed())
    }

    /// The name of one that was needed, but could not be read.
    pub fn unreadable(&self, file: &Image) -> Option<&'static str> {
        let was_tried = |it: &&DebugSection| !it.is_packed() || it.inflated.get().is_some();
        let mut tried = self.0.iter().filter(was_tried);
        Some(tried.find(|it| it.bytes(file.bytes()).is_none())?.name)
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
        let section = self.0.iter().find(|it| it.id == id);
        let bytes = section
            .and_then(|it| it.bytes(file.bytes()))
            .unwrap_or_default();
        Slice::new(bytes, file.target.order.for_gimli())
    }
}

impl DebugSection {
    fn is_packed(&self) -> bool {
        self.place
            .is_some_and(|it| it.format != CompressionFormat::None)
    }

    fn bytes<'a>(&'a self, file: &'a [u8]) -> Option<&'a [u8]> {
        let stored = self.place?.data(file).ok()?;
        match self.is_packed() {
            true => (self
                .inflated
                .get_or_init(|| inflate(stored).map(Cow::into_owned)))
            .as_deref(),
            false => Some(stored.data),
        }
    }
}

pub(crate) fn inflated<'a>(section: &object::Section<'a, '_>) -> Option<Cow<'a, [u8]>> {
    inflate(section.compressed_data().ok()?)
}

/// The size that a section claims is allocated before a byte of it is inflated.
fn inflate(section: CompressedData<'_>) -> Option<Cow<'_, [u8]>> {
    let in_proportion = (section.data.len() as u64).saturating_mul(LARGEST_RATIO);
    let is_plausible = section.uncompressed_size <= in_proportion.max(ANY_RATIO_UP_TO);
    is_plausible.then(|| section.decompress().ok())?
}

//! The files that hold parts of an image's debug information: split DWARF's `.dwo` and `.dwp`,
//! and the one that `dwz` makes several images share.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use gimli::{DwoId, Reader};

use super::paths::PathParts;
use super::units::headers_of;
use super::{Dwarf, Slice, UnitRef};
use crate::base::paths::path_from_bytes;
use crate::image::{Image, SourceSearch};

/// Holds the result of the one search for a file.
type CompanionSlot = OnceLock<Option<Box<Image>>>;

/// Each is looked for once, and lives as long as the image.
#[derive(Default)]
pub(crate) struct Companions {
    shared: CompanionSlot,
    package: CompanionSlot,
    /// By the number of the unit.
    split: OnceLock<Vec<CompanionSlot>>,
}

impl Companions {
    /// Those that have been opened.
    pub fn files(&self) -> impl Iterator<Item = &Image> {
        let split = self.split.get().into_iter().flatten();
        let all = [&self.shared, &self.package].into_iter().chain(split);
        all.filter_map(|found| found.get()?.as_deref())
    }
}

/// The entries of a unit that was compiled with `-gsplit-dwarf`.
pub(super) struct Split<'a> {
    dwarf: Dwarf<'a>,
    unit: gimli::Unit<Slice<'a>>,
}

impl<'a> Split<'a> {
    /// For the unit with this `number`, of the `count` that `file` has.
    pub fn find(
        file: &'a Image,
        skeleton: UnitRef<'_, 'a>,
        number: usize,
        count: usize,
    ) -> Option<Self> {
        let id = skeleton.dwo_id?;
        let packaged = || {
            let package = file.package()?;
            let all = package.split_sections().package(package)?;
            Self::within(all.find_cu(id, skeleton.dwarf).ok()??, skeleton, id)
        };
        let alone = || {
            let slots = &file.companions.split;
            let slots = slots.get_or_init(|| (0..count).map(|_| CompanionSlot::new()).collect());
            let found = slots.get(number)?.get_or_init(|| {
                let recorded = Self::recorded_path(skeleton)?;
                file.find_moved(&recorded, |dwo| unit_with(id, &dwo.split_dwarf()).is_some())
            });
            let mut dwarf = found.as_ref()?.split_dwarf();
            dwarf.make_dwo(skeleton.dwarf);
            Self::within(dwarf, skeleton, id)
        };
        packaged().or_else(alone)
    }

    pub fn recorded_path(skeleton: UnitRef<'_, 'a>) -> Option<Vec<u8>> {
        let name = skeleton.attr_string(skeleton.dwo_name().ok()??).ok()?;
        let parts = PathParts {
            compilation_folder: skeleton.comp_dir.map(|it| it.slice()),
            folder: None,
            name: name.slice(),
        };
        Some(parts.tidy())
    }

    fn within(dwarf: Dwarf<'a>, skeleton: UnitRef<'_, 'a>, id: DwoId) -> Option<Self> {
        let mut unit = unit_with(id, &dwarf)?;
        unit.copy_relocated_attributes(&skeleton);
        Some(Self { dwarf, unit })
    }

    pub fn entries(&self) -> UnitRef<'_, 'a> {
        self.unit.unit_ref(&self.dwarf)
    }
}

/// A file of another build has other ids.
fn unit_with<'a>(id: DwoId, dwarf: &Dwarf<'a>) -> Option<gimli::Unit<Slice<'a>>> {
    headers_of(dwarf)
        .filter_map(|header| dwarf.unit(header).ok())
        .find(|unit| unit.dwo_id == Some(id))
}

impl Image {
    fn split_dwarf(&self) -> Dwarf<'_> {
        let mut dwarf = self.split_sections().borrow(self);
        dwarf.file_type = gimli::DwarfFileType::Dwo;
        dwarf
    }

    /// `IMAGE.dwp`, also for a file named `IMAGE.debug`.
    fn package(&self) -> Option<&Self> {
        let found = self.companions.package.get_or_init(|| {
            let paths = [
                Some(self.path.clone()),
                dunce::canonicalize(&self.path).ok(),
            ];
            let mut names = (paths.into_iter().flatten())
                .flat_map(|path| [path.with_added_extension("dwp"), path.with_extension("dwp")]);
            names.find_map(|path| Self::found(&path)).map(Box::new)
        });
        found.as_deref()
    }

    pub(super) fn shared_name(&self) -> Option<PathBuf> {
        self.shared_link().map(|(name, _)| path_from_bytes(name))
    }

    /// Where binutils finds it, or else beside a moved image.
    pub(super) fn shared_file(&self) -> Option<&Self> {
        let moved = || {
            let (name, id) = self.shared_link()?;
            let is_it = |file: &Self| {
                let own = file.standard_link().map(|(_, id)| id);
                file.path != self.path && own.or(file.build_id()) == Some(id)
            };
            self.find_moved(name, is_it)
        };
        (self.supplement()).or_else(|| self.companions.shared.get_or_init(moved).as_deref())
    }

    /// The shared file's name, and the bytes that identify it.
    fn shared_link(&self) -> Option<(&[u8], &[u8])> {
        self.gnu_link().or_else(|| self.standard_link())
    }

    /// DWARF 5's form of the link. The shared file itself has one too, without a name.
    fn standard_link(&self) -> Option<(&[u8], &[u8])> {
        let after_version = self.contents_of(".debug_sup").get(3..)?;
        let mut link = Slice::new(after_version, gimli::RunTimeEndian::Little);
        let name = link.read_null_terminated_slice().ok()?;
        let length = usize::try_from(link.read_uleb128().ok()?).ok()?;
        Some((name.slice(), link.slice().get(..length)?))
    }

    /// Tries the recorded path, then ever shorter ends of it in this file's folder and in the
    /// working folder.
    fn find_moved(&self, recorded: &[u8], is_it: impl Fn(&Self) -> bool) -> Option<Box<Self>> {
        let real = dunce::canonicalize(&self.path).ok();
        let folders = [
            self.path.parent(),
            real.as_deref().and_then(Path::parent),
            Some(".".as_ref()),
        ];
        let search = SourceSearch {
            folders: folders.into_iter().flatten().map(Into::into).collect(),
            ..SourceSearch::default()
        };
        let paths = search.places(recorded, &self.path);
        let mut files = paths.iter().filter_map(|path| Self::found(path));
        files.find(is_it).map(Box::new)
    }
}

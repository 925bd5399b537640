//! The files whose code ran, and addresses within them.

mod catalog;
mod find;
mod given;
mod identity;
mod on_disk;
mod shelf;
mod unused;

use std::collections::BTreeMap;
use std::ops::{Index, IndexMut, Range};

use crate::base::error::Error;
use crate::base::ids::index;
use crate::base::names::base_name;
use crate::image::{Image, archive};
use catalog::{Catalog, Key};
pub(crate) use identity::{
    ANONYMOUS, Identity, MachineHint, code_checksum, is_anonymous, is_shared_library, mapped_path,
};

index! {
    /// One of the [`Modules`].
    ModuleId
}

/// A byte of code, the same in every process and run.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Address {
    pub module: ModuleId,
    /// As the module's symbols count: where it was linked, not where it was loaded.
    pub offset: u64,
}

/// A program, a library, a ROM or a kernel.
#[derive(Default)]
pub(crate) struct Module {
    /// As it was given, or as a recording names it.
    pub path: String,
    pub build_id: Option<Vec<u8>>,
    /// `None` if its file is missing.
    pub image: Option<Image>,
    /// What its addresses had added when it ran, for profiles that do not say (`--module`).
    pub bias: u64,
    /// Without an image: the functions that a recording lists, in any order.
    pub symbols: Vec<(Range<u64>, Vec<u8>)>,
    /// Without an image: the frames that a recording gives for an address, outermost first.
    pub frames: BTreeMap<u64, Vec<StatedFrame>>,
    /// Without an image: a file that was turned down for it.
    pub passed_over: Option<OtherBuild>,
    /// Its image names at most the functions that it exports.
    pub is_stripped: bool,
}

/// A file that is not the build which ran.
#[derive(Debug, Clone)]
pub(crate) struct OtherBuild {
    pub path: String,
    pub evidence: String,
    /// The user takes it for that build: it is the only file of `--module`, or the program itself,
    /// rebuilt where it ran.
    pub is_expected: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct StatedFrame {
    pub function: String,
    /// A path and a line.
    pub line: Option<(String, u32)>,
}

/// The first is the main image.
#[derive(Default)]
pub(crate) struct Modules {
    list: Vec<Module>,
    /// By their names, their build ids and the paths of their images.
    catalog: Catalog<ModuleId>,
    search: find::Search,
}

impl ModuleId {
    pub const MAIN: Self = Self(0);
}

impl Module {
    pub fn of(image: Image) -> Self {
        Self {
            path: image.path().display().to_string(),
            build_id: image.build_id().map(Vec::from),
            image: Some(image),
            ..Self::default()
        }
    }

    /// Falls back on the functions that a stripped image exports.
    fn use_exports(&mut self) {
        if let Some(image) = self.image.as_mut().filter(|it| it.is_stripped()) {
            self.is_stripped = true;
            image.use_dynamic_symbols();
        }
    }

    /// The last part of its path.
    pub fn name(&self) -> &str {
        file_name(&self.path)
    }

    /// Whether it is Linux's kernel.
    pub fn is_kernel(&self) -> bool {
        self.name() == "[kernel]" || self.name().starts_with("vmlinux")
    }

    /// Where the byte at `file_offset` was linked. Without an image, the offset must serve.
    pub fn address_at(&self, file_offset: u64) -> u64 {
        let segments = self.image.iter().flat_map(Image::segments);
        address_in(segments, file_offset)
    }

    /// Several recordings may list one function. Repeats are dropped as the list doubles.
    pub fn add_symbols(&mut self, more: impl IntoIterator<Item = (Range<u64>, Vec<u8>)>) {
        let before = self.symbols.len().checked_ilog2();
        self.symbols.extend(more);
        if self.symbols.len().checked_ilog2() > before {
            self.symbols
                .sort_by_key(|(range, _)| (range.start, range.end));
            self.symbols.dedup();
        }
    }

    /// Some of its code has a name, from its image or from a recording.
    pub fn has_names(&self) -> bool {
        match &self.image {
            Some(image) => !image.is_stripped(),
            None => !self.symbols.is_empty() || !self.frames.is_empty(),
        }
    }
}

impl Modules {
    /// Those that a user means by `name`: a path, a file's name, or that without `.so` and a version.
    pub fn called(&self, name: &str) -> impl Iterator<Item = ModuleId> {
        let has_path = self.list.iter().any(|it| it.path == name);
        let is_meant = move |module: &Module| match module.name().strip_prefix(base_name(name)) {
            _ if has_path && base_name(name) != name => module.path == name,
            rest => rest.is_some_and(|it| {
                it.is_empty()
                    || it == ".so"
                    || it.starts_with(".so.")
                    || name.ends_with(".so") && it.starts_with('.')
            }),
        };
        self.iter()
            .filter(move |(_, it)| is_meant(it))
            .map(|(id, _)| id)
    }

    /// Those with this very [`Module::name`].
    pub fn named(&self, name: &str) -> impl Iterator<Item = &Module> {
        self.catalog.get(Key::Name(name.into())).map(|id| &self[id])
    }

    fn push(&mut self, module: Module) -> ModuleId {
        let (id, image) = (ModuleId::at(self.list.len()), module.image.as_ref());
        let keys = [
            Some(Key::Name(module.name().into())),
            Key::build_id(module.build_id.as_deref().or_else(|| image?.build_id())),
            image.map(|it| Key::Path(it.path().to_owned())),
        ];
        self.catalog.add(id, keys);
        self.list.push(module);
        id
    }

    pub fn iter(&self) -> impl Iterator<Item = (ModuleId, &Module)> {
        (0..).map(ModuleId).zip(&self.list)
    }

    pub fn images(&self) -> impl Iterator<Item = &Image> {
        self.list.iter().filter_map(|module| module.image.as_ref())
    }

    /// Fails if an image was overwritten since it was opened, as by a rebuild.
    pub fn unchanged(&self) -> Result<(), Error> {
        self.images().try_for_each(Image::unchanged)
    }

    /// Takes its image from a module that has turned out to be another build.
    pub fn disown(&mut self, id: ModuleId, other: OtherBuild) {
        (self[id].image, self[id].passed_over) = (None, Some(other));
    }

    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    pub fn main(&self) -> Option<&Module> {
        self.list.first()
    }

    pub fn main_image(&self) -> Option<&Image> {
        self.main()?.image.as_ref()
    }

    /// Where a bare run-time address lies: in the first image that has code there, or else in the
    /// main one.
    pub fn address_of(&self, running: u64) -> Address {
        self.in_code(running).unwrap_or(Address {
            module: ModuleId::MAIN,
            offset: running.wrapping_sub(self.list.first().map_or(0, |main| main.bias)),
        })
    }

    /// Where an address of a `gmon.out`, from which the main image's bias has been taken, lies if
    /// that is in another image.
    pub fn beside_main(&self, address: u64) -> Option<Address> {
        let [main, _, ..] = &self.list[..] else {
            return None;
        };
        (self.in_code(address.wrapping_add(main.bias))).filter(|it| it.module != ModuleId::MAIN)
    }

    pub fn has_code_at(&self, running: u64) -> bool {
        self.in_code(running).is_some()
    }

    fn in_code(&self, running: u64) -> Option<Address> {
        self.iter().find_map(|(module, found)| {
            let (image, offset) = (found.image.as_ref()?, running.wrapping_sub(found.bias));
            image
                .is_code_at(offset)
                .then_some(Address { module, offset })
        })
    }
}

impl Index<ModuleId> for Modules {
    type Output = Module;

    fn index(&self, id: ModuleId) -> &Module {
        &self.list[id]
    }
}

impl IndexMut<ModuleId> for Modules {
    fn index_mut(&mut self, id: ModuleId) -> &mut Module {
        &mut self.list[id]
    }
}

/// The last part of a path, which may lead into an archive.
fn file_name(path: &str) -> &str {
    base_name(archive::split(path).map_or(path, |(_, entry)| entry))
}

/// `segments` are ranges of the file, each with the address of its first byte.
pub(crate) fn address_in(
    segments: impl IntoIterator<Item = (Range<u64>, u64)>,
    file_offset: u64,
) -> u64 {
    let mut segments = segments.into_iter();
    let holder = segments.find(|(stored, _)| stored.contains(&file_offset));
    holder.map_or(file_offset, |(stored, address)| {
        address.wrapping_add(file_offset - stored.start)
    })
}

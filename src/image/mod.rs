//! The program that ran: its sections, symbols, source lines and code. Knows nothing of profiles.

pub(crate) mod decode;
pub(crate) mod dwarf;
mod elf;
mod flow;
mod listing;
mod pe;
mod sources;
mod symbol;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use object::{Architecture, Object, ObjectSection, SectionFlags};

use crate::input::Input;
use crate::{ByteOrder, Error, Target, WordSize, gmon};
pub use sources::SourceSearch;
pub(crate) use sources::path_from_bytes;
pub(crate) use symbol::{Binding, Place, Symbol, SymbolKind};

/// An ELF or PE executable or shared library.
pub struct Image {
    path: PathBuf,
    bytes: Input,
    target: Target,
    machine: Architecture,
    sections: Vec<Section>,
    /// A separate file of the same build, for the symbols or lines that this one lacks.
    debug_file: Option<Box<Image>>,
    /// Replaces the symbol table (`-S`).
    listing: Option<(PathBuf, Input)>,
    dwarf: OnceLock<dwarf::Sections>,
}

/// A section, numbered as the file numbers it.
#[derive(Debug, Clone, Default)]
pub(crate) struct Section {
    pub name: String,
    pub addresses: Range<u64>,
    pub is_code: bool,
    /// It takes up memory when the program runs.
    pub is_loaded: bool,
    file_range: Range<usize>,
}

impl Image {
    /// Opens an image. Symbols and debug information are read later, as far as they are needed.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let cure = "name the program or library that wrote the profile as the first operand";
        let bytes = Input::open(path).map_err(|error| Error::unreadable(path, &error, cure))?;
        Self::parse(path, bytes)
    }

    pub(crate) fn parse(path: &Path, bytes: Input) -> Result<Self, Error> {
        let file = object::File::parse(&*bytes).map_err(|error| refusal(path, &bytes, error))?;
        let word = if file.is_64() {
            WordSize::Bits64
        } else {
            WordSize::Bits32
        };
        let order = if file.is_little_endian() {
            ByteOrder::Little
        } else {
            ByteOrder::Big
        };
        let mut target = Target::new(word, order);
        target.windows = match file.format() {
            object::BinaryFormat::Elf => false,
            object::BinaryFormat::Pe => true,
            _ => return Err(refusal(path, &bytes, "an object file")),
        };
        Ok(Self {
            path: path.to_owned(),
            target,
            machine: file.architecture(),
            sections: read_sections(&file),
            debug_file: None,
            listing: None,
            dwarf: OnceLock::new(),
            bytes,
        })
    }

    /// Takes symbols from an `nm` listing in place of the image's own, as `-S` does.
    pub fn use_symbol_listing(&mut self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        let cure = "make it with `nm -n IMAGE`";
        let text = Input::open(path).map_err(|error| Error::unreadable(path, &error, cure))?;
        if listing::symbols(&text, &self.sections).next().is_none() {
            let cause = "the file has no symbols: no line reads `ADDRESS T NAME`";
            return Err(Error::new(path.display(), cause, cure));
        }
        self.listing = Some((path.to_owned(), text));
        Ok(())
    }

    /// What is needed to decode this image's profiles.
    pub fn target(&self) -> Target {
        self.target
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn machine(&self) -> Architecture {
        self.machine
    }

    pub(crate) fn has_listing(&self) -> bool {
        self.listing.is_some()
    }

    /// 32-bit Windows compilers put `_` before every name.
    pub(crate) fn prefixes_underscore(&self) -> bool {
        self.target.windows && self.machine == Architecture::I386
    }

    /// The sections that [`Place::Section`] refers to.
    pub(crate) fn sections(&self) -> &[Section] {
        &self.symbol_source().sections
    }

    pub(crate) fn section_of(&self, symbol: &Symbol<'_>) -> Option<&Section> {
        match symbol.place {
            Place::Section(index) => self.sections().get(index as usize),
            Place::Absolute | Place::Undefined => None,
        }
    }

    /// The addresses of `.text`, the only code that GNU gprof knows. Where there is no such
    /// section, which GNU refuses, the span of all code stands in.
    pub(crate) fn text(&self) -> Range<u64> {
        let named = self.sections.iter().find(|section| section.name == ".text");
        named.map(|text| text.addresses.clone()).unwrap_or_else(|| {
            let code = self.sections.iter().filter(|section| section.is_code);
            code.map(|section| section.addresses.clone())
                .reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))
                .unwrap_or_default()
        })
    }

    /// The bytes at `addresses`, cut short where their section ends.
    pub(crate) fn bytes_at(&self, addresses: Range<u64>) -> &[u8] {
        let read = |section: &Section| {
            let skipped = usize::try_from(addresses.start - section.addresses.start).ok()?;
            let rest = self.bytes.get(section.file_range.clone())?.get(skipped..)?;
            let wanted = addresses
                .end
                .min(section.addresses.end)
                .checked_sub(addresses.start)?;
            Some(rest.get(..usize::try_from(wanted).ok()?).unwrap_or(rest))
        };
        let holders = self.sections.iter();
        holders
            .filter(|section| section.is_loaded && section.addresses.contains(&addresses.start))
            .find_map(read)
            .unwrap_or_default()
    }

    /// The symbols, in the order of their table.
    pub(crate) fn symbols(&self) -> Box<dyn Iterator<Item = Symbol<'_>> + '_> {
        match &self.listing {
            Some((_, text)) => Box::new(listing::symbols(text, self.sections())),
            None => self.symbol_source().own_symbols(),
        }
    }

    /// Linkers move discarded code to address zero, so debug information for it is suspect.
    pub(crate) fn has_function_at_zero(&self) -> bool {
        let is_there = |symbol: Symbol<'_>| {
            symbol.address == 0
                && symbol.kind == SymbolKind::Function
                && matches!(symbol.place, Place::Section(_))
        };
        self.sections
            .iter()
            .any(|section| section.is_code && section.addresses.start == 0)
            && self.symbols().any(is_there)
    }

    /// The debug file if it has the symbols that were stripped from this one.
    fn symbol_source(&self) -> &Self {
        self.debug_file.as_deref().unwrap_or(self)
    }

    fn own_symbols(&self) -> Box<dyn Iterator<Item = Symbol<'_>> + '_> {
        match object::File::parse(&*self.bytes) {
            Ok(object::File::Elf32(file)) => Box::new(elf::symbols(&file, file.elf_symbol_table())),
            Ok(object::File::Elf64(file)) => Box::new(elf::symbols(&file, file.elf_symbol_table())),
            Ok(object::File::Pe32(file)) => Box::new(pe::symbols(&file, &self.sections)),
            Ok(object::File::Pe64(file)) => Box::new(pe::symbols(&file, &self.sections)),
            _ => Box::new(std::iter::empty()),
        }
    }

    /// The debug information, which is empty if there is none.
    pub(crate) fn dwarf(&self) -> dwarf::Dwarf<'_> {
        let source = self.debug_file.as_deref().unwrap_or(self);
        let sections = source
            .dwarf
            .get_or_init(|| dwarf::Sections::find(&source.bytes));
        sections.borrow(&source.bytes, self.target.order)
    }

    /// The error for an image in which nothing can be named.
    pub(crate) fn no_symbols(&self) -> Error {
        let cause = format!("file `{}' has no symbols", self.path.display());
        let cure = "it was stripped: name the unstripped build (ndk-build keeps it in \
                    obj/local/<abi>/), or give an `nm` listing with -S";
        Error::new(self.path.display(), cause, cure)
    }
}

fn read_sections(file: &object::File<'_>) -> Vec<Section> {
    // Both formats number their sections from one.
    let mut sections = vec![Section::default()];
    sections.extend(file.sections().map(|section| {
        let (offset, stored) = section.file_range().unwrap_or_default();
        let (is_code, is_loaded) = match section.flags() {
            SectionFlags::Elf { sh_flags, .. } => elf::code_and_loaded(sh_flags),
            SectionFlags::Coff { characteristics } => pe::code_and_loaded(characteristics),
            _ => (false, false),
        };
        let position = |offset: u64| usize::try_from(offset).unwrap_or(usize::MAX);
        Section {
            name: String::from_utf8_lossy(section.name_bytes().unwrap_or_default()).into_owned(),
            addresses: section.address()..section.address().saturating_add(section.size()),
            is_code,
            is_loaded,
            file_range: position(offset)..position(offset.saturating_add(stored)),
        }
    }));
    sections
}

/// Says what a file that is no image is instead.
fn refusal(path: &Path, bytes: &[u8], detail: impl std::fmt::Display) -> Error {
    let name_the_image = "name the linked ELF or PE file that wrote the profile";
    let (cause, cure) = match bytes {
        [] => ("the file is empty".to_owned(), "build or copy it again"),
        [0x7f, b'E', b'L', b'F', ..] | [b'M', b'Z', ..] => (
            format!("the image is cut off or damaged ({detail})"),
            "build or copy it again",
        ),
        _ if gmon::looks_like_profile(bytes) => (
            "this is a profile, not an image".to_owned(),
            "the image comes first, then the profile: IMAGE gmon.out",
        ),
        [b'P', b'K', 3, 4, ..] => (
            "this is a zip archive, such as an APK, not an image".to_owned(),
            "name the unstripped .so from the build folder",
        ),
        [0xce | 0xcf, 0xfa, 0xed, 0xfe, ..] => {
            ("Mach-O images are not supported".to_owned(), name_the_image)
        }
        [b'#', b'!', ..] => (
            "this is a script, not an image".to_owned(),
            "name the program that it starts (libtool keeps it in .libs/)",
        ),
        _ => (
            "not in executable format".to_owned(),
            "name the linked ELF or PE file that wrote the profile, not a .bin, .hex or .a file",
        ),
    };
    Error::new(path.display(), cause, cure)
}

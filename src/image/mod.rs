//! The program that ran: its sections, symbols, source lines and code. Knows nothing of profiles.

mod debug_file;
pub(crate) mod decode;
mod descriptors;
pub(crate) mod dwarf;
mod elf;
mod flow;
pub(crate) mod frames;
mod listing;
mod pe;
pub(crate) mod plt;
mod sections;
mod sources;
mod symbol;
pub(crate) mod twin;

use std::fmt::Display;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use object::{Architecture, Object, ObjectKind};

use crate::input::Input;
use crate::{ByteOrder, Error, Target, WordSize, gmon, ranges};
pub(crate) use sections::Section;
use sections::SectionMap;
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
    section_map: SectionMap,
    is_relocatable: bool,
    symbol_source: SymbolSource,
    /// A separate file of the same build, for the symbols or lines that this one lacks.
    debug_file: Option<Box<Image>>,
    /// Replaces the symbol table (`-S`).
    listing: Option<(PathBuf, Input)>,
    dwarf: OnceLock<dwarf::Sections>,
    supplement: OnceLock<Option<Box<Image>>>,
    /// The string table of [`Self::follow_descriptors`].
    dotted_names: OnceLock<Vec<u8>>,
}

/// The table that names an image's code, unless a listing does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum SymbolSource {
    Own,
    DebugFile,
    /// `.dynsym`, which has only what the image exports.
    Dynamic,
}

impl Image {
    /// Opens an image. Symbols and debug information are read later, as far as they are needed.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let cure = "name the program or library that wrote the profile as the first operand";
        Self::read(path.as_ref(), cure)
    }

    fn read(path: &Path, if_missing: &str) -> Result<Self, Error> {
        let bytes = Input::open(path).map_err(|e| Error::unreadable(path, &e, if_missing))?;
        let image = Self::parse(path, bytes)?;
        if image.is_relocatable {
            let cause = "this is an object file, whose code has no addresses yet";
            let cure = "name the program or library that it was linked into";
            return Err(Error::new(path.display(), cause, cure));
        }
        Ok(image)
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
        let sections = sections::read(&file);
        Ok(Self {
            path: path.to_owned(),
            target,
            machine: file.architecture(),
            section_map: sections::map(&sections),
            sections,
            is_relocatable: file.kind() == ObjectKind::Relocatable,
            symbol_source: SymbolSource::Own,
            debug_file: None,
            listing: None,
            dwarf: OnceLock::new(),
            supplement: OnceLock::new(),
            dotted_names: OnceLock::new(),
            bytes,
        })
    }

    /// Takes symbols from an `nm` listing in place of the image's own, as `-S` does.
    pub fn use_symbol_listing(&mut self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        let cure = "make it with `nm -n IMAGE`";
        let text = Input::open(path).map_err(|error| Error::unreadable(path, &error, cure))?;
        if !listing::symbols(&text, |_| Place::Absolute).any(|s| s.binding != Binding::Weak) {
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

    /// `name` as the source spells it, less that underscore.
    #[inline]
    pub(crate) fn without_prefix<'n>(&self, name: &'n [u8]) -> &'n [u8] {
        name.strip_prefix(b"_")
            .filter(|_| self.prefixes_underscore())
            .unwrap_or(name)
    }

    /// The sections that [`Place::Section`] refers to.
    pub(crate) fn sections(&self) -> &[Section] {
        &self.symbol_file().sections
    }

    /// Ascending and disjoint: the index into [`Self::sections`] for each loaded address.
    pub(crate) fn section_map(&self) -> &[(Range<u64>, u32)] {
        &self.symbol_file().section_map
    }

    /// The loaded section that holds `address`.
    pub(crate) fn place_of(&self, address: u64) -> Place {
        let number = ranges::holding(self.section_map(), address);
        number.map_or(Place::Absolute, |&number| Place::Section(number))
    }

    fn has_section_table(&self) -> bool {
        self.own_section(sections::SEGMENT).is_none()
    }

    /// A section of this very file.
    fn own_section(&self, name: &str) -> Option<&Section> {
        self.sections.iter().find(|section| section.name == name)
    }

    /// What this very file holds of one of its sections.
    fn contents(&self, section: &Section) -> &[u8] {
        let stored = self.bytes.get(section.file_range.clone());
        stored.unwrap_or_default()
    }

    fn contents_of(&self, name: &str) -> &[u8] {
        (self.own_section(name)).map_or(&[], |section| self.contents(section))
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
        let named = self
            .sections()
            .iter()
            .find(|section| section.name == ".text");
        named.map(|text| text.addresses.clone()).unwrap_or_else(|| {
            let code = self.sections().iter().filter(|section| section.is_code);
            code.map(|section| section.addresses.clone())
                .reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))
                .unwrap_or_default()
        })
    }

    /// The bytes at `addresses`, cut short where their section ends.
    pub(crate) fn bytes_at(&self, addresses: Range<u64>) -> &[u8] {
        let read = || {
            let number = *ranges::holding(&self.section_map, addresses.start)?;
            let section = self.sections.get(number as usize)?;
            let skipped = usize::try_from(addresses.start - section.addresses.start).ok()?;
            let rest = self.contents(section).get(skipped..)?;
            let wanted = addresses
                .end
                .min(section.addresses.end)
                .checked_sub(addresses.start)?;
            Some(rest.get(..usize::try_from(wanted).ok()?).unwrap_or(rest))
        };
        read().unwrap_or_default()
    }

    /// The symbols, in the order of their table. Of a listing, those that GNU gprof reads.
    pub(crate) fn symbols(&self) -> Symbols<'_> {
        match self.listing {
            Some(_) => Box::new(self.all_symbols().filter(|s| s.binding != Binding::Weak)),
            None => self.all_symbols(),
        }
    }

    /// [`Self::symbols`], with a listing's weak ones.
    pub(crate) fn all_symbols(&self) -> Symbols<'_> {
        match &self.listing {
            Some((_, text)) => Box::new(listing::symbols(text, |at| self.place_of(at))),
            None => self.follow_descriptors(|| self.symbols_from(self.symbol_source)),
        }
    }

    /// Linkers move discarded code to address zero, so debug information for it is suspect.
    pub(crate) fn has_function_at_zero(&self) -> bool {
        let is_there = |symbol: Symbol<'_>| {
            symbol.address == 0
                && symbol.kind == SymbolKind::Function
                && matches!(symbol.place, Place::Section(_))
        };
        self.sections()
            .iter()
            .any(|section| section.is_code && section.addresses.start == 0)
            && self.symbols().any(is_there)
    }

    fn use_symbols_of(&mut self, source: SymbolSource) {
        self.symbol_source = source;
        self.dotted_names.take();
    }

    /// The file whose sections the symbols refer to.
    fn symbol_file(&self) -> &Self {
        match (self.symbol_source, &self.debug_file) {
            (SymbolSource::DebugFile, Some(file)) => file,
            _ => self,
        }
    }

    fn symbols_from(&self, source: SymbolSource) -> Symbols<'_> {
        let Self {
            bytes, sections, ..
        } = self.symbol_file();
        let is_dynamic = source == SymbolSource::Dynamic;
        match object::File::parse(&**bytes) {
            Ok(object::File::Elf32(file)) => Box::new(elf::symbols(&file, is_dynamic)),
            Ok(object::File::Elf64(file)) => Box::new(elf::symbols(&file, is_dynamic)),
            Ok(object::File::Pe32(file)) if !is_dynamic => Box::new(pe::symbols(&file, sections)),
            Ok(object::File::Pe64(file)) if !is_dynamic => Box::new(pe::symbols(&file, sections)),
            _ => Box::new(std::iter::empty()),
        }
    }

    /// The debug information, which is empty if there is none.
    pub(crate) fn dwarf(&self) -> dwarf::Dwarf<'_> {
        let with_lines = self.debug_file.as_deref().filter(|file| file.has_lines());
        let source = with_lines.unwrap_or(self);
        let mut dwarf = source.own_dwarf();
        if let Some(supplement) = source.supplement.get_or_init(|| source.find_supplement()) {
            dwarf.set_sup(supplement.own_dwarf());
        }
        dwarf
    }

    /// Why source lines that were asked for are missing, if a debug section is to blame.
    pub(crate) fn lost_lines(&self) -> Option<Error> {
        let mut files = [Some(self), self.debug_file.as_deref()]
            .into_iter()
            .flatten();
        files.find_map(|file| {
            let cause = format!(
                "{} is damaged or too highly compressed, so source lines are missing",
                file.dwarf.get()?.unreadable?
            );
            let cure = "build or copy it again, or run `objcopy --decompress-debug-sections` on it";
            Some(Error::new(file.path.display(), cause, cure))
        })
    }

    fn own_dwarf(&self) -> dwarf::Dwarf<'_> {
        let sections = self
            .dwarf
            .get_or_init(|| dwarf::Sections::find(&self.bytes));
        sections.borrow(&self.bytes, self.target.order)
    }

    /// The error for an image in which nothing can be named.
    pub(crate) fn no_symbols(&self) -> Error {
        match &self.listing {
            Some((path, _)) => {
                let cause = format!("no symbol lies in the code of {}", self.path.display());
                Error::new(path.display(), cause, "make the listing from that build")
            }
            None => self.no_symbols_because(""),
        }
    }

    fn no_symbols_because(&self, details: impl Display) -> Error {
        let cause = format!("file `{}' has no symbols{details}", self.path.display());
        let cure = "name the unstripped build with --debug-file, or give an `nm` listing with -S";
        Error::new(self.path.display(), cause, cure)
    }
}

type Symbols<'a> = Box<dyn Iterator<Item = Symbol<'a>> + 'a>;

/// Says what a file that is no image is instead.
fn refusal(path: &Path, bytes: &[u8], detail: impl Display) -> Error {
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

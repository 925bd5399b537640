//! The program that ran: its sections, symbols, source lines and code. Knows nothing of profiles.

pub(crate) mod arch;
pub(crate) mod archive;
pub(crate) mod build_folders;
pub(crate) mod code;
mod debug_file;
pub(crate) mod decode;
mod descriptors;
pub(crate) mod dwarf;
mod elf;
mod headers;
pub(crate) mod known_symbols;
mod listing;
pub(crate) mod objdump;
mod open;
pub(crate) mod operation;
mod pe;
pub(crate) mod plt;
mod refusal;
mod relocate;
mod sections;
mod sources;
mod symbol;
mod symbol_tables;
#[cfg(test)]
mod tests;
pub(crate) mod twin;
pub(crate) mod vectors;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use object::Architecture;

use crate::base::error::Error;
use crate::base::input::Input;
use crate::base::ranges;
use crate::base::target::Target;
use arch::Arch;
use listing::Listing;
pub(crate) use sections::Section;
use sections::SectionMap;
pub use sources::SourceSearch;
pub(crate) use symbol::{Binding, Symbol, SymbolKind, SymbolSection};
use symbol_tables::{SymbolSource, Symbols};

/// An ELF, PE or DJGPP executable or shared library.
pub struct Image {
    path: PathBuf,
    input: Arc<Input>,
    /// Where in the file the image starts, after any stub for DOS.
    start: usize,
    is_coff: bool,
    target: Target,
    machine: Architecture,
    arch: Arch,
    sections: Vec<Section>,
    section_map: SectionMap,
    is_relocatable: bool,
    symbol_source: SymbolSource,
    /// A separate file of the same build, for the symbols or lines that this one lacks.
    debug_file: Option<Box<Image>>,
    /// Replaces the symbol table (`-S`).
    listing: Option<Listing>,
    objdump: Option<objdump::Objdump>,
    dwarf: OnceLock<Arc<dwarf::Sections>>,
    supplement: OnceLock<Option<Box<Image>>>,
    companions: dwarf::Companions,
    /// Ascending.
    regions: OnceLock<Vec<code::Region>>,
    /// The string table of [`Self::follow_descriptors`].
    dotted_names: OnceLock<Vec<u8>>,
    known_symbols: OnceLock<known_symbols::KnownSymbols>,
}

impl Image {
    /// Takes symbols from an `nm` listing in place of the image's own, as `-S` does.
    pub(crate) fn use_symbol_listing(&mut self, path: impl AsRef<Path>) -> Result<(), Error> {
        self.listing = Some(Listing::open(path.as_ref())?);
        self.known_symbols.take();
        Ok(())
    }

    /// Fails if the image, or a file with its debug information, was overwritten since it was
    /// opened. Large files are mapped and not copied, so ask after the last result is made.
    pub(crate) fn unchanged(&self) -> Result<(), Error> {
        (self.files().iter()).try_for_each(|file| file.input.unchanged(&file.path))
    }

    /// This file, and those with its debug information that have been opened so far.
    pub(crate) fn files(&self) -> Vec<&Self> {
        let supplement = self.supplement.get().and_then(Option::as_deref);
        let others = self.debug_file.as_deref().into_iter().chain(supplement);
        let others = others.chain(self.companions.files()).flat_map(Self::files);
        [self].into_iter().chain(others).collect()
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

    /// PE, or DJGPP's older kind.
    pub(crate) fn is_coff(&self) -> bool {
        self.is_coff
    }

    fn bytes(&self) -> &[u8] {
        &self.input[self.start..]
    }

    pub(crate) fn arch(&self) -> &Arch {
        &self.arch
    }

    pub(crate) fn listing(&self) -> Option<&Listing> {
        self.listing.as_ref()
    }

    pub(crate) fn has_listing(&self) -> bool {
        self.listing.is_some()
    }

    /// 32-bit Windows and DOS compilers put `_` before every name.
    pub(crate) fn prefixes_underscore(&self) -> bool {
        self.is_coff && self.arch.has_windows_underscore
    }

    /// `name` as the source spells it, less that underscore.
    #[inline]
    pub(crate) fn without_prefix<'n>(&self, name: &'n [u8]) -> &'n [u8] {
        name.strip_prefix(b"_")
            .filter(|_| self.prefixes_underscore())
            .unwrap_or(name)
    }

    /// The sections that [`SymbolSection::Section`] refers to.
    pub(crate) fn sections(&self) -> &[Section] {
        &self.symbol_file().sections
    }

    /// Ascending and disjoint: the index into [`Self::sections`] for each loaded address.
    pub(crate) fn section_map(&self) -> &[(Range<u64>, u32)] {
        &self.symbol_file().section_map
    }

    /// The loaded section that holds `address`.
    pub(crate) fn place_of(&self, address: u64) -> SymbolSection {
        let number = ranges::holding(self.section_map(), address);
        number.map_or(SymbolSection::Absolute, |&number| {
            SymbolSection::Section(number)
        })
    }

    pub(crate) fn is_code_at(&self, address: u64) -> bool {
        let number = ranges::holding(self.section_map(), address);
        number
            .and_then(|&number| self.sections().get(number as usize))
            .is_some_and(|section| section.is_code)
    }

    pub(crate) fn has_section(&self, name: &str) -> bool {
        self.sections().iter().any(|section| section.name == name)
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
        let stored = self.bytes().get(section.file_range.clone());
        stored.unwrap_or_default()
    }

    fn contents_of(&self, name: &str) -> &[u8] {
        (self.own_section(name)).map_or(&[], |section| self.contents(section))
    }

    pub(crate) fn section_of(&self, symbol: &Symbol<'_>) -> Option<&Section> {
        match symbol.place {
            SymbolSection::Section(index) => self.sections().get(index as usize),
            SymbolSection::Absolute | SymbolSection::Undefined => None,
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
}

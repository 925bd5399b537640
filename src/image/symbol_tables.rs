//! Which table names an image's code, and its symbols.

use std::fmt::Display;

use object::File;

use super::{Image, Symbol, SymbolKind, SymbolSection, elf, pe};
use crate::base::error::{Error, ErrorKind};

pub(super) type Symbols<'a> = Box<dyn Iterator<Item = Symbol<'a>> + 'a>;

/// The table that names an image's code, unless a listing does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum SymbolSource {
    Own,
    DebugFile,
    /// A debug file from within the image, which leaves out what `.dynsym` has.
    Embedded,
    /// `.dynsym`, which has only what the image exports.
    Dynamic,
}

impl Image {
    /// The symbols, in the order of their table. Of a listing, those that GNU gprof reads.
    pub(crate) fn symbols(&self) -> Symbols<'_> {
        match &self.listing {
            Some(listing) => Box::new(listing.gnu_symbols(|at| self.place_of(at))),
            None => self.all_symbols(),
        }
    }

    /// [`Self::symbols`], with all that a listing says.
    pub(crate) fn all_symbols(&self) -> Symbols<'_> {
        match &self.listing {
            Some(listing) => Box::new(listing.symbols(|at| self.place_of(at))),
            None => self.follow_descriptors(|| self.symbols_from(self.symbol_source)),
        }
    }

    /// Linkers move discarded code to address zero, so debug information for it is suspect.
    pub(crate) fn has_function_at_zero(&self) -> bool {
        let is_there = |symbol: Symbol<'_>| {
            symbol.address == 0
                && symbol.kind == SymbolKind::Function
                && matches!(symbol.place, SymbolSection::Section(_))
        };
        self.sections()
            .iter()
            .any(|section| section.is_code && section.addresses.start == 0)
            && self.symbols().any(is_there)
    }

    pub(super) fn use_symbols_of(&mut self, source: SymbolSource) {
        self.symbol_source = source;
        self.regions.take();
        self.dotted_names.take();
        self.known_symbols.take();
    }

    /// The file whose sections the symbols refer to.
    pub(super) fn symbol_file(&self) -> &Self {
        match (self.symbol_source, &self.debug_file) {
            (SymbolSource::DebugFile | SymbolSource::Embedded, Some(file)) => file,
            _ => self,
        }
    }

    pub(super) fn symbols_from(&self, source: SymbolSource) -> Symbols<'_> {
        let table = (self.symbol_file()).own_symbols(source == SymbolSource::Dynamic);
        if source != SymbolSource::Embedded {
            return table;
        }
        // The two files number their sections differently.
        let exported = self.own_symbols(true).map(|symbol| match symbol.place {
            SymbolSection::Section(_) => Symbol {
                place: self.place_of(symbol.address),
                ..symbol
            },
            _ => symbol,
        });
        Box::new(table.chain(exported))
    }

    pub(super) fn own_symbols(&self, is_dynamic: bool) -> Symbols<'_> {
        let (bytes, sections) = (self.bytes(), &self.sections);
        match self.file() {
            Some(File::Elf32(file)) => Box::new(elf::symbols(&file, is_dynamic, &self.arch)),
            Some(File::Elf64(file)) => Box::new(elf::symbols(&file, is_dynamic, &self.arch)),
            _ if is_dynamic => Box::new(std::iter::empty()),
            Some(File::Pe32(file)) => Box::new(pe::symbols(
                &file.nt_headers().file_header,
                bytes,
                Some(sections),
            )),
            Some(File::Pe64(file)) => Box::new(pe::symbols(
                &file.nt_headers().file_header,
                bytes,
                Some(sections),
            )),
            Some(File::Coff(file)) => Box::new(pe::symbols(file.coff_header(), bytes, None)),
            _ => Box::new(std::iter::empty()),
        }
    }

    /// The error for an image in which nothing can be named.
    pub(crate) fn no_symbols(&self) -> Error {
        match &self.listing {
            Some(listing) => {
                let cause = format!("no symbol lies in the code of {}", self.path.display());
                Error::new(
                    ErrorKind::Image,
                    listing.path().display(),
                    cause,
                    "make the listing from that build",
                )
            }
            None => self.no_symbols_because(""),
        }
    }

    pub(super) fn no_symbols_because(&self, details: impl Display) -> Error {
        let cause = format!("file `{}' has no symbols{details}", self.path.display());
        let cure = "pass the unstripped build with --debug-file, or an `nm` listing with -S";
        Error::new(ErrorKind::Image, self.path.display(), cause, cure)
    }
}

//! Symbols from the text that `nm` and `/proc/kallsyms` print (`-S`).

use std::path::{Path, PathBuf};

use super::{Binding, Image, Symbol, SymbolKind, SymbolSection};
use crate::base::error::{Error, ErrorKind};
use crate::base::input::{self, Input};

/// The lines `ADDRESS [SIZE] TYPE NAME` that name code. All others are passed over.
pub(crate) struct Listing {
    path: PathBuf,
    text: Vec<u8>,
    /// GNU gprof finds a symbol in it. If not, its reports too get the right reading.
    suits_gnu: bool,
}

impl Listing {
    pub fn open(path: &Path) -> Result<Self, Error> {
        let cure = "make it with `nm -n IMAGE`";
        let bytes = Input::open(path).map_err(|error| Error::unreadable(path, &error, cure))?;
        let listing = Self::new(path, &bytes);
        if listing.lines().all(|line| line.binding == Binding::Weak) {
            let cause = "the file has no symbols: no line reads `ADDRESS T NAME`";
            return Err(Error::new(ErrorKind::Image, path.display(), cause, cure));
        }
        Ok(listing)
    }

    fn new(path: &Path, bytes: &[u8]) -> Self {
        let text = input::narrow_text(bytes).into_owned();
        let suits_gnu = lines(&text).any(|line| line.as_gnu_reads_it().is_some());
        Self {
            path: path.to_owned(),
            text,
            suits_gnu,
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    fn lines(&self) -> impl Iterator<Item = ListedSymbol<'_>> {
        lines(&self.text)
    }

    /// With weak symbols, sizes and whole names.
    pub fn symbols(
        &self,
        place_of: impl Fn(u64) -> SymbolSection,
    ) -> impl Iterator<Item = Symbol<'_>> {
        self.lines().map(move |line| line.symbol(&place_of))
    }

    /// The symbols that GNU's reports would have if they read sizes, spaces and the Thumb bit.
    pub fn strong_symbols<'a>(&'a self, image: &'a Image) -> impl Iterator<Item = Symbol<'a>> {
        let all = self.symbols(|at| image.place_of(at));
        all.filter(|it| it.binding != Binding::Weak)
            .map(|it| Symbol {
                address: image.arch().code_address(it.address),
                ..it
            })
    }

    /// The symbols of GNU's reports.
    pub fn gnu_symbols(
        &self,
        place_of: impl Fn(u64) -> SymbolSection,
    ) -> impl Iterator<Item = Symbol<'_>> {
        let read = self.lines().filter_map(|line| self.for_gnu(line));
        read.map(move |line| line.symbol(&place_of))
    }

    /// How many symbols GNU's reports lose for their sizes, or misname for their spaces.
    pub fn misread_by_gnu(&self) -> usize {
        let strong = self.lines().filter(|line| line.binding != Binding::Weak);
        strong.filter(|&it| self.for_gnu(it) != Some(it)).count()
    }

    fn for_gnu<'a>(&self, line: ListedSymbol<'a>) -> Option<ListedSymbol<'a>> {
        if self.suits_gnu {
            line.as_gnu_reads_it()
        } else {
            Some(line).filter(|line| line.binding != Binding::Weak)
        }
    }
}

fn lines(text: &[u8]) -> impl Iterator<Item = ListedSymbol<'_>> {
    text.split(|&byte| byte == b'\n' || byte == b'\r')
        .filter_map(ListedSymbol::parse)
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct ListedSymbol<'a> {
    address: u64,
    size: Option<u64>,
    binding: Binding,
    name: &'a [u8],
}

impl<'a> ListedSymbol<'a> {
    fn parse(line: &'a [u8]) -> Option<Self> {
        let (address, rest) = first_word(line);
        let (size, (letter, rest)) = match first_word(rest) {
            (size @ [_, _, ..], rest) => (Some(hex_number(size)?), first_word(rest)),
            unsized_line => (None, unsized_line),
        };
        let binding = match letter {
            b"t" => Binding::Local,
            b"T" => Binding::Global,
            b"W" => Binding::Weak,
            _ => return None,
        };
        // After a tab comes the kernel's module, or the source line of `nm -l`.
        let name = rest.trim_ascii().split(|&byte| byte == b'\t').next();
        Some(Self {
            address: hex_number(address)?,
            size,
            binding,
            name: name.filter(|name| !name.is_empty())?.trim_ascii_end(),
        })
    }

    /// GNU gprof takes three words from a line, and wants `t` or `T` as the second.
    fn as_gnu_reads_it(self) -> Option<Self> {
        let (name, _) = first_word(self.name);
        (self.size.is_none() && self.binding != Binding::Weak).then_some(Self { name, ..self })
    }

    fn symbol(self, place_of: impl Fn(u64) -> SymbolSection) -> Symbol<'a> {
        Symbol {
            strings: self.name,
            address: self.address,
            size: self.size.unwrap_or(0),
            place: place_of(self.address),
            kind: SymbolKind::Function,
            binding: self.binding,
            is_hidden: false,
            is_thumb: false,
        }
    }
}

/// The first word, and what follows it.
fn first_word(text: &[u8]) -> (&[u8], &[u8]) {
    let text = text.trim_ascii_start();
    let end = text.iter().position(u8::is_ascii_whitespace);
    text.split_at(end.unwrap_or(text.len()))
}

fn hex_number(word: &[u8]) -> Option<u64> {
    u64::from_str_radix(str::from_utf8(word).ok()?.trim_start_matches("0x"), 16).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn listing(text: &[u8]) -> Listing {
        Listing::new("listing".as_ref(), text)
    }

    fn rows<'a>(symbols: impl Iterator<Item = Symbol<'a>>) -> Vec<String> {
        let row =
            |s: Symbol<'_>| format!("{:x}+{:x} {}", s.address, s.size, s.name().escape_ascii());
        symbols.map(row).collect()
    }

    fn nowhere(_: u64) -> SymbolSection {
        SymbolSection::Absolute
    }

    #[test]
    fn only_code_is_read() {
        let listing = listing(b"00001000 T m\xe4in\n    U puts\n2000 D data\n0x1040 t leaf\t[mod]");
        let expected = ["1000+0 m\\xe4in", "1040+0 leaf"];
        assert_eq!(rows(listing.symbols(nowhere)), expected);
        assert_eq!(rows(listing.gnu_symbols(nowhere)), expected);
        assert_eq!(listing.misread_by_gnu(), 0);
    }

    #[test]
    fn gnu_loses_lines_with_sizes_and_cuts_names_at_a_space() {
        let listing = listing(b"10 T f(int, int)\n20 08 t g\n30 W weak\n40 08 d data\n");
        let all = ["10+0 f(int, int)", "20+8 g", "30+0 weak"];
        assert_eq!(rows(listing.symbols(nowhere)), all);
        assert_eq!(rows(listing.gnu_symbols(nowhere)), ["10+0 f(int,"]);
        assert_eq!(listing.misread_by_gnu(), 2);
    }

    #[test]
    fn a_listing_in_which_gnu_finds_nothing_is_read_rightly() {
        let listing = listing(b"20 08 t g\n28 08 W weak\n");
        assert_eq!(rows(listing.gnu_symbols(nowhere)), ["20+8 g"]);
        assert_eq!(listing.misread_by_gnu(), 0);
    }
}

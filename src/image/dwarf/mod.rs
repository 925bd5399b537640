//! Source lines from DWARF, read one compilation unit at a time and only where asked.
//!
//! Damaged debug information costs the lines that it held and nothing else, so errors end in `None`.

mod coverage;
mod line_program;
mod lines;
mod names;
mod scopes;
mod sections;
mod stretches;
mod units;

pub(crate) use scopes::Scope;
pub(crate) use sections::Sections;
pub(crate) use stretches::{Stretch, Stretches};
pub(crate) use units::DebugInfo;

pub(crate) type Slice<'a> = gimli::EndianSlice<'a, gimli::RunTimeEndian>;
pub(crate) type Dwarf<'a> = gimli::Dwarf<Slice<'a>>;
type Unit<'r, 'a> = gimli::UnitRef<'r, Slice<'a>>;

/// How to settle what a line table leaves open.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reading {
    /// As binutils does. Code that the linker discarded still claims the addresses from zero up,
    /// and paths are joined without tidying.
    Gnu,
    /// As `Gnu`, and also for the bytes between functions, which takes longer to find out.
    GnuEveryByte,
    /// Discarded code claims nothing.
    Precise,
    /// As `Precise`, but of several rows at one address the first counts, not the last. At a
    /// function's entry that is its own opening line, not one inlined into it.
    Entries,
}

impl Reading {
    fn is_gnu(self) -> bool {
        matches!(self, Self::Gnu | Self::GnuEveryByte)
    }
}

/// A line of one of the [`Files`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Location {
    pub file: u32,
    pub line: std::num::NonZero<u32>,
}

/// Source paths, numbered in the order in which they were first met.
#[derive(Debug, Default)]
pub(crate) struct Files {
    paths: Vec<Vec<u8>>,
    numbers: rustc_hash::FxHashMap<Vec<u8>, u32>,
}

impl Files {
    pub fn intern(&mut self, path: &[u8]) -> u32 {
        self.numbers.get(path).copied().unwrap_or_else(|| {
            let number = self.paths.len() as u32;
            self.paths.push(path.to_owned());
            self.numbers.insert(path.to_owned(), number);
            number
        })
    }

    pub fn len(&self) -> u32 {
        self.paths.len() as u32
    }

    pub fn path(&self, file: u32) -> &[u8] {
        &self.paths[file as usize]
    }

    /// What follows the last `/`.
    pub fn base_name(&self, file: u32) -> &[u8] {
        let path = self.path(file);
        &path[memchr::memrchr(b'/', path).map_or(0, |slash| slash + 1)..]
    }
}

fn root_attribute<'a>(
    unit: Unit<'_, 'a>,
    name: gimli::DwAt,
) -> Option<gimli::AttributeValue<Slice<'a>>> {
    unit.entry(unit.header.root_offset()).ok()?.attr_value(name)
}

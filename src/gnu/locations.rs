//! The source lines of a report's rows.

use crate::image::dwarf::Line;

/// Source lines for some or all rows.
#[derive(Default)]
pub(crate) struct Locations {
    pub files: SourceFiles,
    pub of: Vec<Option<SourceLocation>>,
}

impl Locations {
    /// Numbers the file of a line that was read precisely.
    pub fn number(&mut self, line: &Line) -> Option<SourceLocation> {
        Some(SourceLocation {
            line: line.number.try_into().ok()?,
            file: self.files.intern(&line.path),
        })
    }
}

/// A line of one of the [`SourceFiles`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct SourceLocation {
    pub file: u32,
    pub line: std::num::NonZero<u32>,
}

/// Source paths, numbered in the order in which they were first met.
#[derive(Debug, Default)]
pub(crate) struct SourceFiles {
    paths: Vec<Vec<u8>>,
    numbers: rustc_hash::FxHashMap<Vec<u8>, u32>,
}

impl SourceFiles {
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

//! Which lines of a unit binutils believes, and how it spells their paths.

use std::num::NonZero;

use rustc_hash::FxHashMap;

use crate::gnu::locations::{SourceFiles, SourceLocation};
use crate::image::dwarf::{CompilationUnit, Position, Sequence, join_from_last_absolute};

/// Of sequences that start together, binutils takes the longest, and of those the last. It does
/// not ask whether the linker discarded their code.
pub(super) fn longest_sequence(rivals: &[Sequence]) -> Option<&Sequence> {
    rivals.iter().max_by_key(|(addresses, _)| addresses.end)
}

/// Spells out the paths of one unit's files, each once.
pub(super) struct UnitFiles<'r, 'a> {
    unit: CompilationUnit<'r, 'a>,
    known: FxHashMap<u32, u32>,
    pub files: SourceFiles,
}

impl<'r, 'a> UnitFiles<'r, 'a> {
    pub fn new(unit: CompilationUnit<'r, 'a>) -> Self {
        Self {
            unit,
            known: FxHashMap::default(),
            files: SourceFiles::default(),
        }
    }

    pub fn locate(&mut self, position: Position) -> Option<SourceLocation> {
        let line = NonZero::new(position.line)?;
        let file = (self.known.entry(position.file))
            .or_insert_with(|| self.files.intern(&path(self.unit, position.file)));
        Some(SourceLocation { file: *file, line })
    }
}

/// Binutils joins the parts without tidying them. It does so even where the folder is the
/// compilation folder itself, as DWARF 5's folder 0 is.
fn path(unit: CompilationUnit<'_, '_>, file: u32) -> Vec<u8> {
    let Some(parts) = unit.path_parts(file) else {
        return b"<unknown>".to_vec();
    };
    let parts = [parts.compilation_folder, parts.folder, Some(parts.name)];
    join_from_last_absolute(parts, is_absolute)
}

/// Binutils goes by the host's idea of a path, whichever system built the image.
fn is_absolute(path: &[u8]) -> bool {
    path.starts_with(b"/") || cfg!(windows) && matches!(path, [b'\\', ..] | [_, b':', ..])
}

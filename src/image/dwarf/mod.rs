//! The only reader of DWARF.
//!
//! The files of this folder give what the debug information says: its units, line tables, paths,
//! scopes and names. Where that is ambiguous they leave the choice to their caller. [`DebugInfo`]
//! makes the choices that lead to true frames, and GNU's reports make those of binutils.
//!
//! Damage costs what it held and nothing else, so errors end in `None`.

mod addresses;
mod companions;
mod declarations;
mod definitions;
#[cfg(test)]
mod fixtures;
mod frames;
mod line_program;
mod line_table;
mod paths;
mod scopes;
mod sections;
mod types;
mod units;

pub(super) use companions::Companions;
pub(crate) use declarations::{DeclarationLink, Declared};
pub(crate) use definitions::defines_both;
pub(crate) use frames::{DebugInfo, Frames, Inlined, ObjectFile, Producer};
pub(crate) use line_table::{LineTable, Position, Sequence};
pub(crate) use paths::join_from_last_absolute;
pub(crate) use scopes::{ScopeEntry, ScopeKind};
pub(super) use sections::{Sections, inflated};
pub(crate) use types::{Holding, Layout, Member, variables_holding};
pub(crate) use units::{CompilationUnit, CompilationUnits, SharedFileSearch};

pub(crate) type Slice<'a> = gimli::EndianSlice<'a, gimli::RunTimeEndian>;
type Dwarf<'a> = gimli::Dwarf<Slice<'a>>;
type UnitRef<'r, 'a> = gimli::UnitRef<'r, Slice<'a>>;
type DebugEntry<'a> = gimli::DebuggingInformationEntry<Slice<'a>>;

/// A line of a source file.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Line {
    /// The path as the compiler recorded it, which is not always UTF-8.
    pub path: std::sync::Arc<[u8]>,
    pub number: u32,
}

impl Line {
    pub fn path_text(&self) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(&self.path)
    }
}

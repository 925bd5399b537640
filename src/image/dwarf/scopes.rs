//! Walks a unit's scopes: its functions, and the copies of others that were inlined into them.

use std::ops::Range;

use super::declarations::sole_origin;
use super::{CompilationUnit, DebugEntry, DeclarationLink, Declared, Position};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ScopeKind {
    Function,
    InlinedCopy,
    /// A further way into a function, as Fortran's `ENTRY` makes.
    EntryPoint,
}

/// The entry of a scope, while the walk is at it.
pub(crate) struct ScopeEntry<'r, 'a> {
    pub kind: ScopeKind,
    unit: CompilationUnit<'r, 'a>,
    entry: DebugEntry<'a>,
}

impl<'r, 'a> CompilationUnit<'r, 'a> {
    /// Visits the scopes in the order of their entries, up to any damage. What `visit` returns for
    /// a scope is handed back to it with each scope directly inside. A function that states no
    /// addresses is not visited, and the scopes inside it get `None`.
    pub fn visit_scopes<Outer: Copy>(
        self,
        visit: impl FnMut(&ScopeEntry<'r, 'a>, Option<Outer>) -> Option<Outer>,
    ) {
        let _ = self.try_visit_scopes(visit);
    }

    fn try_visit_scopes<Outer: Copy>(
        self,
        mut visit: impl FnMut(&ScopeEntry<'r, 'a>, Option<Outer>) -> Option<Outer>,
    ) -> gimli::Result<()> {
        let mut entries = self.entries.unit.entries_raw(None)?;
        let mut scope = ScopeEntry {
            kind: ScopeKind::Function,
            unit: self,
            entry: DebugEntry::null(),
        };
        // The scopes around the next entry, each with its depth.
        let mut open: Vec<(isize, Option<Outer>)> = Vec::new();
        while !entries.is_empty() {
            let (offset, depth) = (entries.next_offset(), entries.next_depth());
            let Some(abbreviation) = entries.read_abbreviation()? else {
                // The children of an entry have ended.
                open.pop_if(|(outer, _)| *outer == depth - 1);
                continue;
            };
            let specs = abbreviation.attributes();
            scope.kind = match abbreviation.tag() {
                gimli::DW_TAG_subprogram => ScopeKind::Function,
                gimli::DW_TAG_inlined_subroutine => ScopeKind::InlinedCopy,
                gimli::DW_TAG_entry_point => ScopeKind::EntryPoint,
                _ => {
                    entries.skip_attributes(specs)?;
                    continue;
                }
            };
            let states_addresses = || {
                (specs.iter())
                    .any(|it| matches!(it.name(), gimli::DW_AT_low_pc | gimli::DW_AT_ranges))
            };
            let for_inner = if scope.kind == ScopeKind::InlinedCopy || states_addresses() {
                scope.entry.offset = offset;
                entries.read_attributes(specs, &mut scope.entry.attrs)?;
                visit(&scope, open.last().and_then(|&(_, outer)| outer))
            } else {
                entries.skip_attributes(specs)?;
                None
            };
            if abbreviation.has_children() {
                open.push((depth, for_inner));
            }
        }
        Ok(())
    }
}

impl<'r, 'a> ScopeEntry<'r, 'a> {
    /// The scope's addresses, in the order in which they are stated. No range is empty.
    pub fn ranges(&self) -> impl Iterator<Item = Range<u64>> + use<'a> {
        self.unit.ranges_of(&self.entry).filter(|it| !it.is_empty())
    }

    /// Whether the scope has its list of ranges by index, and does not point straight to it.
    pub fn has_indexed_range_list(&self) -> bool {
        let list = self.entry.attr(gimli::DW_AT_ranges);
        list.is_some_and(|it| it.form() == gimli::DW_FORM_rnglistx)
    }

    /// A number that the scope shares only with those of its unit that have the same names.
    pub fn shared_origin(&self) -> Option<usize> {
        sole_origin(&self.entry)
    }

    /// Visits what is declared of the scope, as [`CompilationUnit::visit_declared`] does.
    pub fn visit_declared(
        &self,
        follows: impl Fn(DeclarationLink, u32) -> bool,
        visit: impl FnMut(Declared<'a>, CompilationUnit<'r, 'a>, u32),
    ) {
        self.unit.visit_declared(&self.entry, follows, visit);
    }

    pub(super) fn offset(&self) -> gimli::UnitOffset {
        self.entry.offset
    }

    /// Where the call stood that an inlined copy replaces.
    pub(super) fn call(&self) -> Position {
        let number = |name| Some(self.entry.attr(name)?.udata_value()? as u32);
        Position {
            file: number(gimli::DW_AT_call_file).unwrap_or(u32::MAX),
            line: number(gimli::DW_AT_call_line).unwrap_or(0),
        }
    }
}

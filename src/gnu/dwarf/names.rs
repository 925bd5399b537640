//! Which of a function's names binutils takes.

use crate::image::dwarf::{CompilationUnit, DeclarationLink, Declared, ScopeEntry};

#[derive(Clone, Copy)]
pub(super) struct ScopeName<'a> {
    pub text: &'a [u8],
    /// Whether binutils takes it for the name that the linker knows.
    pub is_linkage_name: bool,
}

/// Binutils takes the last linkage name that it meets, or else the first name in the source.
pub(super) fn name_of<'a>(scope: &ScopeEntry<'_, 'a>) -> Option<ScopeName<'a>> {
    let mut name = None;
    scope.visit_declared(follows, |declared, unit, _| {
        let (text, is_linkage_name) = match declared {
            Declared::LinkageName(text) => (text, true),
            Declared::Name(text) if name.is_none() => (text, !mangles(unit)),
            _ => return,
        };
        name = Some(ScopeName {
            text,
            is_linkage_name,
        });
    });
    name
}

/// Binutils follows an abstract origin only from the entry that has the code.
fn follows(link: DeclarationLink, distance: u32) -> bool {
    link == DeclarationLink::Specification || distance == 0
}

/// Binutils takes a name in the source for the linker's too, but only in these languages.
fn mangles(unit: CompilationUnit<'_, '_>) -> bool {
    !matches!(
        unit.language(),
        Some(
            gimli::DW_LANG_C89
                | gimli::DW_LANG_C
                | gimli::DW_LANG_C99
                | gimli::DW_LANG_C11
                | gimli::DW_LANG_C17
                | gimli::DW_LANG_Fortran77
                | gimli::DW_LANG_Pascal83
                | gimli::DW_LANG_Mips_Assembler
        )
    )
}

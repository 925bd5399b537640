//! What is declared of a function. An entry says only what differs from the entry that it refers
//! to, so a name may lie several references away, and in another unit.

use gimli::AttributeValue;

use super::{CompilationUnit, DebugEntry};

/// A name is a reference or three away. More than this many are a loop in damaged data.
const MOST_REFERENCES: u32 = 16;

/// One attribute of a function.
#[derive(Clone, Copy)]
pub(crate) enum Declared<'a> {
    /// The name in the source.
    Name(&'a [u8]),
    /// The name that the linker knows.
    LinkageName(&'a [u8]),
    /// The number of the file, in the line table of the unit that has the attribute.
    File(u32),
    Line(u64),
}

/// A reference from one of a function's entries to another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum DeclarationLink {
    /// From a copy of a function to what all its copies share.
    AbstractOrigin,
    /// From a definition to its declaration.
    Specification,
}

impl<'r, 'a> CompilationUnit<'r, 'a> {
    /// Visits the attributes of `entry` in their order, with those of an entry that it refers to in
    /// place of the reference. Each comes with its unit and its distance, which is the number of
    /// references that led to it. `follows` is asked about each reference, with its distance.
    pub(super) fn visit_declared(
        self,
        entry: &DebugEntry<'a>,
        follows: impl Fn(DeclarationLink, u32) -> bool,
        visit: impl FnMut(Declared<'a>, Self, u32),
    ) {
        let mut walk = DeclarationWalk {
            follows,
            visit,
            references_left: MOST_REFERENCES,
        };
        walk.enter(self, entry, 0);
    }
}

struct DeclarationWalk<Follows, Visit> {
    follows: Follows,
    visit: Visit,
    references_left: u32,
}

impl<Follows: Fn(DeclarationLink, u32) -> bool, Visit> DeclarationWalk<Follows, Visit> {
    fn enter<'r, 'a>(
        &mut self,
        unit: CompilationUnit<'r, 'a>,
        entry: &DebugEntry<'a>,
        distance: u32,
    ) where
        Visit: FnMut(Declared<'a>, CompilationUnit<'r, 'a>, u32),
    {
        for attribute in entry.attrs() {
            if let Some(link) = link_of(attribute.name()) {
                if self.references_left > 0
                    && (self.follows)(link, distance)
                    && let Some((unit, offset)) = unit.follow(attribute.raw_value())
                    && let Ok(entry) = unit.entries.entry(offset)
                {
                    self.references_left -= 1;
                    self.enter(unit, &entry, distance + 1);
                }
            } else if let Some(declared) = declared_by(unit, attribute) {
                (self.visit)(declared, unit, distance);
            }
        }
    }
}

fn link_of(name: gimli::DwAt) -> Option<DeclarationLink> {
    match name {
        gimli::DW_AT_abstract_origin => Some(DeclarationLink::AbstractOrigin),
        gimli::DW_AT_specification => Some(DeclarationLink::Specification),
        _ => None,
    }
}

fn declared_by<'a>(
    unit: CompilationUnit<'_, 'a>,
    attribute: &gimli::Attribute<super::Slice<'a>>,
) -> Option<Declared<'a>> {
    match attribute.name() {
        gimli::DW_AT_name => unit.text(attribute.raw_value()).map(Declared::Name),
        gimli::DW_AT_linkage_name | gimli::DW_AT_MIPS_linkage_name => {
            unit.text(attribute.raw_value()).map(Declared::LinkageName)
        }
        gimli::DW_AT_decl_file => Some(Declared::File(attribute.udata_value()? as u32)),
        gimli::DW_AT_decl_line => attribute.udata_value().map(Declared::Line),
        _ => None,
    }
}

/// The offset of the abstract origin of `entry`, if that is in the same unit and is all that can
/// give the entry a name.
pub(super) fn sole_origin(entry: &DebugEntry<'_>) -> Option<usize> {
    let mut origin = None;
    for attribute in entry.attrs() {
        match (attribute.name(), attribute.raw_value()) {
            (gimli::DW_AT_abstract_origin, AttributeValue::UnitRef(at)) => origin = Some(at.0),
            (gimli::DW_AT_name | gimli::DW_AT_specification, _) => return None,
            (gimli::DW_AT_linkage_name | gimli::DW_AT_MIPS_linkage_name, _) => return None,
            _ => {}
        }
    }
    origin
}

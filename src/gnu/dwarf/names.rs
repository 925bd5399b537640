//! The name of a function's entry, which may lie behind references to other entries.

use gimli::{Attribute, AttributeValue, UnitOffset};

use super::{DebugInfo, Slice, Unit, root_attribute};

/// A name is a reference or two away. A longer chain is a loop in damaged data.
const MOST_REFERENCES: u32 = 16;

#[derive(Clone, Copy)]
pub(super) struct Name<'a> {
    pub text: &'a [u8],
    pub kind: NameKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum NameKind {
    /// As in the source, in a language that mangles.
    Plain,
    /// As in the source, in a language that does not.
    Unmangled,
    Linkage,
}

impl Name<'_> {
    /// A linkage name replaces any other. The others only fill a blank.
    pub fn better(old: Option<Self>, new: Option<Self>) -> Option<Self> {
        new.filter(|new| new.kind == NameKind::Linkage)
            .or(old)
            .or(new)
    }
}

/// Reads the names of one unit.
#[derive(Clone, Copy)]
pub(super) struct Names<'r, 'a> {
    info: &'r DebugInfo<'a>,
    unit: Unit<'r, 'a>,
    mangles: bool,
    /// The unit is in the file that `dwz` made.
    is_shared: bool,
    references_left: u32,
}

impl<'r, 'a> Names<'r, 'a> {
    pub fn new(info: &'r DebugInfo<'a>, unit: Unit<'r, 'a>) -> Self {
        Self {
            info,
            unit,
            mangles: mangles(unit),
            is_shared: false,
            references_left: MOST_REFERENCES,
        }
    }

    /// The name that one attribute gives, or leads to.
    pub fn given_by(self, attribute: &Attribute<Slice<'a>>) -> Option<Name<'a>> {
        let kind = match attribute.name() {
            gimli::DW_AT_name if self.mangles => NameKind::Plain,
            gimli::DW_AT_name => NameKind::Unmangled,
            gimli::DW_AT_linkage_name | gimli::DW_AT_MIPS_linkage_name => NameKind::Linkage,
            gimli::DW_AT_abstract_origin | gimli::DW_AT_specification => {
                return self.follow(attribute.raw_value());
            }
            _ => return None,
        };
        let text = self.unit.attr_string(attribute.raw_value()).ok()?.slice();
        Some(Name { text, kind })
    }

    fn follow(self, reference: AttributeValue<Slice<'a>>) -> Option<Name<'a>> {
        let references_left = self.references_left.checked_sub(1)?;
        let elsewhere = |offset, is_shared| {
            let (unit, offset) = self.info.resolve(offset, is_shared)?;
            Some((
                Self {
                    is_shared,
                    ..Self::new(self.info, unit)
                },
                offset,
            ))
        };
        let (names, offset) = match reference {
            AttributeValue::UnitRef(offset) => (self, offset),
            AttributeValue::DebugInfoRef(offset) => elsewhere(offset, self.is_shared)?,
            AttributeValue::DebugInfoRefSup(offset) => elsewhere(offset, true)?,
            _ => return None,
        };
        Self {
            references_left,
            ..names
        }
        .of_entry(offset)
    }

    fn of_entry(mut self, offset: UnitOffset) -> Option<Name<'a>> {
        let entry = self.unit.entry(offset).ok()?;
        // Binutils follows an origin only from the entry that has the code.
        let attributes = entry
            .attrs()
            .iter()
            .filter(|attribute| attribute.name() != gimli::DW_AT_abstract_origin);
        attributes.fold(None, |best, attribute| {
            let found = self.given_by(attribute);
            // One reference an entry, so that damaged data cannot fan out.
            if attribute.name() == gimli::DW_AT_specification {
                self.references_left = 0;
            }
            Name::better(best, found)
        })
    }
}

/// Whether the unit's language may give a function a symbol that differs from its name.
fn mangles(unit: Unit<'_, '_>) -> bool {
    !matches!(
        root_attribute(unit, gimli::DW_AT_language),
        Some(AttributeValue::Language(
            gimli::DW_LANG_C89
                | gimli::DW_LANG_C
                | gimli::DW_LANG_C99
                | gimli::DW_LANG_C11
                | gimli::DW_LANG_C17
                | gimli::DW_LANG_Fortran77
                | gimli::DW_LANG_Pascal83
                | gimli::DW_LANG_Mips_Assembler
        ))
    )
}

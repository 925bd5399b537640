//! A function's name and definition, which may lie behind references to other entries.

use gimli::{AttributeValue, UnitOffset};

use super::Line;
use super::unit::Unit;

/// A name is a reference or three away. A longer chain is a loop in damaged data.
const MOST_REFERENCES: usize = 16;

pub(super) struct Origin<'a> {
    pub name: Option<&'a [u8]>,
    pub start: Option<Line>,
}

impl<'a> Origin<'a> {
    /// Each fact comes from the nearest entry that has it: a definition says only what differs
    /// from its declaration.
    pub fn of(unit: Unit<'_, 'a>, entry: UnitOffset) -> Self {
        let (mut mangled, mut plain, mut path, mut number) = (None, None, None, None);
        let mut next = Some((unit, entry));
        for _ in 0..MOST_REFERENCES {
            let Some((unit, offset)) = next.take() else {
                break;
            };
            let entries = unit.entries();
            let text = |value| Some(entries.attr_string(value).ok()?.slice());
            for attribute in entries.entry(offset).iter().flat_map(|it| it.attrs()) {
                match (attribute.name(), attribute.value()) {
                    (gimli::DW_AT_linkage_name | gimli::DW_AT_MIPS_linkage_name, value) => {
                        mangled = mangled.or_else(|| text(value));
                    }
                    (gimli::DW_AT_name, value) => plain = plain.or_else(|| text(value)),
                    (gimli::DW_AT_decl_file, AttributeValue::FileIndex(file)) => {
                        path = path.or_else(|| unit.path(file as u32));
                    }
                    (gimli::DW_AT_decl_line, value) => number = number.or(value.udata_value()),
                    (gimli::DW_AT_abstract_origin | gimli::DW_AT_specification, value) => {
                        next = follow(unit, value);
                    }
                    _ => {}
                }
            }
        }
        let start = path.zip(number.filter(|&number| number != 0));
        Self {
            name: mangled.or(plain),
            start: start.map(|(path, number)| Line {
                path: path.clone(),
                number: number as u32,
            }),
        }
    }
}

fn follow<'r, 'a>(
    unit: Unit<'r, 'a>,
    reference: AttributeValue<super::Slice<'a>>,
) -> Option<(Unit<'r, 'a>, UnitOffset)> {
    match reference {
        AttributeValue::UnitRef(offset) => Some((unit, offset)),
        AttributeValue::DebugInfoRef(offset) => unit.resolve(offset),
        AttributeValue::DebugInfoRefSup(offset) => {
            unit.info.shared.as_ref()?.resolve(unit.info, offset)
        }
        _ => None,
    }
}

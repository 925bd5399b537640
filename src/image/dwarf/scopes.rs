//! The functions of one unit, inlined copies included, and the addresses that each one holds.

use std::cmp::Reverse;
use std::ops::Range;

use gimli::{AttributeValue, DwAt, UnitOffset};
use rustc_hash::FxHashMap;

use super::{DebugInfo, Reading, Slice, Unit};
use crate::ranges;

/// A name is a reference or two away. A longer chain is a loop in damaged data.
const MOST_REFERENCES: u32 = 16;
/// Bounds the search for a range that a new one continues.
const MOST_NEIGHBOURS: usize = 256;

/// A function, or one inlined copy of it.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Scope<'a> {
    pub name: Option<&'a [u8]>,
    /// The name is the one that the linker knows: mangled, or from a language that does not mangle.
    pub is_linkage_name: bool,
    /// The start of its first range.
    pub entry: u64,
}

pub(super) struct Scopes<'a> {
    pub scopes: Vec<Scope<'a>>,
    /// Ascending and disjoint: the innermost scope at each address.
    pub innermost: Vec<(Range<u64>, u32)>,
}

impl<'a> Scopes<'a> {
    pub fn read(info: &DebugInfo<'a>, unit: Unit<'_, 'a>) -> Self {
        let mut reader = Reader {
            info,
            unit,
            mangles: mangles(unit),
            origins: FxHashMap::default(),
            scopes: Vec::new(),
            claims: Vec::new(),
        };
        // What was read before any damage still counts.
        let _ = reader.read_entries();
        let innermost = ranges::flatten(reader.claims).into_iter();
        Self {
            scopes: reader.scopes,
            innermost: innermost
                .map(|(range, (_, Reverse(scope)))| (range, scope))
                .collect(),
        }
    }
}

/// The shortest range wins, then the latest entry, which is the most deeply nested.
type Claim = (Range<u64>, (u64, Reverse<u32>));

struct Reader<'r, 'a> {
    info: &'r DebugInfo<'a>,
    unit: Unit<'r, 'a>,
    mangles: bool,
    origins: FxHashMap<UnitOffset, Scope<'a>>,
    scopes: Vec<Scope<'a>>,
    claims: Vec<Claim>,
}

impl<'a> Reader<'_, 'a> {
    fn read_entries(&mut self) -> gimli::Result<()> {
        let mut entries = self.unit.unit.entries_raw(None)?;
        let mut attributes = Vec::new();
        let mut held = Vec::new();
        while !entries.is_empty() {
            let Some(abbreviation) = entries.read_abbreviation()? else {
                continue;
            };
            let specs = abbreviation.attributes();
            let has_code = matches!(
                abbreviation.tag(),
                gimli::DW_TAG_subprogram
                    | gimli::DW_TAG_inlined_subroutine
                    | gimli::DW_TAG_entry_point
            ) && specs
                .iter()
                .any(|spec| matches!(spec.name(), gimli::DW_AT_high_pc | gimli::DW_AT_ranges));
            if !has_code {
                entries.skip_attributes(specs)?;
                continue;
            }
            entries.read_attributes(specs, &mut attributes)?;
            held.clear();
            self.read_ranges(&attributes, &mut held)?;
            let Some(first) = held.first() else {
                continue;
            };
            let number = Reverse(self.scopes.len() as u32);
            let scope = Scope {
                entry: first.start,
                ..self.read_name(&attributes)
            };
            self.scopes.push(scope);
            self.claims
                .extend(held.iter().map(|r| (r.clone(), (r.end - r.start, number))));
        }
        Ok(())
    }

    fn read_ranges(
        &self,
        attributes: &[gimli::Attribute<Slice<'a>>],
        held: &mut Vec<Range<u64>>,
    ) -> gimli::Result<()> {
        let (mut low, mut high, mut length) = (0, None, None);
        let mut hold = |range: Range<u64>| {
            if !range.is_empty() && (range.start != 0 || self.info.trusts_zero) {
                add_joining(held, range);
            }
        };
        for attribute in attributes {
            match attribute.name() {
                gimli::DW_AT_low_pc => {
                    low = self.unit.attr_address(attribute.value())?.unwrap_or(0)
                }
                gimli::DW_AT_high_pc => {
                    high = self.unit.attr_address(attribute.value())?;
                    length = attribute.udata_value();
                }
                // Binutils cannot follow an indexed range list, which is what clang writes.
                gimli::DW_AT_ranges
                    if attribute.form() == gimli::DW_FORM_rnglistx
                        && self.info.reading == Reading::Gnu => {}
                gimli::DW_AT_ranges => {
                    if let Some(mut list) = self.unit.attr_ranges(attribute.value())? {
                        while let Some(range) = list.next()? {
                            hold(range.begin..range.end);
                        }
                    }
                }
                _ => {}
            }
        }
        if let Some(high) = high.or(length.and_then(|length| low.checked_add(length))) {
            hold(low..high);
        }
        Ok(())
    }

    fn read_name(&mut self, attributes: &[gimli::Attribute<Slice<'a>>]) -> Scope<'a> {
        let mut scope = Scope::default();
        for attribute in attributes {
            let found = match (attribute.name(), attribute.raw_value()) {
                (gimli::DW_AT_abstract_origin, AttributeValue::UnitRef(offset)) => {
                    // A function is inlined many times over.
                    let (info, unit, mangles) = (self.info, self.unit, self.mangles);
                    let read = || name_at(info, unit, mangles, offset, MOST_REFERENCES);
                    Some(*self.origins.entry(offset).or_insert_with(read))
                }
                (name, value) => name_in(
                    self.info,
                    self.unit,
                    self.mangles,
                    name,
                    value,
                    MOST_REFERENCES,
                ),
            };
            scope = better_name(scope, found);
        }
        scope
    }
}

/// Ranges that touch count as one, whose length decides which scope is the innermost.
fn add_joining(held: &mut Vec<Range<u64>>, new: Range<u64>) {
    if let Some((first, rest)) = held.split_first_mut() {
        for old in [first]
            .into_iter()
            .chain(rest.iter_mut().rev().take(MOST_NEIGHBOURS))
        {
            if old.end == new.start || old.start == new.end {
                *old = old.start.min(new.start)..old.end.max(new.end);
                return;
            }
        }
    }
    held.push(new);
}

/// A linkage name replaces any other. A plain name only fills a blank.
fn better_name<'a>(old: Scope<'a>, new: Option<Scope<'a>>) -> Scope<'a> {
    match new {
        Some(new) if old.name.is_none() || new.is_linkage_name && !old.is_linkage_name => new,
        _ => old,
    }
}

/// The name that one attribute gives, or leads to.
fn name_in<'a>(
    info: &DebugInfo<'a>,
    unit: Unit<'_, 'a>,
    unit_mangles: bool,
    attribute: DwAt,
    value: AttributeValue<Slice<'a>>,
    references_left: u32,
) -> Option<Scope<'a>> {
    let is_linkage_name = match attribute {
        gimli::DW_AT_name => !unit_mangles,
        gimli::DW_AT_linkage_name | gimli::DW_AT_MIPS_linkage_name => true,
        gimli::DW_AT_abstract_origin | gimli::DW_AT_specification => {
            let left = references_left.checked_sub(1)?;
            return match value {
                AttributeValue::UnitRef(offset) => {
                    Some(name_at(info, unit, unit_mangles, offset, left))
                }
                AttributeValue::DebugInfoRef(offset) => {
                    let (unit, offset) = info.resolve(offset)?;
                    Some(name_at(info, unit, mangles(unit), offset, left))
                }
                _ => None,
            };
        }
        _ => return None,
    };
    let name = Some(unit.attr_string(value).ok()?.slice());
    Some(Scope {
        name,
        is_linkage_name,
        entry: 0,
    })
}

fn name_at<'a>(
    info: &DebugInfo<'a>,
    unit: Unit<'_, 'a>,
    mangles: bool,
    offset: UnitOffset,
    mut references_left: u32,
) -> Scope<'a> {
    let Ok(entry) = unit.entry(offset) else {
        return Scope::default();
    };
    entry
        .attrs()
        .iter()
        .fold(Scope::default(), |scope, attribute| {
            let (name, value) = (attribute.name(), attribute.raw_value());
            let found = name_in(info, unit, mangles, name, value, references_left);
            // One reference an entry, so that damaged data cannot fan out.
            if matches!(
                name,
                gimli::DW_AT_abstract_origin | gimli::DW_AT_specification
            ) {
                references_left = 0;
            }
            better_name(scope, found)
        })
}

/// Whether the unit's language may give a function a symbol that differs from its name.
fn mangles(unit: Unit<'_, '_>) -> bool {
    let root = unit.entry(unit.header.root_offset()).ok();
    let language = root.and_then(|root| root.attr_value(gimli::DW_AT_language));
    !matches!(
        language,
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

//! The functions of one unit, inlined copies included, and the addresses that each one holds.

use std::cmp::Reverse;
use std::ops::Range;

use gimli::{AttributeValue, UnitOffset};
use rustc_hash::FxHashMap;

use super::names::{Name, NameKind, Names};
use super::{DebugInfo, Slice, Unit};
use crate::base::ranges;

/// Bounds the search for a range that a new one continues.
const MOST_NEIGHBOURS: usize = 256;

/// A function, or one inlined copy of it.
#[derive(Debug, Clone, Copy)]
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
            unit,
            names: Names::new(info, unit),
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
    unit: Unit<'r, 'a>,
    names: Names<'r, 'a>,
    origins: FxHashMap<UnitOffset, Option<Name<'a>>>,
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
            let name = self.read_name(&attributes);
            let scope = Scope {
                name: name.map(|name| name.text),
                is_linkage_name: name.is_some_and(|name| name.kind != NameKind::Plain),
                entry: first.start,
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
            if !range.is_empty() {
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
                gimli::DW_AT_ranges if attribute.form() == gimli::DW_FORM_rnglistx => {}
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

    fn read_name(&mut self, attributes: &[gimli::Attribute<Slice<'a>>]) -> Option<Name<'a>> {
        let names = self.names;
        attributes.iter().fold(None, |best, attribute| {
            let read = || names.given_by(attribute);
            let found = match (attribute.name(), attribute.raw_value()) {
                // A function is inlined many times over.
                (gimli::DW_AT_abstract_origin, AttributeValue::UnitRef(offset)) => {
                    *self.origins.entry(offset).or_insert_with(read)
                }
                _ => read(),
            };
            Name::better(best, found)
        })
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

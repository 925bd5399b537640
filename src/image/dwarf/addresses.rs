//! The addresses that a unit or one of its entries says it has.

use std::ops::Range;

use gimli::{AttributeValue, RawRngListEntry};

use super::{CompilationUnit, DebugEntry};

/// What the entry at the root of a unit says about the unit's code.
pub(crate) struct UnitAddresses {
    /// Whether the unit is of a kind that has code. Those of types, and `dwz`'s, are not.
    pub may_have_code: bool,
    /// The ranges in the order of their list. The only one of a unit without a list may be empty.
    pub ranges: Vec<Range<u64>>,
}

/// How a unit's list of ranges is stored.
#[derive(Default)]
pub(crate) struct RangeListForm {
    /// Whether the list has a range that ends where it starts.
    pub has_empty_range: bool,
    /// Whether the list gives an address by its index in `.debug_addr`.
    pub has_indexed_address: bool,
}

impl<'a> CompilationUnit<'_, 'a> {
    pub fn addresses(self) -> UnitAddresses {
        let root = self.root();
        UnitAddresses {
            may_have_code: matches!(
                root.tag(),
                gimli::DW_TAG_compile_unit | gimli::DW_TAG_skeleton_unit
            ),
            ranges: self.ranges_of(&root).collect(),
        }
    }

    /// Looks only at a list that the unit points straight to, and not at one that it has by index.
    pub fn range_list_form(self) -> RangeListForm {
        use RawRngListEntry::{AddressOrOffsetPair, BaseAddressx, StartxEndx, StartxLength};
        let mut list = match self.root().attr_value(gimli::DW_AT_ranges) {
            Some(AttributeValue::RangeListsRef(at)) => {
                let at = self.entries.ranges_offset_from_raw(at);
                self.entries.raw_ranges(at).ok()
            }
            _ => None,
        };
        let mut form = RangeListForm::default();
        for entry in std::iter::from_fn(|| list.as_mut()?.next().ok()?) {
            match entry {
                AddressOrOffsetPair { begin, end } => form.has_empty_range |= begin == end,
                BaseAddressx { .. } | StartxEndx { .. } | StartxLength { .. } => {
                    form.has_indexed_address = true;
                }
                _ => {}
            }
        }
        form
    }

    /// The ranges of one of the unit's entries, as far as they can be read.
    pub(super) fn ranges_of(
        self,
        entry: &DebugEntry<'a>,
    ) -> impl Iterator<Item = Range<u64>> + use<'a> {
        let mut list = self.entries.die_ranges(entry).ok();
        let all = std::iter::from_fn(move || list.as_mut()?.next().ok()?);
        all.map(|it| it.begin..it.end)
    }

    pub(super) fn root(self) -> DebugEntry<'a> {
        let offset = self.entries.header.root_offset();
        self.entries.entry(offset).unwrap_or_default()
    }
}

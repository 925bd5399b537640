//! The layouts of structures, and the variables that hold them.

use gimli::{AttributeValue, Operation};
use rustc_hash::FxHashMap;

use super::{CompilationUnit, CompilationUnits, DebugEntry, SharedFileSearch};
use crate::image::Image;

/// Types that nest more deeply than this are a loop in damaged data.
const DEEPEST: u32 = 8;
/// Of one structure, with those of the structures in it.
const MOST_MEMBERS: usize = 4096;

/// Where a member lies in its structure, in bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Member {
    pub offset: u64,
    pub size: u64,
}

/// The members of a structure. Those of a structure within it go by names such as `base.prio`.
#[derive(Debug, Default)]
pub(crate) struct Layout {
    pub size: u64,
    members: FxHashMap<String, Member>,
}

/// How a variable relates to the structure that is its type.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Holding {
    Itself,
    Pointer,
}

/// An entry that describes a type.
struct Type<'r, 'a> {
    unit: CompilationUnit<'r, 'a>,
    entry: DebugEntry<'a>,
}

impl Layout {
    /// By the first definition of the structure in the debug information.
    pub fn of(image: &Image, structure: &str) -> Option<Self> {
        let units = CompilationUnits::new(image, SharedFileSearch::AsLinked);
        units.find_map_entries(|unit, entry| {
            let is_definition =
                is_structure(unit, entry, structure) && !entry.has_attr(gimli::DW_AT_declaration);
            let entry = is_definition.then(|| entry.clone())?;
            let found = Type { unit, entry };
            let mut layout = Self {
                size: found.size(0)?,
                ..Self::default()
            };
            layout.add_members(&found, "", 0, 0);
            Some(layout)
        })
    }

    /// A layout that is known without debug information: each member's name, offset and size.
    pub fn stated<'n>(members: impl IntoIterator<Item = (&'n str, u64, u64)>) -> Self {
        let member =
            |(name, offset, size): (&str, _, _)| (name.to_owned(), Member { offset, size });
        Self {
            size: 0,
            members: members.into_iter().map(member).collect(),
        }
    }

    pub fn member(&self, name: &str) -> Option<Member> {
        self.members.get(name).copied()
    }

    fn add_members(&mut self, outer: &Type<'_, '_>, prefix: &str, start: u64, depth: u32) {
        for entry in outer.children(gimli::DW_TAG_member) {
            if self.members.len() >= MOST_MEMBERS || depth >= DEEPEST {
                return;
            }
            let Some(inner) = Type::of(outer.unit, &entry) else {
                continue;
            };
            // The members of a union have no location.
            let location = number(&entry, gimli::DW_AT_data_member_location);
            let offset = start.wrapping_add(location.unwrap_or(0));
            let name = name_of(outer.unit, &entry).map(String::from_utf8_lossy);
            let path = format!("{prefix}{}", name.as_deref().unwrap_or_default());
            let prefix = if name.is_some() {
                path.clone() + "."
            } else {
                path.clone()
            };
            let size = inner.size(0).unwrap_or(0);
            // Members without a name count too, so that the limit holds.
            let key = if name.is_some() {
                path
            } else {
                self.members.len().to_string()
            };
            if self.members.insert(key, Member { offset, size }).is_none() {
                self.add_members(&inner, &prefix, offset, depth + 1);
            }
        }
    }
}

/// The addresses of the variables that hold one of `structures` or a pointer to one, and of each
/// element of an array of those. They come in the order of `structures`, and then of their addresses.
pub(crate) fn variables_holding(image: &Image, structures: &[&str], holding: Holding) -> Vec<u64> {
    let mut found = Vec::new();
    CompilationUnits::new(image, SharedFileSearch::AsLinked).find_map_entries(|unit, entry| {
        let start = address_of_variable(unit, entry)?;
        let (held, count, each) = Type::of_variable(unit, entry)?.elements(holding)?;
        let is_held = |name: &&str| is_structure(held.unit, &held.entry, name);
        let rank = structures.iter().position(is_held)?;
        let addresses = (0..count).map(|index| (rank, start.wrapping_add(index * each)));
        found.extend(addresses.take(MOST_MEMBERS - found.len()));
        (found.len() == MOST_MEMBERS).then_some(())
    });
    found.sort_unstable();
    found.dedup();
    found.into_iter().map(|(_, address)| address).collect()
}

impl<'r, 'a> Type<'r, 'a> {
    /// The type of `entry`, past any typedefs and qualifiers.
    fn of(unit: CompilationUnit<'r, 'a>, entry: &DebugEntry<'a>) -> Option<Self> {
        use gimli::{DW_TAG_atomic_type, DW_TAG_const_type, DW_TAG_typedef, DW_TAG_volatile_type};
        let aliases = [
            DW_TAG_typedef,
            DW_TAG_const_type,
            DW_TAG_volatile_type,
            DW_TAG_atomic_type,
        ];
        let first = Self::referred_to(unit, entry, gimli::DW_AT_type);
        let next = |it: &Self| Self::referred_to(it.unit, &it.entry, gimli::DW_AT_type);
        let mut chain = std::iter::successors(first, next).take(DEEPEST as usize);
        chain.find(|it| !aliases.contains(&it.entry.tag()))
    }

    /// A definition leaves the type to its declaration, unless it completes that.
    fn of_variable(unit: CompilationUnit<'r, 'a>, entry: &DebugEntry<'a>) -> Option<Self> {
        let links = [gimli::DW_AT_specification, gimli::DW_AT_abstract_origin];
        let mut declarations = (links.iter()).filter_map(|&it| Self::referred_to(unit, entry, it));
        Self::of(unit, entry).or_else(|| declarations.find_map(|it| it.inner()))
    }

    fn referred_to(
        unit: CompilationUnit<'r, 'a>,
        entry: &DebugEntry<'a>,
        attribute: gimli::DwAt,
    ) -> Option<Self> {
        let (unit, offset) = unit.follow(entry.attr_value(attribute)?)?;
        let entry = unit.entries.entry(offset).ok()?;
        Some(Self { unit, entry })
    }

    /// What it points to, or is an array of.
    fn inner(&self) -> Option<Self> {
        Self::of(self.unit, &self.entry)
    }

    /// What its elements hold, how many there are, and the size of each. What is no array is its own
    /// only element.
    fn elements(self, holding: Holding) -> Option<(Self, u64, u64)> {
        let bytes = self.size(0)?;
        let element = match self.entry.tag() {
            gimli::DW_TAG_array_type => self.inner()?,
            _ => self,
        };
        let each = element.size(0)?;
        let held = match (holding, element.entry.tag()) {
            (Holding::Pointer, gimli::DW_TAG_pointer_type) => element.inner()?,
            (Holding::Pointer, _) => return None,
            (Holding::Itself, _) => element,
        };
        Some((held, bytes.checked_div(each)?, each))
    }

    fn size(&self, depth: u32) -> Option<u64> {
        match self.entry.tag() {
            gimli::DW_TAG_pointer_type => Some(self.unit.entries.header.address_size().into()),
            gimli::DW_TAG_array_type if depth < DEEPEST => {
                let dimensions = self.children(gimli::DW_TAG_subrange_type);
                let element = self.inner()?.size(depth + 1)?;
                dimensions.iter().try_fold(element, |size, it| {
                    let by_bound = || number(it, gimli::DW_AT_upper_bound)?.checked_add(1);
                    size.checked_mul(number(it, gimli::DW_AT_count).or_else(by_bound)?)
                })
            }
            _ => number(&self.entry, gimli::DW_AT_byte_size),
        }
    }

    fn children(&self, tag: gimli::DwTag) -> Vec<DebugEntry<'a>> {
        let read = || {
            let offset = Some(self.entry.offset());
            let mut tree = self.unit.entries.entries_tree(offset).ok()?;
            let mut children = tree.root().ok()?.children();
            let all = std::iter::from_fn(|| Some(children.next().ok()??.entry().clone()));
            Some(all.filter(|it| it.tag() == tag).collect())
        };
        read().unwrap_or_default()
    }
}

/// The linker gives address zero to a variable that it has dropped.
fn address_of_variable<'a>(unit: CompilationUnit<'_, 'a>, entry: &DebugEntry<'a>) -> Option<u64> {
    (entry.tag() == gimli::DW_TAG_variable).then_some(())?;
    let mut code = entry.attr_value(gimli::DW_AT_location)?.exprloc_value()?.0;
    let address = match Operation::parse(&mut code, unit.entries.encoding()).ok()? {
        Operation::Address { address } => address,
        Operation::AddressIndex { index } => unit.entries.address(index).ok()?,
        _ => return None,
    };
    (code.is_empty() && address != 0).then_some(address)
}

fn is_structure<'a>(unit: CompilationUnit<'_, 'a>, entry: &DebugEntry<'a>, name: &str) -> bool {
    entry.tag() == gimli::DW_TAG_structure_type && name_of(unit, entry) == Some(name.as_bytes())
}

fn name_of<'a>(unit: CompilationUnit<'_, 'a>, entry: &DebugEntry<'a>) -> Option<&'a [u8]> {
    unit.text(entry.attr_value(gimli::DW_AT_name)?)
}

/// DWARF 2 gives a member's offset as an expression that adds it.
fn number(entry: &DebugEntry<'_>, attribute: gimli::DwAt) -> Option<u64> {
    match entry.attr_value(attribute)? {
        AttributeValue::Exprloc(gimli::Expression(mut code)) => {
            let is_addition = gimli::Reader::read_u8(&mut code).ok()? == gimli::DW_OP_plus_uconst.0;
            gimli::Reader::read_uleb128(&mut code)
                .ok()
                .filter(|_| is_addition)
        }
        value => value.udata_value(),
    }
}

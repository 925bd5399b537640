//! The rows of an analysis, and the addresses that each one owns.

use std::borrow::Cow;
use std::ops::{Index, IndexMut, Range};
use std::sync::OnceLock;

use crate::Image;
use crate::image::dwarf::{DebugInfo, Files, Location, Reading};
use crate::ranges::{self, Directory};

/// A row of the [`Table`]. Indexes any vector that has an entry for each row.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct FunctionId(pub u32);

impl FunctionId {
    pub fn at(index: usize) -> Self {
        Self(index as u32)
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl<T> Index<FunctionId> for Vec<T> {
    type Output = T;

    fn index(&self, id: FunctionId) -> &T {
        &self.as_slice()[id.index()]
    }
}

impl<T> IndexMut<FunctionId> for Vec<T> {
    fn index_mut(&mut self, id: FunctionId) -> &mut T {
        &mut self.as_mut_slice()[id.index()]
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Function<'a> {
    /// As the symbol table has it: mangled, and not always UTF-8.
    pub name: Cow<'a, [u8]>,
    pub address: u64,
    /// One past its last byte.
    pub end: u64,
    pub kind: Kind,
    pub is_static: bool,
    /// The row stands for a whole object file, and has its name (`-R`).
    pub is_object_file: bool,
    /// The place of its first alias in the symbol table, by which GNU orders source files.
    pub symbol_position: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Function,
    /// A symbol that is not marked as a function. GNU attribution only.
    Label,
    /// A source line within a function (`-l`).
    Line,
    /// A PLT stub. This and the kinds below are for precise attribution only.
    Stub,
    /// The code of a section that no function covers.
    Section,
    /// Every address in no section. As a caller: code outside the image.
    Unknown,
}

impl<'a> Function<'a> {
    pub fn new(name: impl Into<Cow<'a, [u8]>>, addresses: Range<u64>, kind: Kind) -> Self {
        Self {
            name: name.into(),
            address: addresses.start,
            end: addresses.end,
            kind,
            is_static: false,
            is_object_file: false,
            symbol_position: u32::MAX,
        }
    }

    pub fn is_callable(&self) -> bool {
        !matches!(self.kind, Kind::Label | Kind::Line)
    }

    /// GNU's choice among names for one address: global over static, function over label, then
    /// fewer leading underscores, counted up to two.
    pub(super) fn outranks(&self, other: &Self) -> bool {
        let rank = |f: &Self| {
            let underscores = f
                .name
                .iter()
                .take(2)
                .take_while(|&&byte| byte == b'_')
                .count();
            (f.is_static, !f.is_callable(), underscores)
        };
        rank(self) < rank(other)
    }
}

/// Sorts by address and keeps one row for each: the best-named, with the farthest end.
pub(super) fn merge_aliases(rows: &mut Vec<Function<'_>>) {
    rows.sort_unstable_by_key(|row| (row.address, row.symbol_position));
    rows.dedup_by(|alias, kept| {
        if alias.address != kept.address {
            return false;
        }
        let (end, symbol_position) = (kept.end.max(alias.end), kept.symbol_position);
        if alias.outranks(kept) {
            std::mem::swap(alias, kept);
        }
        (kept.end, kept.symbol_position) = (end, symbol_position);
        true
    });
}

/// Source lines for some or all rows.
#[derive(Default)]
pub(crate) struct Locations {
    pub files: Files,
    pub of: Vec<Option<Location>>,
}

pub(crate) struct Table<'a> {
    pub image: &'a Image,
    /// In address order.
    pub functions: Vec<Function<'a>>,
    /// Ascending and disjoint.
    pub extents: Vec<(Range<u64>, FunctionId)>,
    directory: Directory,
    reading: Reading,
    locations: OnceLock<Locations>,
}

impl<'a> Table<'a> {
    pub(super) fn new(
        image: &'a Image,
        functions: Vec<Function<'a>>,
        extents: Vec<(Range<u64>, FunctionId)>,
        reading: Reading,
    ) -> Self {
        Self {
            image,
            functions,
            directory: Directory::new(&extents),
            extents,
            reading,
            locations: OnceLock::new(),
        }
    }

    /// For rows whose lines were found while they were made.
    pub(super) fn with_locations(self, locations: Locations) -> Self {
        Self {
            locations: locations.into(),
            ..self
        }
    }

    pub fn len(&self) -> usize {
        self.functions.len()
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = FunctionId> + Clone + use<> {
        (0..self.len()).map(FunctionId::at)
    }

    pub fn owner(&self, address: u64) -> Option<FunctionId> {
        ranges::holding(self.directory.near(&self.extents, address), address).copied()
    }

    /// [`Self::owner`] for many addresses. Each step is a tight loop of its own, so that the waits
    /// for memory overlap.
    pub(super) fn owners(
        &self,
        addresses: impl Iterator<Item = u64> + Clone,
    ) -> Vec<Option<FunctionId>> {
        let near: Vec<_> = addresses
            .clone()
            .map(|address| self.directory.near(&self.extents, address))
            .collect();
        let touch = |extent: Option<&(Range<u64>, _)>| extent.map_or(0, |(range, _)| range.end);
        std::hint::black_box(near.iter().fold(0, |any, near| {
            any ^ touch(near.first()) ^ touch(near.last())
        }));
        near.into_iter()
            .zip(addresses)
            .map(|(near, address)| ranges::holding(near, address).copied())
            .collect()
    }

    /// For each row, the row that a call into it counts for: the nearest function at or before it.
    pub(super) fn callees(&self) -> Vec<Option<FunctionId>> {
        let mut latest = None;
        let nearest = |id| {
            if self[id].is_callable() {
                latest = Some(id);
            }
            latest
        };
        self.ids().map(nearest).collect()
    }

    /// The source line of every row. The first call reads the debug information.
    pub fn locations(&self) -> &Locations {
        self.locations.get_or_init(|| {
            let mut ids: Vec<_> = self.ids().collect();
            ids.sort_by_key(|&id| self[id].symbol_position);
            self.locate(&ids)
        })
    }

    /// Whether [`Self::locations`] costs nothing.
    pub fn is_located(&self) -> bool {
        self.locations.get().is_some()
    }

    /// The source lines of `ids` alone, which spares the units that hold none of them.
    pub fn locate(&self, ids: &[FunctionId]) -> Locations {
        let mut locations = Locations {
            files: Files::default(),
            of: vec![None; self.len()],
        };
        let has_source = |id: &&FunctionId| matches!(self[**id].kind, Kind::Function | Kind::Label);
        let ids = ids.iter().filter(has_source);
        let addresses: Vec<_> = ids.clone().map(|&id| self[id].address).collect();
        if !addresses.is_empty() {
            let (files, found) = DebugInfo::new(self.image, self.reading).locate(&addresses);
            locations.files = files;
            ids.zip(found)
                .for_each(|(&id, location)| locations.of[id] = location);
        }
        locations
    }
}

impl<'a> Index<FunctionId> for Table<'a> {
    type Output = Function<'a>;

    fn index(&self, id: FunctionId) -> &Function<'a> {
        &self.functions[id]
    }
}

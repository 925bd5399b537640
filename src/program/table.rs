//! The functions of an image, and the addresses that each one owns.

use std::borrow::Cow;
use std::ops::{Index, Range};

use crate::base::ids::index;
use crate::base::ranges::{self, Directory};
use crate::image::Image;

index! {
    /// A row of the [`FunctionTable`].
    FunctionId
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
    pub fn outranks(&self, other: &Self) -> bool {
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
pub(crate) fn merge_aliases(rows: &mut Vec<Function<'_>>) {
    merge_aliases_by(rows, Function::outranks);
}

pub(crate) fn merge_aliases_by<'a>(
    rows: &mut Vec<Function<'a>>,
    outranks: impl Fn(&Function<'a>, &Function<'a>) -> bool,
) {
    rows.sort_unstable_by_key(|row| (row.address, row.symbol_position));
    rows.dedup_by(|alias, kept| {
        if alias.address != kept.address {
            return false;
        }
        let (end, symbol_position) = (kept.end.max(alias.end), kept.symbol_position);
        if outranks(alias, kept) {
            std::mem::swap(alias, kept);
        }
        (kept.end, kept.symbol_position) = (end, symbol_position);
        true
    });
}

pub(crate) struct FunctionTable<'a> {
    pub image: &'a Image,
    /// In address order.
    pub functions: Vec<Function<'a>>,
    /// Ascending and disjoint.
    pub extents: Vec<(Range<u64>, FunctionId)>,
    directory: Directory,
}

impl<'a> FunctionTable<'a> {
    pub fn new(
        image: &'a Image,
        functions: Vec<Function<'a>>,
        extents: Vec<(Range<u64>, FunctionId)>,
    ) -> Self {
        Self {
            image,
            functions,
            directory: Directory::new(&extents),
            extents,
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

    /// For each row, the row that a call into it counts for: the nearest function at or before it.
    pub fn callees(&self) -> Vec<Option<FunctionId>> {
        let mut latest = None;
        let nearest = |id| {
            if self[id].is_callable() {
                latest = Some(id);
            }
            latest
        };
        self.ids().map(nearest).collect()
    }
}

impl<'a> Index<FunctionId> for FunctionTable<'a> {
    type Output = Function<'a>;

    fn index(&self, id: FunctionId) -> &Function<'a> {
        &self.functions[id]
    }
}

/// How often one function of a table called another.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Call {
    pub caller: FunctionId,
    pub callee: FunctionId,
    pub count: u64,
}

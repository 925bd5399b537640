//! Which function or inlined copy binutils takes to hold an address.

use std::cmp::Reverse;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::names::name_of;
use crate::base::ranges;
use crate::image::dwarf::{CompilationUnit, ScopeEntry};

/// Bounds the search for a range that a new one continues.
const MOST_NEIGHBOURS: usize = 256;

/// A function, or one inlined copy of it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct NamedScope<'a> {
    pub name: Option<&'a [u8]>,
    /// The name is the one that the linker knows: mangled, or from a language that does not mangle.
    pub is_linkage_name: bool,
    /// The start of its first range.
    pub entry: u64,
}

pub(super) struct UnitScopes<'a> {
    pub scopes: Vec<NamedScope<'a>>,
    /// The index of the innermost scope at each address, ascending and disjoint.
    pub innermost: Vec<(Range<u64>, u32)>,
}

impl<'a> UnitScopes<'a> {
    /// Binutils does not go by how scopes nest. It gives an address to the shortest range that
    /// holds it, and of those to the latest entry.
    pub fn read(unit: CompilationUnit<'_, 'a>) -> Self {
        let (mut scopes, mut claims, mut held) = (Vec::new(), Vec::new(), Vec::new());
        // A function is inlined many times over, so its name is looked up once.
        let mut names = FxHashMap::default();
        unit.visit_scopes::<()>(|scope, _| {
            read_ranges(scope, &mut held);
            let entry = held.first()?.start;
            let name = match scope.shared_origin() {
                Some(origin) => *names.entry(origin).or_insert_with(|| name_of(scope)),
                None => name_of(scope),
            };
            let latest = Reverse(scopes.len() as u32);
            claims.extend(
                held.iter()
                    .map(|it| (it.clone(), (it.end - it.start, latest))),
            );
            scopes.push(NamedScope {
                name: name.map(|name| name.text),
                is_linkage_name: name.is_some_and(|name| name.is_linkage_name),
                entry,
            });
            None
        });
        let innermost = ranges::flatten(claims).into_iter();
        Self {
            scopes,
            innermost: innermost
                .map(|(range, (_, Reverse(scope)))| (range, scope))
                .collect(),
        }
    }
}

/// Binutils cannot follow an indexed range list, which is what Clang writes.
fn read_ranges(scope: &ScopeEntry<'_, '_>, held: &mut Vec<Range<u64>>) {
    held.clear();
    if !scope.has_indexed_range_list() {
        scope.ranges().for_each(|range| add_joining(held, range));
    }
}

/// Binutils counts ranges that touch as one, whose length decides which scope is the innermost.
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

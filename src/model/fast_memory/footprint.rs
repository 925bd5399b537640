//! The most that functions take once they are far from the rest of the code.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::packing::Item;
use super::sections::{Group, Ownership};
use crate::image::arch::{FarCall, Flow};
use crate::image::code::Code;
use crate::program::ModuleCode;
use crate::program::table::{FunctionTable, Kind};

/// Each size is rounded up to this, so only a wider alignment needs more padding.
const WORD: u64 = 4;
/// Code is seldom aligned to more than a line of the cache.
const CACHE_LINE: u64 = 64;

pub(super) struct Footprints<'c> {
    table: &'c FunctionTable<'c>,
    /// The widest that a function is taken to have, unless the padding before it shows a wider one.
    usual_alignment: u64,
}

impl<'c> Footprints<'c> {
    pub fn new(table: &'c FunctionTable<'c>) -> Self {
        let default = table.image.arch().function_alignment();
        let mut starts = table.functions.iter().map(|it| it.address);
        let has_wider = starts.any(|it| alignment_shown(table, it) > default);
        Self {
            table,
            usual_alignment: if has_wider { CACHE_LINE } else { default },
        }
    }

    pub fn of(&self, group: &Group, samples: f64) -> Item {
        let mut item = Item {
            samples,
            ..Item::default()
        };
        for member in &group.members {
            self.add(member, &mut item);
        }
        // A function that may stay where it is spares nobody a veneer.
        if group.ownership == Ownership::Own {
            item.entries = group.members.iter().map(|it| it.start).collect();
        }
        let entries: FxHashSet<_> = item.entries.iter().collect();
        item.targets.retain(|it| !entries.contains(it));
        item.targets.sort_unstable();
        item.targets.dedup();
        item
    }

    fn add(&self, function: &Range<u64>, item: &mut Item) {
        let image = self.table.image;
        let code = image.bytes_at(function.clone());
        // A debug file has the sizes of the code without its bytes.
        let size = (function.end - function.start).min(u32::MAX.into());
        let mut bytes = size + image.arch().literal_bytes(code);
        let branches = Code::new(image).map(|it| it.branches(function.clone()));
        for branch in branches.into_iter().flatten() {
            let (Flow::Call(Some(target)) | Flow::Jump(Some(target))) = branch.flow else {
                continue;
            };
            match image.arch().far_call() {
                _ if function.contains(&target) => {}
                FarCall::Unchanged => {}
                FarCall::Unrelaxed { bytes: long } => {
                    bytes += long.saturating_sub(branch.end - branch.site);
                }
                FarCall::Veneer { .. } => item.targets.push(target),
            }
        }
        item.bytes += bytes.next_multiple_of(WORD) + self.alignment(function.start) - WORD;
    }

    /// An image does not keep a function's alignment, but its address is a multiple of that.
    fn alignment(&self, address: u64) -> u64 {
        let widest = (self.usual_alignment).max(alignment_shown(self.table, address));
        (1 << (address | widest).trailing_zeros()).max(WORD)
    }
}

/// The least alignment that explains the padding before the function at `address`.
fn alignment_shown(table: &FunctionTable<'_>, address: u64) -> u64 {
    const WIDEST: u64 = 4096;
    let before = &table.extents[..table.extents.partition_point(|it| it.0.start < address)];
    // The table gives the code between functions to a row for its section.
    let previous = (before.iter().rev().take(2)).find(|it| table[it.1].kind == Kind::Function);
    let gap = previous.map(|it| it.0.end.min(address)..address);
    let padding =
        gap.filter(|it| it.end - it.start < WIDEST && table.image.arch().could_be_padding(it));
    padding.map_or(1, |it| (it.end - it.start + 1).next_power_of_two())
}

/// The addresses of the functions at either end of a branch that may not link once one has moved.
pub(super) fn pinned(code: &ModuleCode<'_>) -> FxHashSet<u64> {
    let FarCall::Unrelaxed { .. } = code.table.image.arch().far_call() else {
        return FxHashSet::default();
    };
    let sites = code.sites().iter();
    let in_assembly = sites.filter(|it| code.debug.is_assembly(it.address));
    let ends = in_assembly.flat_map(|it| [it.caller, it.callee]);
    ends.map(|id| code.table[id].address).collect()
}

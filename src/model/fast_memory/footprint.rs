//! The most that functions take once they are far from the rest of the code.
//!
//! A function is charged the most padding that its present address allows: up to 64 bytes, or more if
//! the padding before it shows a wider alignment. Each target outside the region costs a veneer: 16
//! bytes on ARM, 32 on PowerPC and 24 on AArch64, where GNU ld may round the veneers up to 4 KiB. On
//! RISC-V each call grows to 8 bytes instead. Xtensa's literals cost 4 bytes for each byte that could
//! start an `l32r`, and 7 for each that could start a call.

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
/// No function is taken to need a wider alignment, unless the padding before it shows one.
const CACHE_LINE: u64 = 64;

pub(super) fn of(group: &Group, samples: f64, table: &FunctionTable<'_>) -> Item {
    let mut item = Item {
        samples,
        ..Item::default()
    };
    for member in &group.members {
        add(member, table, &mut item);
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

fn add(function: &Range<u64>, table: &FunctionTable<'_>, item: &mut Item) {
    let (image, arch) = (table.image, table.image.arch());
    // A damaged symbol may have any size, and the sums must not overflow.
    let size = (function.end - function.start).min(u32::MAX.into());
    let mut bytes = size + arch.literal_bytes(image.bytes_at(function.clone()));
    let branches = Code::new(image).map(|it| it.branches(function.clone()));
    for branch in branches.into_iter().flatten() {
        let (Flow::Call(Some(target)) | Flow::Jump(Some(target))) = branch.flow else {
            continue;
        };
        match arch.far_call() {
            _ if function.contains(&target) => {}
            FarCall::Unchanged => {}
            FarCall::Veneer { .. } => item.targets.push(target),
            FarCall::Unrelaxed { bytes: long } => {
                bytes += long.saturating_sub(branch.end - branch.site);
            }
        }
    }
    item.bytes += bytes.next_multiple_of(WORD) + alignment(table, function.start) - WORD;
}

/// The widest that the function at `address` may need. An image does not keep that, but the address
/// is a multiple of it.
fn alignment(table: &FunctionTable<'_>, address: u64) -> u64 {
    let widest = CACHE_LINE.max(alignment_shown(table, address));
    (1 << (address | widest).trailing_zeros()).max(WORD)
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

//! What the call instructions in a caller bucket say about who made a call.

use std::cell::OnceCell;
use std::ops::Range;

use object::Architecture;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::landmarks::{is_mcount, stem};
use crate::analysis::table::{FunctionId, Table};
use crate::gmon::Profile;
use crate::image::decode::{Decoder, Flow, Instruction};
use crate::image::plt::{Import, Plt};
use crate::ranges;

/// Code is decoded in pieces of this size, so that only its calls are kept.
const PIECE: u64 = 64 << 10;
/// The most bytes in an instruction, on any machine.
const LONGEST_INSTRUCTION: u64 = 16;

/// How well a call instruction explains an arc, from worst to best.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Evidence {
    None,
    /// It calls a library, which could have jumped back.
    CallsOutside,
    /// It calls another function, which could have ended in a jump to the callee.
    CallsOther,
    CallsIndirectly,
    CallsCallee,
}

#[derive(Clone, Copy)]
enum Target {
    Row(FunctionId),
    Outside,
    Indirect,
}

struct Site {
    returns_to: u64,
    target: Target,
}

/// Decodes nothing until it is asked, and then each extent once.
pub(super) struct CallSites<'t, 'a> {
    table: &'t Table<'a>,
    profile: &'t Profile,
    reader: OnceCell<Option<Reader<'t, 'a>>>,
    by_extent: FxHashMap<u64, Vec<Site>>,
}

impl<'t, 'a> CallSites<'t, 'a> {
    pub fn new(table: &'t Table<'a>, profile: &'t Profile) -> Self {
        Self {
            table,
            profile,
            reader: OnceCell::new(),
            by_extent: FxHashMap::default(),
        }
    }

    /// The best that the calls in `extent` which return into `bucket` offer for a call of `callee`.
    pub fn evidence(
        &mut self,
        extent: &Range<u64>,
        bucket: &Range<u64>,
        callee: FunctionId,
    ) -> Evidence {
        let table = self.table;
        let Some(reader) = self.reader.get_or_init(|| Reader::new(table, self.profile)) else {
            return Evidence::None;
        };
        let sites = (self.by_extent.entry(extent.start)).or_insert_with(|| reader.sites(extent));
        let from_bucket = &sites[sites.partition_point(|site| site.returns_to < bucket.start)..];
        let in_bucket = (from_bucket.iter()).take_while(|site| site.returns_to < bucket.end);
        let evidence = in_bucket.map(|site| match site.target {
            Target::Row(row) if row == callee => Evidence::CallsCallee,
            Target::Row(row) if is_veneer_for(&table[row].name, &table[callee].name) => {
                Evidence::CallsCallee
            }
            Target::Row(_) => Evidence::CallsOther,
            Target::Outside => Evidence::CallsOutside,
            Target::Indirect => Evidence::CallsIndirectly,
        });
        evidence.max().unwrap_or(Evidence::None)
    }
}

struct Reader<'t, 'a> {
    table: &'t Table<'a>,
    decoder: Decoder<'a>,
    plt: Plt<'a>,
    /// Where calls of `mcount` return. They are the callees' addresses in the arcs.
    after_mcount: FxHashSet<u64>,
}

impl<'t, 'a> Reader<'t, 'a> {
    fn new(table: &'t Table<'a>, profile: &Profile) -> Option<Self> {
        let image = table.image;
        let is_arm = image.machine() == Architecture::Arm;
        // A listing does not say which code is Thumb, and misread code is full of calls.
        if is_arm && image.has_listing() {
            return None;
        }
        let callees = profile.arcs.iter().map(|arc| arc.to & !u64::from(is_arm));
        Some(Self {
            table,
            decoder: Decoder::new(image)?,
            plt: Plt::of(image),
            after_mcount: callees.collect(),
        })
    }

    fn sites(&self, extent: &Range<u64>) -> Vec<Site> {
        let mut sites = Vec::new();
        let mut start = extent.start;
        while start < extent.end {
            let end = start.saturating_add(PIECE).min(extent.end);
            let mut piece = self.decoder.decode(start..end);
            if end < extent.end {
                // The last one may have been cut in two. The next piece takes it up again.
                piece.retain(|instruction| instruction.address < end - LONGEST_INSTRUCTION);
            }
            start = piece.last().map_or(extent.end, Instruction::end);
            sites.extend(piece.iter().filter_map(|each| self.site(each)));
        }
        sites
    }

    /// `None` for what is no call, and for the profiler's own.
    fn site(&self, instruction: &Instruction<'_>) -> Option<Site> {
        let Flow::Call(address) = instruction.flow else {
            return None;
        };
        let returns_to = instruction.end();
        let import = match address {
            Some(address) => ranges::holding(&self.plt.stubs, address),
            None => (self.slot_of(instruction)).and_then(|slot| self.plt.slots.get(&slot)),
        };
        let (address, name) = match import {
            Some(&Import::Named { name, definition }) => (definition, Some(name)),
            Some(Import::Resolved(_)) => (None, None),
            None => (address, None),
        };
        let row = address.and_then(|address| self.table.owner(address));
        let name = name.or(row.map(|row| &*self.table[row].name));
        if name.map(stem).is_some_and(is_mcount) || self.after_mcount.contains(&returns_to) {
            return None;
        }
        let target = match (row, name) {
            (Some(row), _) => Target::Row(row),
            (None, Some(_)) => Target::Outside,
            (None, None) => Target::Indirect,
        };
        Some(Site { returns_to, target })
    }

    /// The slot of x86-64's `call *slot(%rip)`, which `-fno-plt` puts in place of a stub.
    fn slot_of(&self, call: &Instruction<'_>) -> Option<u64> {
        let (Architecture::X86_64, &[0xff, 0x15, a, b, c, d]) =
            (self.table.image.machine(), call.bytes)
        else {
            return None;
        };
        (call.end()).checked_add_signed(i32::from_le_bytes([a, b, c, d]).into())
    }
}

/// Linkers name the veneer for a far call, or for a change of instruction set, after its target.
fn is_veneer_for(name: &[u8], function: &[u8]) -> bool {
    let Some(name) = name.strip_prefix(b"__") else {
        return false;
    };
    let by_gnu_ld = name.strip_prefix(function);
    let by_lld = name.strip_suffix(function);
    matches!(by_gnu_ld, Some(b"_veneer" | b"_from_arm" | b"_from_thumb"))
        || by_lld.is_some_and(|kind| kind.ends_with(b"Thunk_"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_veneer_stands_for_the_function_in_its_name_alone() {
        for name in ["__f_veneer", "__f_from_thumb", "__ThumbV7PILongThunk_f"] {
            assert!(is_veneer_for(name.as_bytes(), b"f"), "{name}");
        }
        for name in ["__f", "f_veneer", "__f_g_veneer", "__AArch64ADRPThunk_g_f"] {
            assert!(!is_veneer_for(name.as_bytes(), b"f"), "{name}");
        }
    }
}

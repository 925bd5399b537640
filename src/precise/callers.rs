//! Finds the two ends of each arc.
//!
//! Profilers round a return address down to the start of a bucket: twice the size of a pointer in glibc
//! and NuttX, 8 bytes in ESP-IDF and 4 in MinGW. The rounded address can lie in the previous function,
//! and the return address of a function's last instruction lies in the next one. If a bucket touches
//! several functions, the caller is the one with the best call that returns into the bucket. A direct
//! call of the callee is best, also through a PLT stub or a veneer. An indirect call comes next, and
//! then a call of another function, which may have ended in a jump to the callee. In a tie, and on
//! machines whose calls cannot be decoded, the function that holds most of the bucket is the caller.

use std::ops::Range;

use super::call_sites::CallSites;
use super::{inlined_landings, is_named};
use crate::base::{lookup, ranges};
use crate::gmon::{Arc, Producer, Profile};
use crate::precise::producer::is_rewritten_by_gnu;
use crate::program::table::{Call, FunctionId, FunctionTable, Kind};

/// A shorter gap between functions is padding. A longer one may be code that has lost its name.
const SHORTEST_NAMELESS_CODE: u64 = 16;

/// One call for each arc, in the profile's order. A caller outside the image is `<unknown>`.
/// An arc that counts the entries into inlined code has none.
pub(crate) fn calls(table: &FunctionTable<'_>, profile: &Profile) -> Vec<Option<Call>> {
    each_arc(table, profile, |_, _, call| call)
}

/// [`calls`], each with a byte of every instruction that may have made it, or else of its caller.
/// A caller outside the image has none.
pub(crate) fn calls_with_sites(
    table: &FunctionTable<'_>,
    profile: &Profile,
) -> Vec<Option<(Call, Vec<u64>)>> {
    each_arc(table, profile, |ends, arc, call| {
        let caller = &table[call.caller];
        if caller.kind == Kind::Unknown {
            return (call, Vec::new());
        }
        let sites = ends.sites(arc, &call);
        (call, sites.unwrap_or_else(|| vec![caller.address]))
    })
}

fn each_arc<T>(
    table: &FunctionTable<'_>,
    profile: &Profile,
    find: impl Fn(&mut Resolver<'_, '_>, &Arc, Call) -> T,
) -> Vec<Option<T>> {
    if profile.arcs.is_empty() {
        return Vec::new();
    }
    let mut ends = Resolver {
        table,
        callees: table.callees(),
        bucket: Producer::of(table.image, profile).caller_bucket(table, profile),
        sites: CallSites::new(table, profile),
    };
    let targets = profile.arcs.iter().map(|arc| arc.to);
    let callees = lookup::in_order(targets, |to| {
        ends.callee(table.image.arch().code_address(to))
    });
    let inlined = inlined_landings(table, profile);
    let found = profile.arcs.iter().zip(callees).map(|(arc, callee)| {
        let call = (!inlined.contains(&arc.to)).then(|| ends.call(arc, callee))?;
        Some(find(&mut ends, arc, call))
    });
    found.collect()
}

struct Resolver<'t, 'a> {
    table: &'t FunctionTable<'a>,
    callees: Vec<Option<FunctionId>>,
    bucket: u64,
    sites: CallSites<'t, 'a>,
}

impl Resolver<'_, '_> {
    fn call(&mut self, arc: &Arc, callee: FunctionId) -> Call {
        let caller = match arc.from {
            0 => self.unknown(),
            _ => self.caller(arc, self.bucket_of(arc), callee),
        };
        Call {
            caller,
            callee,
            count: arc.count,
        }
    }

    fn bucket_of(&self, arc: &Arc) -> Range<u64> {
        let from = self.table.image.arch().code_address(arc.from);
        from..from.saturating_add(self.bucket)
    }

    fn sites(&mut self, arc: &Arc, call: &Call) -> Option<Vec<u64>> {
        let (table, bucket) = (self.table, self.bucket_of(arc));
        let reach = bucket.start.saturating_sub(1)..bucket.end;
        let mut extents = ranges::overlapping(&table.extents, &reach).iter();
        let (extent, _) = extents.find(|(_, id)| *id == call.caller)?;
        let mut sites = self.sites.sites(extent, &bucket, call.callee);
        sites.extend(sites.is_empty().then_some(bucket.start));
        for site in &mut sites {
            *site = site.saturating_sub(1).clamp(extent.start, extent.end - 1);
        }
        Some(sites)
    }

    fn unknown(&self) -> FunctionId {
        FunctionId::at(self.table.len() - 1)
    }

    fn owner(&self, address: u64) -> FunctionId {
        self.table.owner(address).unwrap_or(self.unknown())
    }

    /// `address` follows the call of `mcount`, which can be all that a function holds.
    fn callee(&self, address: u64) -> FunctionId {
        let mut row = self.owner(address);
        if !is_named(&self.table[row]) {
            let before = self.owner(address.saturating_sub(1));
            if is_named(&self.table[before]) {
                row = before;
            }
        }
        self.callees[row].unwrap_or(row)
    }

    /// The call returned to somewhere in `bucket`, so its own last byte may lie just before it.
    fn caller(&mut self, arc: &Arc, bucket: Range<u64>, callee: FunctionId) -> FunctionId {
        let table = self.table;
        let reach = bucket.start.saturating_sub(1)..bucket.end;
        let extents = ranges::overlapping(&table.extents, &reach);
        let candidates = extents.iter().filter(|(extent, id)| match table[*id].kind {
            Kind::Unknown => false,
            Kind::Section => extent.end - extent.start >= SHORTEST_NAMELESS_CODE,
            _ => true,
        });
        let bytes_in_bucket = |extent| {
            let part = ranges::intersection(extent, &bucket);
            part.end.saturating_sub(part.start)
        };
        if let [(_, only)] = extents {
            return *only;
        }
        if is_rewritten_by_gnu(table, arc) {
            return self.owner(bucket.start);
        }
        let mut first_two = candidates.clone().map(|&(_, id)| id);
        if let (only, None) = (first_two.next(), first_two.next()) {
            return only.unwrap_or(self.owner(bucket.start));
        }
        // Of equals the last is taken, so going backwards favours the owner of the recorded address.
        let best = candidates.rev().max_by_key(|(extent, id)| {
            let bytes = bytes_in_bucket(extent);
            let evidence = self.sites.evidence(extent, &bucket, callee);
            (evidence, bytes > 0, is_named(&table[*id]), bytes)
        });
        best.map_or(self.unknown(), |&(_, id)| id)
    }
}

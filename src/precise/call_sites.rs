//! What the call instructions in a caller bucket say about who made a call.

use std::cell::OnceCell;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::ranges;
use crate::gmon::Profile;
use crate::image::arch::Flow;
use crate::image::code::{Branch, Code};
use crate::image::known_symbols::{behind_veneer, is_mcount, stem};
use crate::image::plt::{Import, Plt};
use crate::program::table::{FunctionId, FunctionTable};

/// How well a call instruction explains an arc, from worst to best.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fit {
    None,
    /// It calls a library, which could have jumped back.
    CallsOutside,
    /// It calls another function, which could have ended in a jump to the callee.
    CallsOther,
    CallsIndirectly,
    CallsCallee,
}

#[derive(Clone, Copy)]
enum Callee {
    Row(FunctionId),
    Outside,
    Indirect,
}

struct DecodedCall {
    returns_to: u64,
    target: Callee,
}

/// Reads nothing until it is asked, and then each extent once.
pub(super) struct CallSites<'t, 'a> {
    table: &'t FunctionTable<'a>,
    profile: &'t Profile,
    reader: OnceCell<Option<CallDecoder<'t, 'a>>>,
    by_extent: FxHashMap<u64, Vec<DecodedCall>>,
}

impl<'t, 'a> CallSites<'t, 'a> {
    pub fn new(table: &'t FunctionTable<'a>, profile: &'t Profile) -> Self {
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
    ) -> Fit {
        let fits = self.fits(extent, bucket, callee).into_iter();
        fits.map(|(fit, _)| fit).max().unwrap_or(Fit::None)
    }

    /// Where the calls that offer [`Self::evidence`] return to. The profiler counted them together.
    pub fn sites(
        &mut self,
        extent: &Range<u64>,
        bucket: &Range<u64>,
        callee: FunctionId,
    ) -> Vec<u64> {
        let fits = self.fits(extent, bucket, callee);
        let best = fits.iter().map(|&(fit, _)| fit).max();
        let equals = fits.into_iter().filter(|&(fit, _)| Some(fit) == best);
        equals.map(|(_, returns_to)| returns_to).collect()
    }

    /// For each call that returns into `bucket`: how well it fits, and where it returns to.
    fn fits(
        &mut self,
        extent: &Range<u64>,
        bucket: &Range<u64>,
        callee: FunctionId,
    ) -> Vec<(Fit, u64)> {
        let table = self.table;
        let reader = self
            .reader
            .get_or_init(|| CallDecoder::new(table, self.profile));
        let Some(reader) = reader else {
            return Vec::new();
        };
        let sites = (self.by_extent.entry(extent.start)).or_insert_with(|| reader.sites(extent));
        let from_bucket = &sites[sites.partition_point(|site| site.returns_to < bucket.start)..];
        let in_bucket = (from_bucket.iter()).take_while(|site| site.returns_to < bucket.end);
        let evidence = |site: &DecodedCall| match site.target {
            Callee::Row(row) if row == callee => Fit::CallsCallee,
            Callee::Row(row) if behind_veneer(&table[row].name) == Some(&table[callee].name) => {
                Fit::CallsCallee
            }
            Callee::Row(_) => Fit::CallsOther,
            Callee::Outside => Fit::CallsOutside,
            Callee::Indirect => Fit::CallsIndirectly,
        };
        in_bucket
            .map(|site| (evidence(site), site.returns_to))
            .collect()
    }
}

struct CallDecoder<'t, 'a> {
    table: &'t FunctionTable<'a>,
    code: Code<'a>,
    plt: Plt<'a>,
    /// Where calls of `mcount` return. They are the callees' addresses in the arcs.
    after_mcount: FxHashSet<u64>,
}

impl<'t, 'a> CallDecoder<'t, 'a> {
    fn new(table: &'t FunctionTable<'a>, profile: &Profile) -> Option<Self> {
        let image = table.image;
        let callees = (profile.arcs.iter()).map(|arc| image.arch().code_address(arc.to));
        Some(Self {
            table,
            code: Code::new(image)?,
            plt: Plt::of(image),
            after_mcount: callees.collect(),
        })
    }

    fn sites(&self, extent: &Range<u64>) -> Vec<DecodedCall> {
        let branches = self.code.branches(extent.clone());
        branches.iter().filter_map(|it| self.site(it)).collect()
    }

    /// `None` for what is no call, and for the profiler's own.
    fn site(&self, branch: &Branch) -> Option<DecodedCall> {
        let Flow::Call(address) = branch.flow else {
            return None;
        };
        let returns_to = branch.end;
        let import = match address {
            Some(address) => ranges::holding(&self.plt.stubs, address),
            None => (self.code.slot_of(branch)).and_then(|slot| self.plt.slots.get(&slot)),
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
            (Some(row), _) => Callee::Row(row),
            (None, Some(_)) => Callee::Outside,
            (None, None) => Callee::Indirect,
        };
        Some(DecodedCall { returns_to, target })
    }
}

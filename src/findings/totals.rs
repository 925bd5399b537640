//! A profile's samples and calls by function, worked out once for all checks.

use std::cell::OnceCell;

use super::Case;
use crate::base::ranges;
use crate::image::arch::Flow;
use crate::image::code::Code;
use crate::image::known_symbols::stem;
use crate::image::plt::{Import, Plt};
use crate::precise::Share;
use crate::precise::profiler::is_counter;
use crate::program::table::{FunctionId, FunctionTable, Kind};

/// The samples and calls of each function.
pub(super) struct Totals<'s> {
    pub case: &'s Case<'s>,
    /// This and `shares` are those of precise attribution.
    pub functions: &'s FunctionTable<'s>,
    pub shares: &'s [Share],
    /// The samples of each function, and its calls.
    pub samples: Vec<f64>,
    pub calls: Vec<u64>,
    /// For each arc.
    pub callees: Vec<FunctionId>,
    /// The bytes that share one caller address.
    pub bucket: u64,
    callers: OnceCell<Vec<FunctionId>>,
    plt: OnceCell<Plt<'s>>,
}

impl<'s> Totals<'s> {
    pub fn new(case: &'s Case<'s>, functions: &'s FunctionTable<'s>, shares: &'s [Share]) -> Self {
        let arcs = &case.profile.arcs;
        let callees = owners(functions, arcs.iter().map(|arc| arc.to));
        let (mut samples, mut calls) = (vec![0.0; functions.len()], vec![0_u64; functions.len()]);
        for share in shares {
            samples[share.function] += share.samples;
        }
        for (arc, &callee) in arcs.iter().zip(&callees) {
            calls[callee] = calls[callee].saturating_add(arc.count);
        }
        Self {
            case,
            functions,
            shares,
            samples,
            calls,
            callees,
            bucket: case.producer.caller_bucket(functions, case.profile),
            callers: OnceCell::new(),
            plt: OnceCell::new(),
        }
    }

    /// For each arc, the owner of its rounded address. That is quick, and seldom the wrong one.
    pub fn callers(&self) -> &[FunctionId] {
        let arcs = self.case.profile.arcs.iter();
        (self.callers).get_or_init(|| owners(self.functions, arcs.map(|arc| arc.from)))
    }

    /// The rows that are the image's own functions.
    pub fn ids(&self) -> impl Iterator<Item = FunctionId> + Clone {
        (self.functions.ids()).filter(|&id| self.functions[id].kind == Kind::Function)
    }

    /// The shares of each bin that holds samples.
    pub fn bins(&self) -> impl Iterator<Item = &'s [Share]> + Clone + use<'s> {
        self.shares.chunk_by(|a, b| a.bin == b.bin)
    }

    /// The samples of the shares that pass `test`, and the hottest of those.
    pub fn samples_where(&self, test: impl Fn(&Share) -> bool) -> Option<(f64, &'s Share)> {
        let found = self.shares.iter().filter(|share| test(share));
        let samples = found.clone().map(|share| share.samples).sum();
        Some((
            samples,
            found.max_by(|a, b| a.samples.total_cmp(&b.samples))?,
        ))
    }

    /// The [stems](stem) of the functions that the code of `id` calls or jumps to by name.
    pub fn names_called_by(&self, id: FunctionId) -> impl Iterator<Item = &'s [u8]> {
        let (functions, image) = (self.functions, self.case.image);
        // Sizes may overlap, but extents do not.
        let entry = functions[id].address;
        let extents = ranges::overlapping(&functions.extents, &(entry..entry.saturating_add(1)));
        let extent = extents
            .first()
            .filter(|_| functions[id].kind == Kind::Function);
        let code = extent.and_then(|(extent, _)| Some((Code::new(image)?, extent.clone())));
        let branches = code.into_iter().flat_map(|(code, extent)| {
            let branches = code.branches(extent).into_iter();
            branches.map(move |branch| (code, branch))
        });
        let names = branches.filter_map(move |(code, branch)| match branch.flow {
            Flow::Call(Some(target)) | Flow::Jump(Some(target)) => {
                let callee = functions.owner(target).filter(|&callee| callee != id)?;
                Some(&*functions[callee].name)
            }
            _ => {
                let slot = code.slot_of(&branch)?;
                match self.plt.get_or_init(|| Plt::of(image)).slots.get(&slot)? {
                    Import::Named { name, .. } => Some(*name),
                    Import::Resolved(_) => None,
                }
            }
        });
        names.map(stem)
    }

    /// Whether `id` was compiled with `-pg`.
    pub fn counts_its_calls(&self, id: FunctionId) -> bool {
        self.names_called_by(id).any(is_counter)
    }
}

/// The last row of a precise table is `<unknown>`.
fn owners(functions: &FunctionTable<'_>, addresses: impl Iterator<Item = u64>) -> Vec<FunctionId> {
    let unknown = FunctionId::at(functions.len() - 1);
    addresses
        .map(|address| functions.owner(address).unwrap_or(unknown))
        .collect()
}

pub(super) fn total(shares: &[Share]) -> f64 {
    shares.iter().map(|share| share.samples).sum()
}

//! The orders in which rows are listed, and the numbers of the call graph's entries.

use std::cmp::Reverse;
use std::ptr;

use rayon::prelude::*;

use crate::gnu::Analysis;
use crate::gnu::propagate::{Costs, Propagated};
use crate::program::table::FunctionId;

/// An entry of the call graph. A cycle is an index into the analysis's cycles.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Entry {
    Function(FunctionId),
    Cycle(u32),
}

impl Entry {
    pub fn function(self) -> Option<FunctionId> {
        match self {
            Self::Function(id) => Some(id),
            Self::Cycle(_) => None,
        }
    }

    pub fn cost(self, costs: &Costs) -> &Propagated {
        match self {
            Self::Function(id) => &costs.functions[id],
            Self::Cycle(index) => &costs.cycles[index as usize].cost,
        }
    }
}

pub(super) struct Orders {
    /// Every row by raw name, then by address. The other orders break their ties by this one.
    pub by_name: Vec<FunctionId>,
    /// Entry number 1 comes first. Empty if there is no call graph.
    pub entries: Vec<Entry>,
    /// Each row's entry number, or zero.
    pub function_numbers: Vec<u32>,
    pub cycle_numbers: Vec<u32>,
}

impl Orders {
    pub fn new(analysis: &Analysis<'_>) -> Self {
        let (table, costs) = (&analysis.table, &analysis.costs);
        let by_name = by_name(analysis);
        let entries = if analysis.profile.has_arcs {
            by_total_time(analysis, &by_name)
        } else {
            Vec::new()
        };

        let mut function_numbers = vec![0; table.len()];
        let mut cycle_numbers = vec![0; costs.cycles.len()];
        for (entry, number) in entries.iter().zip(1..) {
            match *entry {
                Entry::Function(id) => function_numbers[id] = number,
                Entry::Cycle(index) => cycle_numbers[index as usize] = number,
            }
        }
        Self {
            by_name,
            entries,
            function_numbers,
            cycle_numbers,
        }
    }
}

fn by_name(analysis: &Analysis<'_>) -> Vec<FunctionId> {
    let name = |id: FunctionId| &*analysis.table[id].name;
    let rows: Vec<_> = analysis.listed_rows().collect();
    // With -l, neighbours mostly share their function's name, and one can stand for them all.
    let runs = rows.chunk_by(|&a, &b| ptr::eq(name(a), name(b)));
    let mut runs: Vec<_> = runs.map(|run| (name(run[0]), run)).collect();
    runs.par_sort_by_key(|&(name, _)| name);
    runs.into_iter().flat_map(|(_, run)| run).copied().collect()
}

/// At equal time cycles come first, then the rows with no leading underscore, each by calls.
fn by_total_time(analysis: &Analysis<'_>, by_name: &[FunctionId]) -> Vec<Entry> {
    let cycles = (0..analysis.costs.cycles.len() as u32).map(Entry::Cycle);
    let functions = by_name.iter().copied().map(Entry::Function);
    let mut entries: Vec<_> = cycles.chain(functions).collect();
    entries.par_sort_by_cached_key(|entry| {
        let cost = entry.cost(&analysis.costs);
        let tie = |id| {
            (
                analysis.table[id].name.starts_with(b"_"),
                Reverse(cost.calls),
            )
        };
        (most_first(cost.weighted_total()), entry.function().map(tie))
    });
    entries
}

/// A sort key. Times are never negative, so their bits order as they do.
pub(super) fn most_first(samples: f64) -> Reverse<u64> {
    Reverse(samples.to_bits())
}

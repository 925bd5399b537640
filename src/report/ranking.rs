//! The orders in which rows are listed, and the numbers of the call graph's entries.

use std::cmp::Reverse;

use crate::analysis::Analysis;
use crate::analysis::table::FunctionId;

/// An entry of the call graph. A cycle is an index into the analysis's cycles.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Entry {
    Function(FunctionId),
    Cycle(u32),
}

pub(super) struct Ranking {
    /// Every row by raw name, then by address. The other orders break their ties by this one.
    pub by_name: Vec<FunctionId>,
    /// Entry number 1 comes first. Empty if there is no call graph.
    pub entries: Vec<Entry>,
    /// Each row's entry number, or zero.
    pub function_numbers: Vec<u32>,
    pub cycle_numbers: Vec<u32>,
}

impl Ranking {
    pub fn new(analysis: &Analysis<'_>) -> Self {
        let (table, costs) = (&analysis.table, &analysis.costs);
        let mut by_name: Vec<_> = table.ids().collect();
        by_name.sort_by_key(|&id| &*table[id].name);

        let mut entries = Vec::new();
        if analysis.profile.has_arcs {
            entries.extend((0..costs.cycles.len() as u32).map(Entry::Cycle));
            entries.extend(by_name.iter().copied().map(Entry::Function));
        }
        // At equal time cycles come first, and names with a leading underscore last.
        entries.sort_by_cached_key(|&entry| match entry {
            Entry::Cycle(index) => (
                most_first(costs.cycles[index as usize].cost.weighted_total()),
                0,
                Reverse(0),
            ),
            Entry::Function(id) => {
                let (cost, is_internal) = (&costs.functions[id], table[id].name.starts_with(b"_"));
                (
                    most_first(cost.weighted_total()),
                    1 + u8::from(is_internal),
                    Reverse(cost.calls),
                )
            }
        });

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

/// A sort key. Times are never negative, so their bits order as they do.
pub(super) fn most_first(samples: f64) -> Reverse<u64> {
    Reverse(samples.to_bits())
}

//! The orders in which rows are listed, and the numbers of the call graph's entries.

use std::cmp::Reverse;

use super::name_order;
use crate::analysis::Analysis;
use crate::analysis::propagate::{Cost, Costs};
use crate::analysis::table::FunctionId;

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

    pub fn cost(self, costs: &Costs) -> &Cost {
        match self {
            Self::Function(id) => &costs.functions[id],
            Self::Cycle(index) => &costs.cycles[index as usize].cost,
        }
    }
}

pub(super) struct Ranking {
    /// Every row by raw name, then by address. The other orders break their ties by this one.
    pub by_name: Vec<FunctionId>,
    /// Entry number 1 comes first. Empty if there is no call graph.
    pub entries: Vec<Entry>,
    /// Each row's entry number, or zero.
    pub function_numbers: Vec<u32>,
    pub cycle_numbers: Vec<u32>,
    /// The rows with neither time nor calls, which are most. It saves looking each one up.
    pub is_idle: Vec<bool>,
}

impl Ranking {
    pub fn new(analysis: &Analysis<'_>) -> Self {
        let (table, costs) = (&analysis.table, &analysis.costs);
        let by_name = name_order::sort(table, analysis.listed_rows());
        let is_idle =
            |cost: &Cost| cost.own == 0.0 && cost.children == 0.0 && cost.all_calls() == 0;
        let is_idle: Vec<_> = costs.functions.iter().map(is_idle).collect();
        let entries = if analysis.profile.has_arcs {
            by_total_time(analysis, &by_name, &is_idle)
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
            is_idle,
        }
    }
}

/// At equal time cycles come first, then the rows with no leading underscore, each by calls.
fn by_total_time(analysis: &Analysis<'_>, by_name: &[FunctionId], is_idle: &[bool]) -> Vec<Entry> {
    let start_of =
        |byte| by_name.partition_point(|&id| analysis.table[id].name.first() < Some(&byte));
    let internal = start_of(b'_')..start_of(b'_' + 1);
    let (costs, no_cost) = (&analysis.costs, Cost::default());
    let cycles = (costs.cycles.iter().zip(0..)).map(|(cycle, index)| {
        (
            (most_first(cycle.cost.weighted_total()), 0, Reverse(0)),
            Entry::Cycle(index),
        )
    });
    let functions = by_name.iter().enumerate().map(|(place, &id)| {
        let cost = if is_idle[id.index()] {
            &no_cost
        } else {
            &costs.functions[id]
        };
        let class = 1 + u8::from(internal.contains(&place));
        (
            (
                most_first(cost.weighted_total()),
                class,
                Reverse(cost.calls),
            ),
            Entry::Function(id),
        )
    });
    // Rows with neither time nor calls end each class as they are, and need no sorting.
    let idle_key = |class| (most_first(0.0), class, Reverse(0));
    let (mut keyed, mut idle) = (Vec::from_iter(cycles), [Vec::new(), Vec::new()]);
    for (key @ (_, class, _), entry) in functions {
        if key == idle_key(class) {
            idle[usize::from(class - 1)].push(entry);
        } else {
            keyed.push((key, entry));
        }
    }
    keyed.sort_by_key(|&(key, _)| key);
    let (first, second) = keyed.split_at(keyed.partition_point(|&(key, _)| key <= idle_key(1)));
    let ([idle_first, idle_second], entry) = (idle, |&(_, entry): &(_, Entry)| entry);
    let first = first.iter().map(entry).chain(idle_first);
    first
        .chain(second.iter().map(entry))
        .chain(idle_second)
        .collect()
}

/// A sort key. Times are never negative, so their bits order as they do.
pub(super) fn most_first(samples: f64) -> Reverse<u64> {
    Reverse(samples.to_bits())
}

//! Functions with their costs, and the calls between them. Times are in samples.

use std::cmp::Reverse;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::naming;
use crate::base::ids::index;
use crate::base::numbers::tidy;
use crate::image::dwarf::Line;
use crate::modules::Modules;
use crate::program::names::Names;
use crate::program::places::{PlaceId, Places, Routine, RoutineId};
use crate::stacks::bounds::Bounds;
use crate::stacks::{Instance, Link, NodeId, ROOT, Stacks};

index! {
    /// A place in [`CostTable::rows`].
    RowId
}

#[derive(Debug, Clone)]
pub(crate) struct Row {
    pub routine: Arc<Routine>,
    /// The same in every table of one [`Samples`](super::Samples). `None` for the pruned rest.
    pub id: Option<RoutineId>,
    /// The name to show, which no other row has unless just one of the two is inlined.
    pub name: String,
    pub self_samples: f64,
    /// Its own samples and those of its edges. Within a cycle edges carry none, but a member has the
    /// time of those that can be reached only through it. It lies within `bounds`.
    pub total_samples: f64,
    /// Of all the time that it is on the stack.
    pub bounds: Bounds,
    /// From any caller, itself included. `None` if no call to it was counted.
    pub calls: Option<u64>,
    /// An index into [`CostTable::cycles`].
    pub cycle: Option<u32>,
}

/// All the calls from one function to another.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Edge {
    /// `None` for code outside the program, or for a hidden function that has no caller.
    pub caller: Option<RowId>,
    pub callee: RowId,
    /// `None` if none were counted.
    pub calls: Option<u64>,
    /// The caller's part of the callee's total, or of its cycle's. 0 in recursion.
    pub samples: f64,
    /// The call was not recorded, but the code has no other.
    pub is_inferred: bool,
    /// As [`Link::shares_counter`], for any of its sites.
    pub shares_counter: bool,
    /// Where the costliest of these calls are made.
    pub site: Option<PlaceId>,
}

/// Functions that call each other, and so are timed as one. It is shown as its index plus one.
#[derive(Debug, Clone, Default)]
pub(crate) struct Cycle {
    /// Hottest first.
    pub members: Vec<RowId>,
    pub total_samples: f64,
}

/// What a node of the stacks stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Vertex {
    Function(RowId),
    /// An index into [`CostTable::cycles`].
    Cycle(u32),
}

#[derive(Debug, Clone, Default)]
pub(crate) struct CostTable {
    /// By self samples, then calls, descending; then by address.
    pub rows: Vec<Row>,
    /// By caller, then callee.
    pub edges: Vec<Edge>,
    pub cycles: Vec<Cycle>,
    /// For each routine.
    pub(super) row_of: Vec<Option<RowId>>,
}

/// What a table is made from.
pub(super) struct Tally<'t> {
    pub stacks: &'t Stacks,
    /// For each node, the fraction of its time that counts for its function's total.
    pub outermost: &'t [f64],
    /// Those of a routine whose stacks come to this total.
    pub bounds: Box<dyn Fn(RoutineId, f64) -> Bounds + 't>,
    pub places: &'t Places,
    pub modules: &'t Modules,
    pub full_names: bool,
    pub is_measured: bool,
}

#[derive(Clone, Copy, Default)]
struct Cost {
    own: f64,
    total: f64,
    calls: Option<u64>,
    cycle: Option<u32>,
}

impl Tally<'_> {
    /// Without `inlined` rows, each symbol has all the code that it holds.
    pub fn table(&self, inlined: bool) -> CostTable {
        let routine_of = |function: Instance| {
            if inlined {
                function.routine
            } else {
                function.holder
            }
        };
        let costs = self.costs(routine_of);
        let costs = (0..)
            .map(RoutineId)
            .zip(costs)
            .filter_map(|(id, cost)| Some((id, cost?)));
        let mut costs: Vec<_> = costs
            .map(|(id, cost)| {
                (
                    id,
                    Cost {
                        own: tidy(cost.own),
                        ..cost
                    },
                )
            })
            .collect();
        costs.sort_by(|(_, a), (_, b)| b.own.total_cmp(&a.own).then(b.calls.cmp(&a.calls)));

        let mut table = CostTable {
            row_of: vec![None; self.places.routines.len()],
            ..CostTable::default()
        };
        for (
            id,
            Cost {
                own,
                total,
                calls,
                cycle,
            },
        ) in costs
        {
            let (row, routine, total) = (
                RowId::at(table.rows.len()),
                &self.places.routines[id],
                tidy(total),
            );
            table.row_of[id] = Some(row);
            if let Some(index) = cycle.map(|index| index as usize) {
                table
                    .cycles
                    .resize(table.cycles.len().max(index + 1), Cycle::default());
                table.cycles[index].members.push(row);
            }
            let bounds = (self.bounds)(id, total);
            table.rows.push(Row {
                routine: routine.clone(),
                id: Some(id),
                name: routine.names.shown(self.full_names).to_owned(),
                self_samples: own,
                total_samples: total.max(bounds.least).min(bounds.most),
                bounds,
                calls,
                cycle,
            });
        }
        for node in self
            .stacks
            .nodes
            .iter()
            .filter(|node| node.function.is_none())
        {
            if let Some(cycle) = node.cycle.and_then(|it| table.cycles.get_mut(it as usize)) {
                cycle.total_samples += node.total;
            }
        }
        naming::tell_apart(&mut table.rows, self.modules);
        table.edges = merged(self.calls(&table));
        table
    }

    fn costs(&self, routine_of: impl Fn(Instance) -> RoutineId) -> Vec<Option<Cost>> {
        let mut costs = vec![None::<Cost>; self.places.routines.len()];
        for (node, outermost) in self.stacks.nodes.iter().zip(self.outermost) {
            let Some(function) = node.function else {
                continue;
            };
            let cost = costs[routine_of(function)].get_or_insert_default();
            cost.own += node.own;
            if routine_of(function) == function.routine {
                cost.total += node.total * outermost;
                cost.cycle = node.cycle;
            }
        }
        for link in self.stacks.links.iter().chain(&self.stacks.loops) {
            if let Some(cost) = &mut costs[link.entry] {
                cost.calls = sum_of_calls(cost.calls, link.calls);
            }
        }
        costs
    }

    /// The edges between the rows of `table`, with one for each site.
    pub fn calls(&self, table: &CostTable) -> Vec<Edge> {
        let row = |node: NodeId| {
            let function = self.stacks.nodes[node].function?;
            table.row_of[function.routine].or(table.row_of[function.holder])
        };
        let edge = move |link: &Link| {
            let caller = match link.caller {
                ROOT => link.calls.map(|_| None)?,
                caller => Some(row(caller)?),
            };
            let callee = table.row_of[link.entry]?;
            let samples = self.stacks.samples_of(link) * self.outermost[link.callee.index()];
            Some(Edge {
                caller,
                callee,
                calls: link.calls,
                // Calls among the rows that were folded into one carry no time, as in any recursion.
                samples: if caller == Some(callee) { 0.0 } else { samples },
                is_inferred: link.is_inferred,
                shares_counter: link.shares_counter,
                site: link.site,
            })
        };
        // A link to a member says where it stands in its cycle, and its calls are among the loops.
        let links = self.stacks.links.iter();
        let calls = links.filter(|link| !self.stacks.nodes[link.callee].is_member());
        let (mut edges, mut positions) = (Vec::<Edge>::new(), FxHashMap::default());
        for edge in calls.chain(&self.stacks.loops).filter_map(edge) {
            // Measured stacks repeat each site on many paths, which would all have to be sorted.
            let known = self.is_measured.then(|| {
                *positions
                    .entry((edge.caller, edge.callee, edge.site))
                    .or_insert(edges.len())
            });
            match known.and_then(|at| edges.get_mut(at)) {
                Some(known) => known.add(&edge),
                None => edges.push(edge),
            }
        }
        edges
    }
}

impl Edge {
    pub fn add(&mut self, other: &Self) {
        self.calls = sum_of_calls(self.calls, other.calls);
        self.samples += other.samples;
        self.shares_counter |= other.shares_counter;
        self.is_inferred &= other.is_inferred;
    }
}

/// One edge for each pair of rows.
pub(super) fn merged(edges: Vec<Edge>) -> Vec<Edge> {
    merged_by(edges, |_| ())
}

/// One edge for each pair of rows and each `detail`.
pub(super) fn merged_by<Detail: Ord>(
    mut edges: Vec<Edge>,
    detail: impl Fn(&Edge) -> Detail,
) -> Vec<Edge> {
    let key = |edge: &Edge| (edge.caller, edge.callee, detail(edge));
    edges.sort_by_key(|edge| (key(edge), Reverse(edge.samples.to_bits())));
    edges.dedup_by(|repeat, kept| {
        let is_repeat = key(repeat) == key(kept);
        if is_repeat {
            kept.add(repeat);
        }
        is_repeat
    });
    edges
        .iter_mut()
        .for_each(|edge| edge.samples = tidy(edge.samples));
    edges
}

pub(crate) fn sum_of_calls(a: Option<u64>, b: Option<u64>) -> Option<u64> {
    a.into_iter().chain(b).reduce(u64::saturating_add)
}

impl CostTable {
    pub fn ids(
        &self,
    ) -> impl DoubleEndedIterator<Item = RowId> + ExactSizeIterator + Clone + use<> {
        (0..self.rows.len()).map(RowId::at)
    }

    /// `None` for a routine that has neither samples nor calls, or that is hidden.
    pub fn row_of(&self, routine: RoutineId) -> Option<RowId> {
        self.row_of[routine]
    }

    pub fn edges_from(&self, caller: Option<RowId>) -> &[Edge] {
        let from = &self.edges[self.edges.partition_point(|edge| edge.caller < caller)..];
        &from[..from.partition_point(|edge| edge.caller == caller)]
    }

    /// A call to oneself or within a cycle, which carries no time.
    pub fn is_recursive(&self, edge: &Edge) -> bool {
        let cycle = self.rows[edge.callee].cycle;
        edge.caller.is_some_and(|caller| {
            caller == edge.callee || cycle.is_some() && cycle == self.rows[caller].cycle
        })
    }
}

impl Row {
    pub fn names(&self) -> &Names {
        &self.routine.names
    }

    pub fn is_inlined(&self) -> bool {
        self.routine.is_inlined()
    }

    /// Its name, marked if it is inlined.
    pub fn label(&self) -> String {
        let mark = if self.is_inlined() { " (inlined)" } else { "" };
        format!("{}{mark}", self.name)
    }

    pub fn start(&self) -> Option<&Line> {
        self.routine.start.as_ref()
    }

    pub fn size(&self) -> u64 {
        self.routine
            .addresses
            .end
            .saturating_sub(self.routine.addresses.start)
    }
}

pub(crate) fn cycle_name(index: u32) -> String {
    format!("<cycle {}>", index + 1)
}

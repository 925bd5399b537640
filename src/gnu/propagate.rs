//! gprof's estimate of total time: a callee's time is shared among its callers by call count.
//! Functions that call each other form a cycle, which is called and timed as one.

use std::num::NonZero;

use super::graph::Graph;
use super::symspec::Selection;
use crate::base::graph::cycles::components;
use crate::gnu::table::ReportTable;
use crate::program::table::{Call, FunctionId};

/// The cost of a function or of a whole cycle. Times are in samples.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Propagated {
    pub own: f64,
    /// Its share of what it calls. For a member of a cycle: of what it calls outside the cycle.
    pub children: f64,
    /// Calls from others. For a cycle: from outside it.
    pub calls: u64,
    /// Calls from itself. For a cycle: among its members.
    pub recursive_calls: u64,
    /// The part of its time that the call graph shows, which `-n` and `-N` lower from one.
    pub weight: f64,
    pub weighted_children: f64,
    /// The number of the cycle that it is, or is in.
    pub cycle: Option<NonZero<u32>>,
    /// It has an entry in the call graph, if it has anything to show.
    pub is_listed: bool,
}

impl Propagated {
    pub fn total(&self) -> f64 {
        self.own + self.children
    }

    pub fn weighted_own(&self) -> f64 {
        self.own * self.weight
    }

    pub fn weighted_total(&self) -> f64 {
        self.weighted_own() + self.weighted_children
    }

    pub fn all_calls(&self) -> u64 {
        self.calls.saturating_add(self.recursive_calls)
    }

    /// It was sampled, or called by another.
    pub fn is_used(&self) -> bool {
        self.own != 0.0 || self.calls != 0
    }
}

pub(super) struct Cycle {
    pub cost: Propagated,
    /// In the order in which the search found them.
    pub members: Vec<FunctionId>,
}

/// How much of its time each function shows in the call graph.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Weights {
    /// As `-n` and `-N` select. GNU adds a weight up from the callers' shares, which need not come
    /// to one even if nothing is selected.
    Inherited,
    Whole,
}

pub(super) struct Costs {
    pub functions: Vec<Propagated>,
    /// Cycle number 1 comes first.
    pub cycles: Vec<Cycle>,
    /// Every function, callees before their callers, and a cycle's members side by side.
    callees_first: Vec<FunctionId>,
    /// The samples that the call graph accounts for.
    pub weighted_total: f64,
}

impl Costs {
    pub fn new(
        table: &ReportTable<'_>,
        graph: &Graph,
        samples: &[f64],
        selection: &Selection,
        weights: Weights,
    ) -> Self {
        let mut costs = Self::count(graph, samples);
        costs.pass_selection_down(graph, |id, cost| {
            let address = table[id].address;
            cost.is_listed = if cost.is_listed {
                !selection.graph.bars(address)
            } else {
                selection.graph.admits(address)
            };
            if weights == Weights::Whole || cost.weight == 0.0 && selection.time.admits(address) {
                cost.weight = 1.0;
            } else if selection.time.bars(address) {
                cost.weight = 0.0;
            }
        });
        costs.pass_time_up(graph);
        costs
    }

    /// The cost of the cycle that `function` is in, or else its own.
    pub fn with_cycle(&self, function: FunctionId) -> &Propagated {
        let own = &self.functions[function];
        own.cycle
            .map_or(own, |number| &self.cycles[number.get() as usize - 1].cost)
    }

    /// A call to oneself or within a cycle, which carries no time.
    pub fn is_recursive(&self, call: &Call) -> bool {
        let cycle = self.functions[call.caller].cycle;
        call.caller == call.callee || cycle.is_some() && cycle == self.functions[call.callee].cycle
    }

    /// The samples that `call` brings its caller: from the callee itself, and from what that calls.
    pub fn carried_by(&self, call: &Call) -> (f64, f64) {
        let callee = self.with_cycle(call.callee);
        if callee.calls == 0 || self.functions[call.callee].weight == 0.0 || self.is_recursive(call)
        {
            return (0.0, 0.0);
        }
        let share = call.count as f64 / callee.calls as f64;
        (callee.own * share, callee.children * share)
    }

    fn count(graph: &Graph, samples: &[f64]) -> Self {
        let mut functions: Vec<_> = samples
            .iter()
            .map(|&own| Propagated {
                own,
                ..Propagated::default()
            })
            .collect();
        for (id, cost) in (0..).map(FunctionId).zip(&mut functions) {
            graph
                .calls_to(id)
                .for_each(|call| cost.add_calls(call.count, call.caller == id));
        }

        let found = components(samples.len(), |id| {
            graph
                .calls_from(FunctionId::at(id))
                .map(|call| call.callee.index())
        });
        let mut callees_first: Vec<_> = found.order.into_iter().map(FunctionId::at).collect();
        let mut cycles = Vec::with_capacity(found.cycles.len());
        for part in found.cycles {
            cycles.push(Cycle {
                cost: Propagated::default(),
                members: callees_first[part.clone()].to_vec(),
            });
            callees_first[part].sort_unstable();
        }
        // Cycles are numbered by the address of the member that was found first.
        cycles.sort_by_key(|cycle| cycle.members.first().copied());
        for (cycle, number) in cycles.iter_mut().zip(1..) {
            cycle.cost.cycle = NonZero::new(number);
            cycle
                .members
                .iter()
                .for_each(|&member| functions[member].cycle = cycle.cost.cycle);
            let calls = cycle
                .members
                .iter()
                .flat_map(|&member| graph.calls_to(member));
            for call in calls.filter(|call| call.caller != call.callee) {
                cycle
                    .cost
                    .add_calls(call.count, functions[call.caller].cycle == cycle.cost.cycle);
            }
        }
        Self {
            functions,
            cycles,
            callees_first,
            weighted_total: 0.0,
        }
    }

    /// A function is listed if any caller is, and weighs what its callers do, by call count.
    /// `select` then has its say.
    fn pass_selection_down(&mut self, graph: &Graph, select: impl Fn(FunctionId, &mut Propagated)) {
        let mut current_cycle = None;
        for place in (0..self.callees_first.len()).rev() {
            let id = self.callees_first[place];
            match self.functions[id].cycle {
                None => {
                    let inherited = self.inherited(graph, &[id], self.functions[id].calls);
                    self.functions[id].set_selection(inherited);
                }
                Some(number) if current_cycle.replace(number) != Some(number) => {
                    let index = number.get() as usize - 1;
                    let inherited = self.inherited(
                        graph,
                        &self.cycles[index].members,
                        self.cycles[index].cost.calls,
                    );
                    let Cycle { cost, members } = &mut self.cycles[index];
                    cost.set_selection(inherited);
                    members
                        .iter()
                        .for_each(|&member| self.functions[member].set_selection(inherited));
                }
                Some(_) => {}
            }
            select(id, &mut self.functions[id]);
            self.weighted_total += self.functions[id].weighted_own();
        }
    }

    fn inherited(&self, graph: &Graph, members: &[FunctionId], calls: u64) -> (bool, f64) {
        let (mut is_listed, mut weight) = (false, 0.0);
        for call in members.iter().flat_map(|&member| graph.calls_to(member)) {
            if !self.is_recursive(call) {
                let caller = &self.functions[call.caller];
                is_listed |= caller.is_listed;
                if calls != 0 {
                    weight += caller.weight * (call.count as f64 / calls as f64);
                }
            }
        }
        (is_listed, weight)
    }

    fn pass_time_up(&mut self, graph: &Graph) {
        for Cycle { cost, members } in &mut self.cycles {
            let counted = members
                .iter()
                .map(|&member| &self.functions[member])
                .filter(|m| m.weight != 0.0);
            counted.for_each(|member| cost.own += member.own);
        }
        for place in 0..self.callees_first.len() {
            let caller = self.callees_first[place];
            let Propagated { weight, cycle, .. } = self.functions[caller];
            for call in graph.calls_from(caller).filter(|_| weight != 0.0) {
                let (own, children) = self.carried_by(call);
                self.functions[caller].add_children(own + children, weight);
                if let Some(number) = cycle {
                    self.cycles[number.get() as usize - 1]
                        .cost
                        .add_children(own + children, weight);
                }
            }
        }
    }
}

impl Propagated {
    fn add_calls(&mut self, count: u64, are_recursive: bool) {
        let calls = if are_recursive {
            &mut self.recursive_calls
        } else {
            &mut self.calls
        };
        *calls = calls.saturating_add(count);
    }

    fn set_selection(&mut self, (is_listed, weight): (bool, f64)) {
        (self.is_listed, self.weight) = (is_listed, weight);
    }

    fn add_children(&mut self, samples: f64, weight: f64) {
        self.children += samples;
        self.weighted_children += weight * samples;
    }
}

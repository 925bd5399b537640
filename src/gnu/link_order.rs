//! GNU's suggested link order (`-r`, `-R`): rows that call each other often become neighbours.

use std::cmp::Reverse;
use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use super::Analysis;
use crate::program::table::{Call, FunctionId};

/// Call sites count towards making a hub only while they are within this share of all calls.
const BUSY_SHARE: f64 = 0.9;
/// Calls past this share of all are too rare to shape the first chains.
const COMMON_SHARE: f64 = 0.99;
/// At most one called function in so many is a hub.
const FUNCTIONS_PER_HUB: usize = 80;
/// The list of hubs stops at a function with exactly this many busy callers, not at fewer.
const CALLERS_THAT_END_HUBS: u32 = 5;

/// Hubs, then chains of frequent calls, then the other called functions, then the rest.
pub(super) fn functions(analysis: &Analysis<'_>) -> Vec<FunctionId> {
    let (called, uncalled): (Vec<_>, Vec<_>) = analysis
        .table
        .ids()
        .partition(|&id| analysis.costs.functions[id].calls != 0);
    let mut layout = Placer::new(analysis.table.len());
    uncalled.iter().for_each(|&id| layout.is_placed[id] = true);
    let mut calls = calls_between_rows(analysis);
    calls.sort_by_key(|call| Reverse(call.count));

    let mut among_hubs = layout.place_hubs(analysis, &hubs(analysis, &called, &calls));
    among_hubs.sort_by_key(|call| Reverse(call.count));
    layout.place_callers(&among_hubs);

    let left_over = layout.chain(&calls, COMMON_SHARE);
    layout.chain(&left_over, f64::INFINITY);
    layout.place_callers(&left_over);

    layout
        .order
        .extend(called.into_iter().filter(|&id| !layout.is_placed[id]));
    layout.order.extend(uncalled);
    layout.order
}

/// Chains of frequent calls, then the image's other object files, then those that it lacks.
pub(super) fn object_files<'r>(analysis: &'r Analysis<'_>) -> Vec<&'r [u8]> {
    let table = &analysis.table;
    let mut layout = Placer::new(table.len());
    let calls = calls_between_rows(analysis);
    let joins_files =
        |call: &&Call| table[call.caller].is_object_file && table[call.callee].is_object_file;
    layout
        .settled
        .extend(calls.iter().filter(|call| !joins_files(call)).map(pair));
    layout.chain(&calls, COMMON_SHARE);

    let linked = table.ids().filter(|&id| table[id].is_object_file);
    layout
        .order
        .extend(linked.clone().filter(|&id| !layout.is_placed[id]));
    let linked: FxHashSet<_> = linked.map(|id| &*table[id].name).collect();
    let mapped = analysis.options.link_map.iter().flat_map(|map| map.files());
    let ordered = layout.order.iter().map(|&id| &*table[id].name);
    ordered
        .chain(mapped.filter(|file| !linked.contains(file)))
        .collect()
}

fn calls_between_rows(analysis: &Analysis<'_>) -> Vec<Call> {
    analysis
        .graph
        .calls
        .iter()
        .filter(|call| call.caller != call.callee)
        .copied()
        .collect()
}

fn pair(call: &Call) -> (FunctionId, FunctionId) {
    (call.caller, call.callee)
}

/// Each call, with the share of all calls that it and those before it make.
fn with_running_share(calls: &[Call]) -> impl Iterator<Item = (&Call, f64)> {
    let total = calls
        .iter()
        .fold(0u64, |sum, call| sum.saturating_add(call.count));
    calls.iter().scan(0u64, move |sum, call| {
        *sum = sum.saturating_add(call.count);
        Some((call, *sum as f64 / total as f64))
    })
}

/// The functions that are called often from the most places.
fn hubs(analysis: &Analysis<'_>, called: &[FunctionId], calls: &[Call]) -> Vec<FunctionId> {
    let mut busy_callers = vec![0; analysis.table.len()];
    let busy = with_running_share(calls).take_while(|&(_, share)| share <= BUSY_SHARE);
    busy.for_each(|(call, _)| busy_callers[call.callee] += 1);
    let mut ranked = called.to_vec();
    ranked.sort_by_key(|&id| Reverse(busy_callers[id]));
    let most = ranked.into_iter().take(called.len() / FUNCTIONS_PER_HUB);
    most.take_while(|&id| busy_callers[id] != CALLERS_THAT_END_HUBS)
        .collect()
}

struct Placer {
    order: Vec<FunctionId>,
    is_placed: Vec<bool>,
    /// Calls that have had their say.
    settled: FxHashSet<(FunctionId, FunctionId)>,
    chains: Vec<Chain>,
    /// A row's chain, and its distance from that chain's first member.
    links: Vec<Option<(usize, isize)>>,
}

struct Chain {
    members: VecDeque<FunctionId>,
    /// How many were put in front of the first member.
    prepended: isize,
}

impl Placer {
    fn new(rows: usize) -> Self {
        Self {
            order: Vec::with_capacity(rows),
            is_placed: vec![false; rows],
            settled: FxHashSet::default(),
            chains: Vec::new(),
            links: vec![None; rows],
        }
    }

    /// Returns the calls whose ends were both placed. Those ends are free again, to be placed
    /// side by side.
    fn place_hubs(&mut self, analysis: &Analysis<'_>, hubs: &[FunctionId]) -> Vec<Call> {
        let calls = hubs.iter().flat_map(|&hub| {
            analysis
                .graph
                .calls_from(hub)
                .chain(analysis.graph.calls_to(hub))
        });
        let mut calls: Vec<_> = calls
            .filter(|call| call.caller != call.callee)
            .copied()
            .collect();
        self.settled.extend(calls.iter().map(pair));
        hubs.iter().for_each(|&hub| self.is_placed[hub] = true);
        calls.retain(|call| {
            let are_placed = self.is_placed[call.caller] && self.is_placed[call.callee];
            if are_placed {
                (self.is_placed[call.caller], self.is_placed[call.callee]) = (false, false);
            }
            are_placed
        });
        // GNU never lists the last hub, unless a call has freed it.
        let listed = hubs.split_last().map_or(hubs, |(_, others)| others);
        self.order
            .extend(listed.iter().filter(|&&hub| self.is_placed[hub]));
        calls
    }

    /// Builds and places chains from the calls up to `most_share`. Returns those that added no link.
    fn chain(&mut self, calls: &[Call], most_share: f64) -> Vec<Call> {
        let mut left_over = Vec::new();
        for (call, share) in with_running_share(calls) {
            if self.settled.contains(&pair(call)) {
                continue;
            }
            let is_rare = share > most_share;
            if !is_rare && self.is_free(call) && self.link(call) {
                self.settled.insert(pair(call));
            } else {
                left_over.push(*call);
            }
        }
        for call in calls {
            if let Some((chain, _)) = self.links[call.caller].filter(|_| self.is_free(call)) {
                let members = &self.chains[chain].members;
                members
                    .iter()
                    .for_each(|&member| self.is_placed[member] = true);
                self.order.extend(members);
            }
        }
        left_over
    }

    fn place_callers(&mut self, calls: &[Call]) {
        for call in calls {
            if self.is_free(call) {
                self.is_placed[call.caller] = true;
                self.order.push(call.caller);
            }
        }
    }

    fn is_free(&self, call: &Call) -> bool {
        !self.is_placed[call.caller] && !self.is_placed[call.callee]
    }

    /// Puts a row that is in no chain at the nearer end of the other's. Chains are never joined.
    fn link(&mut self, call: &Call) -> bool {
        let (newcomer, (chain, offset), front_on_tie) =
            match (self.links[call.caller], self.links[call.callee]) {
                (Some(_), Some(_)) => return false,
                (Some(link), None) => (call.callee, link, false),
                (None, Some(link)) => (call.caller, link, true),
                (None, None) => {
                    let link = (self.chains.len(), 0);
                    self.chains.push(Chain {
                        members: [call.callee].into(),
                        prepended: 0,
                    });
                    self.links[call.callee] = Some(link);
                    (call.caller, link, true)
                }
            };
        let Chain { members, prepended } = &mut self.chains[chain];
        let before = offset + *prepended;
        let after = members.len() as isize - 1 - before;
        let offset = if before < after || before == after && front_on_tie {
            members.push_front(newcomer);
            *prepended += 1;
            -*prepended
        } else {
            members.push_back(newcomer);
            members.len() as isize - 1 - *prepended
        };
        self.links[newcomer] = Some((chain, offset));
        true
    }
}

//! What counted calls can prove of a total: it is at least the time of what can be reached only
//! through the function, and at most that of all that the function can reach.

use rayon::prelude::*;

use super::{Node, NodeId, ROOT, Stacks, outermost};
use crate::base::graph::cycles::components;
use crate::base::graph::{Groups, dominators};
use crate::base::numbers::ROUNDING;

/// Reach is found for 64 sampled nodes in each pass over the graph. Beyond this many steps, the
/// lightest count once for each path to them, which only loosens the bound.
const MOST_STEPS: usize = 20_000_000;
const PASSES_PER_TASK: usize = 8;
/// A smaller fraction of the whole does not show in a percentage with one decimal.
const INVISIBLE: f64 = 0.0005;

/// In samples.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Bounds {
    pub least: f64,
    pub most: f64,
}

impl Bounds {
    pub fn exactly(samples: f64) -> Self {
        Self {
            least: samples,
            most: samples,
        }
    }

    pub fn at_most(self, most: f64) -> Self {
        Self {
            least: self.least.min(most),
            most: self.most.min(most),
        }
    }

    /// Of the `fraction` of this time that takes one way. It is sure of any only if there is no other.
    pub fn of_fraction(self, fraction: f64) -> Self {
        match fraction > 1.0 - ROUNDING {
            true => self,
            false => Self { least: 0.0, ..self },
        }
    }

    /// Whether they leave nothing but `estimate`, as far as a share of `whole` could show.
    pub fn confirm(self, estimate: f64, whole: f64) -> bool {
        self.most.max(estimate) - self.least.min(estimate) <= whole * INVISIBLE
    }
}

impl std::iter::Sum for Bounds {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |a, b| Self {
            least: a.least + b.least,
            most: a.most + b.most,
        })
    }
}

/// For each node, of the time on the paths that the graph gives it.
pub(crate) fn of_nodes(stacks: &Stacks) -> Vec<Bounds> {
    let own = stacks.nodes.iter().map(Node::own_bounds);
    let calls = stacks.links.iter().map(|link| (link.caller, link.callee));
    let calls = calls.chain(unseen_calls(stacks));
    of_groups(calls, &own.collect::<Vec<_>>(), stacks.nodes.len(), Some)
}

/// For each of so many routines, of all the time that it is on the stack. Here a cycle's members
/// call each other, as they really do. `stacks` has no focus, so each symbol has one node.
pub(crate) fn of_routines(
    stacks: &Stacks,
    routines: usize,
    own: impl Fn(NodeId) -> Bounds,
) -> Vec<Bounds> {
    let function = |id: NodeId| stacks.nodes[id].function;
    let mut node_of = vec![ROOT; routines];
    for id in stacks.ids() {
        function(id)
            .into_iter()
            .for_each(|it| node_of[it.routine] = id);
    }
    let is_entered = |cycle| {
        stacks
            .links_to(cycle)
            .any(|link| link.site.is_some() || link.calls.is_some())
    };
    let calls = stacks.links.iter().chain(&stacks.loops).filter_map(|link| {
        match (function(link.caller), function(link.callee)) {
            // Only a cycle that nothing is known to call may begin at any member.
            (None, Some(_)) if link.caller != ROOT => {
                (!is_entered(link.caller)).then_some((ROOT, link.callee))
            }
            (_, None) => is_entered(link.callee).then_some((link.caller, node_of[link.entry])),
            _ => Some((link.caller, link.callee)),
        }
    });
    let own: Vec<_> = stacks.ids().map(own).collect();
    of_groups(calls.chain(unseen_calls(stacks)), &own, routines, |at| {
        function(NodeId::at(at)).map(|it| it.routine.index())
    })
}

/// What has only an inferred caller may also be called through a pointer.
fn unseen_calls(stacks: &Stacks) -> impl Iterator<Item = (NodeId, NodeId)> {
    let inferred = stacks.links.iter().filter(|link| link.is_inferred);
    inferred.map(|link| (ROOT, link.callee))
}

fn of_groups(
    calls: impl Iterator<Item = (NodeId, NodeId)>,
    own: &[Bounds],
    groups: usize,
    group_of: impl Fn(usize) -> Option<usize> + Sync,
) -> Vec<Bounds> {
    let mut calls: Vec<_> = calls.map(|(caller, callee)| (caller.0, callee.0)).collect();
    calls.sort_unstable();
    calls.dedup();
    let callees = Groups::new(
        own.len(),
        calls
            .iter()
            .map(|&(caller, callee)| (caller as usize, callee)),
    );
    let least = dominated(&callees, own, groups, &group_of);
    let most = reached(
        &callees,
        own,
        groups,
        &group_of,
        MOST_STEPS / (own.len() + calls.len()),
    );
    let bounds = least.into_iter().zip(most).map(|(least, most)| {
        (
            crate::base::numbers::tidy(least),
            crate::base::numbers::tidy(most),
        )
    });
    bounds
        .map(|(least, most)| Bounds {
            least: least.min(most),
            most,
        })
        .collect()
}

fn dominated(
    callees: &Groups<u32>,
    own: &[Bounds],
    groups: usize,
    group_of: impl Fn(usize) -> Option<usize>,
) -> Vec<f64> {
    let dominators = dominators::immediate(callees, own.len());
    let mut sums: Vec<_> = own.iter().map(|own| own.least).collect();
    // A tree has no cycles, so this order has each vertex before those below it.
    for at in components(own.len(), |at| dominators[at].into_iter())
        .order
        .into_iter()
        .rev()
    {
        dominators[at]
            .into_iter()
            .for_each(|above| sums[above] += sums[at]);
    }
    let is_outermost = outermost::in_tree(&dominators, &group_of);
    let mut least = vec![0.0; groups];
    for at in (0..own.len()).filter(|&at| is_outermost[at]) {
        group_of(at)
            .into_iter()
            .for_each(|group| least[group] += sums[at]);
    }
    least
}

fn reached(
    callees: &Groups<u32>,
    own: &[Bounds],
    groups: usize,
    group_of: impl Fn(usize) -> Option<usize> + Sync,
    most_passes: usize,
) -> Vec<f64> {
    // Vertices that reach each other are one unit. Units are numbered callees first.
    let found = components(own.len(), |at| callees.of(at).iter().map(|&to| to as usize));
    let (mut vertex_of, mut weights) = (vec![0; own.len()], Vec::new());
    for members in found.callers_first().rev() {
        members.iter().for_each(|&at| vertex_of[at] = weights.len());
        weights.push(members.iter().map(|&at| own[at].most).sum::<f64>());
    }
    let calls =
        (0..own.len()).flat_map(|at| callees.of(at).iter().map(move |&to| (at, to as usize)));
    let mut calls: Vec<_> = calls
        .map(|(from, to)| (vertex_of[from], vertex_of[to]))
        .filter(|(from, to)| from != to)
        .collect();
    calls.sort_unstable();
    calls.dedup();
    let members: Vec<_> = (0..own.len())
        .filter_map(|at| Some((group_of(at)?, vertex_of[at])))
        .collect();

    let mut sampled: Vec<_> = (0..weights.len())
        .filter(|&unit| weights[unit] > 0.0)
        .collect();
    sampled.sort_by(|&a, &b| weights[b].total_cmp(&weights[a]));
    let (heavy, light) = sampled.split_at(sampled.len().min(64 * most_passes.max(1)));
    let pass = |units: &[usize], most: &mut [f64]| {
        let mut reach = vec![0_u64; weights.len()];
        units
            .iter()
            .enumerate()
            .for_each(|(bit, &unit)| reach[unit] = 1 << bit);
        calls
            .iter()
            .for_each(|&(from, to)| reach[from] |= reach[to]);
        let mut by_group = vec![0; groups];
        members
            .iter()
            .for_each(|&(group, unit)| by_group[group] |= reach[unit]);
        let sums = ByteSums::new(|bit| units.get(bit).map_or(0.0, |&unit| weights[unit]));
        for (most, bits) in most.iter_mut().zip(by_group).filter(|(_, bits)| *bits != 0) {
            *most += sums.of(bits);
        }
    };
    let tasks = heavy.par_chunks(64 * PASSES_PER_TASK).map(|units| {
        let mut most = vec![0.0; groups];
        units.chunks(64).for_each(|units| pass(units, &mut most));
        most
    });
    let mut parts: Vec<_> = tasks.collect();

    let all_light: f64 = light.iter().map(|&unit| weights[unit]).sum();
    let (mut by_unit, mut by_group) = (vec![0.0; weights.len()], vec![0.0; groups]);
    light.iter().for_each(|&unit| by_unit[unit] = weights[unit]);
    calls
        .iter()
        .for_each(|&(from, to)| by_unit[from] = all_light.min(by_unit[from] + by_unit[to]));
    members.iter().for_each(|&(group, unit)| {
        by_group[group] = all_light.min(by_group[group] + by_unit[unit])
    });
    parts.push(by_group);
    crate::base::numbers::add_up(groups, parts.into_iter())
}

/// The weights of a set of 64, a byte at a time.
struct ByteSums([[f64; 256]; 8]);

impl ByteSums {
    fn new(weight: impl Fn(usize) -> f64) -> Self {
        let mut sums = [[0.0; 256]; 8];
        for (byte, sums) in sums.iter_mut().enumerate() {
            for bits in 1..256_usize {
                sums[bits] =
                    sums[bits & (bits - 1)] + weight(8 * byte + bits.trailing_zeros() as usize);
            }
        }
        Self(sums)
    }

    fn of(&self, bits: u64) -> f64 {
        (self.0.iter().zip(bits.to_le_bytes()))
            .map(|(sums, byte)| sums[usize::from(byte)])
            .sum()
    }
}

//! A function's total counts each sample once, however often the function is on its stack.

use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{NodeId, Stacks};
use crate::base::graph::Groups;

/// Each inlined function that may enclose a copy of itself costs a pass over the graph. Beyond
/// this many steps, the lighter ones are counted as if they never did.
const MOST_STEPS: usize = 100_000_000;

/// For each vertex of a tree with the root 0, whether none above it has its key.
pub(super) fn in_tree<Key: Hash + Eq>(
    parents: &[Option<usize>],
    key: impl Fn(usize) -> Key,
) -> Vec<bool> {
    let pairs = parents
        .iter()
        .zip(0..)
        .filter_map(|(&parent, child)| Some((parent?, child)));
    let children = Groups::<u32>::new(parents.len(), pairs);
    let (mut is_outermost, mut open) = (vec![false; parents.len()], FxHashSet::default());
    let mut waiting = vec![(0, false)];
    while let Some((at, is_left)) = waiting.pop() {
        if is_left {
            open.remove(&key(at));
            continue;
        }
        is_outermost[at] = open.insert(key(at));
        waiting.extend(is_outermost[at].then_some((at, true)));
        waiting.extend(children.of(at).iter().map(|&child| (child as usize, false)));
    }
    is_outermost
}

/// For each node of measured stacks, 1 if no node above it is of its function, or else 0.
pub(crate) fn of_measured(stacks: &Stacks) -> Vec<f64> {
    let parents = stacks
        .ids()
        .map(|id| stacks.links_to(id).next().map(|link| link.caller.index()));
    let routine = |at: usize| stacks.nodes[NodeId::at(at)].function.map(|it| it.routine);
    in_tree(&parents.collect::<Vec<_>>(), routine)
        .into_iter()
        .map(f64::from)
        .collect()
}

/// For each node of an estimate, the fraction of its time that is not spent below another node of
/// its function. Only inlined functions repeat, since recursion makes a cycle.
pub(crate) fn of_estimate(stacks: &Stacks) -> Vec<f64> {
    let mut copies = FxHashMap::<_, Vec<_>>::default();
    for (id, node) in stacks
        .ids()
        .zip(&stacks.nodes)
        .filter(|(_, node)| node.total > 0.0)
    {
        if let Some(function) = node.function.filter(|it| it.is_inlined()) {
            copies.entry(function.routine).or_default().push(id);
        }
    }
    let below = |ids: &[NodeId]| -> f64 {
        ids.iter()
            .map(|&id| stacks.nodes[id].total - stacks.nodes[id].own)
            .sum()
    };
    let mut nesting: Vec<_> = copies
        .into_values()
        .filter(|ids| ids.len() > 1)
        .map(|ids| (below(&ids), ids))
        .collect();
    nesting.retain(|(below, _)| *below > 0.0);
    nesting.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
    nesting.truncate(MOST_STEPS / (stacks.nodes.len() + stacks.links.len()));

    let mut fractions = vec![1.0; stacks.nodes.len()];
    let mut is_copy = vec![false; stacks.nodes.len()];
    for (_, ids) in nesting {
        ids.iter().for_each(|&id| is_copy[id] = true);
        let within = stacks.within(|id| is_copy[id]);
        for id in ids {
            fractions[id] = stacks
                .links_to(id)
                .map(|link| link.share * (1.0 - within[link.caller]))
                .sum();
            is_copy[id] = false;
        }
    }
    fractions
}

//! Call paths. A profile records pairs of functions, not stacks, so every path is an estimate:
//! a function's time is taken to divide in the same way wherever it is called from.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::{Model, RowId, Unit, ratio};

/// Below this fraction of a unit's samples, a difference is rounding.
const ROUNDING: f64 = 1e-9;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Start {
    /// Down from all that has no known caller. The roots add up to the model's total.
    Roots,
    /// Down from a function, or from its cycle.
    Below(RowId),
    /// Up from a function, or from its cycle.
    Above(RowId),
}

/// What is folded into remainders.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Limits {
    pub min_samples: f64,
    /// The heaviest are kept. Remainders come on top: at most one for each node, and one root.
    pub most_nodes: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Step {
    Unit(Unit),
    /// So many small branches, folded together. It is a leaf, and the last of its siblings.
    Remainder(usize),
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Node {
    pub step: Step,
    /// An index into [`Tree::nodes`]; `None` for a root.
    pub parent: Option<usize>,
    /// 0 for a root.
    pub depth: usize,
    /// Those of this path: `self_samples` and the samples of its children.
    pub samples: f64,
    /// Downwards: spent in the unit itself. Upwards: with no known caller. All, in a remainder.
    pub self_samples: f64,
    /// Between the parent and this node, on all paths together. For a root: all its calls.
    pub calls: Option<u64>,
}

pub(crate) struct Tree {
    /// Each node is followed by its descendants. Siblings go heaviest first.
    pub nodes: Vec<Node>,
}

impl Tree {
    pub fn new(model: &Model<'_>, start: Start, limits: Limits) -> Self {
        let links = Links::new(model, start);
        let grown = grow(&links, limits);
        let mut nodes: Vec<Node> = Vec::with_capacity(grown.len());
        // Each entry: a grown branch, its place in `nodes`, and how many children are listed.
        let mut path = vec![(0, None, 0)];
        while let Some((index, parent, listed)) = path.pop() {
            let (branch, depth) = (&grown[index], path.len());
            let onward = &links.from[branch.slot];
            if let Some(&child) = branch.children.get(listed) {
                let Branch { slot, scale, .. } = grown[child];
                path.extend([(index, parent, listed + 1), (child, Some(nodes.len()), 0)]);
                nodes.push(Node {
                    step: Step::Unit(onward[listed].unit),
                    parent,
                    depth,
                    samples: branch.scale * onward[listed].samples,
                    self_samples: scale * links.ending[slot],
                    calls: onward[listed].calls,
                });
            } else if let Some(first_folded) = onward.get(listed) {
                let samples = branch.scale * first_folded.samples_from_here;
                nodes.push(Node {
                    step: Step::Remainder(onward.len() - listed),
                    parent,
                    depth,
                    samples,
                    self_samples: samples,
                    calls: None,
                });
            }
        }
        Self { nodes }
    }
}

impl Node {
    /// For a cycle on the way down: its members, each with its part of `self_samples`.
    pub fn members(&self, model: &Model<'_>) -> impl Iterator<Item = (RowId, f64)> {
        let cycle = match self.step {
            Step::Unit(Unit::Cycle(index)) => Some(&model.cycles[index as usize]),
            _ => None,
        };
        cycle.into_iter().flat_map(move |cycle| {
            let scale = ratio(self.self_samples, cycle.self_samples);
            (cycle.members.iter()).map(move |&id| (id, scale * model.rows[id].self_samples))
        })
    }
}

#[derive(Clone, Copy)]
struct Link {
    unit: Unit,
    slot: usize,
    calls: Option<u64>,
    samples: f64,
    /// Its samples and those of the links after it.
    samples_from_here: f64,
}

/// The graph of units, in the direction of the walk. Slots hold the rows, the cycles, the start.
struct Links {
    /// Heaviest first.
    from: Vec<Vec<Link>>,
    totals: Vec<f64>,
    /// The samples that go no further.
    ending: Vec<f64>,
}

impl Links {
    fn new(model: &Model<'_>, start: Start) -> Self {
        let functions = model.ids().map(Unit::Function);
        let cycles = (0..model.cycles.len() as u32).map(Unit::Cycle);
        let units: Vec<_> = functions.chain(cycles).collect();
        let slot = |unit| match unit {
            Unit::Function(id) => id.index(),
            Unit::Cycle(index) => model.rows.len() + index as usize,
        };
        let link = |unit, calls, samples| Link {
            unit,
            slot: slot(unit),
            calls,
            samples,
            samples_from_here: 0.0,
        };
        let (own, totals): (Vec<_>, Vec<_>) = units.iter().map(|&u| model.samples_of(u)).unzip();

        let goes_up = matches!(start, Start::Above(_));
        let mut from = vec![Vec::new(); units.len() + 1];
        let mut uncalled = totals.clone();
        let mut has_caller = vec![false; units.len()];
        // The calls that a root is shown with.
        let mut entries = vec![None; units.len()];
        for edge in &model.edges {
            let callee = model.unit_of(edge.callee);
            let caller = edge.caller.map(|id| model.unit_of(id));
            if caller != Some(callee) && (caller.is_none() || start != Start::Roots) {
                entries[slot(callee)] = sum_of_calls(entries[slot(callee)], Some(edge.calls));
            }
            if let Some(caller) = caller.filter(|&caller| caller != callee) {
                let (near, far) = match goes_up {
                    true => (callee, caller),
                    false => (caller, callee),
                };
                from[slot(near)].push(link(far, Some(edge.calls), edge.samples));
                uncalled[slot(callee)] -= edge.samples;
                has_caller[slot(callee)] = true;
            }
        }
        for (samples, total) in uncalled.iter_mut().zip(&totals) {
            if *samples <= total * ROUNDING {
                *samples = 0.0;
            }
        }

        let root = |unit, samples: &[f64]| link(unit, entries[slot(unit)], samples[slot(unit)]);
        let is_root = |&unit: &Unit| {
            let is_member = matches!(unit, Unit::Function(id) if model.rows[id].cycle.is_some());
            !is_member && (!has_caller[slot(unit)] || uncalled[slot(unit)] > 0.0)
        };
        from[units.len()] = match start {
            Start::Roots => (units.iter().copied().filter(is_root))
                .map(|unit| root(unit, &uncalled))
                .collect(),
            Start::Below(id) | Start::Above(id) => vec![root(model.unit_of(id), &totals)],
        };
        from.iter_mut().for_each(merge_and_rank);
        Self {
            from,
            totals,
            ending: if goes_up { uncalled } else { own },
        }
    }
}

fn sum_of_calls(a: Option<u64>, b: Option<u64>) -> Option<u64> {
    a.into_iter().chain(b).reduce(u64::saturating_add)
}

fn merge_and_rank(links: &mut Vec<Link>) {
    links.sort_by_key(|link| link.slot);
    links.dedup_by(|repeat, kept| {
        let is_repeat = repeat.slot == kept.slot;
        if is_repeat {
            kept.samples += repeat.samples;
            kept.calls = sum_of_calls(kept.calls, repeat.calls);
        }
        is_repeat
    });
    links.sort_by(|a, b| b.samples.total_cmp(&a.samples).then(b.calls.cmp(&a.calls)));
    let mut sum = 0.0;
    for link in links.iter_mut().rev() {
        sum += link.samples;
        link.samples_from_here = sum;
    }
}

struct Branch {
    slot: usize,
    /// The fraction of its unit's total that lies on this path.
    scale: f64,
    /// One for each of its first links.
    children: Vec<usize>,
}

/// Adds the heaviest missing branch until a limit is met, so the work does not depend on how many
/// paths there are. The first branch is the start.
fn grow(links: &Links, limits: Limits) -> Vec<Branch> {
    let mut grown = vec![Branch {
        slot: links.totals.len(),
        scale: 1.0,
        children: Vec::new(),
    }];
    let next_link = |branch: &Branch| {
        let link = links.from[branch.slot].get(branch.children.len())?;
        Some((link.slot, branch.scale * link.samples))
    };
    // Floats that are not negative order as their bits do.
    let bid = |grown: &[Branch], index: usize| {
        let (_, samples) = next_link(&grown[index])?;
        let is_enough = samples >= limits.min_samples * (1.0 - ROUNDING);
        is_enough.then_some((samples.to_bits(), Reverse(index)))
    };
    let mut bids = BinaryHeap::from_iter(bid(&grown, 0));
    while grown.len() <= limits.most_nodes
        && let Some((_, Reverse(parent))) = bids.pop()
        && let Some((slot, samples)) = next_link(&grown[parent])
    {
        let child = grown.len();
        grown[parent].children.push(child);
        grown.push(Branch {
            slot,
            scale: ratio(samples, links.totals[slot]),
            children: Vec::new(),
        });
        bids.extend([parent, child].into_iter().filter_map(|at| bid(&grown, at)));
    }
    grown
}

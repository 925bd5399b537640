//! The estimated stacks that pass through a focused function.
//!
//! A function may run both within the focus and on the way to it, so each node has up to two copies.

use rustc_hash::FxHashSet;

use crate::stacks::bounds::Bounds;
use crate::stacks::filter::Filter;
use crate::stacks::{Draft, Hit, Link, NodeId, ROOT, Stacks};

pub(super) struct Focus<'s> {
    stacks: &'s Stacks,
    is_focused: Vec<bool>,
    /// For each node, the fraction of its time that is spent within the focus.
    within: Vec<f64>,
    /// The same without the cycles that are kept for the sake of a member.
    surely_within: Vec<f64>,
}

impl<'s> Focus<'s> {
    pub fn new(stacks: &'s Stacks, filter: &Filter) -> Self {
        let nodes = stacks.nodes.iter();
        let mut is_focused: Vec<_> = nodes
            .map(|node| {
                node.function
                    .is_some_and(|it| filter.is_focused(it.routine))
            })
            .collect();
        let surely_within = stacks.within(|id| is_focused[id]);
        // Any member of a cycle may be on the stack while another runs.
        spread_over_cycles(stacks, &mut is_focused);
        Self {
            stacks,
            within: stacks.within(|id| is_focused[id]),
            surely_within,
            is_focused,
        }
    }

    pub fn kept(&self, hit: &Hit) -> f64 {
        hit.samples * self.within[hit.node]
    }

    /// How much of a node's own samples the focus truly holds.
    pub fn own_bounds(&self, id: NodeId) -> Bounds {
        let own = self.stacks.nodes[id].own;
        Bounds {
            least: if self.surely_within[id] == 1.0 {
                own
            } else {
                0.0
            },
            most: if self.within[id] > 0.0 { own } else { 0.0 },
        }
    }

    /// `kept` gives the samples that stay of each hit.
    pub fn stacks(&self, kept: impl Fn(&Hit) -> f64) -> Stacks {
        let (stacks, within, is_above) = (self.stacks, &self.within, self.above());
        let is_kept = |&id: &NodeId| within[id] > 0.0 || is_above[id];
        let mut cycles: Vec<_> = stacks
            .ids()
            .filter(is_kept)
            .filter_map(|id| stacks.nodes[id].cycle)
            .collect();
        cycles.sort_unstable();
        cycles.dedup();

        let mut draft = Draft::new();
        let (mut outside, mut inside) = (vec![Some(ROOT)], vec![None]);
        for id in stacks.ids().skip(1) {
            let node = &stacks.nodes[id];
            let cycle = node
                .cycle
                .map(|old| cycles.partition_point(|&it| it < old) as u32);
            outside
                .push((is_above[id] && within[id] < 1.0).then(|| draft.add(node.function, cycle)));
            inside.push((within[id] > 0.0).then(|| draft.add(node.function, cycle)));
            if let Some(copy) = inside[id] {
                draft.nodes[copy].own_bounds = Some(self.own_bounds(id));
            }
        }

        let calls = |link: &Link| {
            link.calls.map(|calls| match within[link.caller] {
                part if part == 1.0 || is_above[link.callee] => calls,
                part => ((calls as f64 * part).round() as u64).max(1),
            })
        };
        for link in &stacks.links {
            let (from, to, part) = (link.caller, link.callee, within[link.caller]);
            let entered = if self.is_focused[to] {
                inside[to]
            } else {
                outside[to]
            };
            // The first copy has the count for both.
            let mut calls = calls(link);
            for (caller, callee, part) in [
                (inside[from], inside[to], part),
                (outside[from], entered, 1.0 - part),
            ] {
                if let Some((caller, callee)) = caller.zip(callee) {
                    draft.links.push(Link {
                        caller,
                        callee,
                        calls: calls.take(),
                        share: link.share * part,
                        ..*link
                    });
                }
            }
        }
        let copy = |id: NodeId| inside[id].or(outside[id]);
        draft.loops.extend(stacks.loops.iter().filter_map(|link| {
            Some(Link {
                caller: copy(link.caller)?,
                callee: copy(link.callee)?,
                calls: calls(link),
                ..*link
            })
        }));
        let hits = stacks.hits.iter().filter_map(|hit| {
            Some(Hit {
                node: inside[hit.node]?,
                samples: kept(hit),
                ..*hit
            })
        });
        draft.hits.extend(hits.filter(|hit| hit.samples > 0.0));
        draft.finish()
    }

    /// For each node, whether it is focused or leads to the focus.
    fn above(&self) -> Vec<bool> {
        let (stacks, mut is_above) = (self.stacks, self.is_focused.clone());
        for link in stacks.links.iter().rev() {
            is_above[link.caller] |= is_above[link.callee];
        }
        spread_over_cycles(stacks, &mut is_above);
        // So does inlined code that calls on into such a cycle, with the frames around it.
        for link in &stacks.loops {
            is_above[link.caller] |= is_above[link.callee];
        }
        for link in stacks.links.iter().rev() {
            is_above[link.caller] |= is_above[link.callee];
        }
        is_above
    }
}

/// Marks each cycle, and all its members, if any of those is marked.
fn spread_over_cycles(stacks: &Stacks, marks: &mut [bool]) {
    let marked = stacks.ids().filter(|&id| marks[id.index()]);
    let cycles: FxHashSet<_> = marked.filter_map(|id| stacks.nodes[id].cycle).collect();
    for (node, mark) in stacks.nodes.iter().zip(marks) {
        *mark |= node.cycle.is_some_and(|it| cycles.contains(&it));
    }
}

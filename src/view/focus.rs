//! The part of each function and call that lies on a path through a focused function.

use super::ratio;
use crate::analysis::graph::{Call, Graph};
use crate::analysis::propagate::Costs;
use crate::analysis::table::FunctionId;

pub(super) struct Focus<'c> {
    costs: &'c Costs,
    /// A cycle's entry is that of its first member.
    parts: Vec<Part>,
}

#[derive(Clone, Copy, Default)]
struct Part {
    is_focused: bool,
    /// The fraction of its time that is spent within a focused function.
    below: f64,
    /// It is, or calls on to, a focused function.
    is_above: bool,
    /// The samples that focused functions bring it.
    brought: f64,
}

impl<'c> Focus<'c> {
    pub fn new(graph: &Graph, costs: &'c Costs, is_focused: impl Fn(FunctionId) -> bool) -> Self {
        let mut focus = Self {
            costs,
            parts: vec![Part::default(); costs.functions.len()],
        };
        for &id in costs.callees_first.iter().filter(|&&id| is_focused(id)) {
            *focus.part_mut(id) = Part {
                is_focused: true,
                below: 1.0,
                is_above: true,
                brought: costs.with_cycle(id).total(),
            };
        }
        let calls = costs.callees_first.iter();
        let calls = calls.flat_map(|&id| graph.calls_from(id));
        let calls: Vec<_> = calls.filter(|call| !costs.is_recursive(call)).collect();
        for call in &calls {
            let (callee, share) = (focus.part(call.callee), focus.share(call));
            let caller = focus.part_mut(call.caller);
            if !caller.is_focused {
                caller.is_above |= callee.is_above;
                caller.brought += share * callee.brought;
            }
        }
        for call in calls.iter().rev() {
            let inherited = focus.share(call) * focus.part(call.caller).below;
            let callee = focus.part_mut(call.callee);
            callee.below = (callee.below + inherited).min(1.0);
        }
        focus
    }

    /// The fraction of the function's own samples that is kept.
    pub fn weight(&self, function: FunctionId) -> f64 {
        self.part(function).below
    }

    /// The calls that are kept, and the samples that they carry.
    pub fn kept(&self, call: &Call) -> Option<(u64, f64)> {
        let (below, callee) = (self.weight(call.caller), self.part(call.callee));
        let count = match below {
            _ if callee.is_above || below == 1.0 => call.count,
            0.0 => return None,
            _ => ((call.count as f64 * below).round() as u64).max(1),
        };
        if self.costs.is_recursive(call) {
            return Some((count, 0.0));
        }
        let total = self.costs.with_cycle(call.callee).total();
        let samples = below * total + (1.0 - below) * callee.brought;
        Some((count, self.share(call) * samples))
    }

    fn share(&self, call: &Call) -> f64 {
        let all = self.costs.with_cycle(call.callee).calls;
        ratio(call.count as f64, all as f64)
    }

    fn leader(&self, function: FunctionId) -> FunctionId {
        let cycle = self.costs.functions[function].cycle;
        cycle.map_or(function, |number| {
            self.costs.cycles[number.get() as usize - 1].members[0]
        })
    }

    fn part(&self, function: FunctionId) -> Part {
        self.parts[self.leader(function)]
    }

    fn part_mut(&mut self, function: FunctionId) -> &mut Part {
        let leader = self.leader(function);
        &mut self.parts[leader]
    }
}

//! What counted calls prove about the order of a cycle's members on the stack.
//!
//! A member that can be reached only through another always runs below it. The estimate nests the
//! two in that way, which keeps each member's total within its bounds.

use super::counts::PlacedArc;
use crate::base::graph::cycles::{Components, components};
use crate::base::graph::{Groups, dominators};
use crate::program::places::{PlaceId, Places};

#[derive(Default)]
pub(super) struct Nesting {
    /// For each routine: the nearest member of its cycle through which all calls to it pass.
    above: Vec<Option<usize>>,
    /// Where that member most often calls it, if it does so directly.
    sites: Vec<Option<(PlaceId, f64)>>,
    depths: Vec<u32>,
}

impl Nesting {
    pub fn new(arcs: &[PlacedArc], places: &Places, found: &Components) -> Self {
        if found.cycles.is_empty() {
            return Self::default();
        }
        let count = places.routines.len();
        let caller_of = |arc: &PlacedArc| arc.site.map(|site| places.holder(site).index());
        let above = dominators_in_cycles(arcs, caller_of, found, count);

        let (mut sites, mut depths) = (vec![None::<(PlaceId, f64)>; count], vec![0; count]);
        for arc in arcs
            .iter()
            .filter(|arc| caller_of(arc) == above[arc.callee])
        {
            if sites[arc.callee].is_none_or(|(_, weight)| weight < arc.weight) {
                sites[arc.callee] = arc.site.zip(Some(arc.weight));
            }
        }
        for member in components(count, |at| above[at].into_iter()).order {
            depths[member] = above[member].map_or(0, |it| depths[it] + 1);
        }
        Self {
            above,
            sites,
            depths,
        }
    }

    /// `members`, each after those that it runs below.
    pub fn outermost_first(&self, members: &[usize]) -> Vec<usize> {
        let mut members = members.to_vec();
        members.sort_by_key(|&member| self.depths.get(member));
        members
    }

    /// The member that `member` always runs below, and the place of a direct call.
    pub fn above(&self, member: usize) -> Option<(usize, Option<PlaceId>)> {
        Some((
            (*self.above.get(member)?)?,
            self.sites[member].map(|it| it.0),
        ))
    }
}

/// For each of `count` routines. The search starts at a vertex 0, which makes the calls that enter
/// a cycle, so routine `n` is vertex `n + 1`.
fn dominators_in_cycles(
    arcs: &[PlacedArc],
    caller_of: impl Fn(&PlacedArc) -> Option<usize>,
    found: &Components,
    count: usize,
) -> Vec<Option<usize>> {
    let mut cycle_of = vec![None; count];
    for (cycle, part) in found.cycles.iter().enumerate() {
        (found.order[part.clone()].iter()).for_each(|&member| cycle_of[member] = Some(cycle));
    }
    let calls = arcs
        .iter()
        .filter(|arc| cycle_of[arc.callee].is_some())
        .map(|arc| {
            let within = caller_of(arc).filter(|&it| cycle_of[it] == cycle_of[arc.callee]);
            (within.map_or(0, |it| it + 1), arc.callee.0 + 1)
        });
    let callees = Groups::new(count + 1, Vec::from_iter(calls).into_iter());
    // A cycle that nothing is known to call may begin at any member. The search does not reach it.
    let vertices = dominators::immediate(&callees, count + 1)
        .into_iter()
        .skip(1);
    vertices.map(|vertex| vertex?.checked_sub(1)).collect()
}

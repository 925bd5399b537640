//! Takes functions out of the counted calls, and hands the calls that they made to their callers.

use std::collections::VecDeque;

use super::counts::PlacedArc;
use crate::base::graph::Groups;
use crate::base::graph::cycles::components;
use crate::base::numbers::{ranked_sums, ratio};
use crate::program::places::PlaceId;
use crate::stacks::filter::Filter;

/// Joining every caller to every callee could square the graph. Beyond this many new calls, only
/// a hidden function's most frequent callers inherit.
const MOST_NEW_CALLS: usize = 1 << 20;
const FEWEST_HEIRS: usize = 4;

/// The shown call sites on whose behalf a function runs, each with its share. The shares add up to
/// one. `None` is a caller outside the program.
type Heirs = Vec<(Option<PlaceId>, f64)>;

/// Every shown function keeps its number of calls.
pub(super) fn bypass(arcs: &[PlacedArc], filter: &Filter) -> Vec<PlacedArc> {
    let heirs = heirs(arcs, filter);
    let nobody = vec![(None, 1.0)];
    let mut kept = Vec::with_capacity(arcs.len());
    for arc in arcs.iter().filter(|arc| !filter.hides(arc.callee)) {
        let Some(caller) = hidden_caller(arc, filter) else {
            kept.push(*arc);
            continue;
        };
        // Rounding the running sum keeps the total.
        let (mut share_so_far, mut given) = (0.0, 0);
        let known = heirs[caller].as_ref().filter(|list| !list.is_empty());
        let mut heirs = known.unwrap_or(&nobody).iter().peekable();
        while let Some(&(site, share)) = heirs.next() {
            share_so_far += share;
            let due = arc.calls.map(|calls| match heirs.peek() {
                Some(_) => ((calls as f64 * share_so_far).round() as u64).min(calls),
                None => calls,
            });
            let calls = due
                .map(|due| due - std::mem::replace(&mut given, due))
                .filter(|&calls| calls > 0);
            // An heir whose part rounds to no call may still have made one.
            let weight = arc.weight * share;
            kept.extend((weight > 0.0).then_some(PlacedArc {
                site,
                calls,
                weight,
                ..*arc
            }));
        }
    }
    kept
}

fn hidden_caller(arc: &PlacedArc, filter: &Filter) -> Option<usize> {
    let caller = filter.places.holder(arc.site?);
    filter.hides(caller).then_some(caller.index())
}

/// For each hidden function.
fn heirs(arcs: &[PlacedArc], filter: &Filter) -> Vec<Option<Heirs>> {
    let count = filter.places.routines.len();
    let bypassed = arcs
        .iter()
        .filter(|arc| hidden_caller(arc, filter).is_some());
    let most = (MOST_NEW_CALLS / bypassed.clone().count().max(1)).max(FEWEST_HEIRS);
    let onward = bypassed.filter(|arc| filter.hides(arc.callee));
    let callees = Groups::new(
        count,
        onward.filter_map(|arc| Some((hidden_caller(arc, filter)?, arc.callee.index()))),
    );
    let entering = arcs
        .iter()
        .enumerate()
        .filter(|(_, arc)| filter.hides(arc.callee) && arc.weight > 0.0);
    let arcs_to = Groups::new(count, entering.map(|(at, arc)| (arc.callee.index(), at)));
    let arcs_to = |id: usize| arcs_to.of(id).iter().map(|&at| &arcs[at]);

    let found = components(count, |id| callees.of(id).iter().copied());
    let mut heirs: Vec<Option<Heirs>> = vec![None; count];
    let mut is_waiting = vec![false; count];
    for members in found.callers_first() {
        // A cycle has no first member, so it is walked from where it is entered.
        members.iter().for_each(|&id| is_waiting[id] = true);
        let is_entered = |&id: &usize| {
            arcs_to(id)
                .any(|arc| hidden_caller(arc, filter).is_none_or(|caller| !is_waiting[caller]))
        };
        let mut queue: VecDeque<_> = members.iter().copied().filter(is_entered).collect();
        while let Some(id) = queue.pop_front() {
            if !std::mem::take(&mut is_waiting[id]) {
                continue;
            }
            let mut counts = Vec::new();
            for arc in arcs_to(id) {
                let count = arc.weight;
                match hidden_caller(arc, filter) {
                    Some(caller) => counts.extend(
                        heirs[caller]
                            .iter()
                            .flatten()
                            .map(|&(heir, share)| (heir, share * count)),
                    ),
                    None => counts.push((arc.site, count)),
                }
            }
            heirs[id] = Some(to_shares(counts, most));
            queue.extend(callees.of(id).iter().filter(|&&callee| is_waiting[callee]));
        }
        members.iter().for_each(|&id| is_waiting[id] = false);
    }
    heirs
}

fn to_shares(counts: Heirs, most: usize) -> Heirs {
    let mut heirs = ranked_sums(counts);
    heirs.truncate(most);
    let all: f64 = heirs.iter().map(|heir| heir.1).sum();
    for (_, share) in &mut heirs {
        *share = ratio(*share, all);
    }
    heirs
}

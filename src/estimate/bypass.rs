//! Takes functions out of the counted calls, and hands the calls that they made to their callers.

use std::collections::VecDeque;

use super::counts::PlacedArc;
use crate::base::graph::Groups;
use crate::base::graph::cycles::components;
use crate::base::numbers::{ranked_sums, ratio};
use crate::program::places::{PlaceId, Places};

/// Joining every caller to every callee could square the graph. Beyond this many new calls, only
/// a bypassed function's most frequent callers inherit.
const MOST_NEW_CALLS: usize = 1 << 20;
const FEWEST_HEIRS: usize = 4;

/// The shown call sites on whose behalf a function runs, each with its share. The shares add up to
/// one. `None` is a caller outside the program.
type Heirs = Vec<(Option<PlaceId>, f64)>;

pub(super) struct Bypass<'f> {
    places: &'f Places,
    /// For each routine.
    is_bypassed: Vec<bool>,
    heirs: Vec<Option<Heirs>>,
}

impl<'f> Bypass<'f> {
    pub fn new(arcs: &[PlacedArc], places: &'f Places, is_bypassed: Vec<bool>) -> Self {
        let mut bypass = Self {
            places,
            is_bypassed,
            heirs: Vec::new(),
        };
        bypass.heirs = bypass.find_heirs(arcs);
        bypass
    }

    /// Those of a bypassed function. There is at least one.
    pub fn heirs_of(&self, routine: usize) -> &[(Option<PlaceId>, f64)] {
        let known = self.heirs[routine].as_deref().filter(|it| !it.is_empty());
        known.unwrap_or(&[(None, 1.0)])
    }

    /// Every shown function keeps its number of calls.
    pub fn arcs(&self, arcs: &[PlacedArc]) -> Vec<PlacedArc> {
        let mut kept = Vec::with_capacity(arcs.len());
        for arc in arcs.iter().filter(|arc| !self.is_bypassed[arc.callee]) {
            let Some(caller) = self.bypassed_caller(arc) else {
                kept.push(*arc);
                continue;
            };
            // Rounding the running sum keeps the total.
            let (mut share_so_far, mut given) = (0.0, 0);
            let mut heirs = self.heirs_of(caller).iter().peekable();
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

    fn bypassed_caller(&self, arc: &PlacedArc) -> Option<usize> {
        let caller = self.places.holder(arc.site?);
        self.is_bypassed[caller].then_some(caller.index())
    }

    /// For each bypassed function.
    fn find_heirs(&self, arcs: &[PlacedArc]) -> Vec<Option<Heirs>> {
        let count = self.places.routines.len();
        let bypassed = arcs
            .iter()
            .filter(|arc| self.bypassed_caller(arc).is_some());
        let most = (MOST_NEW_CALLS / bypassed.clone().count().max(1)).max(FEWEST_HEIRS);
        let onward = bypassed.filter(|arc| self.is_bypassed[arc.callee]);
        let callees = Groups::new(
            count,
            onward.filter_map(|arc| Some((self.bypassed_caller(arc)?, arc.callee.index()))),
        );
        let entering = arcs
            .iter()
            .enumerate()
            .filter(|(_, arc)| self.is_bypassed[arc.callee] && arc.weight > 0.0);
        let arcs_to = Groups::new(count, entering.map(|(at, arc)| (arc.callee.index(), at)));
        let arcs_to = |id: usize| arcs_to.of(id).iter().map(|&at| &arcs[at]);

        let found = components(count, |id| callees.of(id).iter().copied());
        let mut heirs: Vec<Option<Heirs>> = vec![None; count];
        let mut is_waiting = vec![false; count];
        for members in found.callers_first() {
            // A cycle has no first member, so it is walked from where it is entered.
            members.iter().for_each(|&id| is_waiting[id] = true);
            let is_entered = |&id: &usize| {
                arcs_to(id).any(|arc| {
                    self.bypassed_caller(arc)
                        .is_none_or(|caller| !is_waiting[caller])
                })
            };
            let mut queue: VecDeque<_> = members.iter().copied().filter(is_entered).collect();
            while let Some(id) = queue.pop_front() {
                if !std::mem::take(&mut is_waiting[id]) {
                    continue;
                }
                let mut counts = Vec::new();
                for arc in arcs_to(id) {
                    let count = arc.weight;
                    match self.bypassed_caller(arc) {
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

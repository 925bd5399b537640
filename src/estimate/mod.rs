//! gprof's estimate of stacks: a function's time is shared among its callers by call count, and
//! divides alike wherever it is called from. Functions that call each other are timed as one cycle.

pub(crate) mod bins;
pub(crate) mod counts;
pub(crate) mod dumps;
pub(crate) mod focus;
pub(crate) mod hide;
pub(crate) mod inferred;
pub(crate) mod members;

use std::borrow::Cow;

use crate::base::graph::Groups;
use crate::base::graph::cycles::{Components, components};

use crate::base::numbers::add_up;
use crate::program::places::{PlaceId, RoutineId};
use crate::stacks::bounds::{self, Bounds};
use crate::stacks::filter::Filter;
use crate::stacks::{Draft, Hit, Instance, Link, NodeId, ROOT, Stacks};
use counts::{Counts, PlacedArc};
use focus::Focus;
use members::Nesting;

/// The stacks of one dump or of all, and the bounds of each routine.
pub(super) fn filtered(
    counts: &Counts<'_>,
    filter: &Filter,
    dump: Option<usize>,
) -> (Stacks, Vec<Bounds>) {
    let (stacks, routines) = (
        unfocused(counts, filter, dump),
        filter.places.routines.len(),
    );
    if !filter.has_focus() {
        let bounds = bounds::of_routines(&stacks, routines, |id| {
            Bounds::exactly(stacks.nodes[id].own)
        });
        return (stacks, bounds);
    }
    let focus = Focus::new(&stacks, filter);
    let bounds = bounds::of_routines(&stacks, routines, |id| focus.own_bounds(id));
    if dump.is_some() || counts.dumps().is_empty() {
        return (focus.stacks(|hit| focus.kept(hit)), bounds);
    }
    // Each dump's own calls say best how much of its time was spent within the focus.
    let kept = add_up(
        counts.spots.len(),
        counts.dumps().map(|dump| kept_of(counts, filter, dump)),
    );
    (focus.stacks(|hit| kept[hit.origin]), bounds)
}

/// For each spot, the samples of one dump that lie within the focus, if there is one.
pub(super) fn kept_of(counts: &Counts<'_>, filter: &Filter, dump: usize) -> Vec<f64> {
    if !filter.has_focus() {
        return counts.samples(Some(dump));
    }
    let stacks = unfocused(counts, filter, Some(dump));
    let (focus, mut kept) = (Focus::new(&stacks, filter), vec![0.0; counts.spots.len()]);
    stacks
        .hits
        .iter()
        .for_each(|hit| kept[hit.origin] = focus.kept(hit));
    kept
}

/// The stacks of what is not hidden, in one dump or in all.
fn unfocused(counts: &Counts<'_>, filter: &Filter, dump: Option<usize>) -> Stacks {
    let (places, spots, samples) = (&filter.places, &counts.spots, counts.samples(dump));
    let mut arcs = match dump {
        Some(dump) => Cow::Owned(counts.arcs_of(dump, &samples, places)),
        None => Cow::Borrowed(counts.arcs.as_slice()),
    };
    if filter.hides_any() {
        arcs = hide::bypass(&arcs, filter).into();
    }
    let count = places.routines.len();
    let kept = || {
        (0..spots.len()).filter(|&at| samples[at] > 0.0 && filter.keeps_samples_at(spots[at].place))
    };
    let sites = arcs.iter().filter_map(|arc| arc.site);
    let used = kept().map(|at| spots[at].place).chain(sites);
    let places_in = Groups::<PlaceId>::new(
        count,
        used.map(|place| (places.holder(place).index(), place)),
    );
    let mut is_called = vec![false; count];
    arcs.iter().for_each(|arc| is_called[arc.callee] = true);

    let found = cycles(&arcs, filter);
    let mut first_members: Vec<_> = found
        .callers_first()
        .filter(|it| it.len() > 1)
        .map(|it| it[0])
        .collect();
    first_members.sort_unstable();

    let nesting = Nesting::new(&arcs, places, &found);

    let mut draft = Draft::new();
    // For each symbol: its node, and the node that its callers call. For each place: its node.
    let (mut nodes, mut node_at) = (vec![(ROOT, ROOT); count], vec![ROOT; places.len()]);
    for members in found.callers_first() {
        // Cycles are numbered by the address of the member that was found first, as in GNU's reports.
        let number = first_members
            .binary_search(&members[0])
            .ok()
            .map(|at| at as u32);
        let cycle = number.map(|_| draft.add(None, number));
        let members = nesting.outermost_first(members).into_iter();
        for member in members.filter(|&id| is_called[id] || !places_in.of(id).is_empty()) {
            let function = Instance::symbol(RoutineId::at(member));
            let node = match (cycle, nesting.above(member)) {
                (None, _) => draft.add(Some(function), None),
                (Some(cycle), None) => draft.add_below(cycle, None, function, number),
                (_, Some((above, site))) => {
                    let caller = site.map_or(nodes[above].0, |site| node_at[site]);
                    draft.add_below(caller, site, function, number)
                }
            };
            nodes[member] = (node, cycle.unwrap_or(node));
            for &place in places_in.of(member).iter().rev() {
                node_at[place] = draft.descend(node, place, filter);
            }
        }
    }

    draft.hits.extend(kept().map(|origin| Hit {
        node: node_at[spots[origin].place],
        spot: Some(spots[origin]),
        samples: samples[origin],
        origin,
    }));
    for arc in arcs.iter() {
        let (member, callee): (NodeId, _) = nodes[arc.callee];
        let link = Link {
            caller: arc.site.map_or(ROOT, |site| node_at[site]),
            callee,
            site: arc.site,
            entry: arc.callee,
            calls: arc.calls,
            is_inferred: arc.is_inferred,
            share: arc.weight,
        };
        match arc
            .site
            .is_some_and(|site| nodes[places.holder(site)].1 == callee)
        {
            true => draft.loops.push(Link {
                callee: member,
                share: 0.0,
                ..link
            }),
            false => draft.links.push(link),
        }
    }
    draft.finish()
}

/// The search takes each function's callees in GNU's order, the one that first appeared last first.
fn cycles(arcs: &[PlacedArc], filter: &Filter) -> Components {
    let count = filter.places.routines.len();
    let pairs = arcs
        .iter()
        .filter_map(|arc| Some((filter.places.holder(arc.site?).index(), arc.callee.index())));
    let callees = Groups::new(count, pairs);
    components(count, |caller| {
        let mut seen = rustc_hash::FxHashSet::default();
        let in_order = callees.of(caller).iter().rev().copied();
        in_order
            .filter(|&callee| seen.insert(callee))
            .collect::<Vec<_>>()
            .into_iter()
            .rev()
    })
}

//! Builds the graph of estimated stacks from counted calls.

use std::borrow::Cow;

use super::bypass::Bypass;
use super::counts::{Counts, PlacedArc};
use super::members::Nesting;
use crate::base::graph::Groups;
use crate::base::graph::cycles::{Components, components};
use crate::program::places::{PlaceId, RoutineId};
use crate::stacks::filter::{Filter, Treatment};
use crate::stacks::{Draft, Hit, Instance, Link, NodeId, ROOT, Spot, Stacks};

/// Whether folded functions give way to their callers. Bounds are found while they do not.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Folding {
    On,
    Off,
}

/// Some of a spot's samples, and where they count.
struct Portion {
    /// A position among the spots.
    origin: usize,
    /// `None` if they stay with a folded function, since it has no caller.
    spot: Option<Spot>,
    samples: f64,
}

/// The stacks of what is not hidden, in one dump or in all.
pub(super) fn unfocused(
    counts: &Counts<'_>,
    filter: &Filter,
    dump: Option<usize>,
    folding: Folding,
) -> Stacks {
    let (places, samples) = (&filter.places, counts.samples(dump));
    let mut arcs = match dump {
        Some(dump) => Cow::Owned(counts.arcs_of(dump, &samples, places)),
        None => Cow::Borrowed(counts.arcs.as_slice()),
    };
    let count = places.routines.len();
    let is_bypassed = (0..count).map(|at| match filter.treatment(RoutineId::at(at)) {
        Treatment::Shown => false,
        Treatment::Hidden => true,
        Treatment::Folded | Treatment::Runtime => folding == Folding::On,
    });
    let is_bypassed: Vec<_> = is_bypassed.collect();
    let bypass = (is_bypassed.contains(&true)).then(|| Bypass::new(&arcs, places, is_bypassed));
    if let Some(bypass) = &bypass {
        arcs = bypass.arcs(&arcs).into();
    }
    let heirs = bypass.as_ref().filter(|_| folding == Folding::On);
    let portions = portions(&counts.spots, &samples, filter, heirs);
    let sites = arcs.iter().filter_map(|arc| arc.site);
    let used = portions
        .iter()
        .filter_map(|it| Some(it.spot?.place))
        .chain(sites);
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

    for Portion {
        origin,
        spot,
        samples,
    } in portions
    {
        let node = spot.map(|spot| node_at[spot.place]).unwrap_or_else(|| {
            let routine = places.holder(counts.spots[origin].place);
            if nodes[routine].0 == ROOT {
                nodes[routine].0 = draft.add(Some(Instance::symbol(routine)), None);
            }
            nodes[routine].0
        });
        draft.hits.push(Hit {
            node,
            spot,
            samples,
            origin,
        });
    }
    for arc in arcs.iter() {
        let (member, callee): (NodeId, _) = nodes[arc.callee];
        let link = Link {
            caller: arc.site.map_or(ROOT, |site| node_at[site]),
            callee,
            site: arc.site,
            entry: arc.callee,
            calls: arc.calls,
            is_inferred: arc.is_inferred,
            shares_counter: arc.part.is_shared(),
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

/// What the filter keeps of each spot's `samples`. With `bypass`, those of a folded function are
/// shared among the sites that call it.
fn portions(
    spots: &[Spot],
    samples: &[f64],
    filter: &Filter,
    bypass: Option<&Bypass<'_>>,
) -> Vec<Portion> {
    let mut portions = Vec::new();
    for (origin, (&spot, &samples)) in spots.iter().zip(samples).enumerate() {
        if samples <= 0.0 || !filter.keeps_samples_at(spot.place) {
            continue;
        }
        let holder = filter.places.holder(spot.place);
        match bypass.filter(|_| !filter.shows(holder)) {
            Some(bypass) => portions.extend(bypass.heirs_of(holder.index()).iter().map(
                |&(site, share)| Portion {
                    origin,
                    spot: site.map(Spot::at),
                    samples: samples * share,
                },
            )),
            None => portions.push(Portion {
                origin,
                spot: Some(spot),
                samples,
            }),
        }
    }
    portions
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

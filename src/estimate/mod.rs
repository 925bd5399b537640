//! gprof's estimate of stacks: a function's time is shared among its callers by call count, and
//! divides alike wherever it is called from. Functions that call each other are timed as one cycle.

pub(crate) mod bins;
mod bypass;
pub(crate) mod counts;
pub(crate) mod dumps;
mod focus;
mod graph;
mod inferred;
mod members;

use crate::base::numbers::{add_up, ratio};
use crate::stacks::bounds::{self, Bounds};
use crate::stacks::filter::Filter;
use crate::stacks::{Hit, NodeId, Stacks};
use counts::Counts;
use focus::Focus;
use graph::{Folding, unfocused};

/// What counted calls can prove of estimated stacks.
pub(crate) struct Proof {
    /// Of each routine's total.
    pub totals: Vec<Bounds>,
    /// Of all the samples that the filters keep.
    pub whole: Bounds,
    /// The samples of folded functions that were shared among several call sites.
    pub shared_by_folding: f64,
}

/// The stacks of one dump or of all.
pub(super) fn filtered(
    counts: &Counts<'_>,
    filter: &Filter,
    dump: Option<usize>,
) -> (Stacks, Proof) {
    // Folding moves no total, so the bounds are those of the graph that still has every function.
    let unfolded = unfocused(counts, filter, dump, Folding::Off);
    let focus = filter.has_focus().then(|| Focus::new(&unfolded, filter));
    let own = |id: NodeId| {
        focus
            .as_ref()
            .map_or(unfolded.nodes[id].own_bounds(), |it| it.own_bounds(id))
    };
    let totals = bounds::of_routines(&unfolded, filter.places.routines.len(), own);
    let whole = unfolded.ids().map(own).sum();
    let folded = (filter.folds_any()).then(|| unfocused(counts, filter, dump, Folding::On));
    let stacks = folded.as_ref().unwrap_or(&unfolded);
    let proof = Proof {
        totals,
        whole,
        shared_by_folding: stacks.shared_hits().fold(0.0, |sum, hit| sum + hit.samples),
    };
    let in_focus = focus.map(|focus| {
        let focus = folded.as_ref().map_or(focus, |it| Focus::new(it, filter));
        focused(&focus, &stacks.hits, counts, filter, dump)
    });
    (in_focus.or(folded).unwrap_or(unfolded), proof)
}

/// `hits` are those of the stacks that `focus` is on.
fn focused(
    focus: &Focus<'_>,
    hits: &[Hit],
    counts: &Counts<'_>,
    filter: &Filter,
    dump: Option<usize>,
) -> Stacks {
    if dump.is_some() || counts.dumps().is_empty() {
        return focus.stacks(|hit| focus.kept(hit));
    }
    // Each dump's own calls say best how much of its time was spent within the focus.
    let of_dumps = counts.dumps().map(|dump| kept_of(counts, filter, dump));
    let kept = add_up(counts.spots.len(), of_dumps);
    let of_sum = by_spot(counts, hits, |hit| focus.kept(hit));
    focus.stacks(|hit| kept[hit.origin] * ratio(focus.kept(hit), of_sum[hit.origin]))
}

/// For each of `hits`, which are of the sum, its samples in one dump.
pub(super) fn samples_in_dump(
    hits: &[Hit],
    counts: &Counts<'_>,
    filter: &Filter,
    dump: usize,
) -> Vec<f64> {
    let (kept, of_sum) = (
        kept_of(counts, filter, dump),
        by_spot(counts, hits, |hit| hit.samples),
    );
    let part = |hit: &Hit| kept[hit.origin] * ratio(hit.samples, of_sum[hit.origin]);
    hits.iter().map(part).collect()
}

/// For each spot, the samples of one dump that lie within the focus, if there is one.
fn kept_of(counts: &Counts<'_>, filter: &Filter, dump: usize) -> Vec<f64> {
    if !filter.has_focus() {
        return counts.samples(Some(dump));
    }
    let stacks = unfocused(counts, filter, Some(dump), Folding::On);
    let focus = Focus::new(&stacks, filter);
    by_spot(counts, &stacks.hits, |hit| focus.kept(hit))
}

/// Adds up `samples` for each spot. A spot of a folded function has a hit at each call site.
fn by_spot(counts: &Counts<'_>, hits: &[Hit], samples: impl Fn(&Hit) -> f64) -> Vec<f64> {
    let mut sums = vec![0.0; counts.spots.len()];
    hits.iter().for_each(|hit| sums[hit.origin] += samples(hit));
    sums
}

//! Through which call the time went.

use rustc_hash::FxHashMap;

use super::table::{merged_by, sum_of_calls};
use super::{CostTable, Edge, RowId, Samples};
use crate::base::numbers::{ROUNDING, tidy};
use crate::image::dwarf::Line;
use crate::program::places::{PlaceId, RoutineId};
use crate::stacks::bounds::Bounds;
use crate::stacks::{Link, NodeId, ROOT};

/// What went through some calls, in samples.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Through {
    pub samples: f64,
    pub bounds: Bounds,
    /// `None` if none were counted.
    pub calls: Option<u64>,
    /// As [`Link::shares_counter`], for any of them.
    pub shares_counter: bool,
}

/// The calls of one function by one instruction.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Outgoing {
    pub site: PlaceId,
    pub callee: RowId,
    pub through: Through,
}

impl Through {
    pub(super) fn of(link: &Link, samples: f64, bounds: Bounds) -> Self {
        Self {
            samples,
            bounds,
            calls: link.calls,
            shares_counter: link.shares_counter,
        }
    }

    pub fn plus(self, other: Self) -> Self {
        Self {
            samples: self.samples + other.samples,
            bounds: [self.bounds, other.bounds].into_iter().sum(),
            calls: sum_of_calls(self.calls, other.calls),
            shares_counter: self.shares_counter || other.shares_counter,
        }
    }
}

impl std::iter::Sum for Through {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), Self::plus)
    }
}

impl Samples<'_> {
    /// The edges of `table`, with one for each line that makes the calls. They are in order of caller.
    pub fn call_sites(&self, table: &CostTable) -> Vec<Edge> {
        merged_by(self.tally().calls(table), |edge| self.line_of(edge, table))
    }

    /// Where in its caller the costliest of the calls along an edge of `table` are made.
    pub fn line_of(&self, edge: &Edge, table: &CostTable) -> Option<&Line> {
        self.line_in(table.rows[edge.caller?].id?, edge.site?)
    }

    /// The line of `caller` that makes the call at `site`.
    pub fn line_in(&self, caller: RoutineId, site: PlaceId) -> Option<&Line> {
        self.frames(site)
            .rfind(|it| it.routine == caller)?
            .line
            .as_ref()
    }

    /// Every instruction that calls, by its place, and then heaviest first. A function's own samples
    /// and what goes through its calls add up to its total.
    pub fn outgoing(&self) -> &[Outgoing] {
        self.outgoing.get_or_init(|| self.find_outgoing())
    }

    fn find_outgoing(&self) -> Vec<Outgoing> {
        let stacks = &self.stacks;
        let samples = self
            .through_links()
            .into_iter()
            .chain(std::iter::repeat(0.0));
        let mut sums = FxHashMap::<_, Through>::default();
        for (link, samples) in stacks.links.iter().chain(&stacks.loops).zip(samples) {
            let callee = self.row_of(link.entry).filter(|_| stacks.is_call(link));
            if let Some(key) = link.site.zip(callee) {
                let sum = sums.entry(key).or_default();
                *sum = sum.plus(Through::of(
                    link,
                    samples,
                    self.bounds_of_link(link, samples),
                ));
            }
        }
        let all = sums.into_iter().map(|((site, callee), through)| Outgoing {
            site,
            callee,
            through,
        });
        let mut all: Vec<_> = all.collect();
        all.sort_by_key(|it| {
            (
                it.site,
                std::cmp::Reverse(it.through.samples.to_bits()),
                it.callee,
            )
        });
        all
    }

    /// For each link. In a recursion, a sample goes through a call of a function's innermost frame
    /// alone, so that it counts once.
    fn through_links(&self) -> Vec<f64> {
        let stacks = &self.stacks;
        let mut through: Vec<_> = stacks
            .links
            .iter()
            .map(|it| stacks.samples_of(it))
            .collect();
        if !self.is_measured() {
            return through;
        }
        let holder = |node: NodeId| stacks.nodes[node].function.map(|it| it.holder);
        let mut leads_to_recursion: Vec<_> = self.outermost.iter().map(|&it| it == 0.0).collect();
        for link in stacks.links.iter().rev() {
            leads_to_recursion[link.caller] |= leads_to_recursion[link.callee];
        }
        // For each symbol on the way down: the link by which its innermost frame was left.
        let mut left_by = vec![None::<usize>; self.places().routines.len()];
        let mut waiting: Vec<_> = stacks.positions_from(ROOT).map(|at| (at, None)).collect();
        while let Some((at, to_restore)) = waiting.pop() {
            let link = &stacks.links[at];
            if !leads_to_recursion[link.callee] {
                continue;
            }
            let caller = holder(link.caller).filter(|_| stacks.is_call(link));
            if let Some(earlier) = to_restore {
                caller.into_iter().for_each(|it| left_by[it] = earlier);
                continue;
            }
            if let Some(caller) = caller {
                waiting.push((at, Some(left_by[caller].replace(at))));
                if let Some(outer) = left_by[link.entry] {
                    through[outer] -= stacks.nodes[link.callee].total;
                }
            }
            waiting.extend(stacks.positions_from(link.callee).map(|at| (at, None)));
        }
        let least = self.total_samples * ROUNDING;
        through
            .into_iter()
            .map(|it| if it > least { tidy(it) } else { 0.0 })
            .collect()
    }

    /// A call is sure of its callee's time only if no other call leads there.
    fn bounds_of_link(&self, link: &Link, samples: f64) -> Bounds {
        if self.is_measured() || link.share == 0.0 {
            return Bounds::exactly(samples);
        }
        let is_member = self.stacks.nodes[link.callee].is_member();
        let share = if is_member { 0.0 } else { link.share };
        self.bounds_at(link.callee).of_fraction(share)
    }
}

//! Where the truth lies, for the totals that were not measured.

use super::{Row, Samples};
use crate::base::numbers::ratio;
use crate::program::places::RoutineId;
use crate::recording::Paths;
use crate::stacks::NodeId;
use crate::stacks::bounds::{self, Bounds};

impl Samples<'_> {
    /// Of a routine whose stacks come to this `total`.
    pub(super) fn bounds_of_total(&self, routine: RoutineId, total: f64) -> Bounds {
        let module = self.places().routines[routine].module;
        let is_in_program = module.is_some_and(|id| !self.program.modules[id].is_kernel());
        match (&self.proof, self.paths()) {
            (Some(proof), _) => proof.totals[routine],
            // Any sample may be of something that the function called.
            (None, Paths::KernelOnly) if is_in_program => Bounds {
                least: total,
                most: self.total_samples,
            },
            (None, _) => Bounds::exactly(total),
        }
    }

    /// Of the time on the paths to a node; for a cycle's member, of all its time on the stack.
    pub fn bounds_at(&self, node: NodeId) -> Bounds {
        match self.row_at(node).map(|id| &self.rows[id]) {
            _ if self.is_measured() => Bounds::exactly(self.stacks.nodes[node].total),
            Some(member) if member.cycle.is_some() => member.bounds,
            // The nodes' own samples are estimates then, and prove nothing.
            row if self.shared_by_folding() > 0.0 => match row {
                Some(row) => row
                    .bounds
                    .of_fraction(ratio(self.stacks.nodes[node].total, row.total_samples)),
                None => self.whole_bounds().of_fraction(0.0),
            },
            _ => self
                .node_bounds
                .get_or_init(|| bounds::of_nodes(&self.stacks))[node],
        }
    }

    /// For each node, those of its own samples. `None` unless a filter had to estimate some.
    pub fn own_bounds(&self) -> Option<Vec<Bounds>> {
        let (stacks, shared) = (&self.stacks, self.shared_by_folding());
        let has_focus = self.options.has_focus();
        if self.is_measured() || !has_focus && shared == 0.0 {
            return None;
        }
        // A focus may leave just one of the callers that share a folded function.
        let is_open = |id| {
            self.row_at(id)
                .is_some_and(|it| !self.is_certain(&self.rows[it]))
        };
        let mut has_share = Vec::from_iter(stacks.ids().map(|id| has_focus && is_open(id)));
        for hit in stacks.shared_hits() {
            has_share[hit.node] = true;
        }
        let bounds = stacks.ids().map(|id| {
            let Bounds { least, most } = stacks.nodes[id].own_bounds();
            let slack = if has_share[id] { shared } else { 0.0 };
            let widened = Bounds {
                least: (least - slack).max(0.0),
                most: most + slack,
            };
            widened.at_most(self.row_at(id).map_or(0.0, |it| self.rows[it].bounds.most))
        });
        Some(bounds.collect())
    }

    /// Of what the filters keep.
    pub fn whole_bounds(&self) -> Bounds {
        (self.proof.as_ref()).map_or(Bounds::exactly(self.total_samples), |it| it.whole)
    }

    /// The samples of folded functions that an estimate shared among several call sites.
    pub fn shared_by_folding(&self) -> f64 {
        self.proof.as_ref().map_or(0.0, |it| it.shared_by_folding)
    }

    /// Whether a row's total is all that the profile allows.
    pub fn is_certain(&self, row: &Row) -> bool {
        row.bounds.confirm(row.total_samples, self.total_samples)
    }
}

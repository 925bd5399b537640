//! The parts of an estimate that the counted calls do little to support.

use super::{RowId, Samples, Vertex};
use crate::precise::profiler::is_profiler;
use crate::program::places::RoutineId;
use crate::stacks::{NodeId, ROOT};

impl Samples<'_> {
    /// The sampled functions that no counted call reaches or leaves, in a profile that has such
    /// calls. Costliest first, and without the profiler's own.
    pub fn uncalled(&self) -> Vec<RowId> {
        if self.is_measured() {
            return Vec::new();
        }
        let mut is_attached = vec![false; self.rows.len()];
        let holder = |node: NodeId| self.row_of(self.stacks.nodes[node].function?.holder);
        let links = self.stacks.links.iter().chain(&self.stacks.loops);
        let links = links.filter(|link| self.stacks.is_call(link));
        for link in links.filter(|link| link.site.is_some() || link.calls.is_some()) {
            let ends = [holder(link.caller), self.row_of(link.entry)];
            ends.into_iter()
                .flatten()
                .for_each(|id| is_attached[id] = true);
        }
        if !is_attached.contains(&true) {
            return Vec::new();
        }
        let roots = self
            .stacks
            .links_from(ROOT)
            .iter()
            .filter_map(|link| self.row_at(link.callee));
        let is_floating =
            |&id: &RowId| !is_attached[id] && !is_profiler(self.rows[id].names().symbol.as_bytes());
        let mut rows: Vec<_> = roots.filter(is_floating).collect();
        rows.sort_by(|&a, &b| {
            self.rows[b]
                .total_samples
                .total_cmp(&self.rows[a].total_samples)
        });
        rows
    }

    /// The functions that hang under an inferred caller, costliest first, and their samples.
    pub fn inferred(&self) -> (Vec<RowId>, f64) {
        let edges = self.edges.iter().filter(|edge| edge.is_inferred);
        let mut rows: Vec<_> = edges.map(|edge| edge.callee).collect();
        rows.sort_unstable();
        rows.dedup();
        if rows.is_empty() {
            return (rows, 0.0);
        }
        let is_inferred = |node| self.stacks.links_to(node).any(|link| link.is_inferred);
        let within = self.stacks.within(is_inferred).into_iter();
        let samples = (self.stacks.nodes.iter().zip(within)).map(|(node, part)| node.own * part);
        (rows, samples.sum())
    }

    /// The costliest function or cycle whose time is shared among several callers, with its total
    /// and the number of those callers.
    pub fn costliest_shared(&self) -> Option<(Vertex, f64, usize)> {
        let stacks = &self.stacks;
        let shared = stacks.ids().filter_map(|id| {
            let links = stacks.links_to(id).filter(|link| link.share > 0.0);
            links.clone().nth(1)?;
            let mut callers: Vec<_> = links.map(|link| self.vertex_of(link.caller)).collect();
            callers.sort_unstable();
            callers.dedup();
            Some((self.vertex_of(id)?, stacks.nodes[id].total, callers.len())).filter(|it| it.2 > 1)
        });
        shared.max_by(|a, b| a.1.total_cmp(&b.1))
    }

    /// The cycles that the focus keeps whole, each with the member that it is on.
    pub fn focused_cycles(&self) -> impl Iterator<Item = (u32, RowId)> {
        let routines = (0..self.places().routines.len()).map(RoutineId::at);
        let rows = routines
            .filter(|&id| self.located.filter.is_focused(id))
            .filter_map(|id| self.row_of(id));
        rows.filter_map(|row| Some((self.rows[row].cycle?, row)))
    }
}

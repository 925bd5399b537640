//! Folds the small rows of a table into one.

use std::borrow::Cow;

use super::table::{CostTable, Edge, Row, RowId, merged, sum_of_calls};
use crate::program::places::Routine;
use crate::stacks::bounds::Bounds;

/// The name for `count` functions or branches that were folded into one.
pub(super) fn pruned_name(count: usize) -> String {
    format!("<{count} more>")
}

impl CostTable {
    /// Keeps the `most` costliest of the rows that take `min_samples` with their callees. If there
    /// are others, they become the last row, and are counted in the second result.
    pub fn pruned(&self, min_samples: f64, most: usize) -> (Cow<'_, Self>, usize) {
        let kept = self.costliest(min_samples, most);
        let (count, rest) = (self.rows.len() - kept.len(), RowId::at(kept.len()));
        if count == 0 {
            return (Cow::Borrowed(self), 0);
        }
        let mut new_ids = vec![rest; self.rows.len()];
        kept.iter()
            .zip(0..)
            .for_each(|(&id, new)| new_ids[id] = RowId(new));
        let edges = self.edges.iter().map(|edge| {
            let (caller, callee) = (edge.caller.map(|id| new_ids[id]), new_ids[edge.callee]);
            Edge {
                caller,
                callee,
                // As in any recursion, calls among the folded rows carry no time.
                samples: if caller == Some(callee) {
                    0.0
                } else {
                    edge.samples
                },
                site: edge.site.filter(|_| caller != Some(rest)),
                ..*edge
            }
        });
        let mut table = Self {
            rows: kept.iter().map(|&id| self.rows[id].clone()).collect(),
            edges: merged(edges.collect()),
            cycles: Vec::new(),
            row_of: self
                .row_of
                .iter()
                .map(|id| id.map(|id| new_ids[id]))
                .collect(),
        };

        let folded = || {
            self.ids()
                .filter(|&id| new_ids[id] == rest)
                .map(|id| &self.rows[id])
        };
        let whole: f64 = self.rows.iter().map(|row| row.self_samples).sum();
        let self_samples: f64 = folded().map(|row| row.self_samples).sum();
        let onward: f64 = table
            .edges_from(Some(rest))
            .iter()
            .map(|edge| edge.samples)
            .sum();
        let name = pruned_name(count);
        table.rows.push(Row {
            routine: Routine::mark(&name).into(),
            id: None,
            name,
            self_samples,
            // A path may pass through folded functions more than once.
            total_samples: whole.min(self_samples + onward),
            bounds: Bounds {
                least: self_samples,
                most: whole.min(folded().map(|row| row.bounds.most).sum()),
            },
            calls: folded().fold(None, |calls, row| sum_of_calls(calls, row.calls)),
            cycle: None,
        });
        (Cow::Owned(table), count)
    }

    /// In their order.
    fn costliest(&self, min_samples: f64, most: usize) -> Vec<RowId> {
        let mut costs: Vec<_> = self.rows.iter().map(|row| row.total_samples).collect();
        // The way into a costly cycle matters, however little that member takes.
        for edge in &self.edges {
            costs[edge.callee] = costs[edge.callee].max(edge.samples);
        }
        let mut ids: Vec<_> = self.ids().filter(|&id| costs[id] >= min_samples).collect();
        if ids.len() > most {
            ids.sort_by(|&a, &b| costs[b].total_cmp(&costs[a]));
            ids.truncate(most);
            ids.sort_unstable();
        }
        ids
    }
}

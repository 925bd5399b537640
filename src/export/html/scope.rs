//! The costs, calls and stacks of the whole profile, or of one dump.

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::functions::{FunctionNumbers, cycle_number};
use crate::model::Samples;
use crate::model::sites::Through;
use crate::view::notes;

/// Function; self, total, least and most samples; calls; cycle.
type HtmlRow = (i64, f64, f64, f64, f64, Option<u64>, Option<i64>);
/// Caller, callee, calls, and whether it is inferred.
type HtmlEdge = (Option<i64>, i64, Option<u64>, bool);
/// The place of a call, its callee, the samples through it with their least and most, its calls,
/// and whether it shares their counter with another.
type HtmlOutgoing = (u32, i64, f64, f64, f64, Option<u64>, bool);

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct HtmlScope {
    samples: f64,
    /// The least and the most that the filters truly keep.
    bounds: [f64; 2],
    rows: Vec<HtmlRow>,
    edges: Vec<HtmlEdge>,
    outgoing: Vec<HtmlOutgoing>,
    /// On the functions that have no caller, or only an inferred one.
    caller_notes: Vec<String>,
    /// What folding did to these numbers.
    notes: Vec<String>,
    graph: HtmlGraph,
}

/// The stacks in columns: those for the nodes, then three for the links.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct HtmlGraph {
    ids: Vec<i64>,
    own: Vec<f64>,
    outermost: Vec<f64>,
    least: Vec<f64>,
    most: Vec<f64>,
    /// Empty unless a filter had to estimate `own`.
    own_bounds: Vec<[f64; 2]>,
    callers: Vec<u32>,
    callees: Vec<u32>,
    shares: Vec<f64>,
}

impl HtmlScope {
    pub fn new(part: &Samples<'_>, functions: &mut FunctionNumbers<'_, '_>) -> Self {
        let numbers: Vec<_> = part.ids().map(|id| functions.number(part, id)).collect();
        let rows = part.rows.iter().zip(&numbers).map(|(row, &number)| {
            let (own, total, bounds) = (row.self_samples, row.total_samples, row.bounds);
            let cycle = row.cycle.map(cycle_number);
            (
                number,
                own,
                total,
                bounds.least,
                bounds.most,
                row.calls,
                cycle,
            )
        });
        // They add only the counts of calls to the graph, and measured stacks have none.
        let edges = part
            .edges
            .iter()
            .filter(|_| !part.is_measured())
            .map(|edge| {
                let (caller, callee) = (edge.caller.map(|id| numbers[id]), numbers[edge.callee]);
                (caller, callee, edge.calls, edge.is_inferred)
            });
        let outgoing = part.outgoing().iter().map(|it| {
            let Through {
                samples,
                bounds,
                calls,
                shares_counter,
            } = it.through;
            (
                it.site.0,
                numbers[it.callee],
                samples,
                bounds.least,
                bounds.most,
                calls,
                shares_counter,
            )
        });
        let whole = part.whole_bounds();
        Self {
            samples: part.total_samples,
            bounds: [whole.least, whole.most],
            rows: rows.collect(),
            edges: edges.collect(),
            outgoing: outgoing.collect(),
            caller_notes: notes::callers(part),
            notes: notes::folding(part),
            graph: HtmlGraph::new(part, functions),
        }
    }

    /// Drops the calls that are made at none of the `embedded` places.
    pub fn keep_calls_at(&mut self, embedded: &FxHashSet<u32>) {
        self.outgoing.retain(|(site, ..)| embedded.contains(site));
    }
}

impl HtmlGraph {
    fn new(part: &Samples<'_>, functions: &mut FunctionNumbers<'_, '_>) -> Self {
        let mut graph = Self::default();
        for (id, node) in part.stacks.ids().zip(&part.stacks.nodes) {
            let vertex = part.vertex_of(id);
            (graph.ids).push(vertex.map_or(0, |vertex| functions.number_of_vertex(part, vertex)));
            graph.own.push(node.own);
            graph.outermost.push(part.outermost[id]);
            if !part.is_measured() {
                let bounds = part.bounds_at(id);
                graph.least.push(bounds.least);
                graph.most.push(bounds.most);
            }
        }
        let own_bounds = part.own_bounds().into_iter().flatten();
        graph
            .own_bounds
            .extend(own_bounds.map(|it| [it.least, it.most]));
        for link in &part.stacks.links {
            graph.callers.push(link.caller.0);
            graph.callees.push(link.callee.0);
            graph.shares.push(link.share);
        }
        graph
    }
}

//! The model's functions and calls, with those under `--min-percent` folded into one.

use std::borrow::Cow;

use super::text;
use crate::view::lines::Lines;
use crate::view::{Model, RowId};

pub(super) struct Function<'m> {
    pub name: Cow<'m, str>,
    pub symbol: Cow<'m, str>,
    pub full_name: Cow<'m, str>,
    pub address: u64,
    pub size: u64,
    pub location: Option<(&'m str, u32)>,
    pub self_samples: f64,
    pub total_samples: f64,
    pub calls: Option<u64>,
    pub cycle: Option<u32>,
}

/// All the calls between two places in [`Functions::list`].
#[derive(Debug, Clone, Copy)]
pub(super) struct Arc {
    /// `None` for code outside the image.
    pub caller: Option<usize>,
    pub callee: usize,
    pub calls: u64,
    pub samples: f64,
}

/// The self samples of one function at one source line.
pub(super) struct Spot<'m> {
    pub row: RowId,
    pub function: usize,
    pub address: u64,
    pub location: Option<(&'m str, u32)>,
    pub samples: f64,
}

pub(super) struct Functions<'m> {
    /// In the model's order, and then the remainder if anything was folded.
    pub list: Vec<Function<'m>>,
    /// By caller, then callee.
    pub arcs: Vec<Arc>,
    /// For each row of the model, its place in `list`.
    pub places: Vec<usize>,
    /// How many of `list` are real functions.
    pub kept: usize,
}

impl<'m> Functions<'m> {
    /// Folds nothing unless `--min-percent` asks for it.
    pub fn new(model: &'m Model<'_>) -> Self {
        Self::pruned(model, model.min_samples(0.0), usize::MAX)
    }

    /// Keeps the `most` costliest of those that take `min_samples` with their callees.
    pub fn pruned(model: &'m Model<'_>, min_samples: f64, most: usize) -> Self {
        let kept = costliest(model, min_samples, most);
        let mut places = vec![kept.len(); model.rows.len()];
        for (place, &id) in kept.iter().enumerate() {
            places[id] = place;
        }
        let mut functions = Self {
            list: kept.iter().map(|&id| Function::of(model, id)).collect(),
            arcs: arcs(model, &places),
            places,
            kept: kept.len(),
        };
        if kept.len() < model.rows.len() {
            functions.list.push(functions.remainder(model));
        }
        functions
    }

    pub fn arcs_from(&self, caller: Option<usize>) -> &[Arc] {
        let from = &self.arcs[self.arcs.partition_point(|arc| arc.caller < caller)..];
        &from[..from.partition_point(|arc| arc.caller == caller)]
    }

    /// A call to oneself or within a cycle, which carries no time.
    pub fn is_recursive(&self, arc: &Arc) -> bool {
        let cycle = self.list[arc.callee].cycle;
        arc.caller.is_some_and(|caller| {
            caller == arc.callee || cycle.is_some() && cycle == self.list[caller].cycle
        })
    }

    /// The `lines`, by function and then by address. Those of the remainder lose their places.
    pub fn spots<'l>(&self, lines: &'l Lines) -> Vec<Spot<'l>> {
        let spots = lines.list.iter().map(|line| {
            let function = self.places[line.row];
            let is_kept = function < self.kept;
            Spot {
                row: line.row,
                function,
                address: if is_kept { line.address } else { 0 },
                location: lines.location(line).filter(|_| is_kept),
                samples: line.samples,
            }
        });
        let mut spots: Vec<_> = spots.collect();
        spots.sort_by_key(|spot| spot.function);
        spots
    }

    fn remainder(&self, model: &Model<'_>) -> Function<'m> {
        let folded = model.ids().filter(|&id| self.places[id] == self.kept);
        let folded: Vec<_> = folded.map(|id| &model.rows[id]).collect();
        let self_samples: f64 = folded.iter().map(|row| row.self_samples).sum();
        let onward = self.arcs_from(Some(self.kept)).iter();
        let onward = onward.filter(|arc| arc.callee != self.kept);
        let total_samples = onward.fold(self_samples, |sum, arc| sum + arc.samples);
        let name = Cow::from(text::remainder_name(folded.len()));
        Function {
            symbol: name.clone(),
            full_name: name.clone(),
            name,
            address: 0,
            size: 0,
            location: None,
            self_samples,
            // A path may pass through folded functions more than once.
            total_samples: total_samples.min(model.total_samples),
            calls: (folded.iter().filter_map(|row| row.calls)).reduce(u64::saturating_add),
            cycle: None,
        }
    }
}

impl<'m> Function<'m> {
    fn of(model: &'m Model<'_>, id: RowId) -> Self {
        let row = &model.rows[id];
        Self {
            name: row.name.as_str().into(),
            symbol: row.symbol().into(),
            full_name: row.full_name().into(),
            address: row.address,
            size: row.size,
            location: model.location(id),
            self_samples: row.self_samples,
            total_samples: row.total_samples,
            calls: row.calls,
            cycle: row.cycle,
        }
    }
}

/// In the model's order.
fn costliest(model: &Model<'_>, min_samples: f64, most: usize) -> Vec<RowId> {
    let mut costs: Vec<_> = model.rows.iter().map(|row| row.total_samples).collect();
    // The way into a costly cycle matters, however little that member takes.
    for edge in &model.edges {
        costs[edge.callee] = costs[edge.callee].max(edge.samples);
    }
    let mut ids: Vec<_> = model.ids().filter(|&id| costs[id] >= min_samples).collect();
    if ids.len() > most {
        ids.sort_by(|&a, &b| costs[b].total_cmp(&costs[a]));
        ids.truncate(most);
        ids.sort_unstable();
    }
    ids
}

fn arcs(model: &Model<'_>, places: &[usize]) -> Vec<Arc> {
    let arcs = model.edges.iter().map(|edge| Arc {
        caller: edge.caller.map(|id| places[id.index()]),
        callee: places[edge.callee.index()],
        calls: edge.calls,
        samples: edge.samples,
    });
    let mut arcs: Vec<_> = arcs.collect();
    arcs.sort_by_key(|arc| (arc.caller, arc.callee));
    arcs.dedup_by(|repeat, kept| {
        let is_repeat = (repeat.caller, repeat.callee) == (kept.caller, kept.callee);
        if is_repeat {
            kept.calls = kept.calls.saturating_add(repeat.calls);
            kept.samples += repeat.samples;
        }
        is_repeat
    });
    // As in any recursion, calls within the remainder carry no time.
    for arc in arcs.iter_mut().filter(|arc| arc.caller == Some(arc.callee)) {
        arc.samples = 0.0;
    }
    arcs
}

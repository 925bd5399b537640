//! The functions and calls that the filters leave, with their costs. Times are in samples.

use std::mem;
use std::ops::{Index, IndexMut};
use std::sync::OnceLock;

use super::focus::Focus;
use super::names::Names;
use super::{ViewOptions, hide, percent};
use crate::Analysis;
use crate::analysis::graph::{Call, Graph};
use crate::analysis::precise::Share;
use crate::analysis::propagate::Costs;
use crate::analysis::table::{FunctionId, Kind};
use crate::image::dwarf::Location;

/// A place in [`Model::rows`]. Indexes any vector that has an entry for each row.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct RowId(pub u32);

impl RowId {
    pub fn at(index: usize) -> Self {
        Self(index as u32)
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl<T> Index<RowId> for Vec<T> {
    type Output = T;

    fn index(&self, id: RowId) -> &T {
        &self.as_slice()[id.index()]
    }
}

impl<T> IndexMut<RowId> for Vec<T> {
    fn index_mut(&mut self, id: RowId) -> &mut T {
        &mut self.as_mut_slice()[id.index()]
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Row {
    /// Its row in the analysis.
    pub function: FunctionId,
    /// The name to show, which no other row has. Like all names, it may hold control characters.
    pub name: String,
    pub(super) names: Names,
    pub kind: Kind,
    pub address: u64,
    pub size: u64,
    pub self_samples: f64,
    /// An estimate: its own samples and those of its edges. Within a cycle, edges carry none.
    pub total_samples: f64,
    /// From any caller, itself included. `None` if no call to it was counted.
    pub calls: Option<u64>,
    /// An index into [`Model::cycles`].
    pub cycle: Option<u32>,
    /// The fraction of its own samples that `--focus` keeps.
    pub weight: f64,
}

impl Row {
    /// As the symbol table has it.
    pub fn symbol(&self) -> &str {
        &self.names.symbol
    }

    pub fn full_name(&self) -> &str {
        &self.names.full
    }

    pub fn short_name(&self) -> &str {
        &self.names.short
    }
}

/// All the calls from one function to another.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Edge {
    /// `None` for code outside the image, or for a hidden function that has no caller.
    pub caller: Option<RowId>,
    pub callee: RowId,
    pub calls: u64,
    /// An estimate: the callee's total, or its cycle's, shared by call count. 0 in recursion.
    pub samples: f64,
}

/// Functions that call each other, and so are timed as one. It is shown as its index plus one.
#[derive(Debug, Clone, Default)]
pub(crate) struct Cycle {
    /// Hottest first.
    pub members: Vec<RowId>,
    pub self_samples: f64,
    pub total_samples: f64,
}

/// A function that is in no cycle, or a whole cycle. Calls between units never loop.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Unit {
    Function(RowId),
    /// An index into [`Model::cycles`].
    Cycle(u32),
}

pub(crate) struct Model<'a> {
    pub analysis: &'a Analysis<'a>,
    pub options: &'a ViewOptions,
    /// Those with samples or calls: by self samples, then calls, descending; then by address.
    pub rows: Vec<Row>,
    /// By caller, then callee.
    pub edges: Vec<Edge>,
    pub cycles: Vec<Cycle>,
    /// The self samples of all rows. Without filters, those of the file.
    pub total_samples: f64,
    /// For each row of the analysis.
    row_of: Vec<Option<RowId>>,
    locations: OnceLock<(Vec<String>, Vec<Option<Location>>)>,
}

impl<'a> Model<'a> {
    /// `analysis` is precise, and has a row for each function.
    pub fn new(analysis: &'a Analysis<'a>, options: &'a ViewOptions) -> Self {
        let table = &analysis.table;
        let own = |id: FunctionId| analysis.costs.functions[id].own;
        let is_used = |&id: &FunctionId| own(id) > 0.0 || analysis.graph.has_calls(id);
        let used: Vec<_> = table.ids().filter(is_used).collect();
        let mut names = Names::of_all(table, &used, options.style);

        // Until the rows are made, an id is a place in `used`, and the one after them is outside.
        let outside = FunctionId::at(used.len());
        let mut graph = graph_among(analysis, &used, outside);
        let hides = |names| options.matches(&options.hide, names);
        let hidden: Vec<_> = names.iter().map(hides).chain([false]).collect();
        if hidden.contains(&true) {
            graph = hide::bypass(&graph, &hidden, outside);
        }
        let samples = used.iter().zip(&hidden);
        let samples = samples.map(|(&id, &is_hidden)| if is_hidden { 0.0 } else { own(id) });
        let costs = costs(&graph, &samples.chain([0.0]).collect::<Vec<_>>());
        let focus = Focus::new(&graph, &costs, |id| {
            let is_wanted = |names| options.matches(&options.focus, names);
            options.focus.is_empty() || names.get(id.index()).is_some_and(is_wanted)
        });
        let kept = graph.calls.iter();
        let kept: Vec<_> = (kept.filter_map(|call| Some((call, focus.kept(call)?)))).collect();

        let mut calls = vec![None::<u64>; hidden.len()];
        let mut carried = vec![None::<f64>; hidden.len()];
        for &(call, (count, samples)) in &kept {
            calls[call.callee] = Some(calls[call.callee].unwrap_or(0).saturating_add(count));
            *carried[call.caller].get_or_insert(0.0) += samples;
        }
        let kept_own = |id: FunctionId| costs.functions[id].own * focus.weight(id);
        let mut order: Vec<_> = (0..used.len()).map(FunctionId::at).collect();
        order.retain(|&id| kept_own(id) > 0.0 || calls[id].is_some() || carried[id].is_some());
        order.sort_by(|&a, &b| (kept_own(b).total_cmp(&kept_own(a))).then(calls[b].cmp(&calls[a])));

        let mut rows = Vec::with_capacity(order.len());
        let mut row_of = vec![None; table.len()];
        for id in order {
            let (function, names) = (&table[used[id]], mem::take(&mut names[id]));
            row_of[used[id]] = Some(RowId::at(rows.len()));
            rows.push(Row {
                function: used[id],
                name: names.shown(options).to_owned(),
                names,
                kind: function.kind,
                address: function.address,
                size: match function.kind {
                    Kind::Unknown => 0,
                    _ => function.end.saturating_sub(function.address),
                },
                self_samples: kept_own(id),
                total_samples: kept_own(id) + carried[id].unwrap_or(0.0),
                calls: calls[id],
                cycle: None,
                weight: focus.weight(id),
            });
        }

        let row = |id: FunctionId| row_of[*used.get(id.index())?];
        let edges = kept.iter().filter_map(|&(call, (calls, samples))| {
            Some(Edge {
                caller: row(call.caller),
                callee: row(call.callee)?,
                calls,
                samples,
            })
        });
        let mut edges: Vec<_> = edges.collect();
        edges.sort_unstable_by_key(|edge| (edge.caller, edge.callee));
        let members = costs.cycles.iter();
        let members = members.map(|cycle| cycle.members.iter().filter_map(|&id| row(id)).collect());
        let cycles = cycles(members, &mut rows);

        let is_whole = options.focus.is_empty() && !hidden.contains(&true);
        let mut model = Self {
            analysis,
            options,
            // Parts of bins add up to a whole number but for rounding.
            total_samples: match rows.iter().fold(0.0, |sum, row| sum + row.self_samples) {
                sum if is_whole => f64::round(sum),
                sum => sum,
            },
            rows,
            edges,
            cycles,
            row_of,
            locations: OnceLock::new(),
        };
        model.tell_names_apart();
        model
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = RowId> + ExactSizeIterator + use<> {
        (0..self.rows.len()).map(RowId::at)
    }

    pub fn row_of(&self, function: FunctionId) -> Option<RowId> {
        self.row_of[function]
    }

    /// The path and line of a row's first instruction. The first call reads the debug information.
    pub fn location(&self, id: RowId) -> Option<(&str, u32)> {
        let (paths, locations) = self.locations.get_or_init(|| {
            let functions: Vec<_> = self.rows.iter().map(|row| row.function).collect();
            let found = self.analysis.table.locate(&functions);
            (super::lines::paths(&found.files), found.of)
        });
        let at = locations[self.rows[id].function]?;
        Some((&paths[at.file as usize], at.line.get()))
    }

    /// The samples of the rows, bin by bin in order of address.
    pub fn shares(&self) -> impl Iterator<Item = (RowId, Share)> {
        self.kept_of(&self.analysis.shares)
    }

    /// What the filters keep of `shares`.
    pub(super) fn kept_of(&self, shares: &[Share]) -> impl Iterator<Item = (RowId, Share)> {
        shares.iter().filter_map(|share| {
            let id = self.row_of(share.function)?;
            let mut kept = share.clone();
            kept.samples *= self.rows[id].weight;
            (kept.samples > 0.0).then_some((id, kept))
        })
    }

    pub fn unit_of(&self, id: RowId) -> Unit {
        self.rows[id].cycle.map_or(Unit::Function(id), Unit::Cycle)
    }

    /// Its self and total samples.
    pub fn samples_of(&self, unit: Unit) -> (f64, f64) {
        match unit {
            Unit::Function(id) => (self.rows[id].self_samples, self.rows[id].total_samples),
            Unit::Cycle(index) => {
                let cycle = &self.cycles[index as usize];
                (cycle.self_samples, cycle.total_samples)
            }
        }
    }

    /// Samples per [`Self::unit`].
    pub fn rate(&self) -> f64 {
        self.analysis.rate()
    }

    /// Nearly always `seconds`; `samples` where the rate is unknown.
    pub fn unit(&self) -> &str {
        self.analysis.unit()
    }

    /// `samples` as a percentage of all that the filters keep.
    pub fn percent(&self, samples: f64) -> f64 {
        percent(samples, self.total_samples)
    }

    /// What `--min-percent` comes to, or else a view's own `default_percent`.
    pub fn min_samples(&self, default_percent: f64) -> f64 {
        self.total_samples * self.options.min_percent.unwrap_or(default_percent) / 100.0
    }

    pub fn is_filtered(&self) -> bool {
        !self.options.focus.is_empty() || !self.options.hide.is_empty()
    }
}

/// The analysis's calls, between places in `used`.
fn graph_among(analysis: &Analysis<'_>, used: &[FunctionId], outside: FunctionId) -> Graph {
    let mut places = vec![outside; analysis.table.len()];
    for (place, &id) in used.iter().enumerate() {
        places[id] = FunctionId::at(place);
    }
    let calls = analysis.graph.calls.iter().map(|call| Call {
        caller: match analysis.table[call.caller].kind {
            Kind::Unknown => outside,
            _ => places[call.caller],
        },
        callee: places[call.callee],
        count: call.count,
    });
    Graph::new(used.len() + 1, calls.collect())
}

fn costs(graph: &Graph, samples: &[f64]) -> Costs {
    let mut costs = Costs::count(graph, samples);
    for cost in &mut costs.functions {
        cost.weight = 1.0;
    }
    costs.pass_time_up(graph);
    costs
}

fn cycles(groups: impl Iterator<Item = Vec<RowId>>, rows: &mut [Row]) -> Vec<Cycle> {
    let groups = groups.filter(|members| !members.is_empty());
    let cycles = groups.zip(0..).map(|(mut members, index)| {
        members.sort_unstable();
        let mut cycle = Cycle::default();
        for &id in &members {
            rows[id.index()].cycle = Some(index);
            cycle.self_samples += rows[id.index()].self_samples;
            cycle.total_samples += rows[id.index()].total_samples;
        }
        Cycle { members, ..cycle }
    });
    cycles.collect()
}

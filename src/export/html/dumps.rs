//! What each of several `gmon.out` profiles holds, as far as a page has room.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::code::HtmlListings;
use super::functions::FunctionNumbers;
use super::scope::HtmlScope;
use crate::base::numbers::tidy;
use crate::model::Samples;
use crate::view::timeline::Axis;

// These count over all profiles, and bound both the time taken and the page's size.
/// Self times of functions. The hottest functions have them, in every profile.
const MOST_CELLS: usize = 500_000;
/// Samples at places in the embedded code. The first profiles have them.
const MOST_SPOTS: usize = 500_000;
/// The nodes and links of call graphs. The first profiles have them.
const MOST_GRAPH: usize = 200_000;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct HtmlDumps {
    axis: &'static str,
    most_functions: usize,
    columns: Vec<HtmlDump>,
}

#[derive(Serialize)]
struct HtmlDump {
    label: String,
    samples: f64,
    /// Function and self samples.
    cells: Vec<(u32, f64)>,
    /// Place and samples.
    spots: Option<Vec<(u32, f64)>>,
    scope: Option<HtmlScope>,
}

/// The sums of the dump that is being read.
#[derive(Default)]
struct DumpSums {
    dump: usize,
    samples: f64,
    cells: BTreeMap<u32, f64>,
    spots: BTreeMap<u32, f64>,
}

impl HtmlDumps {
    /// `None` for a recording or a single profile.
    pub fn new(model: &Samples<'_>, functions: &mut FunctionNumbers<'_, '_>) -> Option<Self> {
        let (axis, labels) = match Axis::of(model, 0) {
            Axis::Dumps(labels) if labels.len() > 1 => ("dump", labels),
            Axis::Processes(labels) if labels.len() > 1 => ("process", labels),
            _ => return None,
        };
        let graphs = MOST_GRAPH / (model.stacks.nodes.len() + model.stacks.links.len());
        let columns = labels
            .into_iter()
            .enumerate()
            .map(|(dump, label)| HtmlDump {
                label,
                samples: 0.0,
                cells: Vec::new(),
                spots: Some(Vec::new()),
                scope: (dump < graphs.max(2))
                    .then(|| HtmlScope::new(&model.of_dump(dump), functions)),
            });
        let columns: Vec<_> = columns.collect();
        Some(Self {
            axis,
            most_functions: MOST_CELLS / columns.len(),
            columns,
        })
    }

    /// Adds the samples, and keeps of the lines and calls those that `code` shows.
    pub fn with_samples(mut self, model: &Samples<'_>, code: &HtmlListings) -> Self {
        add_samples(model, self.most_functions, &code.spots(), &mut self.columns);
        let sites = code.sites();
        for scope in self.columns.iter_mut().flat_map(|it| &mut it.scope) {
            scope.keep_calls_at(&sites);
        }
        self
    }
}

fn add_samples(
    model: &Samples<'_>,
    most_functions: usize,
    embedded: &FxHashSet<u32>,
    columns: &mut [HtmlDump],
) {
    let hits = model.stacks.hits.iter().map(|hit| {
        let row = model
            .row_at(hit.node)
            .filter(|row| row.index() < most_functions);
        let place = hit
            .spot
            .map(|spot| spot.place.0)
            .filter(|place| embedded.contains(place));
        (row, place)
    });
    let hits: Vec<_> = hits.collect();
    let mut room = Some(MOST_SPOTS);
    let mut close = |sums: DumpSums| {
        room = room.and_then(|room| room.checked_sub(sums.spots.len()));
        let column = &mut columns[sums.dump];
        column.samples = tidy(sums.samples);
        column.cells = sums
            .cells
            .into_iter()
            .map(|(id, own)| (id, tidy(own)))
            .collect();
        column.spots = room.map(|_| sums.spots.into_iter().collect());
    };
    let mut sums = DumpSums::default();
    model.for_each_occurrence(|it| {
        if it.track != sums.dump {
            close(std::mem::take(&mut sums));
            sums.dump = it.track;
        }
        let (row, place) = hits[it.hit];
        sums.samples += it.samples;
        if let Some(row) = row {
            *sums.cells.entry(row.0).or_default() += it.samples;
        }
        if let Some(place) = place {
            *sums.spots.entry(place).or_default() += it.samples;
        }
    });
    close(sums);
}

//! The costs and calls of all profiles together, and of each one.

use serde::Serialize;

use crate::gmon::Profile;
use crate::view::timeline::{Axis, Timeline};
use crate::view::{Model, RowId};
use crate::{Analysis, Error};

/// The symbols and calls of all profiles that get a call graph of their own. It bounds both the
/// time taken and the page's size; later profiles have self time alone.
const SERIES_BUDGET: usize = 600_000;

#[derive(Serialize)]
pub(super) struct Scope {
    samples: f64,
    /// Function, self samples, total samples, calls.
    rows: Vec<(u32, f64, f64, Option<u64>)>,
    /// Caller, callee, calls, samples.
    edges: Vec<(Option<u32>, u32, u64, f64)>,
    /// Members, self samples, total samples.
    cycles: Vec<(Vec<u32>, f64, f64)>,
}

impl Scope {
    /// The numbers of `part`, with its functions numbered as in `whole`.
    pub fn new(part: &Model<'_>, whole: &Model<'_>) -> Self {
        let number = |id: RowId| Some(whole.row_of(part.rows[id].function)?.0);
        let rows = part.ids().zip(&part.rows).filter_map(|(id, row)| {
            Some((number(id)?, row.self_samples, row.total_samples, row.calls))
        });
        let edges = part.edges.iter().filter_map(|edge| {
            let caller = edge.caller.and_then(number);
            Some((caller, number(edge.callee)?, edge.calls, edge.samples))
        });
        let cycles = part.cycles.iter().map(|cycle| {
            let members = cycle.members.iter().filter_map(|&id| number(id));
            (members.collect(), cycle.self_samples, cycle.total_samples)
        });
        Self {
            samples: part.total_samples,
            rows: rows.collect(),
            edges: edges.collect(),
            cycles: cycles.collect(),
        }
    }
}

#[derive(Serialize)]
pub(super) struct Series {
    axis: &'static str,
    columns: Vec<Column>,
}

#[derive(Serialize)]
struct Column {
    label: String,
    samples: f64,
    /// Function and self samples.
    cells: Vec<(u32, f64)>,
    scope: Option<Scope>,
}

impl Series {
    /// `None` for a single profile.
    pub fn new(model: &Model<'_>, profiles: &[Profile]) -> Result<Option<Self>, Error> {
        if profiles.len() < 2 {
            return Ok(None);
        }
        let whole = model.analysis;
        let timeline = Timeline::new(model, profiles);
        let mut columns = Vec::new();
        let mut spent = 0;
        for (column, profile) in timeline.columns.into_iter().zip(profiles) {
            spent += whole.table.len() + profile.arcs.len();
            let analysis = (spent <= SERIES_BUDGET)
                .then(|| Analysis::new(whole.image, profile, whole.options))
                .transpose()?;
            columns.push(Column {
                label: column.label,
                samples: column.samples,
                cells: column.cells.iter().map(|&(id, own)| (id.0, own)).collect(),
                scope: analysis.map(|part| Scope::new(&Model::new(&part, model.options), model)),
            });
        }
        let axis = match timeline.axis {
            Axis::Dumps => "dump",
            Axis::Processes => "process",
        };
        Ok(Some(Self { axis, columns }))
    }
}

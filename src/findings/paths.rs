//! `doubtful-paths`: the profile leaves open who is owed much of the time.

use crate::base::finding::{Finding, FindingCode, Severity};
use crate::model::{Row, Samples, Vertex, cycle_name};

const CODE: FindingCode = FindingCode::DoubtfulPaths;
const LEAST_OPEN_PERCENT: f64 = 20.0;

/// For when paths or totals were asked for.
pub(crate) fn doubtful(model: &Samples<'_>) -> Option<Finding> {
    let (shared, samples, callers) = model.costliest_shared()?;
    // An inferred call widens a range too, but that is no matter of shares.
    let (_, inferred) = model.inferred();
    // A member's range is wide even where its cycle's time has but one way to come.
    let width = |row: &Row| row.bounds.most.min(model.total_samples) - row.bounds.least - inferred;
    let candidates = model
        .rows
        .iter()
        .filter(|row| row.cycle.is_none() && !model.options.has_focus());
    let widest = candidates.max_by(|a, b| {
        width(a)
            .total_cmp(&width(b))
            .then(a.total_samples.total_cmp(&b.total_samples))
    });
    if model.percent(samples.max(widest.map_or(0.0, width))) < LEAST_OPEN_PERCENT {
        return None;
    }
    let name = match shared {
        Vertex::Function(id) => model.rows[id].name.clone(),
        Vertex::Cycle(index) => {
            let members = &model.cycles[index as usize].members;
            format!(
                "the cycle of {} and {} more",
                model.rows[members[0]].name,
                members.len() - 1
            )
        }
    };
    let example = widest.filter(|row| !model.is_certain(row)).map(|row| {
        let [estimate, least, most] =
            [row.total_samples, row.bounds.least, row.bounds.most].map(|it| model.percent(it));
        format!(
            ". As a result {}, estimated at {estimate:.0}%, may take anything from \
             {least:.0}% to {most:.0}%",
            row.name
        )
    });
    let message = format!(
        "{name} takes {:.0}% of the time and has {callers} callers, and a gmon.out does not \
         record how much of that time each caller caused{}; measure the stacks with --record, or \
         on Linux with `perf record -g`",
        model.percent(samples),
        example.unwrap_or_default()
    );
    Some(Severity::Warning.of(CODE, message))
}

pub(crate) fn whole_cycle(model: &Samples<'_>) -> Option<Finding> {
    let (cycle, member) = model.focused_cycles().next()?;
    let message = format!(
        "--focus keeps all of {}, with its {} mutually recursive functions, because a gmon.out \
         does not record which of them ran under {}; measure the stacks with --record",
        cycle_name(cycle),
        model.cycles[cycle as usize].members.len(),
        model.rows[member].name
    );
    Some(Severity::Warning.of(CODE, message))
}

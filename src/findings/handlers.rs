//! NuttX's interrupt handlers. Its sampler runs in the tick's interrupt, and cannot interrupt them.

use std::cmp::Reverse;

use super::totals::Totals;
use crate::base::finding::{Finding, FindingCode, Severity};
use crate::base::wording::plural;
use crate::gmon::Producer;
use crate::program::names::name;
use crate::program::table::FunctionId;

/// The function that calls every handler, through a table.
const DISPATCHER: &[u8] = b"irq_dispatch";
/// The starts of the names of its other callees. Its code would tell those, but an image of symbols
/// alone has none.
const HELPERS: [&[u8]; 5] = [b"perf_", b"up_perf_", b"sched_note", b"add_irq_", b"this_"];
const MOST_NAMED: usize = 3;
/// The tick's own handler runs once a sample, or twice in NuttX 12.8 to 12.10.
const MOST_TICKS_A_SAMPLE: f64 = 2.1;

pub(super) fn find(totals: &Totals<'_>) -> Option<Finding> {
    let (case, functions) = (totals.case, totals.functions);
    if case.producer != Producer::NuttX || case.samples == 0 {
        return None;
    }
    let handlers = unsampled_handlers(totals)?;
    let described = handlers.iter().take(MOST_NAMED).map(|&id| {
        format!(
            "{} ({})",
            name(&functions[id]),
            plural(totals.calls[id], "call")
        )
    });
    let mut names: Vec<_> = described.collect();
    if handlers.len() > MOST_NAMED {
        names.push(format!("{} more", handlers.len() - MOST_NAMED));
    }
    let message = format!(
        "the sampler cannot interrupt a handler, so the profile lacks the time of {}; use \
         --record, which samples handlers too",
        names.join(", ")
    );
    let busiest = totals.calls[*handlers.first()?] as f64;
    let is_material = busiest > MOST_TICKS_A_SAMPLE * case.samples as f64;
    Some(Severity::warning_if(is_material).of(FindingCode::Unsampled, message))
}

/// Those that have calls and no samples, the busiest first.
fn unsampled_handlers(totals: &Totals<'_>) -> Option<Vec<FunctionId>> {
    let functions = totals.functions;
    let dispatcher = totals
        .ids()
        .find(|&id| *functions[id].name == *DISPATCHER)?;
    let is_helper = |id: FunctionId| HELPERS.iter().any(|it| functions[id].name.starts_with(it));
    let calls = totals.callers().iter().zip(&totals.callees);
    let mut handlers: Vec<_> = (calls.filter(|call| *call.0 == dispatcher))
        .map(|call| *call.1)
        .filter(|&id| totals.samples[id] == 0.0 && !is_helper(id))
        .collect();
    handlers.sort_by_key(|&id| (Reverse(totals.calls[id]), id));
    handlers.dedup();
    Some(handlers)
}

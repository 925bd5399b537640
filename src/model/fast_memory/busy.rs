//! The time that faster code would shorten: all but waiting, idle loops and the profiler.

use std::ops::Range;

use crate::base::numbers::tidy;
use crate::base::state::State;
use crate::image::Image;
use crate::image::arch::Flow;
use crate::image::code::Code;
use crate::model::{CostTable, Row, Samples};
use crate::precise::profiler::is_profiler;
use crate::program::names::origin;
use crate::stacks::Spot;

/// What runs in the idle task of FreeRTOS, NuttX, Zephyr, ThreadX and others, in lower case and
/// without underscores. A `gmon.out` has no states, so only these names tell.
const IDLE_FUNCTIONS: [&str; 17] = [
    "idle",
    "idleloop",
    "idletask",
    "idlethread",
    "cpuidle",
    "prvidletask",
    "prvpassiveidletask",
    "prvchecktaskswaitingtermination",
    "vapplicationidlehook",
    "upidle",
    "nxstart",
    "nxidletrampoline",
    "archcpuidle",
    "archcpuatomicidle",
    "txtswait",
    "osrtxidlethread",
    "ostaskidle",
];

/// The rows of `symbols` that have such time in their own code, each with its samples, hottest first.
pub(super) fn rows<'t>(model: &Samples<'_>, symbols: &'t CostTable) -> Vec<(&'t Row, f64)> {
    let narrowed = model.without(&[State::Idle, State::Waiting]);
    let stacks = &narrowed.as_ref().unwrap_or(model).stacks;
    let mut samples = vec![0.0; symbols.rows.len()];
    for hit in &stacks.hits {
        let function = stacks.nodes[hit.node].function;
        if let Some(row) = function.and_then(|it| symbols.row_of(it.holder))
            && !hit
                .spot
                .is_some_and(|it| is_idle_spot(model, it, &symbols.rows[row]))
        {
            samples[row] += hit.samples;
        }
    }
    let rows = symbols.rows.iter().zip(samples.into_iter().map(tidy));
    let mut rows: Vec<_> = rows.filter(|&(row, it)| it > 0.0 && gains(row)).collect();
    rows.sort_by(|(_, a), (_, b)| b.total_cmp(a));
    rows
}

fn gains(row: &Row) -> bool {
    let symbol = &row.names().symbol;
    let plain = origin(symbol).to_ascii_lowercase().replace('_', "");
    !is_profiler(symbol.as_bytes()) && !IDLE_FUNCTIONS.contains(&&*plain)
}

/// A main loop may both work and sleep, so each place in it is judged by itself.
fn is_idle_spot(model: &Samples<'_>, spot: Spot, row: &Row) -> bool {
    let start = model.places().address(spot.place);
    let addresses = start.offset..start.offset.saturating_add(spot.size.max(1));
    model.program.code(start.module).is_some_and(|code| {
        let image = code.table.image;
        ends_sleep(image, &addresses, row.routine.addresses.start) || spins(image, &addresses)
    })
}

/// Whether the tick that wakes the core falls here. If the core sleeps with interrupts masked, that
/// is where they are unmasked.
fn ends_sleep(image: &Image, addresses: &Range<u64>, function: u64) -> bool {
    let Range { start, end } = *addresses;
    let follows_unmasking = (start.saturating_sub(4)..end).any(|it| image.unmasks_before(it));
    image.waits_by(start..=end) || follows_unmasking && image.waits_shortly_before(start, function)
}

/// Whether they begin with a jump to itself.
fn spins(image: &Image, addresses: &Range<u64>) -> bool {
    let first = addresses.start..addresses.start.saturating_add(4);
    let branches = Code::new(image).map(|code| code.branches(first));
    (branches.iter().flatten())
        .any(|it| it.site == addresses.start && it.flow == Flow::Jump(Some(it.site)))
}

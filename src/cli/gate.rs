//! Tells the user what the gate of `--fail-above` objects to.

use super::Status;
use super::console::Console;
use crate::base::sanitize::sanitize;
use crate::model::diff::{Diff, Gate};

/// A gate that fails speaks even with `--quiet`, as any failure does.
pub(super) fn tell(gate: &Gate, diff: &Diff, console: &Console) -> Status {
    if diff.regressions.is_empty() {
        return Status::Done;
    }
    for regression in &diff.regressions {
        console.error(format_args!(
            "--fail-above {}: {}",
            gate.limit,
            sanitize(regression)
        ));
    }
    if diff.whole.growth() < 0.0 {
        let gain = -diff.percent(&diff.whole);
        let caveat = match diff.whole.is_beyond_noise() {
            true => "",
            false => ", though within noise",
        };
        console.error(format_args!(
            "the whole got {gain:.1}% faster{caveat}; --fail-on total judges only that"
        ));
    }
    if gate.slower(diff).next().is_some() && !diff.has_spread() {
        console.note("one run a side cannot see the host's noise; --runs measures it");
    }
    Status::Flagged
}

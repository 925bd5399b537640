//! Finds the two ends of each arc.

use crate::analysis::graph::Call;
use crate::analysis::table::{FunctionId, Table};
use crate::gmon::Profile;

/// One call for each arc, in the profile's order. A caller outside the image is `<unknown>`.
pub(crate) fn calls(table: &Table<'_>, profile: &Profile) -> Vec<Call> {
    let unknown = FunctionId::at(table.len() - 1);
    let callees = table.callees();
    let calls = profile.arcs.iter().map(|arc| Call {
        caller: table
            .owner(arc.from)
            .filter(|_| arc.from != 0)
            .unwrap_or(unknown),
        callee: table
            .owner(arc.to)
            .and_then(|id| callees[id])
            .unwrap_or(unknown),
        count: arc.count,
    });
    calls.collect()
}

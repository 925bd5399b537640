//! Which functions have their code in the page.

use rustc_hash::FxHashSet;

use crate::model::{RowId, Samples};
use crate::view::code::holders;

pub(super) const MOST_FUNCTIONS: usize = 1000;
/// Bytes of machine code.
pub(super) const MOST_BYTES: u64 = 256 << 10;

/// Passes over the functions that no longer fit. The hottest of all always does. An inlined
/// function costs the symbols that hold it, and each symbol counts once.
pub(super) fn within_budget(model: &Samples<'_>) -> Vec<RowId> {
    let holders = holders(model);
    let (mut room, mut paid) = (MOST_BYTES, FxHashSet::default());
    let fits = |&id: &RowId| {
        let unpaid = holders[id].iter().filter(|symbol| !paid.contains(*symbol));
        let size = |&symbol| {
            let function = model.program.function(symbol);
            function.end.saturating_sub(function.address)
        };
        // What has no symbol or no image is listed by its samples alone.
        let row = &model.rows[id];
        let has_image = (row.routine.module).is_some_and(|it| model.program.code(it).is_some());
        let has_code = has_image && (row.is_inlined() || row.size() > 0);
        let cost = if has_code {
            unpaid.map(size).fold(0, u64::saturating_add)
        } else {
            0
        };
        let left = room.checked_sub(cost);
        if let Some(left) = left {
            room = left;
            paid.extend(holders[id].iter().copied());
        }
        !holders[id].is_empty() && (left.is_some() || id.index() == 0)
    };
    by_interest(model)
        .filter(fits)
        .take(MOST_FUNCTIONS)
        .collect()
}

/// The next by self time and the next by total time take turns, so that the page has both the hot
/// code and the callers that lead to it.
fn by_interest(model: &Samples<'_>) -> impl Iterator<Item = RowId> {
    let mut by_total: Vec<_> = model.ids().collect();
    by_total
        .sort_by(|&a, &b| (model.rows[b].total_samples).total_cmp(&model.rows[a].total_samples));
    let mut seen = FxHashSet::default();
    let in_turn = model
        .ids()
        .zip(by_total)
        .flat_map(|(hot, heavy)| [hot, heavy]);
    in_turn.filter(move |&id| seen.insert(id))
}

//! Arcs that count no real call. Clang's LTO inlines a function together with its call of `mcount`.

use rustc_hash::FxHashSet;

use crate::gmon::Profile;
use crate::program::table::{FunctionTable, Kind};

/// The values of `Arc::to` that follow another call of `mcount` than their function's first.
pub(crate) fn inlined_landings(table: &FunctionTable<'_>, profile: &Profile) -> FxHashSet<u64> {
    let image = table.image;
    // Where a listing leaves out a function, the one before it seems to hold its code.
    if image.has_listing() || !image.has_code_from_clang() {
        return FxHashSet::default();
    }
    let mut landings: Vec<_> = profile.arcs.iter().map(|arc| arc.to).collect();
    landings.sort_unstable();
    landings.dedup();
    let in_functions = landings.into_iter().filter_map(|to| {
        let (id, address) = (table.owner(to)?, image.arch().code_address(to));
        // At the entry lands what GNU's `-s` has summed.
        (table[id].kind == Kind::Function && table[id].address != address).then_some((id, to))
    });
    let in_functions: Vec<_> = in_functions.collect();
    let by_function = in_functions.chunk_by(|a, b| a.0 == b.0);
    (by_function.flat_map(|all| all.iter().skip(1).map(|&(_, to)| to))).collect()
}

//! Callers for code that was not built with `-pg`, where the image has only one.

use super::counts::{Ends, Part, in_main};
use crate::modules::{Address, ModuleId};
use crate::precise::profiler::is_profiler;
use crate::program::ModuleCode;
use crate::program::sites::Site;
use crate::program::table::{FunctionId, FunctionTable, Kind};

/// A call for each site in a sampled function's only caller, and so on up, if that way leads to a
/// function whose calls were counted.
pub(super) fn calls(
    main: &ModuleCode<'_>,
    sampled: impl Iterator<Item = Address>,
    ends_of_counted: impl Iterator<Item = Address>,
) -> Vec<Ends> {
    let table = &main.table;
    let owner = |at: Address| {
        table
            .owner(at.offset)
            .filter(|_| at.module == ModuleId::MAIN)
    };
    let mut is_attached = vec![false; table.len()];
    for id in ends_of_counted.filter_map(owner) {
        is_attached[id] = true;
    }
    let mut floating: Vec<_> = sampled.filter_map(owner).collect();
    floating.dedup();
    floating.retain(|&id| !is_attached[id] && may_be_inferred(table, id));
    if floating.is_empty() || !is_attached.contains(&true) {
        return Vec::new();
    }

    let mut sites: Vec<_> = main
        .sites()
        .iter()
        .filter(|site| !is_attached[site.callee])
        .collect();
    sites.sort_unstable();
    let mut is_tried = vec![false; table.len()];
    let mut inferred = Vec::new();
    for mut callee in floating {
        let mut way: Vec<&Site> = Vec::new();
        while !is_attached[callee]
            && !std::mem::replace(&mut is_tried[callee], true)
            && may_be_inferred(table, callee)
            && let from = &sites[sites.partition_point(|site| site.callee < callee)..]
            && let found @ [first, .., _] | found @ [first] =
                &from[..from.partition_point(|site| site.callee == callee)]
            && found.iter().all(|site| site.caller == first.caller)
        {
            way.extend(found);
            callee = first.caller;
        }
        if !is_attached[callee] {
            continue;
        }
        for site in way {
            is_attached[site.callee] = true;
            inferred.push(Ends {
                site: Some(in_main(site.address)),
                callee: in_main(table[site.callee].address),
                count: 1,
                part: Part::WHOLE,
            });
        }
    }
    inferred
}

fn may_be_inferred(table: &FunctionTable<'_>, id: FunctionId) -> bool {
    matches!(table[id].kind, Kind::Function | Kind::Stub) && !is_profiler(&table[id].name)
}

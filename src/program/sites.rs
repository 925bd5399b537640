//! Where an image's code goes from one function straight to another.

use rayon::prelude::*;

use super::table::{FunctionId, FunctionTable, Kind};
use crate::image::arch::Flow;
use crate::image::code::Code;

const FUNCTIONS_PER_TASK: usize = 1024;

/// A call, or the jump of a tail call.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Site {
    pub callee: FunctionId,
    pub caller: FunctionId,
    pub address: u64,
}

pub(super) fn scan(table: &FunctionTable<'_>) -> Vec<Site> {
    let Some(code) = Code::new(table.image) else {
        return Vec::new();
    };
    let extents = table.extents.par_iter().with_min_len(FUNCTIONS_PER_TASK);
    let functions = extents.filter(|(_, id)| table[*id].kind == Kind::Function);
    let sites = functions.flat_map_iter(|&(ref extent, caller)| {
        let branches = code.branches(extent.clone()).into_iter();
        branches.filter_map(move |branch| {
            let (Flow::Call(Some(target)) | Flow::Jump(Some(target))) = branch.flow else {
                return None;
            };
            // Most jumps stay within their function, and need no search.
            let callee = (!extent.contains(&target)).then(|| table.owner(target))??;
            (callee != caller).then_some(Site {
                callee,
                caller,
                address: branch.site,
            })
        })
    });
    sites.collect()
}

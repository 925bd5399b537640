//! The calls between a report's rows, in GNU's order.

use std::slice;

use crate::base::graph::Groups;
use crate::program::table::{Call, FunctionId};

/// Each function's calls are listed latest first, as GNU lists them: that order breaks its ties
/// and orders its sums.
pub(super) struct Graph {
    /// One for each pair of functions, in order of first appearance.
    pub calls: Vec<Call>,
    by_caller: Groups<Call>,
    by_callee: Groups<Call>,
}

impl Graph {
    /// Adds up the `calls` that join the same pair.
    pub fn new(functions: usize, mut calls: Vec<Call>) -> Self {
        merge_repeats(functions, &mut calls);
        let grouped = |key: fn(&Call) -> FunctionId| {
            Groups::new(
                functions,
                calls.iter().map(move |call| (key(call).index(), *call)),
            )
        };
        let (by_caller, by_callee) = rayon::join(
            || grouped(|call| call.caller),
            || grouped(|call| call.callee),
        );
        Self {
            calls,
            by_caller,
            by_callee,
        }
    }

    pub fn has_calls(&self, function: FunctionId) -> bool {
        !self.by_caller.of(function.index()).is_empty()
            || !self.by_callee.of(function.index()).is_empty()
    }

    pub fn calls_from(&self, function: FunctionId) -> slice::Iter<'_, Call> {
        self.by_caller.of(function.index()).iter()
    }

    pub fn calls_to(&self, function: FunctionId) -> slice::Iter<'_, Call> {
        self.by_callee.of(function.index()).iter()
    }
}

fn merge_repeats(functions: usize, calls: &mut Vec<Call>) {
    let by_caller = Groups::new(
        functions,
        calls
            .iter()
            .zip(0u32..)
            .map(|(call, index)| (call.caller.index(), index)),
    );
    let mut is_repeat = vec![false; calls.len()];
    // For each callee: the caller that was last seen to call it, and that pair's first call.
    let mut first_calls = vec![(FunctionId(u32::MAX), 0); functions];
    for caller in (0..functions).map(FunctionId::at) {
        for &index in by_caller.of(caller.index()).iter().rev() {
            let Call { callee, count, .. } = calls[index as usize];
            match first_calls[callee] {
                (seen, first) if seen == caller => {
                    let first: &mut Call = &mut calls[first as usize];
                    first.count = first.count.saturating_add(count);
                    is_repeat[index as usize] = true;
                }
                _ => first_calls[callee] = (caller, index),
            }
        }
    }
    let mut is_repeat = is_repeat.into_iter();
    calls.retain(|_| is_repeat.next() == Some(false));
}

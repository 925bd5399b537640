//! Who calls whom, and how often.

use std::slice;

use super::table::FunctionId;
use crate::parallel;

const CALLS_WORTH_THREADS: usize = 50_000;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Call {
    pub caller: FunctionId,
    pub callee: FunctionId,
    pub count: u64,
}

/// Each function's calls are listed latest first, as GNU lists them: that order breaks its ties
/// and orders its sums.
pub(crate) struct Graph {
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
            Groups::new(functions, calls.iter().map(move |call| (key(call), *call)))
        };
        let (by_caller, by_callee) = parallel::join(
            calls.len() >= CALLS_WORTH_THREADS,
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
        !self.by_caller.of(function).is_empty() || !self.by_callee.of(function).is_empty()
    }

    pub fn calls_from(&self, function: FunctionId) -> slice::Iter<'_, Call> {
        self.by_caller.of(function).iter()
    }

    pub fn calls_to(&self, function: FunctionId) -> slice::Iter<'_, Call> {
        self.by_callee.of(function).iter()
    }
}

fn merge_repeats(functions: usize, calls: &mut Vec<Call>) {
    let by_caller = Groups::new(
        functions,
        calls
            .iter()
            .zip(0u32..)
            .map(|(call, index)| (call.caller, index)),
    );
    let mut is_repeat = vec![false; calls.len()];
    // For each callee: the caller that was last seen to call it, and that pair's first call.
    let mut first_calls = vec![(FunctionId(u32::MAX), 0); functions];
    for caller in (0..functions).map(FunctionId::at) {
        for &index in by_caller.of(caller).iter().rev() {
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

/// Items grouped by function, the last first.
struct Groups<T> {
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T: Copy + Default> Groups<T> {
    fn new(functions: usize, keyed: impl Iterator<Item = (FunctionId, T)> + Clone) -> Self {
        let mut starts = vec![0; functions + 1];
        keyed.clone().for_each(|(key, _)| starts[key] += 1);
        let mut total = 0;
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        let mut items = vec![T::default(); total as usize];
        for (key, item) in keyed {
            starts[key] -= 1;
            items[starts[key] as usize] = item;
        }
        Self { starts, items }
    }

    fn of(&self, function: FunctionId) -> &[T] {
        &self.items[self.starts[function] as usize..self.starts[function.index() + 1] as usize]
    }
}

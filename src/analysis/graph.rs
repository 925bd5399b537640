//! Who calls whom, and how often.

use super::table::FunctionId;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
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
    by_caller: Groups,
    by_callee: Groups,
}

impl Graph {
    /// Adds up the `calls` that join the same pair.
    pub fn new(functions: usize, mut calls: Vec<Call>) -> Self {
        merge_repeats(functions, &mut calls);
        let by_caller = Groups::new(functions, calls.iter().map(|call| call.caller));
        let by_callee = Groups::new(functions, calls.iter().map(|call| call.callee));
        Self {
            calls,
            by_caller,
            by_callee,
        }
    }

    pub fn has_calls(&self, function: FunctionId) -> bool {
        !self.by_caller.of(function).is_empty() || !self.by_callee.of(function).is_empty()
    }

    pub fn calls_from(&self, function: FunctionId) -> impl DoubleEndedIterator<Item = &Call> {
        self.by_caller
            .of(function)
            .iter()
            .map(|&index| &self.calls[index as usize])
    }

    pub fn calls_to(&self, function: FunctionId) -> impl DoubleEndedIterator<Item = &Call> {
        self.by_callee
            .of(function)
            .iter()
            .map(|&index| &self.calls[index as usize])
    }
}

fn merge_repeats(functions: usize, calls: &mut Vec<Call>) {
    let by_caller = Groups::new(functions, calls.iter().map(|call| call.caller));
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

/// Positions in a list, grouped by function, the last first.
struct Groups {
    starts: Vec<u32>,
    positions: Vec<u32>,
}

impl Groups {
    fn new(functions: usize, keys: impl ExactSizeIterator<Item = FunctionId> + Clone) -> Self {
        let mut starts = vec![0; functions + 1];
        keys.clone().for_each(|key| starts[key] += 1);
        let mut total = 0;
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        let mut positions = vec![0; keys.len()];
        for (key, position) in keys.zip(0..) {
            starts[key] -= 1;
            positions[starts[key] as usize] = position;
        }
        Self { starts, positions }
    }

    fn of(&self, function: FunctionId) -> &[u32] {
        &self.positions[self.starts[function] as usize..self.starts[function.index() + 1] as usize]
    }
}

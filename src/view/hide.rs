//! Takes functions out of the call graph, and hands the calls that they made to their callers.

use std::collections::VecDeque;

use crate::analysis::graph::{Call, Graph};
use crate::analysis::propagate::Costs;
use crate::analysis::table::FunctionId;

/// Joining every caller to every callee could square the graph. Beyond this many new calls, only
/// a hidden function's most frequent callers inherit.
const MOST_NEW_CALLS: usize = 1 << 20;
const FEWEST_HEIRS: usize = 4;

/// The shown functions on whose behalf one runs, each with its share. The shares add up to one.
type Heirs = Vec<(FunctionId, f64)>;

/// Every shown function keeps its number of calls. `outside` inherits from a hidden root.
pub(super) fn bypass(graph: &Graph, hidden: &[bool], outside: FunctionId) -> Graph {
    let heirs = heirs(graph, hidden);
    let nobody = vec![(outside, 1.0)];
    let mut calls = Vec::with_capacity(graph.calls.len());
    for call in (graph.calls.iter()).filter(|call| !hidden[call.callee.index()]) {
        if !hidden[call.caller.index()] {
            calls.push(*call);
            continue;
        }
        // Rounding the running sum keeps the total.
        let (mut share_so_far, mut given) = (0.0, 0);
        let known = heirs[call.caller].as_ref().filter(|list| !list.is_empty());
        let mut heirs = known.unwrap_or(&nobody).iter().peekable();
        while let Some(&(caller, share)) = heirs.next() {
            share_so_far += share;
            let due = match heirs.peek() {
                Some(_) => ((call.count as f64 * share_so_far).round() as u64).min(call.count),
                None => call.count,
            };
            if due > given {
                let (callee, count) = (call.callee, due - given);
                calls.push(Call {
                    caller,
                    callee,
                    count,
                });
                given = due;
            }
        }
    }
    Graph::new(hidden.len(), calls)
}

fn heirs(graph: &Graph, hidden: &[bool]) -> Vec<Option<Heirs>> {
    let is_hidden = |id: FunctionId| hidden[id.index()];
    let bypassed = graph.calls.iter().filter(|call| is_hidden(call.caller));
    let most = (MOST_NEW_CALLS / bypassed.count().max(1)).max(FEWEST_HEIRS);
    let costs = Costs::count(graph, &vec![0.0; hidden.len()]);
    let cycle = |id: FunctionId| costs.functions[id].cycle;
    let together = |a: &FunctionId, b: &FunctionId| cycle(*a).is_some() && cycle(*a) == cycle(*b);

    let mut heirs: Vec<Option<Heirs>> = vec![None; hidden.len()];
    for members in costs.callees_first.chunk_by(together).rev() {
        // A cycle has no first member, so it is walked from where it is entered.
        let is_entered = |&id: &FunctionId| {
            (graph.calls_to(id)).any(|call| !is_hidden(call.caller) || !together(&call.caller, &id))
        };
        let mut queue: VecDeque<_> = members.iter().copied().filter(is_entered).collect();
        while let Some(id) = queue.pop_front() {
            if !is_hidden(id) || heirs[id].is_some() {
                continue;
            }
            let mut found = Vec::new();
            for call in graph.calls_to(id).filter(|call| call.count > 0) {
                let count = call.count as f64;
                if is_hidden(call.caller) {
                    let inherited = heirs[call.caller].iter().flatten();
                    found.extend(inherited.map(|&(heir, share)| (heir, share * count)));
                } else {
                    found.push((call.caller, count));
                }
            }
            heirs[id] = Some(to_shares(found, most));
            let callees = graph.calls_from(id).map(|call| call.callee);
            queue.extend(callees.filter(|callee| together(callee, &id)));
        }
    }
    heirs
}

fn to_shares(mut counts: Heirs, most: usize) -> Heirs {
    counts.sort_by_key(|&(heir, _)| heir);
    let by_heir = counts.chunk_by(|a, b| a.0 == b.0);
    let mut heirs: Heirs = by_heir
        .map(|same| (same[0].0, same.iter().map(|it| it.1).sum()))
        .collect();
    heirs.sort_by(|a, b| b.1.total_cmp(&a.1));
    heirs.truncate(most);
    let all: f64 = heirs.iter().map(|heir| heir.1).sum();
    for (_, share) in &mut heirs {
        *share = super::ratio(*share, all);
    }
    heirs
}

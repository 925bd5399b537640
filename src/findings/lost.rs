//! Calls that were made, and that the profiler dropped.
//!
//! Racing threads are a warning from a million calls for each sampled second. Any other program that
//! can start threads gets a note.

use super::Case;
use super::totals::Totals;
use super::wording::first_of;
use crate::base::finding::{Finding, FindingCode, Severity};
use crate::base::graph::Groups;
use crate::base::wording::plural;
use crate::gmon::Producer;
use crate::image::known_symbols::{Feature, stem};
use crate::program::names::name;
use crate::program::table::FunctionId;

const CODE: FindingCode = FindingCode::LostCalls;
/// A call keeps `mcount` busy for some 10 ns, so at this pace one in a hundred meets another.
const RACING_CALLS_A_SECOND: f64 = 1e6;
const FEWEST_RACING_CALLS: f64 = 1e5;
/// What starts a thread's function, where the C library is linked statically.
const THREAD_STARTERS: [&[u8]; 3] = [
    b"start_thread",
    b"gomp_thread_start",
    b"execute_native_thread_routine",
];

pub(super) fn find(totals: &Totals<'_>) -> Option<Finding> {
    full_table(totals.case).or_else(|| threads(totals))
}

/// The table has an entry for so many hundredths of the range's bytes, and its first is unused.
fn full_table(case: &Case<'_>) -> Option<Finding> {
    const FEWEST_ENTRIES: u64 = 50;
    let (density, most_entries) = match case.producer {
        Producer::NuttX => (3, 1 << 20),
        Producer::AndroidNdk => (2, 65534),
        _ => return None,
    };
    let histogram = case.profile.histograms.first()?;
    let entries = histogram
        .high
        .saturating_sub(histogram.low)
        .saturating_mul(density)
        / 100;
    let room = entries.clamp(FEWEST_ENTRIES, most_entries) - 1;
    let (_, subject) = first_of(
        case.profile
            .sources
            .iter()
            .filter(|s| s.arc_records == room),
    )?;
    let message = format!(
        "{subject} has {room} call arcs, which fill the profiler's table, so calls from any \
         further call sites were dropped; compile fewer files with -pg, or raise ARCDENSITY in \
         the profiler's source"
    );
    Some(Severity::Warning.of(CODE, message))
}

fn threads(totals: &Totals<'_>) -> Option<Finding> {
    const CURE: &str = "for exact counts, run with one thread";
    let case = totals.case;
    let can_race = matches!(case.producer, Producer::Glibc | Producer::AndroidNdk);
    if !can_race || !case.has(Feature::Threads) || case.calls == 0 {
        return None;
    }
    let seconds = case.samples as f64 / case.rate.unwrap_or(case.profile.rate.max(1).into());
    let fewest = (RACING_CALLS_A_SECOND * seconds).max(FEWEST_RACING_CALLS);
    // Java calls a library's functions as a thread's start does, so there nothing tells them apart.
    let may_tell = case.producer == Producer::Glibc && case.calls as f64 >= fewest;
    let busy = may_tell.then(|| calls_in_threads(totals));
    Some(match busy.flatten().filter(|&(_, calls)| calls as f64 >= fewest) {
        Some((root, calls)) => Severity::Warning.of(
            CODE,
            format!(
                "threads such as {} made at least {} in {seconds:.2} s. The profiler drops a call \
                 while it is counting one from another thread, so call counts are too low if two \
                 threads ran at once; {CURE}",
                name(&totals.functions[root]),
                plural(calls, "call"),
            ),
        ),
        None => Severity::Note.of(
            CODE,
            format!(
                "the program can start threads. The profiler drops a call while it is counting \
                 one from another thread, so call counts may be too low; {CURE}"
            ),
        ),
    })
}

/// The busiest of the functions that threads began in, and the calls that can be reached from all.
fn calls_in_threads(totals: &Totals<'_>) -> Option<(FunctionId, u64)> {
    let (functions, arcs) = (totals.functions, &totals.case.profile.arcs);
    let callers = totals.callers().iter().map(|caller| caller.index());
    let by_caller = Groups::<usize>::new(functions.len(), callers.zip(0..));
    let arcs_of = |id: FunctionId| by_caller.of(id.index()).iter().copied();
    let is_root = |&id: &FunctionId| {
        let name = stem(&functions[id].name);
        let runs_unthreaded = name == b"main" || name.starts_with(b"GLOBAL__sub_");
        THREAD_STARTERS.contains(&name) || !runs_unthreaded && totals.counts_its_calls(id)
    };
    let callers = functions.ids().filter(|&id| arcs_of(id).len() > 0);
    let uncalled = totals
        .calls
        .iter()
        .map(|&calls| calls == 0)
        .collect::<Vec<_>>();
    let mut open: Vec<_> = callers.filter(|&id| uncalled[id]).filter(is_root).collect();
    let most_from = |id| arcs_of(id).map(|arc| arcs[arc].count).max();
    let busiest = *open.iter().max_by_key(|&&id| most_from(id))?;
    let (mut is_seen, mut calls) = (uncalled, 0_u64);
    while let Some(id) = open.pop() {
        for arc in arcs_of(id) {
            calls = calls.saturating_add(arcs[arc].count);
            let callee = totals.callees[arc];
            if !std::mem::replace(&mut is_seen[callee], true) {
                open.push(callee);
            }
        }
    }
    Some((busiest, calls))
}

//! Counted calls that the code contradicts.

use super::placed::Placed;
use super::sites::{Landing, Refuted, Sites};
use super::wording::{name, percent, plural};
use super::{Finding, Severity};
use crate::gmon::{Histogram, total_calls};
use crate::image::code::Code;
use crate::precise::landmarks::stem;
use crate::precise::producer::Producer;
use crate::program::table::{FunctionId, Kind};
use crate::ranges;

pub(super) const CODE: &str = "wrong-calls";
/// Of all calls, or of all samples.
pub(super) const MATERIAL: f64 = 0.05;
const TELLING_SHARE: f64 = 0.2;
/// No producer rounds callers this far, unless its constants were changed.
const WIDE_BUCKET: u64 = 32;

/// Clang's LTO inlines a function together with its call of `mcount`.
pub(super) fn counted_twice(placed: &Placed<'_>) -> Option<Finding> {
    let (case, functions) = (placed.case, placed.functions);
    // Where a listing leaves out a function, the one before it seems to hold its code.
    if case.image.has_listing() {
        return None;
    }
    let landings = case.profile.arcs.iter().zip(&placed.callees);
    let landings = landings.map(|(arc, &id)| (case.image.arch().code_address(arc.to), id, arc));
    let (mut first, mut is_suspected) = (vec![u64::MAX; functions.len()], false);
    for (to, id, _) in landings.clone() {
        is_suspected |= first[id] != u64::MAX && first[id] != to;
        first[id] = first[id].min(to);
    }
    if !is_suspected {
        return None;
    }
    // At the entry lands what GNU's `-s` has summed.
    let is_own =
        |id: FunctionId| functions[id].kind == Kind::Function && first[id] != functions[id].address;
    let extra = landings.filter(|&(to, id, _)| to != first[id] && is_own(id));
    let (_, host, _) = extra.clone().max_by_key(|(.., arc)| arc.count)?;
    let calls = (extra.clone()).fold(0.0, |calls, (.., arc)| calls + arc.count as f64);
    let in_host = extra.filter(|&(_, id, _)| id == host);
    let in_host = total_calls(in_host.map(|(.., arc)| arc));
    let message = format!(
        "{} calls mcount at more than one place, so {in_host} of its {} are those of functions \
         inlined into it; build without -flto, under which Clang inlines mcount's calls too",
        name(&functions[host]),
        plural(placed.calls[host], "call"),
    );
    Some(Severity::warning_if(calls >= MATERIAL * case.calls as f64).of(CODE, message))
}

pub(super) fn refuted(placed: &Placed<'_>, sites: &Sites<'_>) -> Option<Finding> {
    let functions = placed.functions;
    // A wrong place in the right caller changes no number.
    let misleads = |it: &&Refuted<'_>| {
        let callee = stem(&functions[it.callee].name);
        let caller = functions.owner(it.arc.from);
        !caller.is_some_and(|id| placed.names_called_by(id).any(|called| called == callee))
    };
    let refuted: Vec<_> = sites.refuted.iter().filter(misleads).collect();
    let example = refuted.iter().max_by_key(|it| it.arc.count)?;
    let (count, all) = (refuted.len(), sites.count(Landing::AfterMcount));
    let instead = example.called.first();
    let message = format!(
        "{count} of {all} arcs examined start where the code makes no such call, such as the one \
         to {} from {:#x}, which calls {}, so callers are wrong; some Clangs pass mcount a stale \
         caller, as does an interrupt handler: build with GCC, and handlers without -pg",
        name(&functions[example.callee]),
        example.arc.from,
        instead.map_or("nothing".to_owned(), |&id| name(&functions[id])),
    );
    let is_material = count as f64 >= TELLING_SHARE * all as f64;
    (count >= all.min(2)).then(|| Severity::warning_if(is_material).of(CODE, message))
}

/// For a profile without arcs: a function ran that would have counted the call which led to it.
pub(super) fn uncounted(placed: &Placed<'_>) -> Option<Finding> {
    const MOST_SOUGHT: usize = 16;
    let functions = placed.functions;
    // Narrower bins than glibc's come from a sampler that counts no calls.
    let is_glibcs = |h: &Histogram| h.high.saturating_sub(h.low) > 3 * u64::from(h.bin_count);
    let case = placed.case;
    if case.producer != Producer::Glibc || !case.profile.histograms.iter().all(is_glibcs) {
        return None;
    }
    let counting = |&id: &FunctionId| placed.counts_its_calls(id);
    let ran = placed.ids().filter(|&id| placed.samples[id] >= 1.0);
    let ran: Vec<_> = ran.filter(counting).take(MOST_SOUGHT).collect();
    ran.first()?;
    let (caller, callee) = placed.ids().filter(counting).find_map(|caller| {
        let is_named = |called, id: FunctionId| stem(&functions[id].name) == called;
        let sought = |called| ran.iter().find(|&&id| is_named(called, id));
        Some((caller, *placed.names_called_by(caller).find_map(sought)?))
    })?;
    let message = format!(
        "no calls were recorded, though {} ran, is called by {} and was compiled with -pg: the \
         compiler does not pass mcount the caller, like Clang 14 for AArch64 and RISC-V; build \
         with GCC",
        name(&functions[callee]),
        name(&functions[caller]),
    );
    Some(Severity::Warning.of(CODE, message))
}

pub(super) fn rounded_callers(placed: &Placed<'_>) -> Option<Finding> {
    let (case, bucket) = (placed.case, placed.bucket);
    if bucket < WIDE_BUCKET {
        return None;
    }
    let is_shared = |from: u64| {
        let rows = &placed.functions.extents;
        let rows = ranges::overlapping(rows, &(from..from.saturating_add(bucket))).iter();
        rows.filter(|(_, id)| placed.functions[*id].kind == Kind::Function)
            .count()
            > 1
    };
    let shared = case.profile.arcs.iter().filter(|arc| is_shared(arc.from));
    let (calls, all) = (shared.map(|arc| arc.count as f64).sum(), case.calls as f64);
    let (is_guessed, cure) = match Code::new(case.image) {
        None => (
            true,
            "so their callers are a guess; give the profiler a larger table of callers",
        ),
        Some(_) if case.follows_gnu() => (true, "and gprof's rules take the first; add --precise"),
        Some(_) => (false, "so their callers were told from the code"),
    };
    let message = format!(
        "callers are rounded down to {bucket} bytes, and {} of the calls come from places that \
         several functions share, {cure}",
        percent(calls, all),
    );
    (calls > TELLING_SHARE * all).then(|| Severity::warning_if(is_guessed).of(CODE, message))
}

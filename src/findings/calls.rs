//! Counted calls that the code contradicts.
//!
//! Inlined calls of `mcount` are corrected from 5% of the calls. Arcs that start where the code makes
//! no such call are a warning from 20% of the arcs or 5% of the calls.

use super::Case;
use super::sites::{Landing, Refuted, Sites};
use super::totals::Totals;
use crate::base::finding::{Finding, FindingCode, Response, Severity};
use crate::base::ranges;
use crate::base::wording::{percent, plural};
use crate::gmon::{Histogram, Producer, total_calls};
use crate::image::Image;
use crate::image::arch::Family;
use crate::image::code::Code;
use crate::image::known_symbols::stem;
use crate::precise::inlined_landings;
use crate::program::names::name;
use crate::program::table::{FunctionId, Kind};

pub(super) const CODE: FindingCode = FindingCode::WrongCalls;
pub(super) const CLANG_PASSES_NO_CALLER: &str =
    "Clang 14 does not pass the caller's address to mcount on this architecture; build with GCC";
/// Of all calls, or of all samples.
pub(super) const MATERIAL: f64 = 0.05;
const TELLING_SHARE: f64 = 0.2;
/// No producer rounds callers this far, unless its constants were changed.
const WIDE_BUCKET: u64 = 32;

/// Clang's LTO inlines a function together with its call of `mcount`. Only GNU's rules count those.
pub(super) fn of_inlined_code(totals: &Totals<'_>) -> Option<Finding> {
    let (case, functions) = (totals.case, totals.functions);
    let landings = inlined_landings(functions, case.profile);
    let arcs = case.profile.arcs.iter().zip(&totals.callees);
    let extra = arcs.filter(|(arc, _)| landings.contains(&arc.to));
    let (_, &host) = extra.clone().max_by_key(|(arc, _)| arc.count)?;
    let calls = total_calls(extra.clone().map(|(arc, _)| arc));
    let in_host = total_calls(extra.filter(|it| *it.1 == host).map(|(arc, _)| arc));
    let mistake = format!(
        "Clang inlined functions into {} together with their calls of mcount, so {in_host} of its \
         {} belong to the inlined functions",
        name(&functions[host]),
        plural(totals.calls[host], "counted call"),
    );
    let is_material = calls as f64 >= MATERIAL * case.calls as f64;
    Some(match (case.follows_gnu(), is_material) {
        (true, true) => case.gnu_mistake(CODE, &mistake, Response::Reattribute),
        (true, false) => {
            Severity::Note.of(CODE, format!("{mistake}; --precise leaves those calls out"))
        }
        (false, _) => Severity::Note.of(CODE, format!("{mistake}, and were left out")),
    })
}

pub(super) fn refuted(totals: &Totals<'_>, sites: &Sites<'_>) -> Option<Finding> {
    let (case, functions) = (totals.case, totals.functions);
    // A wrong place in the right caller changes no number.
    let misleads = |it: &&Refuted<'_>| {
        let callee = stem(&functions[it.callee].name);
        let caller = functions.owner(it.arc.from);
        !caller.is_some_and(|id| totals.names_called_by(id).any(|called| called == callee))
    };
    let refuted: Vec<_> = sites.refuted.iter().filter(misleads).collect();
    let example = refuted.iter().max_by_key(|it| it.arc.count)?;
    let (count, all) = (refuted.len(), sites.count(Landing::AfterMcount));
    let instead = example.called.first();
    let message = format!(
        "some callers are wrong: {count} of {all} call arcs checked start where the code makes no \
         such call. For example, the arc to {} starts at {:#x}, which calls {}; {}",
        name(&functions[example.callee]),
        example.arc.from,
        instead.map_or("nothing".to_owned(), |&id| name(&functions[id])),
        cause_of_false_callers(case),
    );
    let calls = total_calls(refuted.iter().map(|it| it.arc));
    let is_material =
        count as f64 >= TELLING_SHARE * all as f64 || calls as f64 >= MATERIAL * case.calls as f64;
    Some(Severity::warning_if(is_material).of(CODE, message))
}

fn cause_of_false_callers(case: &Case<'_>) -> &'static str {
    match case.producer {
        Producer::AndroidNdk => {
            "android-ndk-profiler lets neighbouring call sites overwrite each other's entry: \
             record with simpleperf"
        }
        _ if case.image.has_code_from_clang() => {
            "some versions of Clang pass mcount a stale caller address: build with GCC"
        }
        producer if producer.is_hosted() => {
            "the profiler's table of calls was overwritten, or mcount got a stale caller address: \
             record the stacks with perf"
        }
        _ => {
            "build interrupt handlers without -pg, and check that the profiler's table of callers \
             has an entry for each call site, or use --record"
        }
    }
}

/// Whether the image may be from a Clang that passes `mcount` no caller.
pub(super) fn may_lack_callers(image: &Image) -> bool {
    matches!(image.arch().family(), Family::Aarch64 | Family::Riscv) && image.has_code_from_clang()
}

/// For a profile without arcs: a function ran that would have counted the call which led to it.
pub(super) fn uncounted(totals: &Totals<'_>) -> Option<Finding> {
    const MOST_SOUGHT: usize = 16;
    let functions = totals.functions;
    // Narrower bins than glibc's come from a sampler that counts no calls.
    let is_glibcs = |h: &Histogram| h.high.saturating_sub(h.low) > 3 * u64::from(h.bin_count);
    let case = totals.case;
    if case.producer != Producer::Glibc || !case.profile.histograms.iter().all(is_glibcs) {
        return None;
    }
    let counting = |&id: &FunctionId| totals.counts_its_calls(id);
    let ran = totals.ids().filter(|&id| totals.samples[id] >= 1.0);
    let ran: Vec<_> = ran.filter(counting).take(MOST_SOUGHT).collect();
    ran.first()?;
    let (caller, callee) = totals.ids().filter(counting).find_map(|caller| {
        let is_named = |called, id: FunctionId| stem(&functions[id].name) == called;
        let sought = |called| ran.iter().find(|&&id| is_named(called, id));
        Some((caller, *totals.names_called_by(caller).find_map(sought)?))
    })?;
    let cause = match may_lack_callers(case.image) {
        true => CLANG_PASSES_NO_CALLER,
        false => {
            "either a library made the call, which is not counted, or the program replaces mcount \
             or turns it off with moncontrol; record the stacks with perf"
        }
    };
    let message = format!(
        "no calls were recorded, although {} ran, is called by {} and was compiled with -pg: \
         {cause}",
        name(&functions[callee]),
        name(&functions[caller]),
    );
    Some(Severity::Warning.of(CODE, message))
}

pub(super) fn rounded_callers(totals: &Totals<'_>) -> Option<Finding> {
    let (case, bucket) = (totals.case, totals.bucket);
    if bucket < WIDE_BUCKET {
        return None;
    }
    let is_shared = |from: u64| {
        let rows = &totals.functions.extents;
        let rows = ranges::overlapping(rows, &(from..from.saturating_add(bucket))).iter();
        rows.filter(|(_, id)| totals.functions[*id].kind == Kind::Function)
            .count()
            > 1
    };
    let shared = case.profile.arcs.iter().filter(|arc| is_shared(arc.from));
    let (calls, all) = (shared.map(|arc| arc.count as f64).sum(), case.calls as f64);
    if calls <= TELLING_SHARE * all {
        return None;
    }
    let rounding = format!(
        "the profiler rounds caller addresses down to {bucket} bytes, and {} of the calls come \
         from blocks that hold several functions",
        percent(calls, all),
    );
    Some(match Code::new(case.image) {
        None => {
            let cure = "give the profiler a larger table of callers";
            Severity::Warning.of(
                CODE,
                format!("{rounding}, so the callers of those calls are a guess; {cure}"),
            )
        }
        Some(_) if case.follows_gnu() => {
            let mistake = format!(
                "{rounding}. GNU gprof's rules take the first function in each block as the caller"
            );
            case.gnu_mistake(CODE, &mistake, Response::Reattribute)
        }
        Some(_) => Severity::Note.of(
            CODE,
            format!("{rounding}. rgprof found the real callers from the machine code"),
        ),
    })
}

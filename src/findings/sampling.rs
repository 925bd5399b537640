//! Findings about the samples: their number, their bins, and the profiler's own part of them.
//!
//! `coarse-bins` needs over 20% of the samples, and at least 10, in bins that functions share. A full
//! counter is a warning, and one of 60,000 or more is a note. The profiler's overhead is a warning
//! above half of the samples.

use super::totals::{Totals, total};
use super::wording::first_of;
use super::{Case, FEWEST_TELLING, stuck};
use crate::base::finding::{Finding, FindingCode, Response, Severity};
use crate::base::wording::{percent, plural};
use crate::gmon::Producer;
use crate::precise::profiler::is_profiler;
use crate::program::names::name;

pub(super) const FEWEST_RELIABLE: u64 = 100;
const MOST_IN_SHARED_BINS: f64 = 0.2;
const NOTABLE_OVERHEAD: f64 = 0.05;
const NEARLY_FULL_COUNTER: u16 = 60_000;

pub(super) fn too_few(case: &Case<'_>) -> Option<Finding> {
    (1..FEWEST_RELIABLE).contains(&case.samples).then(|| {
        let message = format!(
            "the profile has only {}, so a function with half of the time has a relative error of \
             {}, and smaller functions have more; run for longer, or pass the profiles of \
             several runs",
            plural(case.samples, "sample"),
            percent((2.0 / case.samples as f64).sqrt().min(1.0), 1.0),
        );
        Severity::Note.of(FindingCode::FewSamples, message)
    })
}

pub(super) fn saturated(case: &Case<'_>) -> Option<Finding> {
    // `-s` writes a large count as full counters in repeated records, and loses nothing.
    let shapes = case.profile.histograms.len() as u64;
    let runs = (case.profile.sources.iter()).filter(|source| source.histogram_records <= shapes);
    let largest = runs.clone().map(|source| source.largest_counter).max()?;
    let (_, subject) = first_of(runs.filter(|source| source.largest_counter == largest))?;
    let (severity, state) = match largest {
        u16::MAX => (
            Severity::Warning,
            "its maximum, so the time of the hottest code is too low",
        ),
        NEARLY_FULL_COUNTER.. => (
            Severity::Note,
            "near the maximum of 65535, so another counter may have wrapped to 0",
        ),
        _ => return None,
    };
    let message = format!(
        "{subject} has a histogram counter at {largest}, {state}; profile several shorter runs \
         and pass all the files"
    );
    Some(severity.of(FindingCode::SaturatedBins, message))
}

/// GNU's rules take every counter for 16 bits in the target's byte order.
pub(super) fn misread_counters(case: &Case<'_>) -> Option<Finding> {
    let misread = case.profile.sources.iter().filter(|s| s.recount.is_some());
    let (source, subject) = first_of(misread).filter(|_| case.asked.gnu_report)?;
    let recount = source.recount?;
    let mistake = format!(
        "{subject} has {} in {} counters, which GNU gprof's rules read as {}",
        plural(recount.truly, "sample"),
        match recount.bits {
            16 => "little-endian".to_owned(),
            bits => format!("{bits}-bit"),
        },
        recount.as_gnu,
    );
    Some(case.gnu_mistake(FindingCode::SaturatedBins, &mistake, Response::Correct))
}

pub(super) fn coarse_bins(totals: &Totals<'_>) -> Option<Finding> {
    let (case, functions) = (totals.case, totals.functions);
    let shared = totals
        .bins()
        .filter(|bin| bin.iter().any(|s| s.function != bin[0].function));
    let (guessed, samples) = (shared.clone().map(total).sum::<f64>(), case.samples as f64);
    if guessed <= MOST_IN_SHARED_BINS * samples || guessed < FEWEST_TELLING {
        return None;
    }
    // Finer bins do nothing for a sampler that is stuck.
    if stuck::find(totals).is_some() {
        return None;
    }
    let hottest = shared.max_by(|a, b| total(a).total_cmp(&total(b)))?;
    let (first, last) = (hottest.first()?, hottest.last()?);
    let width = first.bin.end - first.bin.start;
    let cure = match case.producer {
        _ if width <= 4 => "build with -falign-functions=8",
        Producer::OpenOcd => "give OpenOCD's `profile` command a narrower address range",
        _ => "give the profiler more bins or a narrower address range",
    };
    let message = format!(
        "{} of the samples are in histogram bins that span several functions, and were split \
         between them by size. The hottest such bin is {width} bytes wide and reaches from {} to \
         {}; {cure}",
        percent(guessed, samples),
        name(&functions[first.function]),
        name(&functions[last.function]),
    );
    Some(Severity::Warning.of(FindingCode::CoarseBins, message))
}

pub(super) fn overhead(totals: &Totals<'_>) -> Option<Finding> {
    let (case, functions) = (totals.case, totals.functions);
    if case.asked.hide_profiler {
        return None;
    }
    let is_shown = |id| case.gnu.is_none_or(|gnu| !gnu.leaves_out(&functions[id]));
    let own = (functions.ids().filter(|&id| totals.samples[id] > 0.0))
        .filter(|&id| is_profiler(&functions[id].name) && is_shown(id));
    let taken: f64 = own.clone().map(|id| totals.samples[id]).sum();
    let hottest = own.max_by(|&a, &b| totals.samples[a].total_cmp(&totals.samples[b]))?;
    let all = case.samples as f64;
    let is_most = taken > all / 2.0 && taken >= FEWEST_TELLING;
    let further = match is_most {
        true => ", or compile the small functions that are called most without -pg",
        false => "",
    };
    let message = format!(
        "the profiler's own functions, such as {}, take {} of the samples; leave them out with \
         --hide-profiler{further}",
        name(&functions[hottest]),
        percent(taken, all),
    );
    (taken >= NOTABLE_OVERHEAD * all)
        .then(|| Severity::warning_if(is_most).of(FindingCode::ProfilerOverhead, message))
}

//! Findings about the files as a whole: damage, addresses, and what they lack.

use super::wording::{first_of, plural, span};
use super::{Case, Finding, Severity};
use crate::analysis::producer::Producer;
use crate::analysis::shift::{code_span, overlaps, undoing};
use crate::gmon::Histogram;

pub(super) fn truncated(case: &Case<'_, '_>) -> Option<Finding> {
    let cut = case.profile.sources.iter().filter(|s| s.salvaged.is_some());
    let (source, subject) = first_of(cut)?;
    let salvage = source.salvaged?;
    let lack = match salvage.missing {
        0 => String::new(),
        missing => format!(", at least {} early", plural(missing, "byte")),
    };
    let message = format!(
        "{subject} ends at byte {}{lack}, so samples or calls are missing; \
         copy it again for the full numbers",
        salvage.length
    );
    Some(Severity::Warning.of("truncated", message))
}

pub(super) fn text_mode_damage(case: &Case<'_, '_>) -> Option<Finding> {
    let (_, subject) = first_of(case.profile.sources.iter().filter(|s| s.text_mode_undone))?;
    let message = format!(
        "{subject} had each byte 0a turned into 0d 0a, which was undone; write and copy it \
         in binary mode (adb pull, not adb shell cat), for other tools will misread it"
    );
    Some(Severity::Warning.of("text-mode-damage", message))
}

pub(super) fn shifted(case: &Case<'_, '_>) -> Option<Finding> {
    let (source, subject) = first_of(case.profile.sources.iter().filter(|s| s.load_bias != 0))?;
    let message = format!(
        "{subject} holds run-time addresses; {}; --load-bias sets another value",
        undoing(source.load_bias)
    );
    Some(Severity::Note.of("shifted", message))
}

/// A run whose addresses miss the image's code altogether.
pub(super) fn astray(case: &Case<'_, '_>) -> Option<Finding> {
    let (profile, code) = (case.profile, code_span(case.analysis.image));
    let misses = |h: &&Histogram| h.low < h.high && !overlaps(&(h.low..h.high), &code);
    let range = if profile.histograms.is_empty() {
        let callees = profile.arcs.iter().map(|arc| arc.to);
        let all_miss = callees.clone().all(|callee| !code.contains(&callee));
        all_miss.then_some(callees.clone().min()?..callees.max()?)?
    } else {
        // A run with many histograms may have spent part of its time in ROM.
        let is_one_each = profile.sources.iter().all(|s| s.histogram_records <= 1);
        let missing = profile.histograms.iter().find(misses)?;
        let all_miss = profile.histograms.iter().all(|h| misses(&h));
        (is_one_each || all_miss).then_some(missing.low..missing.high)?
    };
    let message = format!(
        "the profile covers {}, the image's code is at {}, and no shift clearly \
         fits; name the build that ran, or give its load address with --load-bias",
        span(&range),
        span(&code)
    );
    Some(Severity::Warning.of("shifted", message))
}

pub(super) fn no_arcs(case: &Case<'_, '_>) -> Option<Finding> {
    if !case.profile.arcs.is_empty() {
        return None;
    }
    let cure = match case.producer {
        Producer::OpenOcd => "OpenOCD only samples, so for calls build a profiler in, with -pg",
        Producer::NuttX => "compile with -pg: CONFIG_PROFILE_ALL=y, or CFLAGS of one application",
        _ => "compile with -pg as well as linking with it",
    };
    let message = format!("no calls were recorded, so there are no counts or call graph; {cure}");
    Some(Severity::warning_if(case.asked.calls).of("no-arcs", message))
}

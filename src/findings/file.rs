//! Findings about the files as a whole: their damage and their addresses.

use super::wording::first_of;
use super::{Case, empty, stuck};
use crate::base::finding::{Finding, FindingCode, Severity};
use crate::base::ranges::overlaps;
use crate::base::wording::{plural, span};
use crate::gmon::{Histogram, Producer};
use crate::precise::shift::{BiasFinder, code_span, undoing};

pub(super) fn truncated(case: &Case<'_>) -> Option<Finding> {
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
    Some(Severity::Warning.of(FindingCode::Truncated, message))
}

pub(super) fn skipped_dumps(case: &Case<'_>) -> Option<Finding> {
    let damaged = case
        .profile
        .sources
        .iter()
        .filter(|s| !s.skipped_dumps.is_empty());
    let (source, subject) = first_of(damaged)?;
    let message = format!(
        "{subject} has {} that could not be used, from line {} on, so samples or calls are \
         missing; print the dumps again",
        plural(source.skipped_dumps.len() as u64, "damaged dump"),
        source.skipped_dumps.first()?,
    );
    Some(Severity::Warning.of(FindingCode::Truncated, message))
}

pub(super) fn unverified(case: &Case<'_>) -> Option<Finding> {
    let (_, subject) = first_of(case.profile.sources.iter().filter(|s| s.unverified))?;
    let message = format!(
        "{subject} holds a dump without a checksum or a second copy of its bytes, so rgprof \
         cannot detect a corrupted digit; if the serial line is noisy, gzip the file before \
         printing it"
    );
    Some(Severity::Note.of(FindingCode::Unverified, message))
}

pub(super) fn text_mode_damage(case: &Case<'_>) -> Option<Finding> {
    let (_, subject) = first_of(case.profile.sources.iter().filter(|s| s.text_mode_undone))?;
    let message = format!(
        "{subject} was copied in text mode (each byte 0a became 0d 0a). rgprof undid that, but \
         other tools will misread the file; write and copy it in binary mode (adb pull, not adb \
         shell cat)"
    );
    Some(Severity::Warning.of(FindingCode::TextModeDamage, message))
}

pub(super) fn shifted(case: &Case<'_>) -> Option<Finding> {
    let (source, subject) = first_of(case.profile.sources.iter().filter(|s| s.load_bias != 0))?;
    let message = format!(
        "{subject} holds run-time addresses; {}; use --load-bias to set another offset",
        undoing(source.load_bias)
    );
    Some(Severity::Note.of(FindingCode::Shifted, message))
}

/// A run whose addresses miss the image's code altogether.
pub(super) fn astray(case: &Case<'_>) -> Option<Finding> {
    let (profile, code) = (case.profile, code_span(case.image));
    // A crashed or sleeping core reads as one address, anywhere.
    if stuck::has_one_pc(case) || empty::missed_androids_code(case) {
        return None;
    }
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
    let cure = match case
        .asked
        .as_gnu
        .then(|| BiasFinder::new(case.image).find(profile))
    {
        Some(Some(_)) => {
            "so nothing is counted; run without --gnu, and rgprof corrects the load offset"
        }
        _ => {
            "and no load offset clearly matches the two; pass the build that ran, or give its \
             load address with --load-bias"
        }
    };
    let message = format!(
        "the profile covers {}, but the image's code is at {}, {cure}",
        span(&range),
        span(&code)
    );
    // A probe's range follows the samples, which may all lie in a ROM.
    let is_proven =
        !matches!(case.producer, Producer::OpenOcd | Producer::Unknown) || !profile.arcs.is_empty();
    let is_in_a_module = [range.start, range.start.midpoint(range.end)]
        .iter()
        .any(|&address| case.is_in_a_module(address));
    (!is_in_a_module).then(|| Finding::refusal_if(is_proven, FindingCode::Shifted, message))
}

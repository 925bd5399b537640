//! Reasons to doubt a profile's numbers, each with its evidence and its cure.
//!
//! This runs with every report, so it reads no debug information and only a little of the code.
//! `docs/troubleshooting.md` explains each finding.

mod file;
mod hidden;
mod mismatch;
mod return_sites;
mod sampling;
mod wording;

use std::cmp::Reverse;

use super::precise::{self, Share};
use super::producer::Producer;
use super::table::Table;
use super::{Analysis, AnalysisOptions, Attribution};
use crate::gmon::Profile;
pub(crate) use wording::{plural, span};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Severity {
    Note,
    Warning,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Finding {
    pub code: &'static str,
    pub severity: Severity,
    /// The evidence, then the cure.
    pub message: String,
}

/// What the user asked to see, which decides how much some findings matter.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Asked {
    /// A call graph or call paths, by name.
    pub calls: bool,
    /// One of gprof's reports, or `--check`, which speaks for them.
    pub gnu_report: bool,
}

impl Severity {
    fn warning_if(is_material: bool) -> Self {
        if is_material {
            Self::Warning
        } else {
            Self::Note
        }
    }

    fn of(self, code: &'static str, message: impl Into<String>) -> Finding {
        Finding {
            code,
            severity: self,
            message: message.into(),
        }
    }
}

/// What all the checks look at.
struct Case<'c, 'a> {
    analysis: &'c Analysis<'a>,
    profile: &'a Profile,
    producer: Producer,
    asked: Asked,
    /// All of the file's, whatever was excluded.
    samples: u64,
}

/// The warnings, then the notes.
pub(crate) fn find(analysis: &Analysis<'_>, asked: Asked) -> Vec<Finding> {
    let case = Case {
        analysis,
        profile: analysis.profile,
        producer: Producer::of(analysis.image, analysis.profile),
        asked,
        samples: analysis.profile.total_samples(),
    };
    // With the wrong image, whatever else could be said of a function would be wrong too.
    let mut findings = match file::astray(&case).or_else(|| mismatch::by_landmarks(&case)) {
        Some(misfit) => vec![misfit],
        None => by_address(&case),
    };
    let others = [
        file::truncated,
        file::text_mode_damage,
        file::shifted,
        file::no_arcs,
        sampling::too_few,
        sampling::bad_rate,
        sampling::saturated,
    ];
    findings.extend(others.iter().filter_map(|check| check(&case)));
    findings.sort_by_key(|finding| Reverse(finding.severity));
    findings
}

/// The findings that need to know which function each address is in.
fn by_address(case: &Case<'_, '_>) -> Vec<Finding> {
    let Analysis { image, options, .. } = case.analysis;
    if case.analysis.is_precise() && !options.by_line && !options.no_static {
        return with_functions(case, &case.analysis.table, &case.analysis.shares);
    }
    let plain = AnalysisOptions {
        attribution: Attribution::Precise,
        ..AnalysisOptions::default()
    };
    match precise::table(image, &plain) {
        Ok(table) => with_functions(case, &table, &precise::shares(&table, case.profile)),
        Err(_) => Vec::new(),
    }
}

/// `functions` and `shares` are those of precise attribution.
fn with_functions(case: &Case<'_, '_>, functions: &Table<'_>, shares: &[Share]) -> Vec<Finding> {
    if let Some(mismatch) = mismatch::by_functions(case, functions, shares) {
        return vec![mismatch];
    }
    let checks = [
        sampling::stuck,
        hidden::find,
        sampling::coarse_bins,
        sampling::overhead,
    ];
    let found = checks.iter().map(|check| check(case, functions, shares));
    found.flatten().collect()
}

const _: () = {
    const fn may_be_shared_between_threads<T: Sync>() {}
    may_be_shared_between_threads::<Analysis<'_>>();
};

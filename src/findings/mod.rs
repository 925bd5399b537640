//! Reasons to doubt a profile's numbers, each with its evidence and its cure.
//!
//! This runs with every report, so it reads little of the code and seldom the debug information.
//! `docs/troubleshooting.md` explains each finding.

pub(crate) mod advice;
mod calls;
mod elsewhere;
mod empty;
mod file;
mod folded;
mod hidden;
pub(crate) mod lines;
mod lost;
mod mismatch;
pub(crate) mod paths;
mod placed;
mod rate;
mod runs;
mod sampling;
mod sites;
mod stuck;
mod subject;
mod unsampled;
pub(crate) mod wording;

use std::cmp::Reverse;
use std::ops::Deref;

use crate::gmon::total_calls;
use crate::precise::landmarks::{Landmarks, Mark};
use crate::precise::producer::Producer;
use crate::precise::{self, Share};
use crate::program::table::{Kind, Table};
use crate::program::{rows, symbols};
use placed::Placed;
use sites::Sites;
pub(crate) use subject::{Asked, Subject};
pub(crate) use wording::{plural, span};

/// Fewer samples than this prove nothing about where they fall.
const FEWEST_TELLING: f64 = 10.0;

/// How much a [`Finding`] matters.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Severity {
    /// The numbers may mislead, though nothing shows that they do.
    Note,
    /// The profile shows that numbers are wrong or missing.
    Warning,
}

/// A reason to doubt a profile's numbers.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// Its kind, such as `no-samples`. Each has a heading in `docs/troubleshooting.md`.
    pub code: &'static str,
    /// How much it matters.
    pub severity: Severity,
    /// The evidence, then the cure.
    pub message: String,
}

impl Severity {
    pub(crate) fn warning_if(is_material: bool) -> Self {
        if is_material {
            Self::Warning
        } else {
            Self::Note
        }
    }

    pub(crate) fn of(self, code: &'static str, message: impl Into<String>) -> Finding {
        Finding {
            code,
            severity: self,
            message: message.into(),
        }
    }
}

/// The subject, with the facts that several checks need.
struct Case<'s> {
    subject: Subject<'s>,
    landmarks: Landmarks,
    producer: Producer,
    /// All of the file's, whatever was excluded.
    samples: u64,
    calls: u64,
}

impl Case<'_> {
    fn has(&self, mark: Mark) -> bool {
        self.landmarks.has(mark)
    }
}

impl<'s> Deref for Case<'s> {
    type Target = Subject<'s>;

    fn deref(&self) -> &Subject<'s> {
        &self.subject
    }
}

impl Subject<'_> {
    /// The warnings, then the notes.
    pub fn findings(self) -> Vec<Finding> {
        let landmarks = Landmarks::of(self.image);
        let case = Case {
            subject: self,
            producer: Producer::judge(self.image, &landmarks, self.profile),
            landmarks,
            samples: self.profile.total_samples(),
            calls: total_calls(&self.profile.arcs),
        };
        // With the wrong image, whatever else could be said of a function would be wrong too.
        let mut findings = match file::astray(&case).or_else(|| mismatch::by_landmarks(&case)) {
            Some(misfit) => vec![misfit],
            None => by_address(&case),
        };
        let of_the_files = [
            file::truncated,
            file::skipped_dumps,
            file::text_mode_damage,
            file::unverified,
            file::shifted,
            hidden::misread_listing,
            sampling::too_few,
            sampling::saturated,
            sampling::wide_counters,
            rate::false_in_header,
            rate::mixed,
            runs::forked,
        ];
        findings.extend(of_the_files.iter().filter_map(|check| check(&case)));
        findings.sort_by_key(|finding| Reverse(finding.severity));
        findings
    }
}

/// The findings that need to know which function each address is in.
fn by_address(case: &Case<'_>) -> Vec<Finding> {
    if let Some((functions, shares)) = case.precise {
        return with_functions(case, functions, shares);
    }
    let shared_out = |functions| {
        let table = rows::table(case.image, functions).ok()?;
        let shares = precise::shares(&table, case.profile);
        Some((table, shares))
    };
    // The debug information takes time to open, so it fills the gaps between symbols only where
    // they matter: as evidence, without arcs, or because many samples are there.
    let is_quick = case.asked.warnings_only && !case.profile.arcs.is_empty();
    let quick = is_quick.then(|| shared_out(symbols::listed_functions(case.image)));
    let names_enough = |(table, shares): &(Table<'_>, Vec<Share>)| {
        let in_gaps = shares
            .iter()
            .filter(|it| table[it.function].kind == Kind::Section);
        in_gaps.map(|it| it.samples).sum::<f64>()
            < FEWEST_TELLING.max(hidden::MATERIAL * case.samples as f64)
    };
    let found = (quick.flatten().filter(names_enough))
        .or_else(|| shared_out(symbols::functions(case.image)));
    found.map_or(Vec::new(), |(table, shares)| {
        with_functions(case, &table, &shares)
    })
}

fn with_functions(case: &Case<'_>, functions: &Table<'_>, shares: &[Share]) -> Vec<Finding> {
    let placed = Placed::new(case, functions, shares);
    let sites = Sites::examine(&placed);
    if let Some(mismatch) = mismatch::by_functions(&placed, &sites) {
        return vec![mismatch];
    }
    let checks = [
        empty::no_samples,
        empty::no_arcs,
        stuck::find,
        hidden::find,
        elsewhere::find,
        sampling::coarse_bins,
        sampling::overhead,
        calls::counted_twice,
        calls::rounded_callers,
        folded::find,
        lost::find,
        unsampled::find,
        lines::missing,
    ];
    let found = checks.iter().filter_map(|check| check(&placed));
    found.chain(calls::refuted(&placed, &sites)).collect()
}

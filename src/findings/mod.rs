//! Reasons to doubt a profile's numbers, each with its evidence and its cure.
//!
//! This runs with every report, so it reads little of the code and seldom the debug information.
//! `docs/troubleshooting.md` explains each finding.

pub(crate) mod advice;
mod calls;
mod elsewhere;
mod empty;
mod file;
mod finding;
mod folded;
mod handlers;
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
use crate::precise::Share;
use crate::precise::landmarks::{Landmarks, Mark};
use crate::precise::producer::Producer;
use crate::program::table::Table;
pub use finding::{Finding, Severity};
pub(crate) use finding::{Response, refuse_unless};
use placed::Placed;
use sites::Sites;
pub(crate) use subject::{Asked, Subject};
pub(crate) use wording::{plural, span};

/// Fewer samples than this prove nothing about where they fall.
const FEWEST_TELLING: f64 = 10.0;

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
        let mut findings = match (file::astray(&case), case.precise) {
            (Some(misfit), _) => vec![misfit],
            (None, Some((functions, shares))) => with_functions(&case, functions, shares),
            (None, None) => Vec::new(),
        };
        let of_the_files = [
            file::truncated,
            file::skipped_dumps,
            file::text_mode_damage,
            file::unverified,
            file::shifted,
            sampling::too_few,
            sampling::saturated,
            sampling::misread_counters,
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
fn with_functions(case: &Case<'_>, functions: &Table<'_>, shares: &[Share]) -> Vec<Finding> {
    let placed = Placed::new(case, functions, shares);
    let sites = Sites::examine(&placed);
    if let Some(mismatch) = mismatch::find(&placed, &sites) {
        // A mere suspicion leaves the report standing, so that must still be corrected.
        let misplaced = (!mismatch.refuses()).then(|| hidden::find(&placed));
        return [mismatch].into_iter().chain(misplaced.flatten()).collect();
    }
    let checks = [
        empty::no_samples,
        empty::no_arcs,
        stuck::find,
        hidden::find,
        elsewhere::find,
        sampling::coarse_bins,
        sampling::overhead,
        calls::of_inlined_code,
        calls::rounded_callers,
        folded::find,
        lost::find,
        unsampled::find,
        handlers::find,
        lines::missing,
    ];
    let found = checks.iter().filter_map(|check| check(&placed));
    found.chain(calls::refuted(&placed, &sites)).collect()
}

//! Reasons to doubt a profile's numbers, each with its evidence and its cure.
//!
//! This runs with every report, so it reads little of the code and seldom the debug information.
//! `docs/troubleshooting.md` explains each finding.

pub(crate) mod advice;
mod calls;
mod elsewhere;
mod empty;
mod file;
mod handlers;
mod hidden;
mod identical_code;
pub(crate) mod lines;
mod lost;
mod mismatch;
pub(crate) mod paths;
mod rate;
mod runs;
mod sampling;
mod sites;
mod stuck;
mod subject;
mod totals;
mod unsampled;
pub(crate) mod wording;

use std::cmp::Reverse;
use std::ops::Deref;

use crate::base::finding::Finding;
use crate::gmon::{Producer, total_calls};
use crate::gnu::Analysis;
use crate::image::known_symbols::Feature;
use crate::precise::{Placement, Share};
use crate::program::table::FunctionTable;
use sites::Sites;
pub(crate) use subject::{Asked, Subject};
use totals::Totals;

/// Fewer samples than this prove nothing about where they fall.
const FEWEST_TELLING: f64 = 10.0;

/// The subject, with what several checks need to know of it.
pub(crate) struct Case<'s> {
    subject: Subject<'s>,
    producer: Producer,
    /// All of the file's, whatever was excluded.
    samples: u64,
    calls: u64,
    /// A sign of the wrong image that shows without `subject.precise`.
    misfit: Option<Finding>,
}

impl<'s> Deref for Case<'s> {
    type Target = Subject<'s>;

    fn deref(&self) -> &Subject<'s> {
        &self.subject
    }
}

impl<'s> Case<'s> {
    pub fn new(subject: Subject<'s>) -> Self {
        let Subject { image, profile, .. } = subject;
        let mut case = Self {
            subject,
            producer: Producer::of(image, profile),
            samples: profile.total_samples(),
            calls: total_calls(&profile.arcs),
            misfit: None,
        };
        case.misfit = mismatch::by_known_symbols(&case);
        case
    }

    /// Whether the image is already shown to be another build, so its functions tell nothing more.
    pub fn is_settled(&self) -> bool {
        self.misfit.as_ref().is_some_and(Finding::refuses)
    }

    fn has(&self, feature: Feature) -> bool {
        self.image.known_symbols().has(feature)
    }

    /// [`Self::findings`], where one of gprof's reports shows `analysis`.
    pub fn findings_of_report(
        mut self,
        analysis: &'s Analysis<'s>,
        placement: Option<&'s Placement<'s>>,
    ) -> Vec<Finding> {
        self.subject.gnu = Some(analysis);
        self.subject.precise = placement.map(|it| (&*it.functions, &it.shares[..]));
        self.findings()
    }

    /// The warnings, then the notes.
    pub fn findings(&self) -> Vec<Finding> {
        // With the wrong image, whatever else could be said of a function would be wrong too.
        let mut findings = match (file::astray(self), self.precise) {
            (Some(astray), _) => vec![astray],
            (None, Some((functions, shares))) if !self.is_settled() => {
                with_functions(self, functions, shares)
            }
            (None, _) => Vec::from_iter(self.misfit.clone()),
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
        findings.extend(of_the_files.iter().filter_map(|check| check(self)));
        findings.sort_by_key(|finding| Reverse(finding.severity));
        findings
    }
}

/// The findings that need to know which function each address is in.
fn with_functions(
    case: &Case<'_>,
    functions: &FunctionTable<'_>,
    shares: &[Share],
) -> Vec<Finding> {
    let totals = Totals::new(case, functions, shares);
    let sites = Sites::examine(&totals);
    let mismatches = [case.misfit.clone(), mismatch::by_functions(&totals, &sites)];
    if let Some(mismatch) = mismatches
        .into_iter()
        .flatten()
        .min_by_key(|it| !it.refuses())
    {
        // A mere suspicion leaves the report standing, so that must still be corrected.
        let corrections = [calls::of_inlined_code, calls::rounded_callers].into_iter();
        let corrections = corrections.filter_map(|check| check(&totals));
        let mut findings = vec![mismatch];
        if !findings[0].refuses() {
            findings.extend(hidden::find(&totals));
            findings.extend(corrections.filter(Finding::is_correction));
        }
        return findings;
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
        identical_code::find,
        lost::find,
        unsampled::find,
        handlers::find,
        lines::missing,
    ];
    let found = checks.iter().filter_map(|check| check(&totals));
    found.chain(calls::refuted(&totals, &sites)).collect()
}

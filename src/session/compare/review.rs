//! Sees that the runs of a comparison can be compared, and gathers the warnings about them.

use rustc_hash::FxHashMap;

use super::{CompareOptions, windows};
use crate::base::error::{Error, ErrorKind};
use crate::base::finding::{Finding, FindingCode, Severity, refuse_unless};
use crate::model::Samples;
use crate::model::diff::{Basis, Diff, Gate, Ledger, RunWarning};
use crate::modules::Module;
use crate::recording::Measure;
use crate::session::Overview;

/// From this share of a run's time on, a file of another build spoils the comparison.
const MATERIAL_PERCENT: f64 = 1.0;

/// What has been seen of the runs so far.
pub(in crate::session) struct Review<'p> {
    plan: &'p CompareOptions,
    ledger: Ledger,
    pub(super) warnings: Vec<RunWarning>,
    force: bool,
    /// The name and the measure of the first run.
    first: Option<(String, Measure)>,
    /// The kinds of finding that have been told of, on this side.
    told: Vec<FindingCode>,
    /// Short runs add up, and their noise is in the table.
    has_spread: bool,
    /// The filters leave some run a sample.
    has_samples: bool,
    /// The first run that has no counted calls.
    uncounted: Option<String>,
    /// The first run that was always busy, among the bases and among the newer ones.
    always_busy: [Option<String>; 2],
}

impl<'p> Review<'p> {
    pub(super) fn new(
        plan: &'p CompareOptions,
        basis: Basis,
        force: bool,
        has_spread: bool,
    ) -> Self {
        Self {
            plan,
            ledger: Ledger::new(plan.bases.len(), basis),
            warnings: Vec::new(),
            force,
            first: None,
            told: Vec::new(),
            has_spread,
            has_samples: false,
            uncounted: None,
            always_busy: [None, None],
        }
    }

    /// Goes on from the bases to the newer runs. The warnings of their `sum` are told elsewhere, and
    /// so are not repeated.
    pub(super) fn turn_to_newer(&mut self, sum: &Overview<'_>) {
        self.told = warnings(sum).map(|finding| finding.code).collect();
    }

    /// Adds a run whose findings nobody else tells of. Each kind is told once for a side.
    pub(super) fn examine(
        &mut self,
        name: &str,
        mut run: Overview<'_>,
        is_base: bool,
    ) -> Result<(), Error> {
        let is_mismatch = |it: &Finding| it.refuses() && it.code != FindingCode::UnlikeInputs;
        if !self.force && run.findings.iter().any(is_mismatch) {
            return Err(self.wrong_image(name, is_base));
        }
        run.refuse_unless(self.force)?;
        let subject = if is_base {
            &format!("the baseline, {name}")
        } else {
            name
        };
        for finding in warnings(&run) {
            if !(self.told.contains(&finding.code)
                || self.has_spread && finding.code == FindingCode::FewSamples)
            {
                self.told.push(finding.code);
                self.warn(subject, finding);
            }
        }
        self.add(name, &run, is_base)
    }

    pub(super) fn add(
        &mut self,
        name: &str,
        run: &Overview<'_>,
        is_base: bool,
    ) -> Result<(), Error> {
        let (model, measure) = (&run.model, run.model.observed.measure());
        let (first, of_first) = self
            .first
            .get_or_insert_with(|| (name.to_owned(), measure.clone()));
        let mut refusals = Vec::from_iter(Measure::clash([(first, of_first), (name, &measure)]));
        if lacks_names(model) {
            if !self.force {
                return Err(self.wrong_image(name, is_base));
            }
            let message = format!(
                "{name} has samples in a file of which only a different build was found, so they \
                 have no function names"
            );
            refusals.push(Finding::refusal(FindingCode::ImageMismatch, message));
        }
        // Not even `--force` compares different units, so that is said first.
        let compared = self.ledger.add(model)?;
        refuse_unless(self.force, &mut refusals)?;
        refusals.iter().for_each(|it| self.warn("--diff", it));

        if model.observed.samples() == 0 && self.judges(Gate::judges_time) {
            let cause = "has no samples, so --fail-above has nothing to check";
            let cure = "make the run longer, or use --check to look for other causes";
            return Err(Error::new(ErrorKind::Profile, name, cause, cure));
        }
        // A target that only idled is an answer, but filters that keep only idle time are a mistake.
        self.has_samples |= compared > 0.0 || !model.options.has_filters();
        if self.ledger.basis == Basis::Load && model.is_always_busy() {
            self.always_busy[usize::from(!is_base)].get_or_insert_with(|| name.to_owned());
        }
        if model.rows.iter().all(|row| row.calls.is_none()) {
            self.uncounted.get_or_insert_with(|| name.to_owned());
        }
        Ok(())
    }

    pub(super) fn finish(&self, base: String, sum: &Samples<'_>) -> Result<Diff, Error> {
        let [judges_time, judges_calls] =
            [Gate::judges_time, Gate::judges_calls].map(|it| self.judges(it));
        if judges_time && !self.has_samples {
            let cause =
                "the filters leave no samples, or only idle ones, so there is nothing to check";
            return Err(Error::new(
                ErrorKind::Usage,
                "--fail-above",
                cause,
                "loosen the filters",
            ));
        } else if let Some(name) = self.uncounted.as_ref().filter(|_| judges_calls) {
            let cause = format!("{name} has no call counts");
            let cure = "only a gmon.out from code built with -pg has them, so use --fail-on total";
            return Err(Error::new(ErrorKind::Usage, "--fail-on calls", cause, cure));
        }
        let mut diff = Diff::new(base, &self.ledger, sum);
        (diff.warnings, diff.judges_calls) = (self.warnings.clone(), judges_calls);
        diff.verdict = self.plan.gate.as_ref().map(|gate| gate.judge(&diff));
        // A target that has become always busy is known to be slower. Nothing else is known of one.
        if let [base, Some(name)] = &self.always_busy
            && (base.is_some() || diff.regressions().is_empty())
        {
            let refusal = windows::always_busy(name);
            if judges_time {
                return Err(refusal);
            }
            diff.warnings.push(windows::warning(refusal.to_string()));
        }
        Ok(diff)
    }

    fn judges(&self, what: fn(&Gate) -> bool) -> bool {
        self.plan.gate.as_ref().is_some_and(what)
    }

    fn warn(&mut self, subject: &str, finding: &Finding) {
        self.warnings.push(RunWarning {
            subject: subject.to_owned(),
            code: Some(finding.code),
            message: finding.message.clone(),
            is_forced: finding.is_forced(),
        });
    }

    fn wrong_image(&self, name: &str, is_base: bool) -> Error {
        let cause = "was written by a different build than the image given for it, so the \
             profiles were not compared";
        let cure = match (is_base, &self.plan.base_image) {
            (true, None) => "pass the build that wrote it with --diff-image",
            (true, Some(_)) => "give --diff-image the build that wrote it",
            (false, _) => {
                "pass the build that wrote it as the image, and the baseline's build \
                 with --diff-image"
            }
        };
        Error::new(
            ErrorKind::Image,
            name,
            cause,
            format!("{cure}; use --force to continue anyway"),
        )
    }
}

fn warnings<'r>(run: &'r Overview<'_>) -> impl Iterator<Item = &'r Finding> {
    (run.findings.iter()).filter(|finding| finding.severity == Severity::Warning)
}

/// A recording passes over a file of another build, and is left without names for that module.
fn lacks_names(model: &Samples<'_>) -> bool {
    let modules = model.program.modules;
    let is_replaced = |module: &Module| {
        !module.has_names()
            && (module.passed_over.is_some() || modules.named(module.name()).any(Module::has_names))
    };
    let mut known = FxHashMap::default();
    let nameless = (model.rows.iter())
        .filter(|row| {
            row.routine
                .module
                .is_some_and(|id| *known.entry(id).or_insert_with(|| is_replaced(&modules[id])))
        })
        .map(|row| row.self_samples);
    model.percent(nameless.sum()) >= MATERIAL_PERCENT
}

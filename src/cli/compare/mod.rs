//! `--diff`: reads both sides of a comparison, and sees that they can be compared.

mod gate;
mod runs;

use std::path::PathBuf;
use std::rc::Rc;

use super::args::FailOn;
use super::console::Console;
use super::plan::{Comparison, Input};
use crate::findings::Asked;
use crate::program::Program;
use crate::program::modules::{Module, Modules};
use crate::samples::{Observed, Samples};
use crate::session::{Loader, unchanged};
use crate::view::diff::{Diff, Doubt, Ledger};
use crate::{
    Error, ErrorKind, Finding, OpenOptions, Overview, Rate, Session, Severity, ViewOptions,
};
pub(super) use gate::judge;
use runs::Run;

/// From this share of a run's time on, a file of another build spoils the comparison.
const MATERIAL_PERCENT: f64 = 1.0;

pub(super) struct Sides<'p> {
    pub plan: &'p Comparison,
    /// Those of `--diff-image`. Without it, the bases share the newer profiles'.
    base_modules: Option<Modules>,
    bases: Vec<Run>,
    /// Empty unless there are several: a lone one is the session's.
    newer: Vec<Run>,
    profiles: &'p [PathBuf],
}

/// What has been seen of the runs so far.
pub(super) struct Review<'p> {
    plan: &'p Comparison,
    ledger: Ledger,
    doubts: Vec<Doubt>,
    refusal: Option<Error>,
    /// The first run that has no counted calls.
    uncounted: Option<String>,
}

impl<'p> Sides<'p> {
    /// With the sum of the newer profiles, unless those were just `recorded`.
    pub fn read(
        plan: &'p Comparison,
        input: &'p Input,
        recorded: Option<Observed>,
        loader: Loader<'_>,
        modules: &mut Modules,
    ) -> Result<(Self, Observed), Error> {
        let (profiles, mut newer) = (&input.operands.profiles, Vec::new());
        let sum = match recorded {
            Some(recorded) => recorded,
            None if plan.has_runs && profiles.len() > 1 => {
                newer = runs::read(profiles, loader, modules)?;
                runs::sum(&newer, modules, input.options.rate)?
            }
            None => loader.observe(profiles, modules)?,
        };
        let options = OpenOptions {
            debug_file: None,
            symbol_listing: None,
            ..loader.options.clone()
        };
        let other = Loader {
            options: &options,
            ..loader
        };
        let mut base_modules = (plan.base_image.as_deref())
            .map(|image| other.modules(Some(image)))
            .transpose()?;
        let first = if plan.has_runs {
            0
        } else {
            plan.bases.len() - 1
        };
        let modules = base_modules.as_mut().unwrap_or(modules);
        let mut bases = runs::read(&plan.bases[first..], loader, modules)?;
        // If `--run-time` were the length of every run, no run could be longer than another.
        for run in bases.iter_mut().chain(&mut newer) {
            run.observed.given_rate = sum.given_hertz().map(Rate::Hertz);
        }
        let sides = Self {
            plan,
            base_modules,
            bases,
            newer,
            profiles,
        };
        Ok((sides, sum))
    }

    /// It needs nothing of the newer runs, so it can go on while their sum is analyzed.
    pub fn review_bases(&self, session: &Session, view: &ViewOptions) -> Result<Review<'p>, Error> {
        let modules = self.base_modules.as_ref().unwrap_or(&session.modules);
        let program = Rc::new(Program::new(modules, session.options.no_static)?);
        let mut review = Review {
            plan: self.plan,
            ledger: Ledger::new(self.bases.len()),
            doubts: runs::doubts(self.plan, self.profiles),
            refusal: None,
            uncounted: None,
        };
        let mut told = Vec::new();
        for Run { name, observed } in &self.bases {
            let run = Overview::of(
                program.clone(),
                observed,
                &session.options,
                view,
                only_warnings(),
            )?;
            review.add(name, &run, true)?;
            review
                .doubts
                .extend(self.doubts(&format!("the base, {name}"), &run, &mut told));
        }
        Ok(review)
    }

    /// `sum` is that of the newer runs.
    pub fn compare<'s>(
        &'s self,
        mut review: Review<'_>,
        session: &'s Session,
        sum: &Overview<'s>,
        console: &Console,
    ) -> Result<Diff, Error> {
        let (options, view) = (&session.options, &sum.model.options);
        let mut told = warnings(sum).map(|finding| finding.code).collect();
        for Run { name, observed } in &self.newer {
            let run = Overview::of(
                sum.model.program.clone(),
                observed,
                options,
                view,
                only_warnings(),
            )?;
            review.add(name, &run, false)?;
            review.doubts.extend(self.doubts(name, &run, &mut told));
        }
        for Doubt {
            subject, message, ..
        } in &review.doubts
        {
            console.warn(format_args!("{subject}: {message}"));
        }
        if self.newer.is_empty() {
            review.add("the new profile", sum, false)?;
        }
        self.base_modules.iter().try_for_each(unchanged)?;
        let base = match &self.bases[..] {
            [only] => only.name.clone(),
            [first, .., last] => format!("{} to {}", first.name, last.name),
            [] => String::new(),
        };
        review.finish(base, &sum.model)
    }

    /// Of each kind of finding once, however many runs have it.
    fn doubts(
        &self,
        subject: &str,
        run: &Overview<'_>,
        told: &mut Vec<&'static str>,
    ) -> Vec<Doubt> {
        // Short runs add up, and their noise is in the table.
        let has_spread = self.bases.len() > 1 || !self.newer.is_empty();
        let mut doubts = Vec::new();
        for Finding { code, message, .. } in warnings(run) {
            if !(told.contains(code) || has_spread && *code == "few-samples") {
                told.push(code);
                doubts.push(Doubt {
                    subject: subject.to_owned(),
                    code: Some(code),
                    message: message.clone(),
                });
            }
        }
        doubts
    }
}

fn only_warnings() -> Asked {
    Asked {
        warnings_only: true,
        ..Asked::default()
    }
}

fn warnings<'r>(run: &'r Overview<'_>) -> impl Iterator<Item = &'r Finding> {
    (run.findings.iter()).filter(|finding| finding.severity == Severity::Warning)
}

/// Before any file is read.
pub(super) fn check(plan: &Comparison, input: &Input) -> Result<(), Error> {
    if plan.has_runs && input.options.cumulative {
        let cause = "a run of --runs does not include the one before it";
        let cure = "leave out one of the two flags";
        return Err(Error::new(ErrorKind::Usage, "--cumulative", cause, cure));
    }
    Ok(())
}

impl Review<'_> {
    fn add(&mut self, name: &str, run: &Overview<'_>, is_base: bool) -> Result<(), Error> {
        if run.model.rows.iter().all(|row| row.calls.is_none()) {
            self.uncounted.get_or_insert_with(|| name.to_owned());
        }
        if self.refusal.is_none() && has_wrong_image(run) {
            let cause = "was written by another build than its image, so the two sides are not \
                         compared";
            let cure = match (is_base, &self.plan.base_image) {
                (true, None) => "name the build that wrote it with --diff-image",
                (true, Some(_)) => "give --diff-image the build that wrote it",
                (false, _) => "name its build first, and that of the base with --diff-image",
            };
            self.refusal = Some(Error::new(ErrorKind::Image, name, cause, cure));
        }
        self.ledger.add(&run.model)
    }

    fn finish(self, base: String, sum: &Samples<'_>) -> Result<Diff, Error> {
        let mut diff = Diff::new(base, &self.ledger, sum);
        diff.doubts = self.doubts;
        diff.shows_calls = self.plan.fail_on.contains(&FailOn::Calls);
        if let Some(why) = self.refusal {
            diff.refuse(why);
        } else if let Some(name) = self.uncounted.filter(|_| diff.shows_calls) {
            let cause = format!("{name} has no counted calls");
            let cure = "only a gmon.out of code built with -pg has them; use --fail-on total";
            return Err(Error::new(ErrorKind::Usage, "--fail-on calls", cause, cure));
        }
        Ok(diff)
    }
}

fn has_wrong_image(run: &Overview<'_>) -> bool {
    let is_misfit = |finding: &Finding| matches!(finding.code, "image-mismatch" | "shifted");
    // A recording refuses a file of another build, and is left without names for that module.
    let (model, modules) = (&run.model, run.model.program.modules);
    let is_replaced = |module: &Module| {
        let is_namesake = |other: &Module| other.has_names() && other.name() == module.name();
        !module.has_names()
            && (module.passed_over.is_some() || modules.iter().any(|(_, it)| is_namesake(it)))
    };
    let nameless = (model.rows.iter())
        .filter(|row| {
            row.routine
                .module
                .is_some_and(|id| is_replaced(&modules[id]))
        })
        .map(|row| row.self_samples);
    warnings(run).any(is_misfit) || model.percent(nameless.sum()) >= MATERIAL_PERCENT
}

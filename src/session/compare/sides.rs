//! Reads both sides of a comparison, and weighs them against each other.

use std::path::PathBuf;
use std::rc::Rc;

use super::review::Review;
use super::runs::{self, Run};
use super::{CompareOptions, windows};
use crate::base::error::Error;
use crate::findings::Asked;
use crate::model::diff::Diff;
use crate::model::{Observed, Rate};
use crate::modules::{ModuleId, Modules};
use crate::program::Program;
use crate::session::unused_modules::Usage;
use crate::session::{Host, Loader, OpenOptions, Overview, Session};
use crate::stacks::options::ViewOptions;

pub(crate) struct Sides {
    plan: CompareOptions,
    /// The modules of `--diff-image`. Without it, the bases share those of the newer profiles.
    base_modules: Option<Modules>,
    bases: Vec<Run>,
    /// The newer runs, if there are several. A lone one is the session's own.
    newer: Vec<Run>,
    profiles: Vec<PathBuf>,
    /// Whether the newer profile was just recorded, and is none of `profiles`.
    is_recorded: bool,
}

impl Sides {
    /// Reads the runs of both sides. Also gives the sum of the newer ones, or `recorded` in its place.
    pub fn read(
        plan: &CompareOptions,
        recorded: Option<Observed>,
        loader: Loader<'_>,
        modules: &mut Modules,
    ) -> Result<(Self, Observed), Error> {
        let (profiles, mut newer) = (&loader.operands.profiles, Vec::new());
        let is_recorded = recorded.is_some();
        let sum = match recorded {
            Some(recorded) => recorded,
            None if plan.has_runs && profiles.len() > 1 => {
                newer = runs::read(profiles, loader, modules)?;
                runs::sum(&newer, modules, loader.options.rate)?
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
        let modules = base_modules.as_mut().unwrap_or(modules);
        let mut bases = runs::read(&plan.bases, loader, modules)?;
        // If `--run-time` were the length of every run, no run could be longer than another.
        let given_rate = sum.given_hertz().map(Rate::Hertz);
        for run in bases.iter_mut().chain(&mut newer) {
            run.observed.given_rate = given_rate;
        }
        let sides = Self {
            plan: plan.clone(),
            base_modules,
            bases,
            newer,
            profiles: profiles.clone(),
            is_recorded,
        };
        Ok((sides, sum))
    }

    /// The program of `--diff-image`, if that was given.
    pub fn base_program(&self, options: &OpenOptions) -> Option<Result<Program<'_>, Error>> {
        (self.base_modules.as_ref()).map(|it| Program::new(it, options.no_static, Vec::new()))
    }

    /// Analyzes the bases. That needs nothing of the newer runs, so it can go on while their sum is
    /// analyzed.
    pub fn review_bases<'s>(
        &'s self,
        program: Program<'s>,
        session: &'s Session,
        view: &ViewOptions,
    ) -> Result<Review<'s>, Error> {
        let program = Rc::new(program);
        let has_spread = self.bases.len() > 1 || !self.newer.is_empty();
        let (options, name) = (&session.options, self.name_of_sum());
        let runs = self
            .bases
            .iter()
            .chain(&self.newer)
            .map(|run| (&*run.name, &run.observed));
        let lone = self.newer.is_empty().then_some((&*name, &session.observed));
        let (basis, warning) = windows::basis_of(&Vec::from_iter(runs.chain(lone)), view)?;
        let mut review = Review::new(&self.plan, basis, options.force, has_spread);
        review.warnings = runs::misnamed(&self.plan, &self.profiles);
        review.warnings.extend(warning);
        let view = &self.view_of_bases(view, &session.modules);
        for Run { name, observed } in &self.bases {
            let run = Overview::new(program.clone(), observed, options, view, only_warnings())?;
            review.examine(name, run, true)?;
        }
        Ok(review)
    }

    /// The base's image may have another name, and `--within` means it all the same.
    fn view_of_bases(&self, view: &ViewOptions, newer: &Modules) -> ViewOptions {
        let mut view = view.clone();
        if let Some(main) = self.base_modules.as_ref().and_then(Modules::main) {
            let names = view.within.iter_mut();
            let of_main = names.filter(|name| newer.called(name).any(|id| id == ModuleId::MAIN));
            of_main.for_each(|name| name.clone_from(&main.path));
        }
        view
    }

    /// What to call the newer profiles where they are one run.
    fn name_of_sum(&self) -> String {
        match &self.profiles[..] {
            [only] if !self.is_recorded => only.display().to_string(),
            _ => "the new profile".to_owned(),
        }
    }

    /// Adds the newer runs to the `review` of the bases, and gives the change. `sum` is their sum.
    pub fn compare<'s>(
        &'s self,
        mut review: Review<'_>,
        options: &'s OpenOptions,
        sum: &Overview<'s>,
        host: &dyn Host,
    ) -> Result<Diff, Error> {
        let view = &sum.model.options;
        review.turn_to_newer(sum);
        for Run { name, observed } in &self.newer {
            let program = sum.model.program.clone();
            let run = Overview::new(program, observed, options, view, only_warnings())?;
            review.examine(name, run, false)?;
        }
        if self.newer.is_empty() {
            review.add(&self.name_of_sum(), sum, false)?;
        }
        self.base_modules.iter().try_for_each(Modules::unchanged)?;
        let base = match &self.bases[..] {
            [only] => only.name.clone(),
            [first, .., last] => format!("{} to {}", first.name, last.name),
            [] => String::new(),
        };
        let diff = review.finish(base, &sum.model);
        for warning in diff
            .as_ref()
            .map_or(&review.warnings, |diff| &diff.warnings)
        {
            let line = format_args!("{}: {}", warning.subject, warning.message);
            host.warn_of(&line, warning.is_forced);
        }
        diff
    }

    /// What the bases use of their modules, which are `newer` unless they have their own.
    pub fn usage<'m>(&'m self, newer: &'m Modules) -> Usage<'m> {
        let usage = Usage::new(self.base_modules.as_ref().unwrap_or(newer));
        self.bases
            .iter()
            .fold(usage, |usage, run| usage.by(&run.observed))
    }
}

fn only_warnings() -> Asked {
    Asked {
        warnings_only: true,
        ..Asked::default()
    }
}

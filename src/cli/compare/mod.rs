//! `--diff`: reads both sides of a comparison.

mod gate;
mod review;
mod runs;

use std::path::PathBuf;
use std::rc::Rc;

use super::console::Console;
use super::plan::{Comparison, Input};
use crate::base::error::{Error, ErrorKind};
use crate::findings::Asked;
use crate::model::diff::Diff;
use crate::model::{Observed, Rate};
use crate::modules::Modules;
use crate::program::Program;
use crate::session::unused_modules::Usage;
use crate::session::{Loader, OpenOptions, Overview, Session, unchanged};
use crate::stacks::options::ViewOptions;
pub(super) use gate::judge;
use review::Review;
use runs::Run;

pub(super) struct Sides<'p> {
    pub plan: &'p Comparison,
    /// Those of `--diff-image`. Without it, the bases share the newer profiles'.
    base_modules: Option<Modules>,
    bases: Vec<Run>,
    /// Empty unless there are several: a lone one is the session's.
    newer: Vec<Run>,
    profiles: &'p [PathBuf],
    /// The newer profile was just made, and is none of `profiles`.
    is_recorded: bool,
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
        let is_recorded = recorded.is_some();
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
        let modules = base_modules.as_mut().unwrap_or(modules);
        let mut bases = runs::read(&plan.bases, loader, modules)?;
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
            is_recorded,
        };
        Ok((sides, sum))
    }

    /// It needs nothing of the newer runs, so it can go on while their sum is analyzed.
    pub fn review_bases(&self, session: &Session, view: &ViewOptions) -> Result<Review<'p>, Error> {
        let modules = self.base_modules.as_ref().unwrap_or(&session.modules);
        let program = Rc::new(Program::new(modules, session.options.no_static)?);
        let has_spread = self.bases.len() > 1 || !self.newer.is_empty();
        let mut review = Review::new(self.plan, session.options.force, has_spread);
        review.doubts = runs::doubts(self.plan, self.profiles);
        for Run { name, observed } in &self.bases {
            let run = Overview::of(
                program.clone(),
                observed,
                &session.options,
                view,
                only_warnings(),
            )?;
            review.examine(name, run, true)?;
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
        review.turn_to_newer(sum);
        for Run { name, observed } in &self.newer {
            let program = sum.model.program.clone();
            let run = Overview::of(program, observed, options, view, only_warnings())?;
            review.examine(name, run, false)?;
        }
        if self.newer.is_empty() {
            let name = match self.profiles {
                [only] if !self.is_recorded => only.display().to_string(),
                _ => "the new profile".to_owned(),
            };
            review.add(&name, sum, false)?;
        }
        for doubt in &review.doubts {
            let line = format_args!("{}: {}", doubt.subject, doubt.message);
            match doubt.is_forced {
                true => console.warn_of_force(line),
                false => console.warn(line),
            }
        }
        self.base_modules.iter().try_for_each(unchanged)?;
        let base = match &self.bases[..] {
            [only] => only.name.clone(),
            [first, .., last] => format!("{} to {}", first.name, last.name),
            [] => String::new(),
        };
        review.finish(base, &sum.model)
    }

    /// Of the bases' modules, which are `newer` unless they have their own.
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

/// Before any file is read.
pub(super) fn check(plan: &Comparison, input: &Input) -> Result<(), Error> {
    if let (count @ 2.., false) = (plan.bases.len(), plan.has_runs) {
        let cause = format!("is given {count} times, but a comparison has one base");
        let cure = "give --runs if each is one run of the same work, or add them up with -s first";
        return Err(Error::new(ErrorKind::Usage, "--diff", cause, cure));
    }
    if plan.has_runs && input.options.cumulative {
        let cause = "a run of --runs does not include the one before it";
        let cure = "leave out one of the two flags";
        return Err(Error::new(ErrorKind::Usage, "--cumulative", cause, cure));
    }
    Ok(())
}

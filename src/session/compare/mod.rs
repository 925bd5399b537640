//! Compares the runs of two builds, or two runs of one, and judges the change.

mod review;
mod runs;
mod sides;
mod windows;

use std::path::{Path, PathBuf};

use super::host::Notes;
use super::options::{PERCENTS, check_number};
use super::{OpenOptions, Operands, Purpose, Request, Session};
use crate::base::error::{Error, ErrorKind};
use crate::base::finding::Finding;
use crate::findings::Asked;
use crate::model::diff::{Change, Gate};
use crate::stacks::options::ViewOptions;
pub(super) use sides::Sides;

/// What to compare with, and how to judge the change.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct CompareOptions {
    /// The earlier profiles (`--diff`). There are several only with `has_runs`.
    pub bases: Vec<PathBuf>,
    /// The build that wrote them, if it is another (`--diff-image`).
    pub base_image: Option<PathBuf>,
    /// Whether each profile and each base is one run of the same work (`--runs`).
    pub has_runs: bool,
    /// What counts as a regression.
    pub gate: Option<Gate>,
}

/// What changed from the base to the newer profiles.
#[derive(Debug)]
#[non_exhaustive]
pub struct Comparison {
    /// The change of the whole, which has no name.
    pub whole: FunctionChange,
    /// Those beyond noise come first, and each kind by size.
    pub functions: Vec<FunctionChange>,
    /// What the gate objects to, each as a sentence. It passes if there is nothing.
    pub regressions: Vec<String>,
    /// The reasons to doubt the newer profiles' numbers.
    pub findings: Vec<Finding>,
    /// What was done unasked, and the warnings about single runs.
    pub notes: Vec<String>,
}

/// A function's self time on each side, as the mean of that side's runs, in the profiles' unit.
/// For recordings of a target it is a share of the time that the target ran, or with
/// [`RecordOptions::work`](super::RecordOptions::work) the seconds for each unit of work.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct FunctionChange {
    /// The shortest that tells it from the others.
    pub name: String,
    /// Its time in the base.
    pub base: f64,
    /// Its time in the newer profiles.
    pub new: f64,
    /// The largest difference that chance could explain.
    pub noise: f64,
}

impl Session {
    /// Compares `profiles` with the bases of `comparison`, as `--diff` does.
    ///
    /// # Errors
    ///
    /// As [`Self::open`] and [`Self::overview`], for either side. Also if the sides measure
    /// different things, or the gate has nothing to judge. A regression is no error.
    pub fn compare(
        image: impl AsRef<Path>,
        profiles: impl IntoIterator<Item = impl AsRef<Path>>,
        options: &OpenOptions,
        comparison: &CompareOptions,
        view: &ViewOptions,
    ) -> Result<Comparison, Error> {
        let (operands, notes) = (Operands::new(image.as_ref(), profiles), Notes::default());
        let request = Request {
            purpose: Purpose::Views {
                shows_dumps: false,
                comparison: Some(comparison),
            },
            ..Request::views(&operands, options)
        };
        let session = Self::start(request, &notes)?;
        let overview = session.conclude(session.examine(view, Asked::default(), &notes))?;
        let diff = overview.diff.as_ref().expect("the session has sides");
        Ok(Comparison {
            whole: FunctionChange::of(&diff.whole),
            functions: diff.functions.iter().map(FunctionChange::of).collect(),
            regressions: diff.regressions().to_vec(),
            findings: overview.findings,
            notes: notes.0.into_inner(),
        })
    }
}

impl CompareOptions {
    /// A comparison with one earlier profile of the same build, and no gate.
    pub fn new(base: impl Into<PathBuf>) -> Self {
        Self {
            bases: vec![base.into()],
            base_image: None,
            has_runs: false,
            gate: None,
        }
    }

    /// Refuses what cannot be meant, before any file is read.
    pub(super) fn check(&self, options: &OpenOptions) -> Result<(), Error> {
        let usage = |flag, cause: &str, cure| Err(Error::new(ErrorKind::Usage, flag, cause, cure));
        match (self.bases.len(), self.has_runs) {
            (0, _) => usage(
                "--diff",
                "has no baseline profile",
                "pass an earlier profile",
            ),
            (count @ 2.., false) => usage(
                "--diff",
                &format!("is given {count} times, but a comparison has one baseline"),
                "add --runs if each file is one run of the same workload, or sum the files with \
                 -s first",
            ),
            (_, true) if options.cumulative => usage(
                "--cumulative",
                "cannot be combined with --runs, which treats each profile as a separate run",
                "leave out one of the two flags",
            ),
            _ => match &self.gate {
                Some(gate) if gate.fail_on.is_empty() => usage(
                    "--fail-on",
                    "is empty, so --fail-above has nothing to check",
                    "choose total, function or calls",
                ),
                Some(gate) => check_number("--fail-above", gate.limit, PERCENTS),
                None => Ok(()),
            },
        }
    }
}

impl FunctionChange {
    fn of(change: &Change) -> Self {
        Self {
            name: change.name.clone(),
            base: change.base.time,
            new: change.new.time,
            noise: change.noise,
        }
    }
}

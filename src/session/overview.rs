//! What a session's profiles come to.

use std::io::Write;
use std::ops::RangeInclusive;
use std::rc::Rc;

use super::host::Notes;
use super::options::{PERCENTS, check_number};
use super::{Host, OpenOptions, Session, findings, unread};
use crate::base::error::{Error, ErrorKind};
use crate::base::finding::{Finding, refuse_unless};
use crate::base::state::State;
use crate::base::unit::Unit;
use crate::export::{Export, ExportData};
use crate::findings::Asked;
use crate::gnu::symspec::call_filter;
use crate::image::SourceSearch;
use crate::model::diff::Diff;
use crate::model::tree::{Limits, Start, Tree};
use crate::model::{Observed, Row, Samples};
use crate::modules::ModuleId;
use crate::program::Program;
use crate::recording::Paths;
use crate::stacks::options::Filter;
use crate::stacks::options::ViewOptions;

/// Keeps a list of estimated paths, of which there can be exponentially many, in proportion.
const MOST_PATHS: usize = 100_000;

/// The functions, call paths and findings of a [`Session`], after the filters.
pub struct Overview<'s> {
    pub(crate) model: Samples<'s>,
    pub(crate) findings: Vec<Finding>,
    pub(super) diff: Option<Diff>,
    sources: Option<&'s SourceSearch>,
}

/// A function that has samples or calls. Its times are in samples.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct FunctionSummary {
    /// The shortest that tells it from the others.
    pub name: String,
    /// With parameters and template arguments.
    pub full_name: String,
    /// It stands for all the inlined copies of a function.
    pub is_inlined: bool,
    /// The path and line where it starts.
    pub source: Option<(String, u32)>,
    /// In its own code.
    pub self_samples: f64,
    /// With all that it calls. An estimate, unless the stacks were measured.
    pub total_samples: f64,
    /// Where its true total lies.
    pub total_bounds: RangeInclusive<f64>,
    /// `None` if no call to it was counted.
    pub calls: Option<u64>,
}

/// One way down from a root.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct CallPath {
    /// The names of functions, and of cycles and folded branches as in `<cycle 1>` and `<3 more>`.
    pub names: Vec<String>,
    /// Those that end here.
    pub self_samples: f64,
    /// With those of all longer paths that start like this one.
    pub total_samples: f64,
}

impl Session {
    /// The functions, paths and findings that `options` leave.
    ///
    /// # Errors
    ///
    /// If the focus matches nothing, a filter cannot apply to these profiles, or an image was
    /// overwritten meanwhile. Without [`OpenOptions::force`], also if the image is another build,
    /// or the profiles are unlike.
    pub fn overview(&self, options: &ViewOptions) -> Result<Overview<'_>, Error> {
        let asked = Asked {
            paths: true,
            ..Asked::default()
        };
        let overview = self.examine(options, asked, &Notes::default());
        self.unchanged().and(overview)
    }

    /// [`Self::overview`], with the comparison if the session has one.
    pub(crate) fn examine(
        &self,
        view: &ViewOptions,
        asked: Asked,
        host: &dyn Host,
    ) -> Result<Overview<'_>, Error> {
        (view.min_percent.iter())
            .try_for_each(|&it| check_number("--min-percent", it, PERCENTS))?;
        host.stage(&"analyzing");
        let sides = self.sides.as_ref();
        let unread = unread::modules(&self.observed, &self.modules, view);
        let (program, of_bases) = rayon::join(
            || Program::new(&self.modules, self.options.no_static, unread),
            || sides.and_then(|it| it.base_program(&self.options)),
        );
        let program = program?;
        let of_bases = sides.map(|it| {
            (
                it,
                of_bases.unwrap_or_else(|| Ok(program.for_another_thread())),
            )
        });
        let mut review = None;
        let mut overview = rayon::in_place_scope(|scope| {
            scope.spawn(|_| {
                review = of_bases.map(|(sides, program)| sides.review_bases(program?, self, view));
            });
            Overview::new(program.into(), &self.observed, &self.options, view, asked)
        })?;
        // An empty state is an answer, and so is a profile in which all is hidden.
        let is_narrowed = view
            .filters()
            .iter()
            .any(|it| !matches!(it, Filter::Hide | Filter::HideProfiler | Filter::State));
        // The wrong image explains an empty result better, so it comes first.
        match overview.refuse_unless(self.options.force) {
            Err(_) if asked.check => return Ok(overview),
            Err(refusal) => return Err(refusal),
            Ok(()) if is_narrowed && overview.model.is_empty_in_every_state() => {
                return Err(nothing_left(view));
            }
            Ok(()) => {}
        }
        if let Some((sides, review)) = sides.zip(review) {
            overview.diff = Some(sides.compare(review?, &self.options, &overview, host)?);
        }
        Ok(overview)
    }
}

impl<'s> Overview<'s> {
    /// The overview of one run or sum, before any refusal.
    pub(super) fn new(
        program: Rc<Program<'s>>,
        observed: &'s Observed,
        options: &'s OpenOptions,
        view: &ViewOptions,
        asked: Asked,
    ) -> Result<Self, Error> {
        if let Some(recording) = observed
            .recording()
            .filter(|_| options.cumulative || !options.calls.is_empty())
        {
            let cause = "--cumulative and -k are for gmon.out profiles, and this is a recording";
            return Err(Error::new(
                ErrorKind::Usage,
                &recording.name,
                cause,
                "use --between or --hide",
            ));
        }
        let filter =
            (program.code(ModuleId::MAIN)).map(|it| call_filter(&it.table, &options.calls));
        let model = Samples::new(program, observed, view, &|call| {
            filter.as_ref().is_none_or(|admits| admits(call))
        })?;
        Ok(Self {
            findings: findings::of(&model, asked),
            model,
            diff: None,
            sources: options.sources.as_ref(),
        })
    }

    /// Fails if a finding shows that no table can be right. With `force`, the output says so instead.
    pub(super) fn refuse_unless(&mut self, force: bool) -> Result<(), Error> {
        refuse_unless(force, &mut self.findings)?;
        let forced = self.findings.iter().find(|it| it.is_forced());
        self.model.forced = forced.map(|it| it.message.clone());
        Ok(())
    }

    /// Whether a finding shows that no table can be right, which only `--check` gets to see.
    pub(crate) fn is_refused(&self) -> bool {
        self.findings.iter().any(Finding::refuses)
    }

    /// The functions that have samples or calls, hottest first.
    pub fn functions(&self) -> impl Iterator<Item = FunctionSummary> {
        self.model.rows.iter().map(FunctionSummary::of)
    }

    /// The hottest function of this raw, demangled or short name.
    ///
    /// # Errors
    ///
    /// Of the kind [`ErrorKind::NoSuchFunction`], with the nearest names.
    pub fn function(&self, name: &str) -> Result<FunctionSummary, Error> {
        Ok(FunctionSummary::of(
            &self.model.rows[self.model.find(name)?[0]],
        ))
    }

    /// Each path is followed by those that continue it, heaviest first. Beyond the heaviest
    /// 100,000, and under [`ViewOptions::min_percent`], they are folded.
    pub fn paths(&self) -> impl Iterator<Item = CallPath> {
        let model = &self.model;
        let limits = Limits {
            min_samples: model.min_samples(0.0),
            most_nodes: MOST_PATHS,
            ..Limits::default()
        };
        let mut names = Vec::new();
        Tree::new(model, Start::Roots, limits)
            .nodes
            .into_iter()
            .map(move |node| {
                names.truncate(node.depth);
                names.push(node.label.name(model).into_owned());
                CallPath {
                    names: names.clone(),
                    self_samples: node.self_samples,
                    total_samples: node.samples,
                }
            })
    }

    /// The reasons to doubt these numbers: the warnings, then the notes.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// All that the filters keep.
    pub fn total_samples(&self) -> f64 {
        self.model.total_samples
    }

    /// The samples in `state` that the filters keep, whether or not [`ViewOptions::states`] shows them.
    pub fn samples_in(&self, state: State) -> f64 {
        self.model.by_state().of(state)
    }

    /// Samples for each unit, and that unit, which is nearly always seconds. `None` if unknown.
    pub fn rate(&self) -> Option<(f64, &Unit)> {
        Some((self.model.known_rate()?, self.model.unit()))
    }

    /// Whether the stacks were recorded, and not estimated from counted calls.
    pub fn is_measured(&self) -> bool {
        self.model.paths() == Paths::Measured
    }

    /// Writes what `--export` does.
    ///
    /// # Errors
    ///
    /// If `out` fails, or an image was overwritten meanwhile. [`Export::Ld`] needs
    /// [`ViewOptions::budget`] and an ELF image.
    pub fn export(&self, format: Export, out: &mut dyn Write) -> Result<(), Error> {
        format.check(&self.model)?;
        format.write(&self.contents(), out)?;
        self.model.program.modules.unchanged()
    }

    pub(crate) fn contents(&self) -> ExportData<'_, 's> {
        ExportData {
            model: &self.model,
            findings: &self.findings,
            diff: self.diff.as_ref(),
            sources: self.sources,
        }
    }
}

impl FunctionSummary {
    fn of(row: &Row) -> Self {
        Self {
            name: row.name.clone(),
            full_name: row.names().full.clone(),
            is_inlined: row.is_inlined(),
            source: row
                .start()
                .map(|line| (line.path_text().into(), line.number)),
            self_samples: row.self_samples,
            total_samples: row.total_samples,
            total_bounds: row.bounds.least..=row.bounds.most,
            calls: row.calls,
        }
    }
}

fn nothing_left(view: &ViewOptions) -> Error {
    match &view.filters()[..] {
        [flag @ Filter::Focus] => {
            let cause = "no function with samples or calls matches the pattern";
            Error::new(
                ErrorKind::NoSuchFunction,
                flag,
                cause,
                "--top=0 lists all functions that have some",
            )
        }
        filters => {
            let flags = Vec::from_iter(filters.iter().map(Filter::to_string)).join(" with ");
            let cure = "run without filters: --top=0 lists the functions, and --timeline shows \
                 the threads and the time span";
            Error::new(
                ErrorKind::Usage,
                flags,
                "the filter leaves no samples",
                cure,
            )
        }
    }
}

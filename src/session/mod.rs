//! The one front door. The command and the library both open, report, compare and record here, so
//! they have the same defaults and refusals.

mod analysis;
pub(crate) mod compare;
mod findings;
mod histogram;
mod host;
mod images;
mod mend;
pub(crate) mod nuttx;
mod operands;
mod options;
mod order;
mod overview;
mod profiles;
mod record;
mod report;
mod summary;
#[cfg(test)]
mod tests;
mod unread;
mod unused_modules;

use std::path::Path;

pub use compare::{CompareOptions, Comparison, FunctionChange};
pub(crate) use host::Host;
pub(crate) use operands::Operands;
pub use options::OpenOptions;
pub(crate) use options::{PERCENTS, RATES, SECONDS};
pub use overview::{CallPath, FunctionSummary, Overview};
pub use record::RecordOptions;
pub use report::Report;
pub(crate) use report::{ReportPlan, SUM_FILE};
pub(crate) use summary::Summary;

use crate::base::error::{Error, ErrorKind};
use crate::image::Image;
use crate::model::{Data, Observed};
use crate::modules::{ModuleId, Modules};
use crate::precise::Attribution;
use compare::Sides;
use host::Notes;
use unused_modules::Usage;

/// An image, its modules, and the sum of its profiles.
pub struct Session {
    modules: Modules,
    observed: Observed,
    options: OpenOptions,
    /// The single runs of both sides, if the session was opened for a comparison.
    sides: Option<Sides>,
    interruption: Option<Error>,
    notes: Vec<String>,
}

/// What a session is to read, and what for.
#[derive(Clone, Copy)]
pub(crate) struct Request<'r> {
    pub operands: &'r Operands,
    /// A target to record, in place of the operands' profiles.
    pub record: Option<&'r RecordOptions>,
    pub options: &'r OpenOptions,
    pub purpose: Purpose<'r>,
}

/// What the profiles are read for, which decides what is kept of them and what is mended.
#[derive(Clone, Copy)]
pub(crate) enum Purpose<'r> {
    /// Views and exports. Each dump is kept beside the sum.
    Views {
        /// Whether the user will see the dumps of a log one by one, and need not be told of them.
        shows_dumps: bool,
        comparison: Option<&'r CompareOptions>,
    },
    /// gprof's reports by these rules. Only the sum is kept.
    Reports(Attribution),
}

/// Opens the images and reads the profiles of a [`Request`].
#[derive(Clone, Copy)]
struct Loader<'l> {
    operands: &'l Operands,
    options: &'l OpenOptions,
    host: &'l dyn Host,
    /// How far to depart from what GNU gprof would read.
    attribution: Attribution,
    shows_dumps: bool,
}

impl<'r> Request<'r> {
    /// A request to read the operands for views, with no comparison.
    fn views(operands: &'r Operands, options: &'r OpenOptions) -> Self {
        Self {
            operands,
            record: None,
            options,
            purpose: Purpose::Views {
                shows_dumps: false,
                comparison: None,
            },
        }
    }
}

impl Session {
    /// Reads `image` and `profiles`, which may be of any kind that the command reads. A recording
    /// that names its own images may stand for `image`.
    ///
    /// # Errors
    ///
    /// If a file cannot be read, or does not go with the others.
    pub fn open(
        image: impl AsRef<Path>,
        profiles: impl IntoIterator<Item = impl AsRef<Path>>,
        options: &OpenOptions,
    ) -> Result<Self, Error> {
        let operands = Operands::new(image.as_ref(), profiles);
        Self::start_with_notes(Request::views(&operands, options))
    }

    /// What was done unasked, such as using an unstripped twin or undoing a load bias.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    fn start_with_notes(request: Request<'_>) -> Result<Self, Error> {
        let notes = Notes::default();
        let session = Self::start(request, &notes)?;
        Ok(Self {
            notes: notes.0.into_inner(),
            ..session
        })
    }

    /// Opens the images, and reads or records the profiles. Every other way to a session calls this.
    pub(crate) fn start(request: Request<'_>, host: &dyn Host) -> Result<Self, Error> {
        let Request {
            operands,
            options,
            purpose,
            ..
        } = request;
        let (attribution, shows_dumps, comparison) = match purpose {
            Purpose::Views {
                shows_dumps,
                comparison,
            } => (
                Attribution::Precise,
                shows_dumps || options.cumulative,
                comparison,
            ),
            Purpose::Reports(_) if options.cumulative => {
                let cause = "applies to views and exports, not to gprof's reports";
                let cure = "leave it out, and pass only the last profile";
                return Err(Error::new(ErrorKind::Usage, "--cumulative", cause, cure));
            }
            Purpose::Reports(attribution) => (attribution, false, None),
        };
        options.check()?;
        comparison.iter().try_for_each(|it| it.check(options))?;
        let loader = Loader {
            operands,
            options,
            host,
            attribution,
            shows_dumps,
        };
        let mut modules = loader.modules(operands.image.as_deref())?;
        loader.check_style(&modules);

        let (mut recorded, mut interruption) = (None, None);
        if let Some(target) = request.record {
            let recording;
            (recording, interruption) = loader.record(target, &mut modules)?;
            recorded = Some(loader.observed(Data::Measured(recording)));
        }
        let (observed, sides) = match (purpose, comparison, recorded) {
            (_, Some(comparison), recorded) => {
                let (sides, sum) = Sides::read(comparison, recorded, loader, &mut modules)?;
                (sum, Some(sides))
            }
            (_, None, Some(recorded)) => (recorded, None),
            (Purpose::Views { .. }, ..) => {
                (loader.observe(&operands.profiles, &mut modules)?, None)
            }
            (Purpose::Reports(_), ..) => (loader.sum(&operands.profiles, &mut modules)?, None),
        };
        if let (Some(program), false) = (&options.objdump, modules.is_empty()) {
            (modules[ModuleId::MAIN].image.iter_mut())
                .try_for_each(|image| image.use_objdump(program))?;
        }
        let mut usages = vec![Usage::new(&modules).by(&observed)];
        usages.extend(sides.iter().map(|it| it.usage(&modules)));
        unused_modules::tell(&usages, host)?;
        Ok(Self {
            modules,
            observed,
            options: options.clone(),
            sides,
            interruption,
            notes: Vec::new(),
        })
    }

    /// Says why source lines are missing, for each image whose debug information is damaged.
    pub(crate) fn warn_of_lost_lines(&self, host: &dyn Host) {
        let lost = self.modules.images().filter_map(Image::lost_lines);
        lost.for_each(|error| host.warn(&error));
    }

    /// Fails if an image was overwritten since it was opened, as by a rebuild.
    pub(crate) fn unchanged(&self) -> Result<(), Error> {
        self.modules.unchanged()
    }

    /// Gives `outcome`, unless an image was overwritten or the recording was interrupted. That error
    /// is given instead, since any other may have come of it.
    pub(crate) fn conclude<T>(&self, outcome: Result<T, Error>) -> Result<T, Error> {
        self.unchanged()?;
        self.interruption.clone().map_or(outcome, Err)
    }
}

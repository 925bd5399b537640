//! The library's front door: opens an image and its profiles as the command does.

mod findings;
pub(crate) mod histogram;
mod images;
mod mend;
pub(crate) mod nuttx;
mod order;
mod overview;
mod profiles;
pub(crate) mod report;
pub(crate) mod summary;
pub(crate) mod unused_modules;

use std::cell::RefCell;
use std::ffi::OsString;
use std::fmt::Display;
use std::io::Read;
use std::path::{Path, PathBuf};

pub use overview::{CallPath, FunctionSummary, Overview};
pub(crate) use profiles::{ReadAhead, Sum};

use crate::base::error::Error;
use crate::findings::Asked;
use crate::gmon::ReadOptions;
use crate::gnu::Symspec;
use crate::image::SourceSearch;
use crate::import;
use crate::model::{Observed, Rate};
use crate::modules::{ModuleId, Modules};
use crate::precise::Attribution;
use crate::stacks::options::ViewOptions;
use unused_modules::Usage;

/// How an image and its profiles are read. Each field is named after its flag.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct OpenOptions {
    /// The unstripped build of the image. Without it, a stripped image's is searched for.
    pub debug_file: Option<PathBuf>,
    /// A listing by `nm`, in place of the image's symbols (`-S`).
    pub symbol_listing: Option<PathBuf>,
    /// More images or folders of them, each as `FILE` or `FILE@ADDRESS`.
    pub modules: Vec<OsString>,
    /// The toolchain's `objdump`, to disassemble with.
    pub objdump: Option<PathBuf>,
    /// The layouts to accept, and whether to salvage.
    pub(crate) read: ReadOptions,
    /// What to subtract from the profiles' addresses. Without it, one that clearly fits is inferred.
    pub load_bias: Option<u64>,
    /// In place of the profiles' own.
    pub rate: Option<Rate>,
    /// Each profile includes the one before it.
    pub cumulative: bool,
    /// Where the HTML export looks for source text. `None` keeps that out.
    pub sources: Option<SourceSearch>,
    /// Go on with an image of another build, or with profiles that measure different things.
    pub force: bool,
    /// `-a`.
    pub(crate) no_static: bool,
    /// `-k` and its kin.
    pub(crate) calls: Vec<Symspec>,
}

/// An image, its modules, and the sum of its profiles.
pub struct Session {
    pub(crate) modules: Modules,
    pub(crate) observed: Observed,
    pub(crate) options: OpenOptions,
    notes: Vec<String>,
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
        let notes = Notes::default();
        let loader = Loader::for_views(options, &notes);
        let operands = Operands::new(image.as_ref(), profiles);
        let mut modules = loader.modules(operands.image.as_deref())?;
        let observed = loader.observe(&operands.profiles, &mut modules)?;
        unused_modules::tell(&[Usage::new(&modules).by(&observed)], &notes);
        let session = Self::new(modules, observed, options)?;
        Ok(Self {
            notes: notes.0.into_inner(),
            ..session
        })
    }

    pub(crate) fn new(
        mut modules: Modules,
        observed: Observed,
        options: &OpenOptions,
    ) -> Result<Self, Error> {
        if let (Some(program), false) = (&options.objdump, modules.is_empty()) {
            (modules[ModuleId::MAIN].image.iter_mut())
                .try_for_each(|image| image.use_objdump(program))?;
        }
        Ok(Self {
            modules,
            observed,
            options: options.clone(),
            notes: Vec::new(),
        })
    }

    /// What was done unasked, such as using an unstripped twin or undoing a load bias.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// The functions, paths and findings that `options` leave.
    ///
    /// # Errors
    ///
    /// If the focus matches nothing, or a filter cannot apply to these profiles. Without
    /// [`OpenOptions::force`], also if the image is another build, or the profiles are unlike.
    pub fn overview(&self, options: &ViewOptions) -> Result<Overview<'_>, Error> {
        let asked = Asked {
            paths: true,
            ..Asked::default()
        };
        let mut overview = Overview::new(self, options, asked)?;
        overview.refuse_unless(self.options.force)?;
        Ok(overview)
    }
}

/// The files of a command line, by what they turn out to be.
#[derive(Debug, Clone)]
pub(crate) struct Operands {
    /// `None` if the first is a recording that names its own images.
    pub image: Option<PathBuf>,
    pub profiles: Vec<PathBuf>,
}

impl Operands {
    pub fn new(first: &Path, others: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        let mut profiles: Vec<_> = others
            .into_iter()
            .map(|path| path.as_ref().to_owned())
            .collect();
        let stands_alone = first == "-" || import::stands_alone(first);
        let image = (!stands_alone).then(|| first.to_owned());
        match image {
            None => profiles.insert(0, first.to_owned()),
            Some(_) if profiles.is_empty() => profiles.push("gmon.out".into()),
            Some(_) => {}
        }
        Self { image, profiles }
    }
}

/// Whoever the files are opened for.
pub(crate) trait Host {
    /// What is being done.
    fn stage(&self, _stage: &dyn Display) {}

    /// Something that was done unasked.
    fn note(&self, message: &dyn Display);

    /// Something that makes the output mislead.
    fn warn(&self, message: &dyn Display) {
        self.note(message);
    }

    /// What the file `-` stands for.
    fn standard_input(&self) -> Option<Box<dyn Read>> {
        None
    }
}

#[derive(Default)]
struct Notes(RefCell<Vec<String>>);

impl Host for Notes {
    fn note(&self, message: &dyn Display) {
        self.0.borrow_mut().push(message.to_string());
    }
}

/// Opens images and reads profiles.
#[derive(Clone, Copy)]
pub(crate) struct Loader<'l> {
    pub options: &'l OpenOptions,
    pub host: &'l dyn Host,
    /// How far to depart from what GNU gprof would read.
    pub attribution: Attribution,
    pub read_ahead: Option<&'l ReadAhead>,
    /// The user will see the dumps of a log one by one, and need not be told of them.
    pub shows_dumps: bool,
}

impl<'l> Loader<'l> {
    pub fn for_views(options: &'l OpenOptions, host: &'l dyn Host) -> Self {
        Self {
            options,
            host,
            attribution: Attribution::Precise,
            read_ahead: None,
            shows_dumps: options.cumulative,
        }
    }
}

/// Fails if an image was overwritten since it was opened, as by a rebuild.
pub(crate) fn unchanged(modules: &Modules) -> Result<(), Error> {
    modules
        .images()
        .try_for_each(crate::image::Image::unchanged)
}

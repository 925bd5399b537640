//! What a user chooses about how files are read.

use std::ffi::OsString;
use std::path::PathBuf;

use crate::base::error::{Error, ErrorKind};
use crate::demangle::Style;
use crate::gmon::Format;
use crate::gnu::Symspec;
use crate::image::SourceSearch;
use crate::model::Rate;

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
    /// Use what is whole in a damaged file, instead of refusing it.
    pub salvage: bool,
    /// What to subtract from the profiles' addresses. Without it, one that clearly fits is inferred.
    pub load_bias: Option<u64>,
    /// The sampling rate, in place of the profiles' own.
    pub rate: Option<Rate>,
    /// Each profile includes the one before it.
    pub cumulative: bool,
    /// Where the HTML export looks for source text. `None` keeps that out.
    pub sources: Option<SourceSearch>,
    /// Go on with an image of another build, or with profiles that measure different things.
    pub force: bool,
    /// The layouts to accept (`-O`).
    pub(crate) format: Format,
    /// Which names will be demangled (`--demangle`).
    pub(crate) style: Style,
    /// Give what belongs to a static function to its section (`-a`).
    pub(crate) no_static: bool,
    /// The calls to leave out or keep (`-k` and its kin).
    pub(crate) calls: Vec<Symspec>,
}

/// Refuses a number that the command's flag of that name would not take.
pub(super) fn check_positive(flag: &str, number: f64) -> Result<(), Error> {
    match number.is_finite() && number > 0.0 {
        true => Ok(()),
        false => {
            let cause = format!("cannot be {number}");
            Err(Error::new(
                ErrorKind::Usage,
                flag,
                cause,
                "give a positive number",
            ))
        }
    }
}

impl OpenOptions {
    pub(super) fn check(&self) -> Result<(), Error> {
        match self.rate {
            Some(Rate::Hertz(hertz)) => check_positive("--rate", hertz),
            Some(Rate::RunTime(seconds)) => check_positive("--run-time", seconds),
            None => Ok(()),
        }
    }
}

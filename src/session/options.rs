//! What a user chooses about how files are read.

use std::ffi::OsString;
use std::ops::RangeInclusive;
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
    /// Which of a file's events to read. Without it, the first that has samples is.
    pub event: Option<String>,
    /// What to subtract from the profiles' addresses. Without it, one that clearly fits is inferred.
    pub load_bias: Option<u64>,
    /// The sampling rate, in place of the profiles' own.
    pub rate: Option<Rate>,
    /// Each profile includes the one before it.
    pub cumulative: bool,
    /// Where the HTML export looks for source text. The default of `None` keeps that out, as
    /// `--no-source` does, since the library cannot tell its user that a page holds some.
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

/// The samples a second that an option may give.
pub(crate) const RATES: RangeInclusive<f64> = 1e-6..=1e12;
/// The lengths of time that an option may give.
pub(crate) const SECONDS: RangeInclusive<f64> = 1e-6..=1e9;
/// The percentages that an option may give.
pub(crate) const PERCENTS: RangeInclusive<f64> = 0.0..=f64::MAX;

/// Refuses a number from the library that the command's `flag` would not take.
pub(super) fn check_number(
    flag: &str,
    number: f64,
    allowed: RangeInclusive<f64>,
) -> Result<(), Error> {
    if allowed.contains(&number) {
        return Ok(());
    }
    let cure = format!(
        "give a number from {:e} to {:e}",
        allowed.start(),
        allowed.end()
    );
    Err(Error::new(
        ErrorKind::Usage,
        flag,
        format!("cannot be {number}"),
        cure,
    ))
}

impl OpenOptions {
    pub(super) fn check(&self) -> Result<(), Error> {
        match self.rate {
            Some(Rate::Hertz(hertz)) => check_number("--rate", hertz, RATES),
            Some(Rate::RunTime(seconds)) => check_number("--run-time", seconds, SECONDS),
            None => Ok(()),
        }
    }
}

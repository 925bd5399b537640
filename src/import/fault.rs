//! What can be wrong with an imported file, and how it is told.

use std::fmt::Display;
use std::io;

use crate::base::contents::{Contents, GzipFault};
use crate::base::error::{Error, ErrorKind};
use crate::base::finding::{Finding, FindingCode, Severity};

#[derive(Debug)]
pub(crate) enum Fault {
    /// The file is whole only up to a place, so `--salvage` can use what comes before.
    Broken(String),
    /// A cause and a cure.
    Unusable(String, &'static str),
}

impl Fault {
    pub fn cut(at: u64) -> Self {
        Self::Broken(format!("is cut off at byte {at}"))
    }

    pub fn damaged(at: u64, what: impl Display) -> Self {
        Self::Broken(format!("is damaged at byte {at} ({what})"))
    }

    /// For an error of reading or unpacking.
    pub fn reading(at: u64, error: &io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::UnexpectedEof => Self::cut(at),
            _ => Self::damaged(at, error),
        }
    }

    pub fn too_large(limit: impl Display) -> Self {
        let cure = "record for a shorter time, or at a lower rate";
        Self::Unusable(format!("has more than the limit of {limit}"), cure)
    }

    /// The same fault, where nothing before it is of use.
    pub fn beyond_salvage(self) -> Self {
        match self {
            Self::Broken(cause) => {
                Self::Unusable(cause, "copy it again in binary mode, or record it again")
            }
            unusable => unusable,
        }
    }

    /// With `--salvage`, the warning that takes the error's place.
    pub fn salvaged(self, salvage: bool) -> Result<Finding, Self> {
        match self {
            Self::Broken(cause) if salvage => Ok(Severity::Warning.of(
                FindingCode::Truncated,
                format!("the file {cause}, so the samples after that are missing. Copy it again, or record it again"),
            )),
            fault => Err(fault),
        }
    }

    pub fn error(self, name: &str) -> Error {
        let (cause, cure) = match self {
            Self::Broken(cause) => (
                cause,
                "copy it again, or pass --salvage to use the undamaged part",
            ),
            Self::Unusable(cause, cure) => (cause, cure),
        };
        Error::new(ErrorKind::Profile, name, cause, cure)
    }
}

/// All the unpacked bytes, and the cut that ended them early, if one did.
pub(super) fn whole(contents: &Contents) -> Result<(&[u8], Option<Fault>), Fault> {
    match contents.whole() {
        (bytes, None) => Ok((bytes, None)),
        (bytes, Some(GzipFault::Cut(at))) => Ok((bytes, Some(Fault::cut(at as u64)))),
        (_, Some(fault @ GzipFault::TooLarge)) => Err(Fault::Unusable(
            fault.to_string(),
            "unpack it with gunzip first",
        )),
        (_, Some(fault)) => Err(Fault::Broken(fault.to_string()).beyond_salvage()),
    }
}

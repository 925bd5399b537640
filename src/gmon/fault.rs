//! What can be wrong with a profile's bytes, and how it is told.

use std::collections::TryReserveError;
use std::fmt::Display;

use super::bins::MAX_BINS;
use crate::base::error::{Error, ErrorKind};

/// The cure for bytes that changed on their way to the host.
pub(crate) const COPY_AS_BINARY: &str =
    "copy it again in binary mode (adb pull, scp), or print it with hexdump or base64";

/// The cure for a file that ends early.
pub(crate) const COPY_OR_SALVAGE: &str =
    "copy it again, or pass --salvage to use the undamaged part";

/// Why a layout's parser stopped. Offsets count from the start of the profile.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Fault {
    /// The bytes end inside `part`, which lacks `missing` more.
    Cut {
        part: &'static str,
        length: usize,
        missing: u64,
    },
    /// What stands at `offset` cannot be right.
    Damaged { offset: usize, found: &'static str },
    /// A histogram claims more than [`MAX_BINS`].
    TooManyBins { offset: usize, count: u32 },
    /// The GNU header has a version that nobody is known to write.
    Version(u32),
    /// The records do not fit in memory.
    OutOfMemory,
}

impl From<TryReserveError> for Fault {
    fn from(_: TryReserveError) -> Self {
        Self::OutOfMemory
    }
}

impl Fault {
    pub(super) fn into_error(self, subject: impl Display) -> Error {
        let (cause, cure) = match self {
            Self::Cut {
                part,
                length,
                missing,
            } => (
                format!("is cut off at byte {length}, inside {part} ({missing} more expected)"),
                COPY_OR_SALVAGE,
            ),
            Self::Damaged { offset, found } => (
                format!("is damaged at byte {offset}, which holds {found}"),
                COPY_AS_BINARY,
            ),
            Self::TooManyBins { offset, count } => (
                format!("claims {count} bins at byte {offset}, and the limit is {MAX_BINS}"),
                "the header is probably damaged, so copy or record the profile again",
            ),
            Self::Version(version) => (
                format!("has unsupported version {version}"),
                "rgprof reads versions 0 and 1 and LD_PROFILE's format; the file is probably \
                 damaged, so copy it again",
            ),
            Self::OutOfMemory => (
                "holds more records than fit in memory".to_owned(),
                "raise the memory limit, or record a smaller profile",
            ),
        };
        Error::new(ErrorKind::Profile, subject, cause, cure)
    }
}

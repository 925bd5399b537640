//! The one error that leaves the library.

use std::fmt::Display;
use std::io;
use std::path::Path;

use super::sanitize::sanitize;

/// What an [`Error`] is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file that was named does not exist.
    NotFound,
    /// A file exists, but could not be read.
    Unreadable,
    /// A file is no image, is damaged, has no symbols, or is of another build.
    Image,
    /// A file is no profile, is damaged, or cannot be used with the others.
    Profile,
    /// No function with samples or calls has the name that was asked for.
    NoSuchFunction,
    /// The options contradict each other, or the input.
    Usage,
    /// A GDB server could not be reached, or stopped making sense.
    Target,
    /// The output could not be written, or would have destroyed something.
    Output,
    /// The reader of the output has gone, as `head` does when it has enough.
    ClosedPipe,
}

/// Why work stopped: what was being read, what is wrong with it, and what to do about it.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{subject}: {cause}; {cure}")]
pub struct Error {
    subject: String,
    cause: String,
    cure: String,
    kind: ErrorKind,
}

impl Error {
    /// `subject` is a file's name, or the flag at fault.
    pub(crate) fn new(
        kind: ErrorKind,
        subject: impl Display,
        cause: impl Display,
        cure: impl Display,
    ) -> Self {
        // Each part may hold names from a file, and must stay on its line.
        let text = |part: &dyn Display| sanitize(&part.to_string()).into_owned();
        Self {
            subject: text(&subject),
            cause: text(&cause),
            cure: text(&cure),
            kind,
        }
    }

    /// What it is about.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// A file that could not be opened or read. `if_missing` is the cure when it does not exist.
    pub(crate) fn unreadable(path: &Path, error: &io::Error, if_missing: &str) -> Self {
        let (cause, cure) = match error.kind() {
            io::ErrorKind::NotFound => ("no such file".to_owned(), if_missing),
            io::ErrorKind::FileTooLarge => {
                (error.to_string(), "save it to a file, and pass that file")
            }
            _ if path.is_dir() => ("is a directory".to_owned(), "pass a file inside it"),
            _ => (error.to_string(), "check the file's read permission"),
        };
        let kind = match error.kind() {
            io::ErrorKind::NotFound => ErrorKind::NotFound,
            _ => ErrorKind::Unreadable,
        };
        Self::new(kind, path.display(), cause, cure)
    }
}

/// A failure to write the output. Failures to read name their file, and do not come this way.
impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        let kind = match error.kind() {
            io::ErrorKind::BrokenPipe => ErrorKind::ClosedPipe,
            _ => ErrorKind::Output,
        };
        Self::new(
            kind,
            "output",
            error,
            "check that the destination is writable and has free space",
        )
    }
}

//! The one error that leaves the library.

use std::fmt::Display;
use std::io;
use std::path::Path;

/// Why work stopped: what was being read, what is wrong with it, and what to do about it.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{subject}: {cause}; {cure}")]
pub struct Error {
    subject: String,
    cause: String,
    cure: String,
    is_closed_pipe: bool,
}

impl Error {
    /// `subject` is a file's name, or the flag at fault.
    pub(crate) fn new(subject: impl Display, cause: impl Display, cure: impl Display) -> Self {
        Self {
            subject: subject.to_string(),
            cause: cause.to_string(),
            cure: cure.to_string(),
            is_closed_pipe: false,
        }
    }

    /// The reader of the output has gone, as `head` does when it has enough.
    pub fn is_closed_pipe(&self) -> bool {
        self.is_closed_pipe
    }

    /// A file that could not be opened or read. `if_missing` is the cure when it does not exist.
    pub(crate) fn unreadable(path: &Path, error: &io::Error, if_missing: &str) -> Self {
        let (cause, cure) = match error.kind() {
            io::ErrorKind::NotFound => ("no such file".to_owned(), if_missing),
            io::ErrorKind::FileTooLarge => (error.to_string(), "save it to a file, and name that"),
            _ if path.is_dir() => ("is a directory".to_owned(), "name a file inside it"),
            _ => (error.to_string(), "check that you may read the file"),
        };
        Self::new(path.display(), cause, cure)
    }
}

/// A failure to write the output. Failures to read name their file, and do not come this way.
impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self {
            is_closed_pipe: error.kind() == io::ErrorKind::BrokenPipe,
            ..Self::new("output", error, "check that there is room where it goes")
        }
    }
}

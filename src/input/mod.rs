//! Opens a profile of any kind, tells which kind it is, and hands it to the reader for that.

mod foreign;
mod gmon;

use std::io::{self, Read};
use std::path::Path;

use crate::base::contents::Contents;
use crate::base::error::{Error, ErrorKind};
use crate::base::input::Input;
use crate::import::{self, ImportFormat, ImportOptions};
use crate::modules::Modules;
use crate::recording::Recording;

/// A file that the user named as a profile. It may be a pipe, so it is opened only once.
pub(crate) struct ProfileFile {
    pub name: String,
    contents: Contents,
    /// `None` if it is no recording, which leaves a `gmon.out` or a console log.
    format: Option<ImportFormat>,
}

impl ProfileFile {
    pub fn open(path: &Path) -> Result<Self, Error> {
        Ok(Self::new(path, open(path)?))
    }

    /// For a stream that stands for a file, as standard input does for `-`.
    pub fn read(name: &Path, stream: impl Read) -> Result<Self, Error> {
        let stored = Input::read(stream).map_err(|error| unreadable(name, &error))?;
        Ok(Self::new(name, Contents::new(stored, None)))
    }

    fn new(path: &Path, contents: Contents) -> Self {
        Self {
            name: path.display().to_string(),
            format: ImportFormat::of(&contents),
            contents,
        }
    }

    pub fn is_recording(&self) -> bool {
        self.format.is_some()
    }

    /// Reads it as a recording, whose files join `modules`. `None` if it is no recording.
    pub fn take_recording(
        &mut self,
        modules: &mut Modules,
        options: ImportOptions<'_>,
    ) -> Result<Option<Recording>, Error> {
        self.format.take().map_or(Ok(None), |format| {
            import::read(&self.name, format, &self.contents, modules, options).map(Some)
        })
    }

    /// Fails if the file was overwritten while it was read.
    pub fn unchanged(&self) -> Result<(), Error> {
        self.contents.stored.unchanged(self.name.as_ref())
    }
}

fn open(path: &Path) -> Result<Contents, Error> {
    let stored = Input::open(path).map_err(|error| unreadable(path, &error))?;
    Ok(Contents::new(stored, path.is_file().then(|| path.into())))
}

fn unreadable(path: &Path, error: &io::Error) -> Error {
    if error.kind() == io::ErrorKind::FileTooLarge {
        let cure = "if it really is a profile, save it to a file and pass that file";
        return Error::new(ErrorKind::Profile, path.display(), error, cure);
    }
    let cure = "build with -pg and run the program until it exits or dumps its profile";
    Error::unreadable(path, error, cure)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stream_without_an_end_is_refused() {
        let error = ProfileFile::read("-".as_ref(), io::repeat(0))
            .err()
            .unwrap();
        assert!(
            error
                .to_string()
                .starts_with("-: is longer than the limit of 256 MiB")
        );
    }
}

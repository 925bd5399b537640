//! The image and the profiles that a user names.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use super::Host;
use crate::base::error::Error;
use crate::input::ProfileFile;

/// The files of a command line, by what they turn out to be.
pub(crate) struct Operands {
    /// `None` if the first is a recording, which names its own images or else is refused.
    pub image: Option<PathBuf>,
    pub profiles: Vec<PathBuf>,
    /// The first profile, if it was opened early to learn its kind.
    opened: RefCell<Option<Result<ProfileFile, Error>>>,
}

impl Operands {
    pub fn new(first: &Path, others: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        let mut profiles = Vec::from_iter(others.into_iter().map(|it| it.as_ref().to_owned()));
        let opened = (first != "-" && first.is_file()).then(|| ProfileFile::open(first));
        let opened = opened.filter(|it| it.as_ref().is_ok_and(ProfileFile::is_recording));
        let image = (first != "-" && opened.is_none()).then(|| first.to_owned());
        match image {
            None => profiles.insert(0, first.to_owned()),
            Some(_) if profiles.is_empty() => profiles.push("gmon.out".into()),
            Some(_) => {}
        }
        Self {
            image,
            profiles,
            opened: opened.into(),
        }
    }

    /// Whether the first profile is a recording.
    pub fn starts_with_recording(&self, host: &dyn Host) -> bool {
        let opened = self.open(&self.profiles[0], host);
        let is_recording = opened.as_ref().is_ok_and(ProfileFile::is_recording);
        self.opened.replace(Some(opened));
        is_recording
    }

    /// Opens a profile, unless it is open already.
    pub(super) fn open(&self, path: &Path, host: &dyn Host) -> Result<ProfileFile, Error> {
        let opened = self
            .opened
            .borrow_mut()
            .take_if(|_| self.profiles[0] == path);
        opened.unwrap_or_else(
            || match (path == "-").then(|| host.standard_input()).flatten() {
                Some(stream) => ProfileFile::read(path, stream),
                None => ProfileFile::open(path),
            },
        )
    }
}

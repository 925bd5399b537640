//! Finds the source files that debug information names.

use std::path::PathBuf;

use crate::Error;
use crate::input::Input;

/// Where to look for a source file that is not where it was compiled.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct SourceSearch {
    /// Folders to try (`-I`, `GPROF_PATH`).
    pub folders: Vec<PathBuf>,
    /// Path prefixes, each with what replaces it (`--source-map`). The first that fits applies.
    pub replacements: Vec<(String, PathBuf)>,
}

impl SourceSearch {
    /// GNU's search, after the replacements: the path itself; the path under each folder, if it is
    /// relative; the file's name alone under each folder. Only regular files count.
    pub(crate) fn find(&self, recorded: &[u8]) -> Option<PathBuf> {
        let path = path_from_bytes(recorded);
        let relative = Some(path.as_path()).filter(|path| path.is_relative());
        let endings = [relative, path.file_name().map(AsRef::as_ref)]
            .into_iter()
            .flatten();
        let in_folders =
            endings.flat_map(|ending| self.folders.iter().map(move |folder| folder.join(ending)));
        self.replaced(recorded)
            .into_iter()
            .chain([path.clone()])
            .chain(in_folders)
            .find(|path| path.is_file())
    }

    pub(crate) fn read(&self, recorded: &[u8]) -> Result<Input, Error> {
        let cure = "name its folder with -I, or rewrite its path with --source-map OLD=NEW";
        let missing = || {
            Error::new(
                String::from_utf8_lossy(recorded),
                "could not locate this source file",
                cure,
            )
        };
        let path = self.find(recorded).ok_or_else(missing)?;
        Input::open(&path).map_err(|error| Error::unreadable(&path, &error, cure))
    }

    /// Either slash parts a path here, since the image may come from another system.
    fn replaced(&self, recorded: &[u8]) -> Option<PathBuf> {
        let steps = |path: &[u8]| -> Vec<PathBuf> {
            let steps = path.split(|byte| matches!(byte, b'/' | b'\\'));
            steps
                .filter(|step| !step.is_empty() && *step != b".")
                .map(path_from_bytes)
                .collect()
        };
        let recorded = steps(recorded);
        self.replacements.iter().find_map(|(old, new)| {
            let rest = recorded.strip_prefix(steps(old.as_bytes()).as_slice())?;
            Some(rest.iter().fold(new.clone(), |path, step| path.join(step)))
        })
    }
}

#[cfg(unix)]
pub(crate) fn path_from_bytes(bytes: &[u8]) -> PathBuf {
    <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into()
}

#[cfg(not(unix))]
pub(crate) fn path_from_bytes(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).into_owned().into()
}

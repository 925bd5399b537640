//! Paths that a file records. They may come from another system, so either slash separates their parts.

use std::path::{Path, PathBuf};

/// The folders and the name of a recorded path.
pub(crate) struct Parts<'a>(Vec<&'a [u8]>);

impl<'a> Parts<'a> {
    pub fn of(path: &'a [u8]) -> Self {
        let parts = path.split(|byte| matches!(byte, b'/' | b'\\'));
        let mut parts = Vec::from_iter(parts.filter(|part| !matches!(part, [] | [b'.'])));
        // On Unix, binutils joins `C:\a` and `C:\b` into one path. The last drive is the true start.
        Self(parts.split_off(parts.iter().rposition(|it| is_drive(it)).unwrap_or(0)))
    }

    pub fn file_name(&self) -> &'a [u8] {
        self.0.last().copied().unwrap_or_default()
    }

    /// The whole path inside each folder, then the path without its first part, and so on.
    pub fn endings_under(&self, folders: &[PathBuf]) -> impl Iterator<Item = PathBuf> {
        let endings = (0..self.0.len()).map(|skipped| &self.0[skipped..]);
        endings.flat_map(|end| folders.iter().map(|folder| join(folder, end)))
    }

    pub fn ends_with(&self, end: &Parts<'_>) -> bool {
        let skipped = self.0.len().checked_sub(end.0.len());
        !end.0.is_empty() && skipped.is_some_and(|at| self.has_at(at, end))
    }

    pub fn strip_prefix(&self, start: &Parts<'_>) -> Option<Self> {
        let rest = self.0.get(start.0.len()..)?;
        self.has_at(0, start).then(|| Self(rest.to_vec()))
    }

    /// The same path inside a folder of this host.
    pub fn under(&self, folder: &Path) -> PathBuf {
        join(folder, &self.0)
    }

    /// A path with a drive is from Windows, where case does not matter.
    fn has_at(&self, at: usize, other: &Parts<'_>) -> bool {
        let ignores_case = self.0.first().is_some_and(|it| is_drive(it));
        let mut pairs = self.0[at..].iter().zip(&other.0);
        pairs.all(|(a, b)| a == b || ignores_case && a.eq_ignore_ascii_case(b))
    }
}

fn join(folder: &Path, parts: &[&[u8]]) -> PathBuf {
    let mut path = folder.to_owned();
    let parts = parts.iter().filter(|it| !is_drive(it));
    path.extend(parts.map(|part| path_from_bytes(part)));
    path
}

/// As `C:` is.
pub(crate) fn is_drive(part: &[u8]) -> bool {
    matches!(part, [letter, b':'] if letter.is_ascii_alphabetic())
}

#[cfg(unix)]
pub(crate) fn path_from_bytes(bytes: &[u8]) -> PathBuf {
    <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into()
}

#[cfg(not(unix))]
pub(crate) fn path_from_bytes(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).into_owned().into()
}

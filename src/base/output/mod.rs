//! Output files, which appear whole or not at all.

mod guard;
pub(crate) mod mark;

use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, Write};
use std::path::{self, Component, Path, PathBuf, Prefix};

use tempfile::{NamedTempFile, TempPath};

use super::error::{Error, ErrorKind};
pub(crate) use guard::{Guard, Replaceable};

/// Writes beside `path` and then renames, so that a failure leaves what was there. An [`Error`]
/// that `write` wraps in [`io::Error::other`] comes back as it is.
pub(crate) fn write_atomically(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Error> {
    refuse_read_only(path)?;
    let fill = |sink: &mut dyn Write| {
        let mut out = BufWriter::new(sink);
        write(&mut out).and_then(|()| out.flush())
    };
    let outcome = match Destination::of(path) {
        Destination::Stdout => fill(&mut io::stdout().lock()),
        Destination::Stream => {
            // Only on Unix can a stream be a file that holds something already.
            let file = File::options().write(true).append(cfg!(unix)).open(path);
            file.and_then(|mut file| fill(&mut file))
        }
        Destination::File(path) => replace(&path, fill),
    };
    outcome.map_err(|error| match error.downcast::<Error>() {
        Ok(error) => error,
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => error.into(),
        Err(error) => unwritable(path, &error),
    })
}

pub(crate) fn unwritable(path: &Path, error: &io::Error) -> Error {
    /// Windows' errors for a file that is in use: access denied, and a sharing violation.
    const IN_USE: [Option<i32>; 2] = [Some(5), Some(32)];
    let (reason, cure) = match cfg!(windows) && IN_USE.contains(&error.raw_os_error()) {
        true => (
            "access denied".to_owned(),
            "close any program that has it open, and check that its folder is writable",
        ),
        false => (
            error.kind().to_string(),
            "check that its folder exists, is writable and has free space",
        ),
    };
    let cause = format!("could not be written ({reason})");
    Error::new(ErrorKind::Output, path.display(), cause, cure)
}

/// A rename needs only the folder's permission, so it would replace a read-only file.
fn refuse_read_only(path: &Path) -> Result<(), Error> {
    let is_locked = |old: fs::Metadata| {
        let is_denied = |error: io::Error| error.kind() == io::ErrorKind::PermissionDenied;
        let try_writing = || File::options().append(true).open(path);
        old.is_file() && (old.permissions().readonly() || try_writing().is_err_and(is_denied))
    };
    if fs::metadata(path).is_ok_and(is_locked) {
        let cure = "name another file, or make this one writable";
        return Err(Error::new(
            ErrorKind::Output,
            path.display(),
            "is read-only",
            cure,
        ));
    }
    Ok(())
}

enum Destination {
    /// By a name such as `/dev/stdout`. Opening it again would lose the shell's place in it.
    Stdout,
    /// A device, a pipe or an open descriptor, which cannot be replaced but only written to.
    Stream,
    /// Where the links end, whether or not a file is there yet.
    File(PathBuf),
}

impl Destination {
    fn of(path: &Path) -> Self {
        /// As in Linux.
        const MOST_LINKS: usize = 40;
        if is_windows_device(path) {
            return Self::Stream;
        }
        let descriptors = fs::canonicalize("/dev/fd").ok();
        let mut path = path.to_owned();
        for _ in 0..MOST_LINKS {
            let folder = folder_of(&path);
            if descriptors.is_some() && fs::canonicalize(folder).ok() == descriptors {
                let is_stdout = path.ends_with("1");
                return if is_stdout {
                    Self::Stdout
                } else {
                    Self::Stream
                };
            }
            match fs::read_link(&path) {
                Ok(target) => path = folder.join(target),
                Err(_) if path.exists() && !path.is_file() => break,
                Err(_) => return Self::File(path),
            }
        }
        Self::Stream
    }
}

/// `NUL`, `CON` or a named pipe. Windows spells those `\\.\NAME` in full, as it may a drive.
fn is_windows_device(path: &Path) -> bool {
    let full = path::absolute(path).unwrap_or_default();
    let Some(Component::Prefix(prefix)) = full.components().next() else {
        return false;
    };
    matches!(prefix.kind(), Prefix::DeviceNS(name) if !name.as_encoded_bytes().ends_with(b":"))
}

/// Where the links from `path` end. `None` for a stream.
pub(crate) fn behind_links(path: &Path) -> Option<PathBuf> {
    match Destination::of(path) {
        Destination::File(path) => Some(path),
        Destination::Stdout | Destination::Stream => None,
    }
}

/// A device, a pipe or an open descriptor, which is only written to. Opening one to read could wait
/// for its other end.
pub(crate) fn is_stream(path: &Path) -> bool {
    behind_links(path).is_none()
}

pub(crate) fn folder_of(path: &Path) -> &Path {
    let parent = path.parent().filter(|it| !it.as_os_str().is_empty());
    parent.unwrap_or(".".as_ref())
}

/// The draft has no name until it is whole, so a run that is killed leaves nothing behind. A
/// `NamedTempFile` would be left, since a signal runs no destructor.
fn replace(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut draft = tempfile::tempfile_in(folder_of(path))?;
    fill(&mut draft)?;
    settle(&draft, path)?;
    let mut named = match hidden_beside(path, |name| link(&draft, name)) {
        Ok(linked) => linked.into_temp_path(),
        Err(_) => copy_beside(path, draft)?,
    };
    // Unlike `persist`, this replaces a file that another Windows program, such as a virus scanner, has open.
    fs::rename(&named, path)?;
    named.disable_cleanup(true);
    Ok(())
}

/// Has `create` make a file under a free hidden name in the folder of `path`. The file is deleted
/// again unless it is persisted.
pub(crate) fn hidden_beside<F>(
    path: &Path,
    create: impl FnMut(&Path) -> io::Result<F>,
) -> io::Result<NamedTempFile<F>> {
    (tempfile::Builder::new().prefix(".rgprof")).make_in(folder_of(path), create)
}

fn copy_beside(path: &Path, mut draft: File) -> io::Result<TempPath> {
    let mut copy = hidden_beside(path, |name| File::create_new(name))?;
    draft.rewind()?;
    io::copy(&mut draft, copy.as_file_mut())?;
    settle(copy.as_file(), path)?;
    Ok(copy.into_temp_path())
}

/// Gives `draft` the permissions of the file that it is to replace, and waits until it is on the disk.
fn settle(draft: &File, replaced: &Path) -> io::Result<()> {
    if let Ok(old) = fs::metadata(replaced) {
        draft.set_permissions(old.permissions())?;
    }
    draft.sync_all()
}

/// Gives a file without a name one. Only Linux can, and not on every file system.
#[cfg(target_os = "linux")]
fn link(file: &File, name: &Path) -> io::Result<()> {
    use rustix::fs::{AtFlags, CWD, linkat};
    use std::os::fd::AsRawFd;
    let open = format!("/proc/self/fd/{}", file.as_raw_fd());
    Ok(linkat(CWD, open, CWD, name, AtFlags::SYMLINK_FOLLOW)?)
}

#[cfg(not(target_os = "linux"))]
fn link(_: &File, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_write_leaves_the_old_file_and_no_other() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("gmon.sum");
        write_atomically(&path, |out| out.write_all(b"old")).unwrap();
        let failed = write_atomically(&path, |out| {
            out.write_all(b"half")?;
            out.flush()?;
            // This is what Ctrl-C would leave.
            #[cfg(unix)]
            assert_eq!(fs::read_dir(folder.path())?.count(), 1);
            Err(io::ErrorKind::StorageFull.into())
        });
        assert!(
            failed
                .unwrap_err()
                .to_string()
                .contains("gmon.sum: could not be written")
        );
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[cfg(unix)]
    #[test]
    fn a_copied_draft_is_whole_and_has_the_old_permissions() {
        use std::os::unix::fs::PermissionsExt;
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("gmon.sum");
        fs::write(&path, "old").unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o640)).unwrap();
        let mut draft = tempfile::tempfile_in(folder.path()).unwrap();
        draft.write_all(b"new").unwrap();
        copy_beside(&path, draft).unwrap().persist(&path).unwrap();
        assert_eq!(fs::read(&path).unwrap(), b"new");
        let mode = fs::metadata(&path).unwrap().permissions().mode();
        assert_eq!(mode & 0o777, 0o640);
    }
}

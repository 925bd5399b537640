//! Finds a new recording its file. No earlier one is ever replaced, and no other recorder's moved.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use same_file::{Handle, is_same_file};
use tempfile::TempPath;

use super::is_recording;
use crate::base::error::{Error, ErrorKind};
use crate::base::output::{self, folder_of};

/// Enough of a file to tell a recording by, and enough room for a short one.
const BLOCK: usize = 4096;

/// Where a recording is to go.
#[derive(Debug, Clone)]
pub(crate) struct Store {
    pub path: PathBuf,
    /// Files that must keep their names, as the base of a comparison must.
    pub pinned: Vec<PathBuf>,
}

/// A recording's file. It is locked, which tells other recorders to leave it alone.
pub(crate) struct LockedFile {
    pub path: PathBuf,
    file: File,
    identity: Handle,
    /// What made room for it, in order.
    renames: Vec<Rename>,
}

struct Rename {
    from: PathBuf,
    to: PathBuf,
}

impl Store {
    /// Finds out before the target is touched whether the samples can be saved.
    pub fn check(&self) -> Result<(), Error> {
        let path = &self.path;
        let refusal =
            |cause: &str, cure| Err(Error::new(ErrorKind::Output, path.display(), cause, cure));
        if path.is_dir() {
            return refusal("is a directory", "give --save a file's name");
        } else if output::is_stream(path) {
            return Ok(());
        }
        let start = File::open(path).and_then(start_of).unwrap_or_default();
        if !start.is_empty() && !is_recording(&start) {
            let cure = "move it, or name another file with --save";
            return refusal("is not an rgprof recording, and would be overwritten", cure);
        }
        let trial = tempfile::tempfile_in(folder_of(path));
        (trial.and_then(|mut file| file.write_all(&[1; BLOCK])))
            .map_err(|error| output::unwritable(path, &error))
    }

    /// Makes a file that starts with `bytes`. It gets the store's own name, unless another recorder
    /// is writing there. Nothing is moved until `bytes` are on the disk.
    pub fn claim(&self, bytes: &[u8]) -> io::Result<LockedFile> {
        let path = output::behind_links(&self.path).ok_or(io::ErrorKind::NotSeekable)?;
        let (mut file, draft) =
            output::hidden_beside(&path, |name| File::create_new(name))?.into_parts();
        file.write_all(bytes)?;
        file.sync_all()?;
        // Some file systems have no locks. There `LockedFile::is_in_place` finds out what has happened.
        #[cfg(unix)]
        let _ = file.try_lock();
        // On Windows, a file that another program has open may not move. Then this one gets a number.
        let mut renames = Vec::new();
        let _ = self.move_aside(&path, &mut renames);
        let own = [path.clone()].into_iter();
        let path = rename_to_first_free(&draft, own.chain(numbered(&path)))?.to;
        // A new name survives a loss of power only once its folder is on the disk too.
        let _ = File::open(folder_of(&path)).and_then(|folder| folder.sync_all());
        Ok(LockedFile {
            identity: Handle::from_path(&path)?,
            path,
            file,
            renames,
        })
    }

    /// Renames a finished recording at `path` to `FILE.old`, and the one that was there to a number.
    fn move_aside(&self, path: &Path, renames: &mut Vec<Rename>) -> io::Result<()> {
        let file = open_unless_recording(path).and_then(|file| Handle::from_file(file).ok());
        let Some(file) = file.filter(|file| is_at(file, path)) else {
            return Ok(());
        };
        let start = start_of(file.as_file())?;
        if start.is_empty() {
            return fs::remove_file(path);
        } else if !is_recording(&start) {
            return Ok(());
        }
        let old = path.with_added_extension("old");
        let is_pinned = (self.pinned.iter()).any(|it| is_same_file(it, &old).unwrap_or(false));
        let holds_recording = old.is_file()
            && File::open(&old)
                .and_then(start_of)
                .is_ok_and(|it| is_recording(&it));
        if holds_recording && !is_pinned {
            renames.push(rename_to_first_free(&old, numbered(path))?);
        }
        renames.push(rename_to_first_free(
            path,
            [old].into_iter().chain(numbered(path)),
        )?);
        Ok(())
    }
}

impl LockedFile {
    pub fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.file.write_all(bytes)?;
        self.file.sync_data()
    }

    /// Whether the file has been neither moved nor deleted.
    pub fn is_in_place(&self) -> bool {
        is_at(&self.identity, &self.path)
    }

    pub fn replace(self, bytes: &[u8]) -> Result<(), Error> {
        // Some of Windows' file systems replace no open file.
        let _lock = (!cfg!(windows)).then_some((self.file, self.identity));
        output::write_atomically(&self.path, |out| out.write_all(bytes))
    }

    /// Where the recording went that had this name.
    pub fn earlier(&self) -> Option<PathBuf> {
        let own = self.renames.iter().find(|it| it.from == self.path);
        own.map(|it| it.to.clone())
    }

    /// Deletes the file, and gives the earlier recordings their names back.
    pub fn discard(self) -> Result<(), Error> {
        drop((self.file, self.identity));
        let failed = |path: &Path, cause: &str, cure: String| {
            Error::new(ErrorKind::Output, path.display(), cause, cure)
        };
        let cause = "holds samples of another build, and could not be removed";
        fs::remove_file(&self.path).map_err(|_| failed(&self.path, cause, "delete it".into()))?;
        self.renames
            .into_iter()
            .rev()
            .try_for_each(|Rename { from, to }| {
                let cause = "is an earlier recording, which could not get its name back";
                let cure = format!("rename it to {}", from.display());
                let undone = rename_to_first_free(&to, [from].into_iter());
                undone.map(drop).map_err(|_| failed(&to, cause, cure))
            })
    }
}

/// `None` if there is no such file, or another recorder is writing to it.
#[cfg(unix)]
fn open_unless_recording(path: &Path) -> Option<File> {
    let file = File::open(path).ok()?;
    (!matches!(file.try_lock(), Err(fs::TryLockError::WouldBlock))).then_some(file)
}

/// On Windows a lock would keep readers out too. There the open fails if the file has a writer.
#[cfg(windows)]
fn open_unless_recording(path: &Path) -> Option<File> {
    use std::os::windows::fs::OpenOptionsExt;
    const SHARE_READ_AND_DELETE: u32 = 0x1 | 0x4;
    let mut options = File::options();
    (options
        .read(true)
        .share_mode(SHARE_READ_AND_DELETE)
        .open(path))
    .ok()
}

fn start_of(file: impl Read) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    file.take(BLOCK as u64).read_to_end(&mut start)?;
    Ok(start)
}

fn is_at(file: &Handle, path: &Path) -> bool {
    Handle::from_path(path).is_ok_and(|there| *file == there)
}

/// `FILE.1`, `FILE.2` and so on.
fn numbered(path: &Path) -> impl Iterator<Item = PathBuf> {
    (1_u64..).map(move |number| path.with_added_extension(number.to_string()))
}

/// `names` are in the folder of `from`.
fn rename_to_first_free(from: &Path, names: impl Iterator<Item = PathBuf>) -> io::Result<Rename> {
    // On Windows `tempfile` needs the canonical form of a path that is over 260 characters long.
    let folder = fs::canonicalize(folder_of(from)).unwrap_or_else(|_| folder_of(from).to_owned());
    let full = |path: &Path| folder.join(path.file_name().unwrap_or_default());
    for to in names {
        // Only `tempfile` offers a rename that cannot replace a file, whatever other programs do.
        let mut source = TempPath::try_from_path(full(from))?;
        source.disable_cleanup(true);
        match source.persist_noclobber(full(&to)).map_err(|it| it.error) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            outcome => {
                return outcome.map(|()| Rename {
                    from: from.to_owned(),
                    to,
                });
            }
        }
    }
    Err(io::ErrorKind::AlreadyExists.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_discarded_recording_leaves_the_earlier_ones_under_their_names() {
        let folder = tempfile::tempdir().unwrap();
        let earlier = [
            ("run", "testdata/recorded/rgprof.pb.gz"),
            ("run.old", "testdata/perf/stored.pb.gz"),
        ];
        for (name, source) in earlier {
            fs::copy(source, folder.path().join(name)).unwrap();
        }
        let (path, pinned) = (folder.path().join("run"), Vec::new());
        let claimed = Store { path, pinned }.claim(b"refused").unwrap();
        assert_eq!(folder.path().read_dir().unwrap().count(), 3);
        claimed.discard().unwrap();
        assert_eq!(folder.path().read_dir().unwrap().count(), 2);
        for (name, source) in earlier {
            assert!(fs::read(folder.path().join(name)).unwrap() == fs::read(source).unwrap());
        }
    }
}

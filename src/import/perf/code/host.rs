//! What this host can tell of a file that a recording names without a build id.

use std::fs::{self, Metadata};
use std::path::Path;
use std::time::{Duration, SystemTime};

use super::mappings::Inode;
use crate::import::perf::format::header::Header;

pub(super) struct ThisMachine {
    /// The recording was made here.
    pub is_this_one: bool,
    /// When the recording's file was last written. A copy may be much later.
    written: Option<SystemTime>,
    /// The date at which the recording's clock read zero, if it says (`perf record -k`).
    clock_start: Option<SystemTime>,
    inodes: linux::Inodes,
}

impl ThisMachine {
    /// `path` is that of the recording.
    pub fn new(header: &Header, path: Option<&Path>) -> Self {
        let own = fs::read_to_string("/proc/sys/kernel/hostname").unwrap_or_default();
        Self {
            is_this_one: header.host.as_deref() == Some(own.trim_end()),
            written: path.and_then(|it| it.metadata().ok()?.modified().ok()),
            clock_start: header.clock_start,
            inodes: linux::Inodes::default(),
        }
    }

    /// Whether a newly written file has taken the place of the one that had `inode`. A copy that
    /// kept its date may be that same build, and does not count.
    pub fn has_replaced(&self, path: &Path, inode: &Inode) -> bool {
        let is_replaced = |file: Metadata| {
            let (Ok(made), Ok(written)) = (file.created(), file.modified()) else {
                return false;
            };
            let is_younger = self.written.is_some_and(|it| made > it);
            written >= made && (is_younger || self.inodes.is_another(path, &file, inode))
        };
        self.is_this_one
            && path
                .metadata()
                .is_ok_and(|it| it.is_file() && is_replaced(it))
    }

    /// Whether the file was written to after a recording whose clock read `end` at its last sample.
    pub fn has_changed(&self, path: &Path, end: Option<Duration>) -> bool {
        // perf's usual clock starts at boot, and drifts a little. A reboot only makes this later.
        let by_boot = |end: Duration| {
            let drift = Duration::from_secs(1) + end / 1000;
            linux::boot()
                .filter(|_| self.is_this_one)?
                .checked_add(end.checked_add(drift)?)
        };
        let by_clock = end.and_then(|end| match self.clock_start {
            Some(start) => start.checked_add(end),
            None => by_boot(end),
        });
        let ended = self.written.into_iter().chain(by_clock).min();
        let written = path.metadata().and_then(|it| it.modified()).ok();
        ended.is_some() && written > ended
    }
}

#[cfg(target_os = "linux")]
mod linux {
    use std::os::fd::{AsRawFd, OwnedFd};
    use std::os::unix::fs::MetadataExt;
    use std::sync::OnceLock;

    use rustix::fs::{inotify, makedev};
    use rustix::time::{ClockId, clock_gettime};

    use super::{Duration, Inode, Metadata, Path, SystemTime, fs};

    /// Has one watcher for all files, since closing one takes milliseconds.
    #[derive(Default)]
    pub struct Inodes(OnceLock<Option<OwnedFd>>);

    impl Inodes {
        /// A linker's new file often gets the number of the one that it deleted, but never its
        /// generation.
        pub fn is_another(&self, path: &Path, file: &Metadata, then: &Inode) -> bool {
            let lacks_generation = |handle: Vec<u8>| {
                let has = |word: u64| {
                    handle
                        .windows(4)
                        .any(|it| it == (word as u32).to_ne_bytes())
                };
                has(then.number) && !has(then.generation)
            };
            file.dev() == makedev(then.major, then.minor)
                && (file.ino() != then.number
                    || then.generation != 0 && self.handle(path).is_some_and(lacks_generation))
        }

        /// A file's handle holds its inode's number and generation. `/proc` shows that of a watched
        /// file, which is the one way to it without `unsafe`.
        fn handle(&self, path: &Path) -> Option<Vec<u8>> {
            let watcher = self
                .0
                .get_or_init(|| inotify::init(inotify::CreateFlags::CLOEXEC).ok());
            let watcher = watcher.as_ref()?;
            let watch = inotify::add_watch(watcher, path, inotify::WatchFlags::DELETE_SELF).ok()?;
            let info = fs::read_to_string(format!("/proc/self/fdinfo/{}", watcher.as_raw_fd()));
            inotify::remove_watch(watcher, watch).ok()?;
            hex::decode(info.ok()?.split_once("f_handle:")?.1.lines().next()?).ok()
        }
    }

    /// The date at which this host started, as if it had never been suspended.
    pub fn boot() -> Option<SystemTime> {
        SystemTime::now().checked_sub(Duration::try_from(clock_gettime(ClockId::Monotonic)).ok()?)
    }
}

/// No recording of perf's was made on another system.
#[cfg(not(target_os = "linux"))]
mod linux {
    use super::{Inode, Metadata, Path, SystemTime};

    #[derive(Default)]
    pub struct Inodes {}

    impl Inodes {
        pub fn is_another(&self, _: &Path, _: &Metadata, _: &Inode) -> bool {
            false
        }
    }

    pub fn boot() -> Option<SystemTime> {
        None
    }
}

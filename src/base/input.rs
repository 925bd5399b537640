//! A file's bytes: mapped where that pays, else read up to a limit.

use std::borrow::Cow;
use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::ops::Deref;
use std::path::{self, Path, PathBuf};
use std::time::SystemTime;

use memmap2::Mmap;

use super::error::{Error, ErrorKind};

/// The most that is taken from a source of unknown length: a pipe, a device or a decompressor.
pub(crate) const STREAM_LIMIT: u64 = 256 << 20;

/// A smaller file is read whole, which costs little and makes it safe from being overwritten.
const SMALLEST_MAPPED: u64 = 1 << 20;
/// Of a file that nobody named, such as a system's library, little is read.
const SMALLEST_MAPPED_UNNAMED: u64 = 64 << 10;

/// The cure for a file that changed under its map.
const WAIT_FOR_WRITER: &str = "run again once the build or copy that writes it has finished";

/// The whole of a file or stream.
#[derive(Debug)]
pub(crate) struct Input(Storage);

#[derive(Debug)]
enum Storage {
    /// The file is closed, since a process may have only so many open.
    Mapped {
        map: Mmap,
        path: PathBuf,
        stamp: Stamp,
    },
    Read(Vec<u8>),
}

/// A file as it was when it was mapped.
#[derive(Debug)]
struct Stamp {
    /// Its device and inode, which differ for another file that is renamed over it.
    file: Option<(u64, u64)>,
    /// What changes when it is written to.
    contents: (u64, Option<SystemTime>),
}

impl Stamp {
    fn of(metadata: &Metadata) -> Self {
        Self {
            file: inode(metadata),
            contents: (metadata.len(), metadata.modified().ok()),
        }
    }

    fn is_overwritten(&self, path: &Path) -> bool {
        let now = path.metadata().map(|it| Self::of(&it));
        now.is_ok_and(|now| now.file == self.file && now.contents != self.contents)
    }
}

#[cfg(unix)]
fn inode(metadata: &Metadata) -> Option<(u64, u64)> {
    use std::os::unix::fs::MetadataExt;
    Some((metadata.dev(), metadata.ino()))
}

/// Here a file that was replaced counts as overwritten.
#[cfg(not(unix))]
fn inode(_: &Metadata) -> Option<(u64, u64)> {
    None
}

impl Input {
    /// Fails as [`read_bounded`] does when the file is a pipe or device without an end.
    pub(crate) fn open(path: &Path) -> io::Result<Self> {
        Self::mapped_from(SMALLEST_MAPPED, path)
    }

    fn mapped_from(size: u64, path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        if metadata.is_file() && metadata.len() >= size {
            // SAFETY: the map is only read. Should the file be rewritten in place meanwhile, the
            // run ends with a message, from `unchanged` or `end_run_if_a_map_shrinks`.
            #[allow(unsafe_code)]
            if let Ok(map) = unsafe { Mmap::map(&file) } {
                let (path, stamp) = (path::absolute(path)?, Stamp::of(&metadata));
                return Ok(Self(Storage::Mapped { map, path, stamp }));
            }
        }
        // Room for all of a small file saves a dozen reads.
        let mut bytes = Vec::with_capacity(metadata.len().min(size) as usize + 32);
        read_bounded(file, &mut bytes)?;
        Ok(Self(Storage::Read(bytes)))
    }

    /// Opens a file that nobody named. Such a path may lead anywhere: to a pipe, which would block,
    /// to a device, or to a file of `/proc` that has no size and no end. Those give `None`.
    pub(crate) fn found(path: &Path) -> Option<Self> {
        is_stored(path)
            .then(|| Self::mapped_from(SMALLEST_MAPPED_UNNAMED, path))?
            .ok()
    }

    /// Fails if the bytes may have changed since they were opened. Ask after their last use.
    pub(crate) fn unchanged(&self, path: &Path) -> Result<(), Error> {
        match &self.0 {
            Storage::Mapped {
                path: mapped,
                stamp,
                ..
            } if stamp.is_overwritten(mapped) => Err(Error::new(
                ErrorKind::Unreadable,
                path.display(),
                "was overwritten while it was being read, so the results may be wrong",
                WAIT_FOR_WRITER,
            )),
            _ => Ok(()),
        }
    }

    /// Reads a stream to its end, as [`read_bounded`] does.
    pub(crate) fn read(stream: impl Read) -> io::Result<Self> {
        let mut bytes = Vec::new();
        read_bounded(stream, &mut bytes)?;
        Ok(Self(Storage::Read(bytes)))
    }
}

impl From<Vec<u8>> for Input {
    fn from(bytes: Vec<u8>) -> Self {
        Self(Storage::Read(bytes))
    }
}

impl AsRef<[u8]> for Input {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl Deref for Input {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match &self.0 {
            Storage::Mapped { map, .. } => map,
            Storage::Read(bytes) => bytes,
        }
    }
}

/// Reading a map past the new end of its file raises SIGBUS. This makes that a message and a
/// status of 1, for the whole process, so it is for the command and not the library.
pub(crate) fn end_run_if_a_map_shrinks() {
    #[cfg(unix)]
    #[allow(unsafe_code)]
    {
        extern "C" fn end_run(_signal: libc::c_int) {
            let cause =
                "rgprof: the image or another input was overwritten while it was being read; ";
            for text in [cause, WAIT_FOR_WRITER, "\n"] {
                // SAFETY: the text is static, and a signal handler may call `write`.
                unsafe { libc::write(libc::STDERR_FILENO, text.as_ptr().cast(), text.len()) };
            }
            // SAFETY: a signal handler may call `_exit`.
            unsafe { libc::_exit(1) }
        }
        let handler: extern "C" fn(libc::c_int) = end_run;
        // SAFETY: the handler touches no state, and never returns.
        unsafe { libc::signal(libc::SIGBUS, handler as libc::sighandler_t) };
    }
}

/// The first bytes of a file that nobody named, which are enough to know it by. As with
/// [`Input::found`], there are none unless it is stored on a disk.
pub(crate) fn head(path: &Path) -> Vec<u8> {
    const LENGTH: u64 = 64;
    let mut head = Vec::new();
    if is_stored(path) {
        // What cannot be read is known by nothing.
        let _ = File::open(path).and_then(|file| file.take(LENGTH).read_to_end(&mut head));
    }
    head
}

fn is_stored(path: &Path) -> bool {
    path.metadata().is_ok_and(|it| it.is_file() && it.len() > 0)
}

/// A text file's characters: UTF-8, or UTF-16 after its byte order mark.
pub(crate) fn text(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// The same as bytes, for files of names. A name need not be UTF-8, and GNU's reports keep its bytes.
pub(crate) fn narrow_text(bytes: &[u8]) -> Cow<'_, [u8]> {
    match encoding_rs::Encoding::for_bom(bytes) {
        Some(_) => text(bytes).into_owned().into_bytes().into(),
        None => bytes.into(),
    }
}

/// Appends a stream to `bytes`, which keeps what came before an error. A stream that reaches
/// [`STREAM_LIMIT`] fails with [`io::ErrorKind::FileTooLarge`].
pub(crate) fn read_bounded(stream: impl Read, bytes: &mut Vec<u8>) -> io::Result<()> {
    let mut bounded = stream.take(STREAM_LIMIT);
    bounded.read_to_end(bytes)?;
    if bounded.limit() == 0 {
        let cause = format!("is longer than the limit of {} MiB", STREAM_LIMIT >> 20);
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, cause));
    }
    Ok(())
}

/// The length of the padding at the end of a file. Zeros fill a buffer that was saved whole,
/// and `1a` fills XMODEM's last block.
pub(crate) fn padding_length(bytes: &[u8]) -> usize {
    bytes.len() - without_trailing(0, without_trailing(0x1a, bytes)).len()
}

fn without_trailing(fill: u8, mut bytes: &[u8]) -> &[u8] {
    for step in [&[fill; 1024][..], &[fill]] {
        while let Some(rest) = bytes.strip_suffix(step) {
            bytes = rest;
        }
    }
    bytes
}

//! A file's bytes: mapped where that pays, else read up to a limit.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Deref;
use std::path::Path;

use memmap2::Mmap;

/// The most that is taken from a source of unknown length: a pipe, a device or a decompressor.
pub(crate) const STREAM_LIMIT: u64 = 256 << 20;

/// Below this size, reading a file is cheaper than mapping it.
const SMALLEST_MAPPED: u64 = 64 << 10;

/// The whole of a file or stream.
#[derive(Debug)]
pub(crate) struct Input(Storage);

#[derive(Debug)]
enum Storage {
    Mapped(Mmap),
    Read(Vec<u8>),
}

impl Input {
    /// Fails as [`read_bounded`] does when the file is a pipe or device without an end.
    pub(crate) fn open(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        if metadata.is_file() && metadata.len() >= SMALLEST_MAPPED {
            // SAFETY: the map is only read. Like every tool that maps its input, we rely on
            // nobody rewriting the file in place meanwhile; our own outputs replace by renaming.
            #[allow(unsafe_code)]
            if let Ok(map) = unsafe { Mmap::map(&file) } {
                return Ok(Self(Storage::Mapped(map)));
            }
        }
        // Room for all of a small file saves a dozen reads.
        let mut bytes = Vec::with_capacity(metadata.len().min(SMALLEST_MAPPED) as usize + 32);
        read_bounded(file, &mut bytes)?;
        Ok(Self(Storage::Read(bytes)))
    }

    /// Reads a stream to its end, as [`read_bounded`] does.
    pub(crate) fn read(stream: impl Read) -> io::Result<Self> {
        let mut bytes = Vec::new();
        read_bounded(stream, &mut bytes)?;
        Ok(Self(Storage::Read(bytes)))
    }
}

impl Deref for Input {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match &self.0 {
            Storage::Mapped(map) => map,
            Storage::Read(bytes) => bytes,
        }
    }
}

/// Appends a stream to `bytes`, which keeps what came before an error. A stream that reaches
/// [`STREAM_LIMIT`] fails with [`io::ErrorKind::FileTooLarge`].
pub(crate) fn read_bounded(stream: impl Read, bytes: &mut Vec<u8>) -> io::Result<()> {
    let mut bounded = stream.take(STREAM_LIMIT);
    bounded.read_to_end(bytes)?;
    if bounded.limit() == 0 {
        let cause = format!("has no end within {} MiB", STREAM_LIMIT >> 20);
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, cause));
    }
    Ok(())
}

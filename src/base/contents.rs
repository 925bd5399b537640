//! What a file holds, whether or not it was compressed with gzip. All unpacking is done here.

use std::cell::OnceCell;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use flate2::bufread::GzDecoder;

use super::input::{Input, STREAM_LIMIT, padding_length, read_bounded};
use super::signature::Signature;

/// So many unpacked bytes decide what a file is.
const START_LENGTH: u64 = 4096;

pub(crate) struct Contents {
    /// The bytes as they are stored.
    pub stored: Input,
    path: Option<PathBuf>,
    unpacked: OnceCell<(Vec<u8>, Option<GzipFault>)>,
}

/// Why a gzip file could not be unpacked to its end.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub(crate) enum GzipFault {
    #[error("is a gzip file that is cut off at byte {0}")]
    Cut(usize),
    #[error("unpacks to the limit of {} MiB or more", STREAM_LIMIT >> 20)]
    TooLarge,
    #[error("is a damaged gzip file")]
    Damaged,
}

impl Contents {
    /// `path` is where the bytes can be read again, which is nowhere for a pipe.
    pub fn new(stored: Input, path: Option<PathBuf>) -> Self {
        Self {
            stored,
            path,
            unpacked: OnceCell::new(),
        }
    }

    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    pub fn is_packed(&self) -> bool {
        is_gzip(&self.stored)
    }

    /// All the unpacked bytes. After a fault, those that came before it.
    pub fn whole(&self) -> (&[u8], Option<GzipFault>) {
        if !self.is_packed() {
            return (&self.stored, None);
        }
        let (bytes, fault) = self.unpacked.get_or_init(|| {
            let mut bytes = Vec::new();
            let fault = read_bounded(stream(&self.stored), &mut bytes).err();
            let fault = fault.map(|error| match error.kind() {
                io::ErrorKind::UnexpectedEof => GzipFault::Cut(self.stored.len()),
                io::ErrorKind::FileTooLarge | io::ErrorKind::OutOfMemory => GzipFault::TooLarge,
                _ => GzipFault::Damaged,
            });
            (bytes, fault)
        });
        (bytes, *fault)
    }
}

impl From<&[u8]> for Contents {
    fn from(stored: &[u8]) -> Self {
        Self::new(stored.to_vec().into(), None)
    }
}

pub(crate) fn is_gzip(stored: &[u8]) -> bool {
    Signature::of(stored) == Some(Signature::Gzip)
}

/// Whether the bytes are a whole gzip file, and nothing more.
pub(crate) fn is_sound_gzip(stored: &[u8]) -> bool {
    let mut members = Members(GzDecoder::new(stored));
    read_bounded(&mut members, &mut Vec::new()).is_ok() && members.0.get_ref().is_empty()
}

/// The unpacked bytes, for a reader that need not hold them all.
pub(crate) fn stream(stored: &[u8]) -> Box<dyn BufRead + '_> {
    match is_gzip(stored) {
        true => Box::new(BufReader::new(Members(GzDecoder::new(stored)))),
        false => Box::new(stored),
    }
}

/// The first unpacked bytes, by which a file is known.
pub(crate) fn start(stored: &[u8]) -> Vec<u8> {
    let mut start = Vec::new();
    // What came before an error is kept, and the reader that it leads to meets the error again.
    let _ = stream(stored).take(START_LENGTH).read_to_end(&mut start);
    start
}

/// Reads as `MultiGzDecoder` does, but for padding, which that takes for a damaged member.
struct Members<'a>(GzDecoder<&'a [u8]>);

impl Read for Members<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = self.0.read(buffer)?;
            let rest = *self.0.get_ref();
            let is_padding = || !is_gzip(rest) && padding_length(rest) == rest.len();
            if count > 0 || buffer.is_empty() || is_padding() {
                return Ok(count);
            }
            self.0 = GzDecoder::new(rest);
        }
    }
}

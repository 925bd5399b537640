//! Profiles and logs that were compressed.

use std::io::{self, Read};

use flate2::bufread::{GzDecoder, MultiGzDecoder};

use super::cursor::padding_length;
use super::fault::{COPY_AS_BINARY, COPY_OR_SALVAGE};
use crate::base::error::{Error, ErrorKind};
use crate::base::input::{STREAM_LIMIT, read_bounded};

pub(crate) const MAGIC: &[u8] = b"\x1f\x8b\x08";

/// Appends the contents to `bytes`, which keeps what came before an error.
pub(crate) fn inflate(packed: &[u8], bytes: &mut Vec<u8>) -> io::Result<()> {
    read_bounded(Members(GzDecoder::new(packed)), bytes)
}

/// Whether the bytes are a whole gzip file, and nothing more.
pub(crate) fn is_sound(packed: &[u8]) -> bool {
    read_bounded(MultiGzDecoder::new(packed), &mut Vec::new()).is_ok()
}

/// As `MultiGzDecoder`, which takes padding for a damaged member.
struct Members<'a>(GzDecoder<&'a [u8]>);

impl Read for Members<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = self.0.read(buffer)?;
            let rest = *self.0.get_ref();
            let is_padding = || !rest.starts_with(MAGIC) && padding_length(rest) == rest.len();
            if count > 0 || buffer.is_empty() || is_padding() {
                return Ok(count);
            }
            self.0 = GzDecoder::new(rest);
        }
    }
}

pub(super) fn error(subject: &str, kind: io::ErrorKind, length: usize) -> Error {
    let (cause, cure) = match kind {
        io::ErrorKind::UnexpectedEof => (
            format!("is a gzip file that is cut off at byte {length}"),
            COPY_OR_SALVAGE,
        ),
        io::ErrorKind::FileTooLarge | io::ErrorKind::OutOfMemory => (
            format!("unpacks to the limit of {} MiB or more", STREAM_LIMIT >> 20),
            "if it really is a profile, unpack it with gunzip first",
        ),
        _ => ("is a damaged gzip file".to_owned(), COPY_AS_BINARY),
    };
    Error::new(ErrorKind::Profile, subject, cause, cure)
}

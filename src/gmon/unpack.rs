//! Takes profiles out of what they came in.

use std::io;

use flate2::bufread::MultiGzDecoder;

use super::decode::decode;
use super::fault::COPY_AS_BINARY;
use super::{Container, Profile, ReadOptions, Salvage, Source, foreign};
use crate::input::{STREAM_LIMIT, read_bounded};
use crate::{Error, Target};

const GZIP_MAGIC: &[u8] = b"\x1f\x8b\x08";

impl Profile {
    /// The profiles in a file's bytes: one, or for a console log one for each distinct dump.
    ///
    /// # Errors
    ///
    /// If the bytes are no profile of `target`, or are damaged. The error speaks of `name`.
    pub fn parse_each(
        name: &str,
        bytes: &[u8],
        target: Target,
        options: ReadOptions,
    ) -> Result<Vec<Self>, Error> {
        let inflated = Inflated::of(name, bytes, options)?;
        let (bytes, container) = match &inflated {
            Some(inflated) => (inflated.bytes.as_slice(), Container::Gzip),
            None => (bytes, Container::Plain),
        };
        let mut found = match decode(name, bytes, target, options)? {
            Some((profile, source)) => vec![(
                profile,
                Source {
                    container,
                    ..source
                },
            )],
            None => {
                return Err(
                    foreign::known(name, bytes).unwrap_or_else(|| foreign::unknown(name, bytes))
                );
            }
        };
        if let (Some(inflated), Some((_, last))) = (&inflated, found.last_mut()) {
            inflated.mark(last);
        }
        let join = |(profile, source)| {
            let name = name.to_owned();
            let sources = vec![Source { name, ..source }];
            Self { sources, ..profile }
        };
        Ok(found.into_iter().map(join).collect())
    }
}

/// The contents of a gzip file.
struct Inflated {
    bytes: Vec<u8>,
    is_cut: bool,
}

impl Inflated {
    /// `None` if the bytes are not gzip's.
    fn of(subject: &str, packed: &[u8], options: ReadOptions) -> Result<Option<Self>, Error> {
        if !packed.starts_with(GZIP_MAGIC) {
            return Ok(None);
        }
        let mut bytes = Vec::new();
        let outcome = read_bounded(MultiGzDecoder::new(packed), &mut bytes);
        let is_cut = match outcome.map_err(|error| error.kind()) {
            Ok(()) => false,
            Err(io::ErrorKind::UnexpectedEof) if options.salvage && !bytes.is_empty() => true,
            Err(io::ErrorKind::UnexpectedEof) => {
                let cause = format!("is a gzip file that is cut off at byte {}", packed.len());
                let cure = "copy it again, or pass --salvage to use what is whole";
                return Err(Error::new(subject, cause, cure));
            }
            Err(io::ErrorKind::FileTooLarge | io::ErrorKind::OutOfMemory) => {
                let cause = format!(
                    "unpacks to {} MiB or more, which is the limit",
                    STREAM_LIMIT >> 20
                );
                let cure = "if it really is a profile, unpack it with gunzip first";
                return Err(Error::new(subject, cause, cure));
            }
            Err(_) => {
                return Err(Error::new(
                    subject,
                    "is a damaged gzip file",
                    COPY_AS_BINARY,
                ));
            }
        };
        Ok(Some(Self { bytes, is_cut }))
    }

    /// Records a cut that fell between two records, where the profile itself cannot show it.
    fn mark(&self, source: &mut Source) {
        if self.is_cut {
            let length = self.bytes.len() as u64;
            source
                .salvaged
                .get_or_insert(Salvage { length, missing: 0 });
        }
    }
}

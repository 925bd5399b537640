//! Takes profiles out of what they came in: gzip files and console logs.

use std::io;

use super::decode::{TARGETS, decode, has_header};
use super::{Container, Profile, ReadOptions, Salvage, Source, foreign, gzip};
use crate::base::error::Error;
use crate::base::target::Target;
use crate::console::profiles;

impl Profile {
    /// The profiles in a file's bytes: one, or for a console log one for each distinct dump.
    ///
    /// # Errors
    ///
    /// If the bytes are no profile of `target`, or are damaged. The error speaks of `name`.
    pub(crate) fn parse_each(
        name: &str,
        bytes: &[u8],
        target: Target,
        options: ReadOptions,
    ) -> Result<Vec<Self>, Error> {
        let unpacker = Unpacker { target, options };
        let found = unpacker.inflated(name, bytes, |bytes| unpacker.file(name, bytes))?;
        let join = |(profile, source)| {
            let name = name.to_owned();
            let sources = vec![Source { name, ..source }];
            Self { sources, ..profile }
        };
        Ok(found.into_iter().map(join).collect())
    }
}

/// Whether the bytes hold a profile of any target, in any form that is read, whole or not.
pub(crate) fn holds_profile(bytes: &[u8]) -> bool {
    let mut inflated = Vec::new();
    let is_packed = bytes.starts_with(gzip::MAGIC);
    let bytes = if is_packed {
        // What is whole of a damaged file is enough to know it by.
        gzip::inflate(bytes, &mut inflated).ok();
        &inflated
    } else {
        bytes
    };
    is_profile(bytes) || profiles::holds_dump(bytes)
}

/// Whether the bytes are a `gmon.out` of any target, whole or not.
pub(crate) fn is_profile(bytes: &[u8]) -> bool {
    let is_read = |&target| {
        matches!(
            decode("", bytes, target, ReadOptions::default()),
            Ok(Some(_))
        )
    };
    has_header(bytes) || TARGETS.iter().any(is_read)
}

pub(crate) type Found = Result<Vec<(Profile, Source)>, Error>;

#[derive(Clone, Copy)]
pub(crate) struct Unpacker {
    pub target: Target,
    pub options: ReadOptions,
}

impl Unpacker {
    /// Hands `read` the bytes, or their contents if they are gzip's.
    pub fn inflated(self, subject: &str, packed: &[u8], read: impl Fn(&[u8]) -> Found) -> Found {
        if !packed.starts_with(gzip::MAGIC) {
            return read(packed);
        }
        let mut bytes = Vec::new();
        let outcome = gzip::inflate(packed, &mut bytes);
        let is_cut = match outcome.map_err(|error| error.kind()) {
            Ok(()) => false,
            Err(io::ErrorKind::UnexpectedEof) if self.options.salvage && !bytes.is_empty() => true,
            Err(kind) => return Err(gzip::error(subject, kind, packed.len())),
        };
        let mut found = read(&bytes)?;
        for (_, source) in &mut found {
            if source.container == Container::Plain {
                source.container = Container::Gzip;
            }
        }
        if is_cut {
            mark_cut(&mut found, bytes.len());
        }
        Ok(found)
    }

    fn file(self, name: &str, bytes: &[u8]) -> Found {
        // Noise at the start of a log can pass for an unlikely old BSD header, so that comes last.
        if !has_header(bytes) {
            if let Some(error) = foreign::known(name, bytes) {
                return Err(error);
            }
            let dumps = profiles::read(self, name, bytes)?;
            if !dumps.is_empty() {
                return Ok(dumps);
            }
        }
        match decode(name, bytes, self.target, self.options)? {
            Some(profile) => Ok(vec![profile]),
            None => Err(foreign::unknown(name, bytes)),
        }
    }
}

/// Records a cut that may have fallen between two records, where the profile cannot show it.
pub(crate) fn mark_cut(found: &mut [(Profile, Source)], length: usize) {
    if let Some((_, source)) = found.last_mut() {
        let length = length as u64;
        source
            .salvaged
            .get_or_insert(Salvage { length, missing: 0 });
    }
}

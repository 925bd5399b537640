//! Takes profiles out of what they came in: gzip files and console logs.

use std::cell::Cell;
use std::{io, iter};

use flate2::bufread::MultiGzDecoder;

use super::console::{self, Dump, Judge};
use super::decode::{self, TARGETS, decode, looks_like_profile};
use super::fault::{COPY_AS_BINARY, COPY_OR_SALVAGE};
use super::{Container, DumpForm, Profile, ReadOptions, Salvage, Source, bsd, foreign};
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

type Found = Result<Vec<(Profile, Source)>, Error>;

#[derive(Clone, Copy)]
struct Unpacker {
    target: Target,
    options: ReadOptions,
}

impl Unpacker {
    /// Hands `read` the bytes, or their contents if they are gzip's.
    fn inflated(self, subject: &str, packed: &[u8], read: impl Fn(&[u8]) -> Found) -> Found {
        if !packed.starts_with(GZIP_MAGIC) {
            return read(packed);
        }
        let mut bytes = Vec::new();
        let outcome = read_bounded(MultiGzDecoder::new(packed), &mut bytes);
        let is_cut = match outcome.map_err(|error| error.kind()) {
            Ok(()) => false,
            Err(io::ErrorKind::UnexpectedEof) if self.options.salvage && !bytes.is_empty() => true,
            Err(kind) => return Err(gzip_error(subject, kind, packed.len())),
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
        if let Some(profile) = decode(name, bytes, self.target, self.options)? {
            return Ok(vec![profile]);
        }
        if let Some(error) = foreign::known(name, bytes) {
            return Err(error);
        }
        let mut found = Vec::new();
        let met_old_bsd = Cell::new(false);
        let if_met = iter::from_fn(|| met_old_bsd.take().then_some(Heads::OldBsdToo));
        let judges = iter::once(Heads::WithMagic(&met_old_bsd)).chain(if_met);
        for dump in console::dumps(name, bytes, judges)? {
            found.extend(self.dump(name, &dump)?);
        }
        if found.is_empty() {
            return Err(foreign::unknown(name, bytes));
        }
        Ok(found)
    }

    fn dump(self, name: &str, dump: &Dump) -> Found {
        let subject = format!(
            "{name}, dump on lines {} to {}",
            dump.first_line, dump.last_line
        );
        let mut found = self.inflated(&subject, &dump.bytes, |bytes| {
            let profile = decode(&subject, bytes, self.target, self.options)?;
            Ok(profile.into_iter().collect())
        })?;
        let is_bare = matches!(dump.form, DumpForm::PlainHex | DumpForm::Base64);
        if is_bare && bsd::bins_end_in_arcs(&dump.bytes, self.target) {
            let cause = "has lost rows, for arcs stand where its last bins should be";
            return Err(Error::new(subject, cause, console::PRINT_AGAIN));
        }
        if dump.is_cut && !self.options.salvage {
            let cause = format!("is cut off at byte {}", dump.bytes.len());
            return Err(Error::new(subject, cause, COPY_OR_SALVAGE));
        } else if dump.is_cut {
            mark_cut(&mut found, dump.bytes.len());
        }
        for (_, source) in &mut found {
            source.container = Container::ConsoleLog {
                form: dump.form,
                line: dump.first_line,
                repeats: dump.repeats,
            };
        }
        Ok(found)
    }
}

/// What counts as the start of a dump. Any memory that holds a start, an end and a size passes
/// for an old BSD header, so that layout is looked for last.
enum Heads<'a> {
    /// Notes whether it turned down an old BSD header. If not, a second search would be in vain.
    WithMagic(&'a Cell<bool>),
    OldBsdToo,
}

impl Judge for Heads<'_> {
    fn starts_profile(&self, bytes: &[u8]) -> bool {
        let is_old_bsd = |&target| bsd::old_likeness(bytes, target) == bsd::Likeness::Strong;
        match self {
            _ if self.has_magic(bytes) => true,
            _ if !TARGETS.iter().any(is_old_bsd) => false,
            Self::WithMagic(met_old_bsd) => {
                met_old_bsd.set(true);
                false
            }
            Self::OldBsdToo => true,
        }
    }

    fn has_magic(&self, bytes: &[u8]) -> bool {
        looks_like_profile(bytes) || bytes.starts_with(GZIP_MAGIC)
    }

    fn is_sound(&self, bytes: &[u8]) -> bool {
        if bytes.starts_with(GZIP_MAGIC) {
            return read_bounded(MultiGzDecoder::new(bytes), &mut Vec::new()).is_ok();
        }
        decode::is_sound(bytes)
    }
}

/// Records a cut that may have fallen between two records, where the profile cannot show it.
fn mark_cut(found: &mut [(Profile, Source)], length: usize) {
    if let Some((_, source)) = found.last_mut() {
        let length = length as u64;
        source
            .salvaged
            .get_or_insert(Salvage { length, missing: 0 });
    }
}

fn gzip_error(subject: &str, kind: io::ErrorKind, length: usize) -> Error {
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
    Error::new(subject, cause, cure)
}

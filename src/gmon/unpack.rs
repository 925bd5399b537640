//! Decodes a profile that may have been compressed.

use super::decode::{TARGETS, decode, has_header};
use super::fault::{COPY_AS_BINARY, COPY_OR_SALVAGE};
use super::{Container, Profile, ReadOptions, Salvage, Source};
use crate::base::contents::{Contents, GzipFault};
use crate::base::error::{Error, ErrorKind};

/// Profiles that were just decoded, each with an account of where it came from.
pub(crate) type Decoded = Vec<(Profile, Source)>;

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

/// Hands `decode` the unpacked bytes. With `salvage`, those of a cut-off gzip file serve too.
pub(crate) fn unpacked(
    subject: &str,
    contents: &Contents,
    salvage: bool,
    decode: impl Fn(&[u8]) -> Result<Decoded, Error>,
) -> Result<Decoded, Error> {
    let (bytes, fault) = contents.whole();
    match fault {
        Some(GzipFault::Cut(_)) if salvage && !bytes.is_empty() => {}
        Some(fault) => return Err(Error::new(ErrorKind::Profile, subject, fault, cure(fault))),
        None => {}
    }
    let mut decoded = decode(bytes)?;
    for (_, source) in &mut decoded {
        if contents.is_packed() && source.container == Container::Plain {
            source.container = Container::Gzip;
        }
    }
    if fault.is_some() {
        mark_cut(&mut decoded, bytes.len());
    }
    Ok(decoded)
}

fn cure(fault: GzipFault) -> &'static str {
    match fault {
        GzipFault::Cut(_) => COPY_OR_SALVAGE,
        GzipFault::TooLarge => "if it really is a profile, unpack it with gunzip first",
        GzipFault::Damaged => COPY_AS_BINARY,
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

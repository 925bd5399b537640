//! The `gmon.out` profiles in a file, which may be a gzip file, a console log, or both.

use std::path::Path;

use super::{ProfileFile, foreign, open};
use crate::base::contents::Contents;
use crate::base::error::Error;
use crate::base::other_tools;
use crate::base::target::Target;
use crate::console;
use crate::gmon::decode::{decode, has_header};
use crate::gmon::unpack::{Decoded, unpacked};
use crate::gmon::{Profile, ReadOptions, Reader, Source};

impl ProfileFile {
    /// Reads it as one profile, or if it is a console log as one for each distinct dump.
    pub fn dumps(&self, target: Target, options: ReadOptions) -> Result<Vec<Profile>, Error> {
        dumps(&self.name, &self.contents, target, options)
    }
}

impl Reader {
    /// Adds the profiles in a `gmon.out` or a console log, which may be compressed with gzip.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, is damaged, holds no profile of this reader's target, or
    /// measures something other than the files before it.
    pub fn add_file(&mut self, path: &Path) -> Result<(), Error> {
        let contents = open(path)?;
        let dumps = dumps(
            &path.display().to_string(),
            &contents,
            self.target,
            self.options,
        );
        contents.stored.unchanged(path)?;
        dumps?.into_iter().try_for_each(|dump| self.add(dump))
    }
}

fn dumps(
    name: &str,
    contents: &Contents,
    target: Target,
    options: ReadOptions,
) -> Result<Vec<Profile>, Error> {
    let decode = |bytes: &[u8]| decode_file(name, bytes, target, options);
    let with_source = |(profile, source)| {
        let name = name.to_owned();
        let sources = vec![Source { name, ..source }];
        Profile { sources, ..profile }
    };
    let decoded = unpacked(name, contents, options.salvage, decode)
        .map_err(|error| other_tools::refusal(name, &contents.stored).unwrap_or(error))?;
    Ok(decoded.into_iter().map(with_source).collect())
}

fn decode_file(
    name: &str,
    bytes: &[u8],
    target: Target,
    options: ReadOptions,
) -> Result<Decoded, Error> {
    // Noise at the start of a log can pass for an unlikely old BSD header, so that comes last.
    if !has_header(bytes) {
        if let Some(error) = foreign::known(name, bytes) {
            return Err(error);
        }
        let dumps = console::profiles::read(name, bytes, target, options)?;
        if !dumps.is_empty() {
            return Ok(dumps);
        }
    }
    match decode(name, bytes, target, options)? {
        Some(profile) => Ok(vec![profile]),
        None => Err(foreign::unknown(name, bytes)),
    }
}

#[cfg(any(test, feature = "fuzzing"))]
impl Profile {
    /// The profiles that a file of these bytes would hold.
    pub(crate) fn parse_each(
        name: &str,
        bytes: &[u8],
        target: Target,
        options: ReadOptions,
    ) -> Result<Vec<Self>, Error> {
        dumps(name, &bytes.into(), target, options)
    }
}

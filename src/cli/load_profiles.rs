//! Reads the profiles that the command line names.

use std::io;
use std::path::{Path, PathBuf};

use super::args::Args;
use super::console::Console;
use crate::gmon::{Profile, ReadOptions, Reader};
use crate::{Error, Image};

/// The sum of the profiles in `paths`, at the image's addresses.
pub(super) fn sum(
    args: &Args,
    image: &Image,
    paths: &[PathBuf],
    _console: &Console,
) -> Result<Profile, Error> {
    let mut options = ReadOptions::default();
    (options.format, options.salvage) = (args.input.file_format, args.input.salvage);
    let mut reader = Reader::new(image.target(), options);
    for path in paths {
        if path == Path::new("-") {
            reader.add_stream("-", io::stdin().lock())?;
        } else {
            reader.add_file(path)?;
        }
    }
    let mut profile = reader.finish();
    if let Some(bias) = args.input.load_bias {
        profile.shift(bias);
    }
    Ok(profile)
}

//! Reads the profiles that the command line names.

use std::io;
use std::path::{Path, PathBuf};

use super::args::Args;
use super::console::Console;
use crate::analysis::shift::{BiasFinder, undoing};
use crate::gmon::{self, Profile, ReadOptions, Reader};
use crate::{Error, Image};

/// The sum of the profiles in `paths`, at the image's addresses.
pub(super) fn sum(
    args: &Args,
    image: &Image,
    paths: &[PathBuf],
    console: &Console,
) -> Result<Profile, Error> {
    let mut reader = Reader::new(image.target(), read_options(args));
    for_each_file(args, image, paths, console, |name, dumps| {
        if dumps.len() > 1 {
            let count = dumps.len();
            console.note(format_args!(
                "{name}: added up its {count} dumps; --timeline shows them apart"
            ));
        }
        dumps.into_iter().try_for_each(|dump| reader.add(dump))
    })?;
    Ok(reader.finish())
}

/// One profile for each file in `paths`, or for each dump of a log, at the image's addresses.
pub(super) fn each(
    args: &Args,
    image: &Image,
    paths: &[PathBuf],
    console: &Console,
) -> Result<Vec<Profile>, Error> {
    let mut profiles = Vec::new();
    for_each_file(args, image, paths, console, |_, dumps| {
        profiles.extend(dumps);
        Ok(())
    })?;
    Ok(profiles)
}

fn read_options(args: &Args) -> ReadOptions {
    let mut options = ReadOptions::default();
    (options.format, options.salvage) = (args.input.file_format, args.input.salvage);
    options
}

/// Every run has its own load bias, so each is shifted before `take` can add it to another.
fn for_each_file(
    args: &Args,
    image: &Image,
    paths: &[PathBuf],
    console: &Console,
    mut take: impl FnMut(&str, Vec<Profile>) -> Result<(), Error>,
) -> Result<(), Error> {
    let finder = BiasFinder::new(image);
    let (mut first_inferred, mut inferred) = (None, 0_usize);
    for (path, number) in paths.iter().zip(1..) {
        console.stage(format_args!("reading profile {number} of {}", paths.len()));
        let name = path.display().to_string();
        let bytes = if path == Path::new("-") {
            gmon::read_stream(&name, io::stdin().lock())?
        } else {
            gmon::open(path)?
        };
        let mut dumps = Profile::parse_each(&name, &bytes, image.target(), read_options(args))?;
        for dump in &mut dumps {
            if let Some(bias) = args.input.load_bias {
                dump.shift(bias);
            } else if let Some(bias) = finder.find(dump) {
                dump.shift(bias);
                first_inferred.get_or_insert((path, bias));
                inferred += 1;
            }
        }
        take(&name, dumps)?;
    }
    if let Some((path, bias)) = first_inferred {
        let others = match inferred - 1 {
            0 => String::new(),
            more => format!(", and likewise for {more} more"),
        };
        let (name, undone) = (path.display(), undoing(bias));
        console.note(format_args!(
            "{name}: holds run-time addresses; {undone}{others}"
        ));
    }
    Ok(())
}

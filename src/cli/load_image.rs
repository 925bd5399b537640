//! Opens the images that the command line names.

use super::args::Args;
use super::console::Console;
use crate::{Error, Image};

/// The image on the command line.
pub(super) fn main_image(args: &Args, _console: &Console) -> Result<Image, Error> {
    let mut image = Image::open(&args.image)?;
    if let Some(listing) = &args.input.external_symbol_table {
        image.use_symbol_listing(listing)?;
    }
    Ok(image)
}

/// The image of `--diff-image`.
pub(super) fn other_image(path: &std::path::Path, _console: &Console) -> Result<Image, Error> {
    Image::open(path)
}

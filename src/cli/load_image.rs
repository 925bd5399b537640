//! Opens the images that the command line names, and finds what was stripped from them.

use std::path::Path;

use super::args::Args;
use super::console::Console;
use crate::image::twin::Reach;
use crate::{Error, Image};

/// The image on the command line.
pub(super) fn main_image(args: &Args, console: &Console) -> Result<Image, Error> {
    console.stage("reading the image");
    let input = &args.input;
    let mut image = Image::open(&args.image)?;
    if let Some(file) = &input.debug_file {
        image.use_debug_file(file)?;
    }
    if let Some(listing) = &input.external_symbol_table {
        image.use_symbol_listing(listing)?;
    }
    if input.debug_file.is_none() && input.external_symbol_table.is_none() {
        complete(&mut image, input.precise || args.explores(), console)?;
    }
    Ok(image)
}

/// The image of `--diff-image`.
pub(super) fn other_image(path: &Path, console: &Console) -> Result<Image, Error> {
    let mut image = Image::open(path)?;
    complete(&mut image, true, console)?;
    Ok(image)
}

/// Gives the image the symbols or lines that it lacks, if they can be found.
fn complete(image: &mut Image, is_precise: bool, console: &Console) -> Result<(), Error> {
    let is_stripped = image.is_stripped();
    if !is_stripped && image.has_lines() {
        return Ok(());
    }
    let reach = match is_stripped || is_precise {
        true => Reach::Everywhere,
        false => Reach::Gnu,
    };
    let name = image.path().display().to_string();
    match image.use_twin(reach, Path::new(".")).map(Path::to_owned) {
        Ok(twin) if is_stripped => console.note(format_args!(
            "{name} is stripped; using the symbols of {}, which is the same build",
            twin.display()
        )),
        Ok(twin) => console.note(format_args!(
            "{name} has no source lines; using those of {}, which is the same build",
            twin.display()
        )),
        Err(_) if !is_stripped => {}
        Err(miss) if is_precise && image.use_dynamic_symbols() => console.warn(format_args!(
            "{name} is stripped, so only the functions that it exports (.dynsym) have rows, and \
             the others count under their section's name{}; name the unstripped build with \
             --debug-file",
            miss.passed_over()
        )),
        Err(miss) => return Err(image.no_symbols_after(&miss)),
    }
    Ok(())
}

//! Refuses a destination at which an export would do harm.

use std::io::{self, IsTerminal};
use std::path::Path;

use rustc_hash::FxHashSet;

use super::plan::Exporting;
use crate::base::error::{Error, ErrorKind};
use crate::base::output::{Guard, Replaceable, mark};
use crate::export::{Export, ExportData};
use crate::program::places::PlaceId;

/// Before any work is done.
pub(super) fn check(export: &Exporting, guard: &Guard) -> Result<(), Error> {
    let file = export.file.as_deref();
    if export.format == Export::Pprof
        && file.map_or_else(|| io::stdout().is_terminal(), is_terminal)
    {
        let cause = "this format is binary, and the output is a terminal";
        let cure = "write it to a file, as in -o profile.pb.gz";
        return Err(Error::new(ErrorKind::Usage, "--export pprof", cause, cure));
    }
    // Folded stacks may be known only by what the export turns out to be.
    let may_be_own =
        |bytes: &[u8]| export.format == Export::Folded || export.format.is_signed(bytes);
    file.map_or(Ok(()), |file| {
        guard.check(file, &earlier_export(&may_be_own))
    })
}

/// Just before `file` is written, when all that the run reads is known.
pub(super) fn check_again(
    file: &Path,
    format: Export,
    guard: &Guard,
    contents: &ExportData<'_, '_>,
) -> Result<(), Error> {
    let is_own = |bytes: &[u8]| match format {
        Export::Folded => {
            let mut new = Vec::new();
            mark::is_set(file, bytes) || format.write(contents, &mut new).is_ok() && new == bytes
        }
        _ => format.is_signed(bytes),
    };
    let mut guard = guard.clone();
    // Without `--force`, these are safe for being no exports.
    if guard.force && file.is_file() {
        add_found_inputs(&mut guard, contents);
    }
    guard.check(file, &earlier_export(&is_own))
}

fn earlier_export<'a>(is_one: &'a dyn Fn(&[u8]) -> bool) -> Replaceable<'a> {
    Replaceable {
        flag: "-o",
        name: "an earlier export of this format",
        is_one,
        accumulates: false,
    }
}

/// The modules, debug files and sources that the command line does not name.
fn add_found_inputs(guard: &mut Guard, contents: &ExportData<'_, '_>) {
    let (model, modules) = (contents.model, contents.model.program.modules);
    let images = modules.images().flat_map(|image| image.files());
    let images = images
        .map(|it| it.stored_path())
        .chain(modules.arguments().iter().map(|it| &**it));
    (guard.inputs).extend(images.map(|path| ("an image of this run", path.to_owned())));

    let places = model.places();
    let frames = (0..places.len()).flat_map(|place| model.frames(PlaceId::at(place)));
    let lines = frames.map(|it| (places.routines[it.routine].module, it.line.as_ref()));
    let lines = lines.chain(model.rows.iter().map(|it| (it.routine.module, it.start())));
    let paths: FxHashSet<_> = lines
        .filter_map(|(module, line)| Some((module?, &*line?.path)))
        .collect();
    let search = contents.sources.cloned().unwrap_or_default();
    let sources = paths.into_iter().filter_map(|(module, path)| {
        let image = modules[module].image.as_ref().or(modules.main_image())?;
        search.find_moved(path, image.path())
    });
    (guard.inputs).extend(sources.map(|path| ("a source of the program", path)));
}

#[cfg(unix)]
fn is_terminal(path: &Path) -> bool {
    use std::os::unix::fs::FileTypeExt;
    let is_device = (path.metadata()).is_ok_and(|found| found.file_type().is_char_device());
    is_device
        && (std::fs::File::options().write(true).open(path)).is_ok_and(|file| file.is_terminal())
}

#[cfg(not(unix))]
fn is_terminal(path: &Path) -> bool {
    path.as_os_str().eq_ignore_ascii_case("CON")
}

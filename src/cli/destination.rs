//! Refuses a destination at which an export would do harm, before any work is done.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use same_file::Handle;

use super::plan::Exporting;
use crate::{Error, ErrorKind, Export, output};

pub(super) fn check(export: &Exporting) -> Result<(), Error> {
    let file = export.file.as_deref();
    if export.format == Export::Pprof
        && file.map_or_else(|| io::stdout().is_terminal(), is_terminal)
    {
        let cause = "this format is binary, and the output is a terminal";
        let cure = "name a file, as in -o profile.pb.gz";
        return Err(Error::new(ErrorKind::Usage, "--export pprof", cause, cure));
    }
    let Some(file) = file else {
        return Ok(());
    };
    if let Some(role) = role_of(file, &export.inputs) {
        let cause = format!("-o would overwrite {role}");
        return Err(Error::new(
            ErrorKind::Usage,
            file.display(),
            cause,
            "name another file",
        ));
    }
    output::refuse_to_destroy(file)
}

/// What `file` is to this run, under any of its names.
fn role_of(file: &Path, inputs: &[(&'static str, PathBuf)]) -> Option<&'static str> {
    // Opening a pipe would wait for its other end.
    let identity = |path: &Path| path.is_file().then(|| Handle::from_path(path).ok())?;
    let output = identity(file)?;
    let is_output = |path: &Path| match path.to_str() {
        Some("-") => Handle::stdin().is_ok_and(|input| input == output),
        _ => identity(path).is_some_and(|input| input == output),
    };
    inputs
        .iter()
        .find(|(_, path)| is_output(path))
        .map(|&(role, _)| role)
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

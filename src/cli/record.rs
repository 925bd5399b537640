//! What `--record` asks of the command line and of the terminal.

use std::fs;
use std::io;
use std::path::{self, Path, PathBuf};

use super::console::Console;
use super::plan::Explore;
use crate::base::error::{Error, ErrorKind};
use crate::base::output::is_stream;
use crate::base::sanitize::sanitize;
use crate::base::wording::plural;
use crate::record::Progress;
use crate::session::RecordOptions;

/// Finds out before the target is touched whether the command's other files go with the new one.
pub(super) fn check_others(request: &RecordOptions, plan: &Explore) -> Result<(), Error> {
    let bases = plan.comparison.iter().flat_map(|it| &it.bases);
    let export = plan.export.iter().flat_map(|it| &it.file);
    let is_saved_to = |other: &&PathBuf| {
        same_file::is_same_file(other, &request.save)
            .unwrap_or_else(|_| path::absolute(other).ok() == path::absolute(&request.save).ok())
    };
    let mut others = bases
        .clone()
        .chain(export)
        .filter(|it| !is_stream(it) && !is_stream(&request.save));
    if let Some(other) = others.find(is_saved_to) {
        let cause = "the new recording would be saved to this file, which --diff or -o also uses";
        let cure = "name another file with --save";
        return Err(Error::new(ErrorKind::Usage, other.display(), cause, cure));
    }
    for base in bases.filter(|base| *base != Path::new("-")) {
        let cure = "give --diff an earlier profile or recording";
        fs::metadata(base).map_err(|error| Error::unreadable(base, &error, cure))?;
    }
    Ok(())
}

/// As many of the hottest functions as fit on the line, to which the console adds the time.
pub(super) fn progress_line(progress: &Progress, console: &Console) -> String {
    let columns = terminal_size::terminal_size_of(io::stderr()).map_or(80, |it| it.0.0.into());
    let room = usize::saturating_sub(columns, console.program().len() + ": ... 1000.0 s ".len());
    let mut line = plural(progress.samples, "sample");
    if let Some(share) = progress.halted {
        line += &format!(" ({:.0}% halted)", 100.0 * share);
    }
    for (name, share) in &progress.hottest {
        let more = format!(", {:.0}% {}", 100.0 * share, sanitize(name));
        if line.len() + more.len() > room {
            break;
        }
        line += &more;
    }
    line
}

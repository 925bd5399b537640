//! `--record`: samples a target until the time is up or Ctrl-C is pressed, and saves the samples.

use std::fs;
use std::io::{self, IsTerminal};
use std::path::{self, Path, PathBuf};
use std::sync::atomic::Ordering;
use std::time::Duration;

use super::console::Console;
use super::plan::Explore;
use super::signals::Signals;
use crate::base::error::{Error, ErrorKind};
use crate::base::output::is_stream;
use crate::base::sanitize::sanitize;
use crate::base::wording::plural;
use crate::modules::Modules;
use crate::record::{self, Progress, Settings};
use crate::recording::journal::{Journal, Saved};
use crate::recording::store::Store;
use crate::recording::{self, Recording};

#[derive(Debug, Clone)]
pub(super) struct Request {
    pub address: String,
    pub duration: Option<Duration>,
    pub frequency: f64,
    pub force: bool,
    pub store: Store,
}

/// Gives the samples so far with the error that ended the run, or that kept them from their file.
pub(super) fn run(
    request: &Request,
    modules: &mut Modules,
    console: &Console,
) -> Result<(Recording, Option<Error>), Error> {
    request.store.check()?;
    let signals = Signals::catch();
    console.stage("connecting");
    let show = |progress| console.stage(summary(&progress, console));
    let settings = Settings {
        address: &request.address,
        duration: request.duration,
        frequency: request.frequency,
        force: request.force,
        is_cancelled: &signals.is_cancelled,
        watcher: io::stderr().is_terminal().then_some(&show),
    };
    let mut journal = Journal::new(request.store.clone(), modules);
    let (mut recording, error) = record::record(&settings, modules, &mut |part, modules| {
        journal.add(part, modules)
    })?;

    console.stage("saving");
    let saved = journal.finish(&recording, modules);
    signals.may_exit.store(true, Ordering::Relaxed);
    let Saved { path, earlier } = match saved {
        Ok(saved) => saved,
        Err(failure) => {
            error.inspect(|error| console.error(error));
            save_elsewhere(&recording, modules, console);
            return Ok((recording, Some(failure)));
        }
    };
    recording.name = path.display().to_string();
    let earlier = earlier.map(|it| format!("; the one before is now {}", it.display()));
    console.note(format_args!(
        "saved {} in {}{}",
        plural(recording.count(), "sample"),
        recording.name,
        earlier.unwrap_or_default(),
    ));
    Ok((recording, error))
}

/// Finds out before the target is touched whether the command's other files go with the new one.
pub(super) fn check_others(request: &Request, plan: &Explore) -> Result<(), Error> {
    let bases = plan.comparison.iter().flat_map(|it| &it.bases);
    let export = plan.export.iter().flat_map(|it| &it.file);
    let is_saved_to = |other: &&PathBuf| {
        same_file::is_same_file(other, &request.store.path).unwrap_or_else(|_| {
            path::absolute(other).ok() == path::absolute(&request.store.path).ok()
        })
    };
    let mut others = bases
        .clone()
        .chain(export)
        .filter(|it| !is_stream(it) && !is_stream(&request.store.path));
    if let Some(other) = others.find(is_saved_to) {
        let cause = "is where the new recording goes, so it cannot serve --diff or -o as well";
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
fn summary(progress: &Progress, console: &Console) -> String {
    let columns = terminal_size::terminal_size_of(io::stderr()).map_or(80, |it| it.0.0.into());
    let room = usize::saturating_sub(columns, console.program().len() + ": ... 1000.0 s ".len());
    let mut line = plural(progress.samples, "sample");
    for (name, share) in &progress.hottest {
        let more = format!(", {:.0}% {}", 100.0 * share, sanitize(name));
        if line.len() + more.len() > room {
            break;
        }
        line += &more;
    }
    line
}

/// The folder for temporary files is often on another disk.
fn save_elsewhere(recording: &Recording, modules: &Modules, console: &Console) {
    let save = || -> io::Result<PathBuf> {
        let mut file = tempfile::Builder::new()
            .prefix("rgprof-")
            .suffix(".pb.gz")
            .tempfile()?;
        recording::save(recording, modules, &mut file)?;
        Ok(file.keep()?.1)
    };
    if let Ok(path) = save() {
        console.error(format_args!(
            "saved the samples in {} instead",
            path.display()
        ));
    }
}

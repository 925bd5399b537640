//! `--record`: samples a target until the time is up or Ctrl-C is pressed, and saves the samples.

use std::fs::{self, File};
use std::io::{self, IsTerminal, Read, Write};
use std::path::{self, Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::console::Console;
use super::plan::Explore;
use crate::findings::wording::plural;
use crate::inert::inert;
use crate::output::{folder_of, is_stream, write_atomically};
use crate::program::modules::Modules;
use crate::record::{self, Progress, Settings};
use crate::recording::{self, Recording};
use crate::{Error, ErrorKind};

/// Enough of a file to tell a recording by, and enough room for a short one.
const BLOCK: usize = 4096;
/// What a shell reports for a command that Ctrl-C ended.
const INTERRUPTED: i32 = 130;

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Request {
    pub address: String,
    pub duration: Option<Duration>,
    pub frequency: f64,
    pub save: PathBuf,
}

/// Gives the samples so far with the error that ended the run, or that kept them from their file.
pub(super) fn run(
    request: &Request,
    modules: &mut Modules,
    console: &Console,
) -> Result<(Recording, Option<Error>), Error> {
    check_destination(&request.save)?;
    let signals = Signals::catch();
    console.stage("connecting");
    let show = |progress| console.stage(summary(&progress, console));
    let settings = Settings {
        address: &request.address,
        duration: request.duration,
        frequency: request.frequency,
        is_cancelled: &signals.is_cancelled,
        watcher: io::stderr().is_terminal().then_some(&show),
    };
    let (mut recording, error) = record::record(&settings, modules)?;

    console.stage("saving");
    let saved = save(&recording, modules, &request.save);
    signals.may_exit.store(true, Ordering::Relaxed);
    if let Err(failure) = saved {
        error.inspect(|error| console.error(error));
        save_elsewhere(&recording, modules, console);
        return Ok((recording, Some(failure)));
    }
    recording.name = request.save.display().to_string();
    console.note(format_args!(
        "saved {} in {}",
        plural(recording.count(), "sample"),
        recording.name
    ));
    Ok((recording, error))
}

/// Ctrl-C and its kin. They often come twice, as from `timeout`, so none ends the program until the
/// target runs again and the samples are saved. Every wait before that is bounded.
#[derive(Default)]
struct Signals {
    is_cancelled: AtomicBool,
    may_exit: AtomicBool,
}

impl Signals {
    fn catch() -> Arc<Self> {
        let signals = Arc::<Self>::default();
        let caught = Arc::clone(&signals);
        // Without a handler the recording can still end by its duration.
        let _ = ctrlc::set_handler(move || {
            caught.is_cancelled.store(true, Ordering::Relaxed);
            if caught.may_exit.load(Ordering::Relaxed) {
                std::process::exit(INTERRUPTED);
            }
        });
        signals
    }
}

/// Finds out before the target is touched whether the command's other files go with the new one.
pub(super) fn check_others(request: &Request, plan: &Explore) -> Result<(), Error> {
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
        let more = format!(", {:.0}% {}", 100.0 * share, inert(name));
        if line.len() + more.len() > room {
            break;
        }
        line += &more;
    }
    line
}

/// Finds out before the target is touched whether the samples can be saved.
fn check_destination(path: &Path) -> Result<(), Error> {
    let refusal = |path: &Path, cause: String, cure| {
        Error::new(ErrorKind::Output, path.display(), cause, cure)
    };
    if path.is_dir() {
        return Err(refusal(
            path,
            "is a directory".into(),
            "give --save a file's name",
        ));
    }
    for path in [path, &older(path)].into_iter().filter(|it| it.is_file()) {
        let mut start = Vec::new();
        let file = File::options().read(true).append(true).open(path);
        if let Err(error) = file.and_then(|it| it.take(BLOCK as u64).read_to_end(&mut start)) {
            let cause = format!("cannot be replaced ({})", error.kind());
            return Err(refusal(path, cause, "name another file with --save"));
        }
        if !start.is_empty() && !recording::is_recording(&start) {
            let cause = "is no recording of rgprof's, and would be overwritten".into();
            return Err(refusal(
                path,
                cause,
                "move it, or name another file with --save",
            ));
        }
    }
    if is_stream(path) {
        return Ok(());
    }
    let trial = tempfile::tempfile_in(folder_of(path));
    (trial.and_then(|mut file| file.write_all(&[1; BLOCK]))).map_err(|error| {
        let cure = "check that its folder exists, may be written to and has room";
        refusal(
            path,
            format!("could not be written ({})", error.kind()),
            cure,
        )
    })
}

fn older(path: &Path) -> PathBuf {
    path.with_added_extension("old")
}

/// The last recording is copied, not moved, so that it stays in place if the new one cannot be written.
fn save(recording: &Recording, modules: &Modules, path: &Path) -> Result<(), Error> {
    if fs::metadata(path).is_ok_and(|it| it.is_file() && it.len() > 0) {
        write_atomically(&older(path), |out| {
            io::copy(&mut File::open(path)?, out).map(drop)
        })?;
    }
    write_atomically(path, |out| recording::save(recording, modules, out))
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

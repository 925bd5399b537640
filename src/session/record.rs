//! Samples a target until the time is up or the user stops it, and saves the samples.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use super::options::{RATES, SECONDS, check_number};
use super::{Host, Loader, OpenOptions, Operands, Request, Session};
use crate::base::error::{Error, ErrorKind};
use crate::base::finding::{Finding, FindingCode, Severity};
use crate::base::wording::plural;
use crate::modules::Modules;
use crate::record::{self, Settings};
use crate::recording::journal::{Journal, Saved};
use crate::recording::store::Store;
use crate::recording::{self, Recording};

/// Which target to record, and how. Each field is named after its flag.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct RecordOptions {
    /// The GDB server, as `HOST:PORT` or the path of a serial port (`--record`).
    pub address: String,
    /// How long to record. Without it, until the program ends or `stop` is set.
    pub duration: Option<Duration>,
    /// Samples for each second that the target runs. It is 0 at first, which chooses a rate at which
    /// the target is halted for at most a fifth of the time.
    pub frequency: f64,
    /// Read a Cortex-M's program counter while it runs. That gives no stacks.
    pub no_halt: bool,
    /// Also sample the tasks that are not running, with what they wait for.
    pub all_tasks: bool,
    /// Read the kernel's high-water marks, also through a probe, where that lengthens the halts.
    pub stack_use: bool,
    /// A variable in which the target counts its work. Comparisons then go by the time for each unit.
    pub work: Option<String>,
    /// The recording's file. An earlier recording there is kept under another name.
    pub save: PathBuf,
    /// Setting this, from another thread, ends the recording as Ctrl-C does.
    pub stop: Arc<AtomicBool>,
    /// Earlier recordings that this run reads, and that must therefore keep their names.
    pub(crate) pinned: Vec<PathBuf>,
}

impl RecordOptions {
    /// The command's defaults, for the GDB server at `address`.
    pub fn new(address: impl Into<String>) -> Self {
        Self {
            address: address.into(),
            duration: None,
            frequency: 0.0,
            no_halt: false,
            all_tasks: false,
            stack_use: false,
            work: None,
            save: "rgprof.pb.gz".into(),
            stop: Arc::default(),
            pinned: Vec::new(),
        }
    }
}

impl Session {
    /// Records the target that runs `image`, and saves the recording, as `--record` does. One of
    /// another build is saved only with [`OpenOptions::force`].
    ///
    /// # Errors
    ///
    /// If the server cannot be reached, or runs another build. A failure after the first sample is
    /// an [interruption](Self::interruption) instead, so that the samples are not lost.
    pub fn record(
        image: impl AsRef<Path>,
        options: &OpenOptions,
        target: &RecordOptions,
    ) -> Result<Self, Error> {
        let operands = Operands::new(image.as_ref(), None::<&Path>);
        Self::start_with_notes(Request {
            record: Some(target),
            ..Request::views(&operands, options)
        })
    }

    /// What ended the recording early, or kept it from its file. The command shows the samples so
    /// far, and then fails with this.
    pub fn interruption(&self) -> Option<&Error> {
        self.interruption.as_ref()
    }
}

impl Loader<'_> {
    /// Gives the samples so far with the error that ended the run, or that kept them from their file.
    pub fn record(
        &self,
        target: &RecordOptions,
        modules: &mut Modules,
    ) -> Result<(Recording, Option<Error>), Error> {
        let host = self.host;
        let store = Store {
            path: target.save.clone(),
            pinned: target.pinned.clone(),
        };
        let frequency = Some(target.frequency).filter(|&it| it != 0.0);
        if let Some(frequency) = frequency {
            check_number("--frequency", frequency, RATES)?;
        }
        if let Some(duration) = target.duration {
            check_number("--duration", duration.as_secs_f64(), SECONDS)?;
        }
        for (flag, is_given) in [
            ("--all-tasks", target.all_tasks),
            ("--stack-use", target.stack_use),
        ] {
            if is_given && target.no_halt {
                let cause = "needs stacks, which cannot be read while the core runs";
                return Err(Error::new(
                    ErrorKind::Usage,
                    flag,
                    cause,
                    "leave out --no-halt",
                ));
            }
        }
        store.check()?;
        let suspend_if_asked = host.allow_stop(&target.stop);
        host.stage(&"connecting");
        let show = |progress| host.show(progress);
        let settings = Settings {
            address: &target.address,
            duration: target.duration,
            frequency,
            no_halt: target.no_halt,
            all_tasks: target.all_tasks,
            stack_use: target.stack_use,
            work: target.work.as_deref(),
            force: self.options.force,
            is_cancelled: &target.stop,
            while_running: &*suspend_if_asked,
            watcher: host.is_watching().then_some(&show),
        };
        let mut journal = Journal::new(store, modules);
        let (mut recording, error) = record::record(&settings, modules, &mut |part, modules| {
            journal.add(part, modules)
        })?;

        // A refused recording must not take the name of a good one, which `--diff` may read later.
        if !self.options.force && recording.findings.iter().any(Finding::refuses) {
            match journal.discard() {
                Ok(()) => host.note(&"nothing was saved, because the target runs another build"),
                Err(failure) => host.insist(&failure),
            }
            return Ok((recording, error));
        }

        host.stage(&"saving");
        let saved = journal.finish(&recording, modules);
        drop(suspend_if_asked);
        let Saved { path, earlier } = match saved {
            Ok(saved) => saved,
            Err(failure) => {
                error.inspect(|error| host.insist(error));
                save_elsewhere(&recording, modules, host);
                return Ok((recording, Some(failure)));
            }
        };
        recording.name = path.display().to_string();
        let earlier = earlier.map(|it| format!("; the previous recording is now {}", it.display()));
        host.note(&format_args!(
            "saved {} in {}{}",
            plural(recording.count(), "sample"),
            recording.name,
            earlier.unwrap_or_default(),
        ));
        // Other notes wait for `--check`, but these say what the recording did to the target, and lacks.
        use FindingCode::{Halted, LostSamples, MissingTasks, NoArcs};
        let notes = (recording.findings.iter()).filter(|it| it.severity == Severity::Note);
        for note in
            notes.filter(|it| matches!(it.code, Halted | LostSamples | MissingTasks | NoArcs))
        {
            host.note(&note.message);
        }
        Ok((recording, error))
    }
}

/// The folder for temporary files is often on another disk.
fn save_elsewhere(recording: &Recording, modules: &Modules, host: &dyn Host) {
    let save = || -> io::Result<PathBuf> {
        let mut file = tempfile::Builder::new()
            .prefix("rgprof-")
            .suffix(".pb.gz")
            .tempfile()?;
        recording::save(recording, modules, &mut file)?;
        Ok(file.keep()?.1)
    };
    if let Ok(path) = save() {
        host.insist(&format_args!(
            "saved the samples in {} instead",
            path.display()
        ));
    }
}

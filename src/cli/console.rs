//! The standard streams: messages, progress and output.

use std::ffi::OsString;
use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use encoding_rs::{Decoder, UTF_8};
use same_file::Handle;

use super::Status;
use super::pager::Pager;
use super::progress::ProgressLine;
use super::record::progress_line;
use super::signals::{Interrupt, Signals};
use crate::base::error::Error;
use crate::base::sanitize::sanitize;
use crate::record;
use crate::session::Host;

pub(super) struct Console {
    /// The name that the program was called by, which may be a toolchain's `gprof`.
    program: String,
    is_quiet: bool,
    progress: Option<ProgressLine>,
    pager: Mutex<Option<Pager>>,
    interrupt: Interrupt,
}

/// Standard output. Unless it is a file, it or a pager needs the terminal, so progress ends with
/// the first byte.
pub(super) struct Stdout<'c> {
    out: io::StdoutLock<'static>,
    progress: Option<&'c ProgressLine>,
    console: &'c Console,
    /// A Windows console takes only valid UTF-8, and `-A` prints the bytes of source files.
    decoder: Option<Decoder>,
}

impl Write for Stdout<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if let Some(progress) = self.progress.take() {
            progress.set(None);
        }
        match (&mut *self.console.pager(), &mut self.decoder) {
            (Some(pager), _) => pager.output.write(bytes),
            (None, None) => self.out.write(bytes),
            (None, Some(decoder)) => {
                let room = decoder.max_utf8_buffer_length(bytes.len());
                let mut text = String::with_capacity(room.unwrap_or_default());
                let (_, read, _) = decoder.decode_to_string(bytes, &mut text, false);
                self.out.write_all(text.as_bytes()).map(|()| read)
            }
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

impl Console {
    pub fn new(called_as: Option<OsString>) -> Self {
        let name = called_as
            .as_deref()
            .map(Path::new)
            .and_then(Path::file_name);
        let name = name.map_or("rgprof".into(), |name| name.to_string_lossy());
        // Windows starts a program by its name in any case, as `RGPROF.EXE` too.
        let name = match cfg!(windows) {
            true => name.to_lowercase(),
            false => name.into_owned(),
        };
        Self {
            program: name.trim_end_matches(".exe").to_owned(),
            is_quiet: false,
            progress: None,
            pager: Mutex::default(),
            interrupt: Interrupt::default(),
        }
    }

    pub fn start_work(&mut self, is_quiet: bool) {
        self.is_quiet = is_quiet;
        self.progress = (!is_quiet && io::stderr().is_terminal()).then(ProgressLine::start);
    }

    /// Runs `work`, and shows its output in a pager if that would scroll off the terminal.
    pub fn paging<T>(&self, work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
        *self.pager() = Pager::for_stdout();
        let result = work();
        let Some(pager) = self.pager().take() else {
            return result;
        };
        self.progress.iter().for_each(|it| it.set(None));
        if pager.fits() || !self.interrupt.leave_to(|| pager.show()) {
            let mut out = self.stdout();
            out.write_all(&pager.output).and_then(|()| out.flush())?;
            self.write_message(&pager.messages);
        }
        result
    }

    fn pager(&self) -> MutexGuard<'_, Option<Pager>> {
        self.pager.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn program(&self) -> &str {
        &self.program
    }

    /// Whether the program stands in for a toolchain's own, and so must behave as that does.
    pub fn is_called_gprof(&self) -> bool {
        self.program == "gprof" || self.program.ends_with("-gprof")
    }

    pub fn error(&self, message: impl Display) {
        let message = format!("{}: {message}", self.program);
        let text: String = message.lines().map(|line| sanitize(line) + "\n").collect();
        match &mut *self.pager() {
            Some(pager) if !pager.output.is_empty() && io::stderr().is_terminal() => {
                pager.messages += &text
            }
            _ => self.write_message(&text),
        }
    }

    fn write_message(&self, text: &str) {
        // With standard error gone there is nobody to tell.
        let print = || drop(io::stderr().write_all(text.as_bytes()));
        match &self.progress {
            Some(progress) => progress.suspend(print),
            None => print(),
        }
    }

    /// Says what is being done, if the run turns out to be long.
    pub fn stage(&self, stage: impl Display) {
        if let Some(progress) = &self.progress {
            progress.set(Some(format!("{}: {stage}", self.program)));
        }
    }

    pub fn stdout(&self) -> Stdout<'_> {
        let is_file = || {
            Handle::stdout()
                .and_then(|out| out.as_file().metadata())
                .is_ok_and(|out| out.is_file())
        };
        let progress = self.progress.as_ref().filter(|_| !is_file());
        Stdout {
            out: io::stdout().lock(),
            progress,
            console: self,
            decoder: (cfg!(windows) && io::stdout().is_terminal()).then(|| UTF_8.new_decoder()),
        }
    }

    pub fn print(&self, text: &str) -> Result<(), Error> {
        let mut out = self.stdout();
        out.write_all(text.as_bytes())?;
        Ok(out.flush()?)
    }

    /// Something that makes the output mislead.
    pub fn warn(&self, message: impl Display) {
        self.note(format_args!("warning: {message}"));
    }

    /// Something that was done unasked.
    pub fn note(&self, message: impl Display) {
        if !self.is_quiet {
            self.error(message);
        }
    }

    /// Prints clap's help, version or complaint.
    pub fn usage(&self, message: &clap::Error) -> Result<Status, Error> {
        if !message.use_stderr() {
            message.print()?;
            return Ok(Status::Done);
        }
        self.error(message.to_string().trim_start_matches("error: ").trim_end());
        Ok(Status::Misused)
    }
}

impl Host for Console {
    fn stage(&self, stage: &dyn Display) {
        Self::stage(self, stage);
    }

    fn note(&self, message: &dyn Display) {
        Self::note(self, message);
    }

    fn warn(&self, message: &dyn Display) {
        Self::warn(self, message);
    }

    fn insist(&self, message: &dyn Display) {
        self.error(message);
    }

    fn allow_stop(&self, stop: &Arc<AtomicBool>) -> Box<dyn Fn()> {
        let signals = Signals::catch(stop, &self.interrupt);
        Box::new(move || signals.suspend_if_asked())
    }

    fn is_watching(&self) -> bool {
        io::stderr().is_terminal()
    }

    fn show(&self, progress: record::Progress) {
        Self::stage(self, progress_line(&progress, self));
    }

    fn standard_input(&self) -> Option<Box<dyn io::Read>> {
        Some(Box::new(io::stdin().lock()))
    }
}

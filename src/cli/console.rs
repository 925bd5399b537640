//! Messages on standard error.

use std::ffi::OsString;
use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;

use super::Status;
use crate::Error;

pub(super) struct Console {
    /// The name that the program was called by, which may be a toolchain's `gprof`.
    program: String,
    pub is_quiet: bool,
}

impl Console {
    pub fn new(called_as: Option<OsString>) -> Self {
        let name = called_as
            .as_deref()
            .map(Path::new)
            .and_then(Path::file_name);
        let name = name.map_or("rgprof".into(), |name| name.to_string_lossy());
        Self {
            program: name.trim_end_matches(".exe").to_owned(),
            is_quiet: false,
        }
    }

    pub fn program(&self) -> &str {
        &self.program
    }

    pub fn error(&self, message: impl Display) {
        // Messages quote names from files, which must not steer the terminal.
        let inert = |c: char| {
            if c.is_control() && c != '\n' {
                char::REPLACEMENT_CHARACTER
            } else {
                c
            }
        };
        let line: String = format!("{}: {message}\n", self.program)
            .chars()
            .map(inert)
            .collect();
        // With standard error gone there is nobody to tell.
        let _ = io::stderr().write_all(line.as_bytes());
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

//! How a session speaks to its user, who is at a terminal or is a program.

use std::cell::RefCell;
use std::fmt::Display;
use std::io::Read;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use crate::base::finding::{Finding, Severity};
use crate::record::Progress;

/// Whoever a session works for: the command's console, or the notes that the library keeps.
pub(crate) trait Host {
    /// Says what is being done.
    fn stage(&self, _stage: &dyn Display) {}

    /// Tells of something that was done unasked.
    fn note(&self, message: &dyn Display);

    /// Tells of something that makes the output mislead.
    fn warn(&self, message: &dyn Display) {
        self.note(message);
    }

    /// Tells of something that even a user who asked for quiet must hear.
    fn insist(&self, message: &dyn Display) {
        self.note(message);
    }

    /// What the file `-` stands for.
    fn standard_input(&self) -> Option<Box<dyn Read>> {
        None
    }

    /// Lets the user end a recording, by setting `stop`, until the result is dropped. Calling
    /// the result suspends the process, if the user has asked for that meanwhile.
    fn allow_stop(&self, _stop: &Arc<AtomicBool>) -> Box<dyn Fn()> {
        Box::new(|| ())
    }

    /// Whether someone watches [`Self::show`], which costs the recorder some work.
    fn is_watching(&self) -> bool {
        false
    }

    /// Shows how a recording goes.
    fn show(&self, _progress: Progress) {}

    /// Warns, and insists on it if `--force` overruled a refusal, so that the result never passes
    /// for a sound one.
    fn warn_of(&self, message: &dyn Display, is_forced: bool) {
        match is_forced {
            true => self.insist(&format_args!("warning: {message}")),
            false => self.warn(message),
        }
    }

    /// Tells of the warnings and the corrections among `findings`.
    fn tell(&self, findings: &[Finding]) {
        for finding in findings {
            let line = format_args!("{}: {}", finding.code, finding.message);
            match finding.severity {
                Severity::Warning => self.warn_of(&line, finding.is_forced()),
                Severity::Note if finding.is_correction() => self.note(&line),
                Severity::Note => {}
            }
        }
    }
}

/// Keeps what the command would print on standard error.
#[derive(Default)]
pub(super) struct Notes(pub RefCell<Vec<String>>);

impl Host for Notes {
    fn note(&self, message: &dyn Display) {
        self.0.borrow_mut().push(message.to_string());
    }
}

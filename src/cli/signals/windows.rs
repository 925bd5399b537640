//! Ctrl-C and Ctrl-Break on Windows. Its C library's signals are not used: they remove their handler
//! for a moment at each Ctrl-C, so a second one could end the program with the target halted.

use std::process;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use super::INTERRUPTED;

#[derive(Default, Clone)]
pub(in crate::cli) struct Interrupt {
    ends_program: Arc<AtomicBool>,
    /// What ends the recording, if there is one.
    stop: Arc<OnceLock<Arc<AtomicBool>>>,
}

impl Interrupt {
    pub(super) fn catch(&self) {
        self.ends_program.store(false, Ordering::Relaxed);
        let Self { ends_program, stop } = self.clone();
        // This fails if the handler is set already.
        let _ = ctrlc::set_handler(move || {
            if ends_program.load(Ordering::Relaxed) {
                process::exit(INTERRUPTED);
            }
            if let Some(stop) = stop.get() {
                stop.store(true, Ordering::Relaxed);
            }
        });
    }

    pub(super) fn release(&self) {
        self.ends_program.store(true, Ordering::Relaxed);
    }
}

pub(in crate::cli) struct Signals(Interrupt);

impl Signals {
    /// Until the result is dropped, Ctrl-C only sets `stop`.
    pub fn catch(stop: &Arc<AtomicBool>, interrupt: &Interrupt) -> Self {
        interrupt.stop.get_or_init(|| stop.clone());
        interrupt.catch();
        Self(interrupt.clone())
    }

    /// Windows has no Ctrl-Z.
    pub fn suspend_if_asked(&self) {}
}

impl Drop for Signals {
    fn drop(&mut self) {
        self.0.release();
    }
}

//! Unix's signals: Ctrl-C, Ctrl-Z, `kill` and a hang-up.

use std::io::IsTerminal;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGTSTP};
use signal_hook::{flag, low_level};

use super::INTERRUPTED;

/// Whether Ctrl-C ends the program, once a handler has taken the place of the system's.
#[derive(Default, Clone)]
pub(in crate::cli) struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    pub(super) fn catch(&self) {
        self.0.store(false, Ordering::Relaxed);
        let _ = flag::register_conditional_shutdown(SIGINT, INTERRUPTED, self.0.clone());
    }

    pub(super) fn release(&self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

pub(in crate::cli) struct Signals {
    interrupt: Interrupt,
    may_exit: Arc<AtomicBool>,
    /// Ctrl-Z was pressed. Acting on it at once could leave the target halted until `fg`.
    wants_suspending: Arc<AtomicBool>,
}

impl Signals {
    /// Until the result is dropped, a signal only sets `stop`.
    pub fn catch(stop: &Arc<AtomicBool>, interrupt: &Interrupt) -> Self {
        let may_exit = Arc::<AtomicBool>::default();
        // Without a handler the recording can still end by its duration.
        let _ = flag::register(SIGINT, stop.clone());
        interrupt.catch();
        let hang_up = (!is_under_nohup()).then_some(SIGHUP);
        for signal in [SIGTERM].into_iter().chain(hang_up) {
            let _ = flag::register(signal, stop.clone());
            let _ = flag::register_conditional_shutdown(signal, INTERRUPTED, may_exit.clone());
        }
        let wants_suspending = Arc::<AtomicBool>::default();
        let _ = flag::register(SIGTSTP, wants_suspending.clone());
        let _ = flag::register_conditional_default(SIGTSTP, may_exit.clone());
        Self {
            interrupt: interrupt.clone(),
            may_exit,
            wants_suspending,
        }
    }

    pub fn suspend_if_asked(&self) {
        if self.wants_suspending.swap(false, Ordering::Relaxed) {
            let _ = low_level::emulate_default_handler(SIGTSTP);
        }
    }
}

impl Drop for Signals {
    fn drop(&mut self) {
        self.may_exit.store(true, Ordering::Relaxed);
        self.interrupt.release();
    }
}

fn is_under_nohup() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|it| it.strip_prefix("SigIgn:"));
    match mask.and_then(|it| u128::from_str_radix(it.trim(), 16).ok()) {
        Some(mask) => mask >> (SIGHUP - 1) & 1 == 1,
        // Only Linux tells, but `nohup` also takes the output off the terminal.
        None => !std::io::stdout().is_terminal(),
    }
}

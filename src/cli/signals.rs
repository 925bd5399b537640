//! Ctrl-C and its kin, while a target is being recorded or a pager is open.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, low_level};

/// What a shell reports for a command that Ctrl-C ended.
const INTERRUPTED: i32 = 130;

#[cfg(unix)]
const SUSPEND: Option<i32> = Some(signal_hook::consts::SIGTSTP);
#[cfg(not(unix))]
const SUSPEND: Option<i32> = None;

/// Whether Ctrl-C ends the program, once a handler has taken the place of the system's.
#[derive(Default, Clone)]
pub(super) struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    fn ends_program(&self, ends: bool) {
        self.0.store(ends, Ordering::Relaxed);
    }

    fn catch(&self) {
        self.ends_program(false);
        let _ = flag::register_conditional_shutdown(SIGINT, INTERRUPTED, self.0.clone());
    }

    /// Ctrl-C is a key of the pager. Ending here would leave that and the shell to share the terminal.
    pub fn leave_to<T>(&self, pager: impl FnOnce() -> T) -> T {
        self.catch();
        let result = pager();
        self.ends_program(true);
        result
    }
}

/// Signals often come twice, as from `timeout`, so none ends the program until the target runs again
/// and the samples are saved. Every wait before that is bounded.
pub(super) struct Signals {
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
        for signal in [SIGTERM].into_iter().chain(of_the_terminal()) {
            let _ = flag::register(signal, stop.clone());
            let _ = flag::register_conditional_shutdown(signal, INTERRUPTED, may_exit.clone());
        }
        let wants_suspending = Arc::<AtomicBool>::default();
        if let Some(signal) = SUSPEND {
            let _ = flag::register(signal, wants_suspending.clone());
            let _ = flag::register_conditional_default(signal, may_exit.clone());
        }
        Self {
            interrupt: interrupt.clone(),
            may_exit,
            wants_suspending,
        }
    }

    pub fn suspend_if_asked(&self) {
        if let Some(signal) =
            SUSPEND.filter(|_| self.wants_suspending.swap(false, Ordering::Relaxed))
        {
            let _ = low_level::emulate_default_handler(signal);
        }
    }
}

impl Drop for Signals {
    fn drop(&mut self) {
        self.may_exit.store(true, Ordering::Relaxed);
        self.interrupt.ends_program(true);
    }
}

/// The hang-up, unless `nohup` has asked that it be ignored.
#[cfg(unix)]
fn of_the_terminal() -> Option<i32> {
    use signal_hook::consts::SIGHUP;
    use std::io::IsTerminal;
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|it| it.strip_prefix("SigIgn:"));
    let is_ignored = match mask.and_then(|it| u128::from_str_radix(it.trim(), 16).ok()) {
        Some(mask) => mask >> (SIGHUP - 1) & 1 == 1,
        // Only Linux tells, but `nohup` also takes the output off the terminal.
        None => !std::io::stdout().is_terminal(),
    };
    (!is_ignored).then_some(SIGHUP)
}

/// Ctrl-Break.
#[cfg(not(unix))]
fn of_the_terminal() -> Option<i32> {
    Some(signal_hook::consts::SIGBREAK)
}

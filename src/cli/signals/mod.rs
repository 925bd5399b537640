//! Ctrl-C and other signals, while a target is being recorded or a pager is open.
//!
//! Signals often come twice, as from `timeout`, so none ends the program until the target runs again
//! and the samples are saved. Every wait before that is bounded.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

pub(super) use system::{Interrupt, Signals};

/// What a shell reports for a command that Ctrl-C ended.
const INTERRUPTED: i32 = 130;

impl Interrupt {
    /// Ctrl-C is a key of the pager. If it ended rgprof, the pager and the shell would share the terminal.
    pub fn leave_to<T>(&self, pager: impl FnOnce() -> T) -> T {
        self.catch();
        let result = pager();
        self.release();
        result
    }
}

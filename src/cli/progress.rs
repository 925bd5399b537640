//! A line on the terminal that says what a long run is doing.

use std::thread;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

/// A run that ends sooner shows nothing.
const DELAY: Duration = Duration::from_secs(1);
const INTERVAL: Duration = Duration::from_millis(100);

pub(super) struct ProgressLine(ProgressBar);

impl ProgressLine {
    /// Standard error must be a terminal.
    pub fn start() -> Self {
        let style = ProgressStyle::with_template("{msg}... {elapsed}");
        let bar = ProgressBar::hidden().with_style(style.expect("the template is valid"));
        bar.finish_and_clear();
        let watched = bar.downgrade();
        // Without a thread the run goes on unseen, where indicatif's own ticker would panic.
        let _ = thread::Builder::new().spawn(move || {
            thread::sleep(DELAY);
            if let Some(bar) = watched.upgrade() {
                bar.set_draw_target(ProgressDrawTarget::stderr());
            }
            while watched.upgrade().map(|bar| bar.tick()).is_some() {
                thread::sleep(INTERVAL);
            }
        });
        Self(bar)
    }

    /// `None` clears the line, until there is a new stage.
    pub fn set(&self, stage: Option<String>) {
        let Some(stage) = stage else {
            return self.0.finish_and_clear();
        };
        self.0.set_message(stage);
        if self.0.is_finished() {
            self.0.reset();
        }
    }

    /// Runs `print` with the line out of its way.
    pub fn suspend(&self, print: impl FnOnce()) {
        self.0.suspend(print);
    }
}

impl Drop for ProgressLine {
    fn drop(&mut self) {
        self.set(None);
    }
}

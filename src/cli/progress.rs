//! A line on the terminal that says what a long run is doing.

use std::io::{self, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

/// A run that ends sooner shows nothing.
const DELAY: Duration = Duration::from_secs(1);
const INTERVAL: Duration = Duration::from_millis(100);

pub(super) struct Progress(Arc<Mutex<Line>>);

#[derive(Default)]
struct Line {
    stage: Option<String>,
    /// The characters on the screen.
    shown: usize,
}

impl Progress {
    /// Standard error must be a terminal.
    pub fn start() -> Self {
        let (line, started) = (Arc::<Mutex<Line>>::default(), Instant::now());
        let watched = Arc::downgrade(&line);
        // Without a thread the run goes on unseen.
        let _ = thread::Builder::new().spawn(move || {
            thread::sleep(DELAY);
            while let Some(line) = watched.upgrade() {
                lock(&line).draw(started.elapsed());
                thread::sleep(INTERVAL);
            }
        });
        Self(line)
    }

    /// `None` clears the line, until there is a new stage.
    pub fn set(&self, stage: Option<String>) {
        let mut line = lock(&self.0);
        line.stage = stage;
        if line.stage.is_none() {
            line.clear();
        }
    }

    /// Runs `print` with the line out of its way.
    pub fn suspend(&self, print: impl FnOnce()) {
        let mut line = lock(&self.0);
        line.clear();
        print();
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.set(None);
    }
}

fn lock(line: &Mutex<Line>) -> MutexGuard<'_, Line> {
    line.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Line {
    fn draw(&mut self, elapsed: Duration) {
        if let Some(stage) = &self.stage {
            let text = format!("{stage}... {:.1} s", elapsed.as_secs_f32());
            self.shown = self.shown.max(text.len());
            let _ = write!(io::stderr(), "\r{text:0$}", self.shown);
        }
    }

    fn clear(&mut self) {
        if let shown @ 1.. = std::mem::take(&mut self.shown) {
            let _ = write!(io::stderr(), "\r{:shown$}\r", "");
        }
    }
}

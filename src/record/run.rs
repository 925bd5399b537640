//! What both ways of sampling do between samples: keep the time, save, report and wait.

use std::sync::atomic::Ordering;
use std::thread;
use std::time::{Duration, Instant};

use super::collector::Collector;
use super::fault::Fault;
use super::hottest::Hottest;
use super::remote::{ALERTNESS, Client};
use super::{Keeper, Progress, Settings};
use crate::modules::Modules;

const BETWEEN_REPORTS: Duration = Duration::from_millis(250);
const BETWEEN_PARTS: Duration = Duration::from_millis(500);

pub(super) struct Run<'a, 'k> {
    pub settings: &'a Settings<'a>,
    pub client: &'a mut Client,
    pub modules: &'a mut Modules,
    pub collector: &'a mut Collector,
    keep: &'a mut Keeper<'k>,
    hottest: Hottest,
    /// When the time that is left was first asked for.
    started: Option<Instant>,
    saved: Option<Instant>,
    reported: Instant,
}

impl<'a, 'k> Run<'a, 'k> {
    pub fn new(
        settings: &'a Settings<'a>,
        client: &'a mut Client,
        modules: &'a mut Modules,
        collector: &'a mut Collector,
        keep: &'a mut Keeper<'k>,
    ) -> Self {
        Self {
            settings,
            client,
            modules,
            collector,
            keep,
            hottest: Hottest::default(),
            started: None,
            saved: None,
            reported: Instant::now(),
        }
    }

    fn is_cancelled(&self) -> bool {
        self.settings.is_cancelled.load(Ordering::Relaxed)
    }

    /// Whether the recording is to end at once, whatever it still lacks.
    pub fn must_end(&self) -> bool {
        self.is_cancelled() || self.collector.has_wrong_image() && !self.settings.force
    }

    /// The duration counts from the first call.
    pub fn time_left(&mut self) -> Duration {
        let passed = self.started.get_or_insert_with(Instant::now).elapsed();
        match self.settings.duration {
            _ if self.must_end() => Duration::ZERO,
            Some(duration) => duration.saturating_sub(passed),
            None => Duration::MAX,
        }
    }

    /// Saves and reports if that is due. Either can block, so this is for when the target runs. The
    /// next call comes after `pause`.
    pub fn attend(&mut self, pause: Duration, halted: Option<f64>) {
        let is_due = |saved: Instant| saved.elapsed().saturating_add(pause) >= BETWEEN_PARTS;
        if self.collector.samples() > 0 && self.saved.is_none_or(is_due) {
            (self.collector).save_part(self.modules, self.settings.force, self.keep);
            self.saved = Some(Instant::now());
        }
        let watcher = self.settings.watcher;
        if let Some(watcher) = watcher.filter(|_| self.reported.elapsed() >= BETWEEN_REPORTS) {
            watcher(Progress {
                samples: self.collector.samples(),
                halted,
                hottest: self.hottest.of(self.collector.own_times(), self.modules),
            });
            self.reported = Instant::now();
        }
    }

    /// Lets the target run until `length` after `since`, or until the user ends the recording.
    pub fn wait(
        &mut self,
        since: Instant,
        length: Duration,
        mut poll: impl FnMut(&mut Client) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        loop {
            // A socket's timeout would end on a tick of the host's clock, and undo the jitter.
            thread::sleep(length.saturating_sub(since.elapsed()).min(ALERTNESS));
            (self.settings.while_running)();
            let polled = poll(self.client);
            if self.client.saw_reset() {
                return Err(Fault::Reset);
            }
            if polled.is_err() || self.is_cancelled() || since.elapsed() >= length {
                return polled;
            }
        }
    }
}

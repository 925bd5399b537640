//! Makes a recording's samples, on a core and waiting, from the records of samples and switches.

use std::ops::Range;

use super::clock::Clock;
use super::cores::Cores;
use super::events::{Event, Share};
use super::format::sample::{SampleRecord, Stamp};
use super::glitches::Glitches;
use super::off_cpu;
use super::stacks::StackReader;
use super::tasks::Processes;
use super::throttles::{Owner, Throttles};
use super::waits::{Source, Wait, Waits};
use crate::recording::{Recording, Sample, StackEntry, StackId};

pub(super) struct SampleBuilder<'m> {
    pub recording: Recording,
    pub tasks: Processes,
    pub stacks: StackReader<'m>,
    pub clock: Clock,
    pub cores: Cores,
    pub waits: Waits,
    throttles: Throttles,
    glitches: Glitches,
    /// The moment of the last sample on a core.
    pub last_moment: Option<u64>,
}

impl<'m> SampleBuilder<'m> {
    pub fn new(stacks: StackReader<'m>, cores: Cores, waits: Waits) -> Self {
        Self {
            recording: Recording::default(),
            tasks: Processes::default(),
            stacks,
            clock: Clock::default(),
            cores,
            waits,
            throttles: Throttles::default(),
            glitches: Glitches::default(),
            last_moment: None,
        }
    }

    /// The sample of an event that is not shown still tells of a thread, a core and a moment.
    pub fn note(&mut self, stamp: Stamp) {
        self.tasks.sampled(stamp.pid, stamp.tid);
        self.cores.of(stamp.cpu, stamp.tid);
        if let Some(moment) = stamp.moment {
            self.clock.at(moment);
        }
    }

    pub fn on_core(&mut self, sample: &SampleRecord<'_>, event: &Event, share: Share) {
        let stamp = sample.stamp;
        // An older simpleperf has no records of switches, so only a sample shows that a wait is over.
        if self.waits.source.is_some() {
            self.end_wait(stamp);
        }
        let weight = share.weight.unwrap_or_else(|| event.weight(sample.period));
        let (thread, process) = self.tasks.sampled(stamp.pid, stamp.tid);
        let is_suspect = self
            .glitches
            .is_suspect(event, weight, thread, stamp.moment);
        let trusted = if is_suspect { 0.0 } else { weight };
        process.weight += trusted;
        let tree = &mut self.recording.stacks;
        self.last_moment = self.last_moment.max(stamp.moment);
        let sample = Sample {
            stack: self.stacks.walk(sample, event, process, trusted, tree),
            thread,
            core: self.cores.of(stamp.cpu, stamp.tid),
            is_waiting: false,
            wait: None,
            count: share.count.into(),
            weight,
            time: stamp.moment.map_or(0.0, |it| self.clock.at(it)),
        };
        match is_suspect {
            true => self.glitches.suspects.push(sample),
            false => self.recording.add(sample),
        }
    }

    /// For the record of a counter that the kernel stops at `moment`.
    pub fn throttle(&mut self, stamp: Stamp, counter: u64, moment: u64) {
        let owner = match (self.recording.samples.last(), self.cores.is_system_wide) {
            (_, Some(true) | None) if stamp.cpu.is_some() => {
                Owner::Core(self.cores.of(stamp.cpu, stamp.tid))
            }
            (Some(latest), _) if stamp.tid == -1 => Owner::Thread(latest.thread),
            _ => Owner::Thread(self.tasks.sampled(stamp.pid, stamp.tid).0),
        };
        self.throttles.stop(counter, moment, owner);
    }

    /// For the record of a counter that the kernel starts again.
    pub fn unthrottle(&mut self, counter: u64, moment: u64) {
        let samples = &self.recording.samples;
        self.throttles.start(counter, moment, &self.clock, samples);
    }

    /// For the sample that is taken as a thread leaves its core.
    pub fn leaving(&mut self, sample: &SampleRecord<'_>, event: &Event) {
        let stamp = sample.stamp;
        self.note(stamp);
        self.end_wait(stamp);
        if let (Some(since), 1..) = (stamp.moment, stamp.tid) {
            let stack = Some(self.waiting_stack(sample, event, stamp));
            self.waits.begin(stamp.tid, Wait { since, stack });
        }
    }

    /// For the record of a thread that leaves a core, or comes to one.
    pub fn switch(&mut self, stamp: Stamp, is_leaving: bool) {
        let Some(since) = stamp.moment else { return };
        self.clock.at(since);
        match is_leaving {
            true => self.waits.begin(stamp.tid, Wait { since, stack: None }),
            false => self.end_wait(stamp),
        }
    }

    /// For a sample that [`off_cpu::unpack`] gave.
    pub fn off_cpu(&mut self, sample: &SampleRecord<'_>, event: &Event) {
        let mut stamp = sample.stamp;
        // Some versions of perf write the thread's number before the process's.
        if self.tasks.is_thread_of(stamp.pid, stamp.tid) {
            (stamp.pid, stamp.tid) = (stamp.tid, stamp.pid);
        }
        let nanoseconds = sample.period.unwrap_or(0);
        let during = match off_cpu::end(sample) {
            Some(end) => self.clock.at(end.saturating_sub(nanoseconds))..self.clock.at(end),
            None => self.clock.span(),
        };
        if event.is_shown {
            self.tasks.sampled(stamp.pid, stamp.tid).1.weight += event.weight(sample.period);
        }
        // Where perf could not read the stack, it writes the address 0.
        let stack = (sample.ip != 0).then(|| self.waiting_stack(sample, event, stamp));
        self.add_wait(stamp, stack, nanoseconds, during);
    }

    /// Whether the event at `index` gives the stacks of waits that switches begin.
    pub fn begins_waits(&self, index: usize) -> bool {
        self.waits.source == Some(Source::Switches(Some(index)))
    }

    fn end_wait(&mut self, stamp: Stamp) {
        if let Some((wait, end)) = self.waits.end(stamp.tid).zip(stamp.moment) {
            let during = self.clock.at(wait.since)..self.clock.at(end);
            self.add_wait(stamp, wait.stack, end.saturating_sub(wait.since), during);
        }
    }

    fn add_wait(&mut self, of: Stamp, stack: Option<StackId>, nanoseconds: u64, at: Range<f64>) {
        if nanoseconds == 0 {
            return;
        }
        let unknown = || self.recording.stacks.add([StackEntry::Unfinished]);
        let wait = Sample {
            stack: stack.or_else(unknown).unwrap_or_default(),
            thread: self.tasks.sampled(of.pid, of.tid).0,
            weight: nanoseconds as f64 / 1e9,
            ..Sample::default()
        };
        let span = self.clock.span();
        (self.waits).add(wait, at, span.end - span.start, &mut self.recording);
    }

    fn waiting_stack(&mut self, sample: &SampleRecord<'_>, event: &Event, of: Stamp) -> StackId {
        let (_, process) = self.tasks.sampled(of.pid, of.tid);
        // Without a weight, it has no part in the findings about stacks, which are of the cores' time.
        (self.stacks).walk(sample, event, process, 0.0, &mut self.recording.stacks)
    }

    /// Completes the recording's samples, threads, cores and times. `rate_flag` is the recorder's.
    pub fn finish(&mut self, rate_flag: &str) {
        let recording = &mut self.recording;
        let glitches = self.glitches.finish(recording);
        let throttles = self.throttles.finish(recording, rate_flag);
        (recording.findings).extend(glitches.into_iter().chain(throttles));
        recording.threads = self.tasks.threads();
        recording.paths = self.stacks.paths();
        self.cores.finish(recording);
        self.clock.finish(recording);
        // A wait is added when it ends, after the samples that were taken meanwhile.
        if !recording.samples.is_sorted_by_key(|it| it.time) {
            recording.samples.sort_by(|a, b| a.time.total_cmp(&b.time));
        }
    }
}

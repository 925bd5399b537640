//! Joins recordings into one.

use super::{EventSummary, Measure, Recording, Sample, StackOwner, ThreadNumbers, WaitId, Work};
use crate::base::error::{Error, ErrorKind};
use crate::base::finding::Finding;

/// The name of a sum lists this many files, and counts the others.
const MOST_FILES_NAMED: usize = 5;

/// Recordings, one after another. Adding one costs the same however many came before it.
pub(crate) struct RecordingSum {
    sum: Recording,
    /// Those of the recordings after the first.
    later_names: Vec<String>,
    /// Empty until a second recording needs them.
    thread_numbers: ThreadNumbers,
    /// The second at which the next recording starts.
    end: f64,
}

impl RecordingSum {
    pub fn new(first: Recording) -> Self {
        Self {
            end: first.end(),
            sum: first,
            later_names: Vec::new(),
            thread_numbers: ThreadNumbers::default(),
        }
    }

    /// Puts `next` after the end of the others.
    pub fn append(&mut self, mut next: Recording) -> Result<(), Error> {
        let sum = &mut self.sum;
        if next.unit != sum.unit {
            let cause = format!("counts {}, but the first profile {}", next.unit, sum.unit);
            let cure = "their samples cannot be added, so run rgprof on each file separately";
            return Err(Error::new(ErrorKind::Profile, next.name, cause, cure));
        }
        if self.later_names.is_empty() {
            self.thread_numbers = ThreadNumbers::of(&sum.threads);
            sum.sign_findings();
        }
        next.sign_findings();
        let clash = Measure::clash([(&sum.name, &sum.measure), (&next.name, &next.measure)]);
        sum.add_findings(next.findings.drain(..).chain(clash));
        sum.add_events(next.events.drain(..));
        sum.paths = sum.paths.max(next.paths);
        sum.is_filtered |= next.is_filtered;
        sum.cores = sum.cores.max(next.cores);
        sum.work = (sum.work.take().zip(next.work.take()))
            .filter(|(first, next)| first.symbol == next.symbol)
            .map(|(first, next)| Work {
                count: first.count.saturating_add(next.count),
                seconds: first.seconds + next.seconds,
                ..first
            });
        sum.resolution = (sum.resolution.into_iter().chain(next.resolution)).reduce(f64::max);
        self.later_names.push(std::mem::take(&mut next.name));
        self.add_samples(next);
        Ok(())
    }

    pub fn finish(mut self) -> Recording {
        let named = self.later_names.iter().take(MOST_FILES_NAMED - 1);
        (self.sum.name).extend(named.map(|name| format!(", {name}")));
        if let others @ 1.. = (1 + self.later_names.len()).saturating_sub(MOST_FILES_NAMED) {
            self.sum.name += &format!(" and {others} more");
        }
        self.sum
    }

    /// Adds the samples of `next`, with the threads, stacks, waits and time that they refer to.
    fn add_samples(&mut self, next: Recording) {
        let (sum, start) = (&mut self.sum, self.end);
        self.end += next.end();
        let threads = next.threads.into_iter();
        let threads = threads.map(|it| self.thread_numbers.number(it, &mut sum.threads));
        let threads: Vec<_> = threads.collect();
        let mut stacks = Vec::new();
        for &(caller, step) in next.stacks.nodes() {
            let caller = caller.map(|it| stacks[it]);
            stacks.push(sum.stacks.extend(caller, step));
        }
        let first_wait = sum.waits.len();
        let renumbered = |thread: u32| threads.get(thread as usize).copied();
        (sum.waits).extend(next.waits.into_iter().map(|it| it.with_threads(renumbered)));
        for (mut owner, mut used) in next.stack_use {
            if let StackOwner::Thread(thread) = &mut owner {
                *thread = threads[*thread as usize];
            }
            (used.deepest.iter_mut()).for_each(|it| it.stack = stacks[it.stack]);
            sum.stack_use.entry(owner).or_default().add(used);
        }
        sum.length = match sum.length.min(next.length) {
            0.0 => 0.0,
            _ => start + next.length,
        };
        (sum.gaps).extend(next.gaps.iter().map(|it| start + it.start..start + it.end));
        for sample in next.samples {
            sum.add(Sample {
                stack: stacks[sample.stack],
                thread: threads[sample.thread as usize],
                wait: sample.wait.map(|it| WaitId::at(first_wait + it.index())),
                time: start + sample.time,
                ..sample
            });
        }
    }
}

impl Recording {
    /// Its length, or the time of its last sample if that is later.
    fn end(&self) -> f64 {
        let times = self.samples.iter().map(|it| it.time);
        times.fold(self.length, f64::max)
    }

    /// Keeps the gravest of each kind.
    fn add_findings(&mut self, findings: impl Iterator<Item = Finding>) {
        let rank = |it: &Finding| (it.severity, it.refuses(), it.is_forced());
        for finding in findings {
            match self.findings.iter_mut().find(|it| it.code == finding.code) {
                Some(known) if rank(known) < rank(&finding) => *known = finding,
                Some(_) => {}
                None => self.findings.push(finding),
            }
        }
    }

    fn add_events(&mut self, events: impl Iterator<Item = EventSummary>) {
        for event in events {
            match self.events.iter_mut().find(|it| it.name == event.name) {
                Some(known) => {
                    known.samples = known.samples.saturating_add(event.samples);
                    known.is_shown |= event.is_shown;
                }
                None => self.events.push(event),
            }
        }
    }

    /// Their figures hold for one file alone.
    fn sign_findings(&mut self) {
        for finding in &mut self.findings {
            finding.message = format!("in {}, {}", self.name, finding.message);
        }
    }
}

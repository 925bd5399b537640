//! Joins recordings into one.

use super::{EventSummary, Measure, Recording, Sample, StackOwner, ThreadNumbers, WaitId, Work};
use crate::base::error::{Error, ErrorKind};
use crate::base::finding::Finding;

impl Recording {
    /// Puts `next` after the end of this one.
    pub fn append(&mut self, mut next: Self) -> Result<(), Error> {
        if next.unit != self.unit {
            let cause = format!("counts {}, but the first profile {}", next.unit, self.unit);
            let cure = "their samples cannot be added, so report on each by itself";
            return Err(Error::new(ErrorKind::Profile, next.name, cause, cure));
        }
        let clash = Measure::clash([(&self.name, &self.measure), (&next.name, &next.measure)]);
        self.sign_findings();
        next.sign_findings();
        self.paths = self.paths.max(next.paths);
        self.cores = self.cores.max(next.cores);
        self.add_events(next.events);
        self.work = (self.work.take().zip(next.work))
            .filter(|(first, next)| first.symbol == next.symbol)
            .map(|(first, next)| Work {
                count: first.count.saturating_add(next.count),
                seconds: first.seconds + next.seconds,
                ..first
            });
        self.resolution = (self.resolution.into_iter().chain(next.resolution)).reduce(f64::max);
        let mut numbers = ThreadNumbers::of(&self.threads);
        let threads = (next.threads.into_iter()).map(|it| numbers.number(it, &mut self.threads));
        let threads: Vec<_> = threads.collect();
        let mut stacks = Vec::new();
        for &(caller, step) in next.stacks.nodes() {
            let caller = caller.map(|it| stacks[it]);
            stacks.push(self.stacks.extend(caller, step));
        }
        let first_wait = self.waits.len();
        let renumbered = |thread: u32| threads.get(thread as usize).copied();
        (self.waits).extend(next.waits.into_iter().map(|it| it.with_threads(renumbered)));
        for (mut owner, mut used) in next.stack_use {
            if let StackOwner::Thread(thread) = &mut owner {
                *thread = threads[*thread as usize];
            }
            (used.deepest.iter_mut()).for_each(|it| it.stack = stacks[it.stack]);
            self.stack_use.entry(owner).or_default().add(used);
        }
        let end = self
            .samples
            .iter()
            .map(|it| it.time)
            .fold(self.length, f64::max);
        self.length = match self.length.min(next.length) {
            0.0 => 0.0,
            _ => end + next.length,
        };
        (self.gaps).extend(next.gaps.iter().map(|it| end + it.start..end + it.end));
        for sample in next.samples {
            self.add(Sample {
                stack: stacks[sample.stack],
                thread: threads[sample.thread as usize],
                wait: sample.wait.map(|it| WaitId::at(first_wait + it.index())),
                time: end + sample.time,
                ..sample
            });
        }
        let rank = |it: &Finding| (it.severity, it.refuses());
        for finding in next.findings.into_iter().chain(clash) {
            match self.findings.iter_mut().find(|it| it.code == finding.code) {
                Some(known) if rank(known) < rank(&finding) => *known = finding,
                Some(_) => {}
                None => self.findings.push(finding),
            }
        }
        self.name += &format!(", {}", next.name);
        Ok(())
    }

    fn add_events(&mut self, events: Vec<EventSummary>) {
        for event in events {
            match self.events.iter_mut().find(|it| it.name == event.name) {
                Some(known) => {
                    known.samples += event.samples;
                    known.is_shown |= event.is_shown;
                }
                None => self.events.push(event),
            }
        }
    }

    /// Their figures hold for one file alone.
    fn sign_findings(&mut self) {
        if !std::mem::replace(&mut self.is_joined, true) {
            for finding in &mut self.findings {
                finding.message = format!("in {}, {}", self.name, finding.message);
            }
        }
    }
}

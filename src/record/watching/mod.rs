//! Samples the program counter of a Cortex-M while it runs, by reading `DWT_PCSR`.

mod batch;
mod contexts;

use std::time::{Duration, Instant};

use super::Prepared;
use super::fault::{Fault, LONGEST_DEAFNESS};
use super::pace::Pace;
use super::remote::Description;
use super::remote::debug_registers::{CoreStatus, NO_ADDRESS};
use super::run::Run;
use crate::base::finding::{FindingCode, Severity};
use crate::recording::Paths;
use crate::states::{self, Classifier, Moment};
use batch::Batch;
use contexts::Contexts;

const USUAL_RATE: f64 = 1000.0;
/// So many samples are asked for at once, where the probe does not keep up with the rate.
const MOST_IN_FLIGHT: usize = 8;
/// A server that answers a semihosting call has let the core go on by then.
const LONGEST_STOP: Duration = Duration::from_millis(500);

const NO_STACKS: &str = "the recording has no call stacks, so each function's total equals its \
     self time. To see callers, record without --no-halt";

struct Watching {
    core: u16,
    has_trustzone: bool,
    classifier: Classifier,
    /// `None` without a kernel.
    contexts: Option<Contexts>,
    pace: Pace,
    has_slept: bool,
    /// Since when the core has been halted, or its debug port deaf.
    unheard_since: Option<Instant>,
}

/// Takes over a target that runs, and was halted from when it was `connected` to until now.
pub(super) fn sample(
    run: &mut Run,
    core: u16,
    description: &Description,
    prepared: Prepared,
    connected: Instant,
) -> Result<(), Fault> {
    let connecting = connected.elapsed();
    let mut watching = Watching {
        core,
        has_trustzone: description.has_trustzone(),
        classifier: prepared.classifier,
        contexts: (prepared.tasks).and_then(|tasks| Contexts::new(tasks, core, prepared.target)),
        pace: Pace::new(run.settings.frequency, USUAL_RATE),
        has_slept: false,
        unheard_since: None,
    };
    let halted = format!(
        "the target was stopped only on connecting, for up to {} ms",
        connecting.as_millis() + 1
    );
    run.collector.findings = vec![
        Severity::Note.of(FindingCode::Halted, halted),
        Severity::Note.of(FindingCode::NoArcs, NO_STACKS),
    ];
    run.collector.draft.recording.cores = 1;
    run.collector.draft.recording.paths = Paths::Absent;
    let outcome = watching.repeat(run);

    let recording = &mut run.collector.draft.recording;
    if (watching.contexts).is_some_and(|it| !it.name_samples_of(recording))
        && let Some(no_stacks) = run.collector.findings.last_mut()
    {
        no_stacks.message += ". Tasks and interrupts switched too fast to be told apart";
    }
    outcome
}

impl Watching {
    fn repeat(&mut self, run: &mut Run) -> Result<(), Fault> {
        let (mut read, mut due) = (Instant::now(), Instant::now());
        loop {
            let left = run.time_left();
            if left.is_zero() {
                return run.collector.take_last_look(run.client, run.modules);
            }
            let planned = due.saturating_duration_since(read).min(left);
            run.attend(planned, None);
            run.wait(read, planned, |_| Ok(()))?;
            let count = self.count_due(&mut due);
            let batch = batch::read(run.client, count, self.contexts.as_ref())?;

            let ran = read.elapsed();
            read += ran;
            let (is_timely, seconds) = (self.pace.note_run(ran, planned), ran.as_secs_f64());
            match batch {
                Some(batch) if batch.status == CoreStatus::Halted => {
                    self.bear(LONGEST_STOP, Fault::StoppedByItself)?;
                }
                Some(batch) if is_timely => self.take(run, &batch, seconds)?,
                Some(_) => run.collector.skip(seconds),
                None => {
                    run.collector.skip(seconds);
                    self.bear(LONGEST_DEAFNESS, Fault::Deaf)?;
                }
            }
        }
    }

    /// How many samples are `due` by now, which it moves on. Those that are far overdue are given up.
    fn count_due(&mut self, due: &mut Instant) -> usize {
        let now = Instant::now();
        for count in 1..=MOST_IN_FLIGHT {
            *due += self.pace.interval();
            if *due > now {
                return count;
            }
        }
        *due = now;
        MOST_IN_FLIGHT
    }

    /// The samples share the `seconds` that the target ran since those before.
    fn take(&mut self, run: &mut Run, batch: &Batch, seconds: f64) -> Result<(), Fault> {
        self.unheard_since = None;
        let is_asleep = batch.status == CoreStatus::Asleep;
        self.has_slept |= is_asleep;
        // Secure code can hide its addresses too.
        let no_address_is_sleep = is_asleep || self.has_slept && !self.has_trustzone;
        let plain = Moment {
            core: self.core,
            ..Moment::default()
        };
        let in_context = match self.contexts.as_mut().zip(batch.context) {
            Some((contexts, context)) => Some(contexts.enter(context, run.client)?),
            None => None,
        };
        for &address in &batch.addresses {
            let sample = run
                .collector
                .advance(seconds / batch.addresses.len() as f64);
            let pc = run.collector.map.entry_at(address.into(), run.modules);
            let asleep = (address == NO_ADDRESS && no_address_is_sleep)
                .then(|| states::without_address(self.core, run.modules));
            let mut classify = |moment: &Moment| {
                if let Some((entry, owner)) = &asleep {
                    return (vec![*entry], owner.clone());
                }
                let mut entries = vec![pc];
                let owner = self
                    .classifier
                    .owner(&mut entries, moment.clone(), run.modules);
                (entries, owner)
            };
            let (entries, owner) = classify(&plain);
            run.collector.add(&entries, owner, sample);
            if let Some((contexts, moment)) = self.contexts.as_mut().zip(in_context.as_ref()) {
                let (entries, owner) = classify(moment);
                contexts.named.add(&entries, owner, sample);
            }
            run.collector.check_code(&[pc], run.client, run.modules)?;
        }
        run.collector.read_counters(run.client, false)
    }

    /// Fails with `fault` once no sample has come for too long.
    fn bear(&mut self, longest: Duration, fault: Fault) -> Result<(), Fault> {
        let since = *self.unheard_since.get_or_insert_with(Instant::now);
        (since.elapsed() <= longest).then_some(()).ok_or(fault)
    }
}

//! Samples the program counter of a Cortex-M while it runs, by reading `DWT_PCSR`.

mod contexts;

use std::time::{Duration, Instant};

use super::Prepared;
use super::fault::{Fault, LONGEST_DEAFNESS};
use super::pace::Pace;
use super::remote::Description;
use super::remote::debug_registers::{self, CoreStatus, DWT_PCSR, NO_ADDRESS};
use super::run::Run;
use crate::base::finding::{FindingCode, Severity};
use crate::recording::Thread;
use crate::states::{Classifier, Moment};
use contexts::{Context, Contexts};

const USUAL_RATE: f64 = 1000.0;
/// So many samples are asked for at once, where the probe does not keep up with the rate.
const MOST_IN_FLIGHT: usize = 8;
/// A server that answers a semihosting call has let the core go on by then.
const LONGEST_STOP: Duration = Duration::from_millis(500);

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

/// What the core was doing while some samples were read.
enum Batch {
    Sampled {
        addresses: Vec<u32>,
        /// [`NO_ADDRESS`] stands for sleep.
        sleeps: bool,
        context: Option<Context>,
    },
    Halted,
    Deaf,
}

/// Takes over a target that runs, and was halted from when it was `connected` to until now.
pub(super) fn sample(
    run: &mut Run,
    core: u16,
    description: &Description,
    prepared: Prepared,
    connected: Instant,
) -> Result<(), Fault> {
    let connecting = connected.elapsed().as_secs_f64();
    let image = run.modules.main_image().ok_or(Fault::NoProgramCounter)?;
    let order = image.target().order;
    let mut watching = Watching {
        core,
        has_trustzone: description.has_trustzone(),
        classifier: prepared.classifier,
        contexts: (prepared.tasks).and_then(|tasks| Contexts::new(tasks, core, order)),
        pace: Pace::new(run.settings.frequency, USUAL_RATE),
        has_slept: false,
        unheard_since: None,
    };
    run.collector.draft.recording.cores = 1;
    let outcome = watching.repeat(run);

    let mut no_stacks = "the recording has no call stacks, so each total is the function's own \
                         time. For callers, record without --no-halt"
        .to_owned();
    let contexts = watching.contexts;
    if contexts.is_some_and(|it| !it.name_samples_of(&mut run.collector.draft.recording)) {
        no_stacks += ". Tasks and interrupts took turns too fast to be told apart";
    }
    let halted = format!(
        "the target was stopped only on connecting, for {:.0} ms",
        1e3 * connecting
    );
    run.collector.findings.extend([
        Severity::Note.of(FindingCode::Halted, halted),
        Severity::Note.of(FindingCode::NoArcs, no_stacks),
    ]);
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
            let batch = self.read(run, count)?;
            let ran = read.elapsed();
            read += ran;
            self.take(run, batch, ran, planned)?;
        }
    }

    /// How many samples are `due` by now, which it moves on. Those that are far overdue are given up.
    fn count_due(&mut self, due: &mut Instant) -> usize {
        const FAR_OFF: Duration = Duration::from_secs(1 << 30);
        let now = Instant::now();
        for count in 1..=MOST_IN_FLIGHT {
            *due += self.pace.next(FAR_OFF);
            if *due > now {
                return count;
            }
        }
        *due = now;
        MOST_IN_FLIGHT
    }

    fn read(&mut self, run: &mut Run, count: usize) -> Result<Batch, Fault> {
        // In the middle, the context is nearest to all the samples.
        let others = self.contexts.as_ref().and_then(Contexts::addresses);
        let middle = count / 2..count / 2 + others.map_or(0, |it| it.len());
        let mut requests = vec![DWT_PCSR; count];
        requests.splice(middle.start..middle.start, others.into_iter().flatten());
        let words = run.client.words(&requests)?;
        let Some(mut words) = words.into_iter().collect::<Option<Vec<_>>>() else {
            return Ok(Batch::Deaf);
        };
        let others: Vec<_> = words.drain(middle).collect();
        let addresses: Vec<_> = words.into_iter().map(u32::from_le_bytes).collect();
        // OpenOCD gives zeros for what it could not read.
        if addresses.contains(&0) {
            return Ok(Batch::Deaf);
        }
        let mut is_asleep = false;
        if addresses.contains(&NO_ADDRESS) {
            match debug_registers::status(run.client)? {
                None => return Ok(Batch::Deaf),
                Some(CoreStatus::Halted) => return Ok(Batch::Halted),
                Some(status) => is_asleep = status == CoreStatus::Asleep,
            }
        }
        self.has_slept |= is_asleep;
        Ok(Batch::Sampled {
            addresses,
            // Secure code can hide its addresses too.
            sleeps: is_asleep || self.has_slept && !self.has_trustzone,
            context: self.contexts.as_ref().and_then(|it| it.parse(&others)),
        })
    }

    /// The samples share the time that the target `ran` since those before.
    fn take(
        &mut self,
        run: &mut Run,
        batch: Batch,
        ran: Duration,
        planned: Duration,
    ) -> Result<(), Fault> {
        let (is_timely, seconds) = (self.pace.note_run(ran, planned), ran.as_secs_f64());
        let (addresses, sleeps, context) = match batch {
            Batch::Sampled {
                addresses,
                sleeps,
                context,
            } => (addresses, sleeps, context),
            Batch::Halted => return self.bear(LONGEST_STOP, Fault::StoppedByItself),
            Batch::Deaf => {
                run.collector.skip(seconds);
                return self.bear(LONGEST_DEAFNESS, Fault::Deaf);
            }
        };
        self.unheard_since = None;
        if !is_timely {
            run.collector.skip(seconds);
            return Ok(());
        }
        let plain = Moment {
            core: self.core,
            ..Moment::default()
        };
        let moment = match self.contexts.as_mut().zip(context) {
            Some((contexts, context)) => Some(contexts.enter(context, run.client)?),
            None => None,
        };
        for &address in &addresses {
            let sample = run.collector.advance(seconds / addresses.len() as f64);
            let pc = run.collector.map.entry_at(address.into(), run.modules);
            let mut place = |moment: &Moment| {
                let mut steps = vec![pc];
                let owner = match address == NO_ADDRESS && sleeps {
                    true => Thread::of_idle_core(self.core),
                    false => self
                        .classifier
                        .owner(&mut steps, moment.clone(), run.modules),
                };
                (steps, owner)
            };
            let (steps, owner) = place(&plain);
            run.collector.add(&steps, owner, sample);
            if let Some((contexts, moment)) = self.contexts.as_mut().zip(moment.as_ref()) {
                let (steps, owner) = place(moment);
                contexts.named.add(&steps, owner, sample);
            }
        }
        let first = addresses
            .first()
            .map(|&it| run.collector.map.entry_at(it.into(), run.modules));
        run.collector
            .check_code(first.as_slice(), run.client, run.modules)?;
        run.collector.read_counters(run.client, false)
    }

    /// Fails with `fault` once no sample has come for too long.
    fn bear(&mut self, longest: Duration, fault: Fault) -> Result<(), Fault> {
        match self
            .unheard_since
            .get_or_insert_with(Instant::now)
            .elapsed()
            > longest
        {
            true => Err(fault),
            false => Ok(()),
        }
    }
}

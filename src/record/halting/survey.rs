//! What a halt reads of a kernel besides its running tasks: the waiting ones, and the stacks' marks.
//!
//! `missing-tasks` is a warning if the task lists were inconsistent at a fifth of the halts.

use std::iter;

use rustc_hash::FxHashMap;

use super::marks::{Marks, Scan};
use super::roster::{CoreSample, Entry, Inspector, Roster};
use crate::base::finding::{Finding, FindingCode, Severity};
use crate::base::wording::plural;
use crate::record::Settings;
use crate::record::kernel::Listing;
use crate::recording::{Sample, StackOwner, Wait};

/// The share of halts with broken lists from which the waiting times may mislead.
const WORTH_A_WARNING: f64 = 0.2;
/// A longer chain of tasks that wait for each other is taken for a deadlock.
const LONGEST_CHAIN: usize = 16;

pub(super) struct Survey {
    wants_waiting: bool,
    wants_marks: bool,
    roster: Roster,
    marks: Marks,
}

impl Survey {
    pub fn new(settings: &Settings) -> Self {
        Self {
            wants_waiting: settings.all_tasks,
            wants_marks: settings.stack_use,
            roster: Roster::default(),
            marks: Marks::default(),
        }
    }

    /// Whether it must know a core's task also during an interrupt.
    pub fn wants_every_task(&self) -> bool {
        self.wants_waiting
    }

    /// Whether the user has asked for marks, and some are yet to be read.
    pub fn lacks_marks(&self) -> bool {
        self.wants_marks && !self.marks.has_finished_a_pass()
    }

    /// Gives a sample like `sample` for each waiting task, if those are wanted.
    pub fn take(
        &mut self,
        cores: &[CoreSample],
        sample: Option<Sample>,
        is_last: bool,
        inspector: &mut Inspector,
    ) -> Vec<Sample> {
        // A long halt does an emulator no harm, so its marks are read unasked.
        let is_free = is_last && inspector.memory.client().is_qemu();
        let is_due = self.wants_marks && self.marks.is_between_passes() && self.marks.has_rested();
        let sample = sample.filter(|_| self.wants_waiting);
        let entries = match is_free || is_due || sample.is_some() {
            true => self.roster.take(cores, inspector),
            false => Vec::new(),
        };
        if is_free || is_due {
            self.marks.begin_pass(scans(&entries, inspector));
        }
        if is_free || is_due || !self.marks.is_between_passes() {
            (self.marks).read(&mut inspector.memory, &mut inspector.draft.recording);
        }
        sample.map_or(Vec::new(), |it| {
            waiting_samples(&entries, cores, it, inspector)
        })
    }

    pub fn findings(&self, listing: Listing) -> Vec<Finding> {
        let counts = &self.roster.counts;
        let broken = (counts.broken > 0).then(|| {
            let message = format!(
                "at {} of {}, the kernel's task lists were being changed or were damaged, so some \
                 waiting tasks lack those samples",
                counts.broken,
                plural(counts.halts, "halt"),
            );
            let is_often = counts.broken as f64 >= WORTH_A_WARNING * counts.halts as f64;
            Severity::warning_if(is_often).of(FindingCode::MissingTasks, message)
        });
        let partial = match listing {
            Listing::Partial(message) => {
                Some(Severity::Note.of(FindingCode::MissingTasks, message))
            }
            _ => None,
        };
        let unknown_port = (2 * counts.without_context > counts.unwound).then(|| {
            let message = "rgprof does not know how this port of the kernel saves registers, so \
                 it shows each waiting task's state and what it waits for, but not its stack";
            Severity::Warning.of(FindingCode::MissingTasks, message)
        });
        let all = [broken, partial, unknown_port].into_iter().flatten();
        all.filter(|_| self.wants_waiting).collect()
    }
}

/// The idle task is always ready, which says nothing.
fn waiting_samples(
    entries: &[&Entry],
    cores: &[CoreSample],
    sample: Sample,
    inspector: &mut Inspector,
) -> Vec<Sample> {
    let by_block: FxHashMap<_, _> = entries.iter().map(|&it| (it.status.block, it)).collect();
    let holder_of = |entry: &Entry| by_block.get(&entry.holder?).copied();
    // With several cores, a task waits behind none in particular.
    let core = cores
        .first()
        .filter(|_| inspector.tasks.kernel.facts().running.len() == 1);
    let runner = entries
        .iter()
        .find(|it| core.is_some_and(|core| core.thread == it.thread));
    let is_inverted = |entry: &Entry| {
        let chain = iter::successors(holder_of(entry), |it| holder_of(it));
        let last = chain.take(LONGEST_CHAIN).last();
        let urgencies = runner
            .and_then(|it| it.status.urgency)
            .zip(entry.status.urgency);
        last.is_some_and(|it| it.status.is_ready && it.stack.is_some())
            && urgencies.is_some_and(|(runner, own)| runner < own)
    };
    let waiting = entries.iter().filter(|it| !it.is_idle).filter_map(|entry| {
        let stack = entry.stack?;
        let wait = Wait {
            is_ready: entry.status.is_ready,
            object: entry.object.as_ref().map(|it| it.name.clone()),
            holder: holder_of(entry).map(|it| it.thread),
            behind: (core.map(|it| it.thread))
                .filter(|_| entry.status.is_ready || is_inverted(entry)),
        };
        Some(Sample {
            stack,
            thread: entry.thread,
            is_waiting: true,
            wait: Some(inspector.draft.wait(wait)),
            ..sample
        })
    });
    waiting.collect()
}

/// The stacks of the interrupts and of the living tasks. Without a list, any task may be living.
fn scans(entries: &[&Entry], inspector: &Inspector) -> Vec<Scan> {
    let facts = inspector.tasks.kernel.facts();
    let (paint, unpainted) = (facts.paint, facts.unpainted);
    let listed: FxHashMap<_, _> = entries.iter().map(|it| (it.thread, it.is_idle)).collect();
    let scans = inspector.depths.bounds().filter_map(|(owner, bounds)| {
        let scan = Scan {
            owner,
            start: bounds.start.next_multiple_of(4),
            bounds: bounds.clone(),
            paint,
            is_like_the_others: false,
        };
        Some(match owner {
            StackOwner::Core(core) => Scan {
                paint: facts
                    .interrupt_stacks
                    .get(usize::from(core))?
                    .paint
                    .unwrap_or(paint),
                ..scan
            },
            StackOwner::Thread(thread) if listed.is_empty() || listed.contains_key(&thread) => {
                Scan {
                    start: scan.start + unpainted,
                    // An idle task may run on the stack that the start-up code left it.
                    is_like_the_others: listed.get(&thread) == Some(&false),
                    ..scan
                }
            }
            StackOwner::Thread(_) => return None,
        })
    });
    scans.collect()
}

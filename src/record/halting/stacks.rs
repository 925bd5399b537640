//! Turns each halt into samples.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::owners::Owners;
use super::stack_memory::{StackMemory, StackTops};
use super::thread::Halted;
use super::walk::Walk;
use crate::base::finding::Finding;
use crate::modules::Modules;
use crate::record::Prepared;
use crate::record::fault::Fault;
use crate::record::memory::Chip;
use crate::record::remote::{Control, Description, Stop};
use crate::record::run::Run;
use crate::recording::{Sample, StackEntry};
use crate::states::{Cause, Moment, cause_in_registers, waiting};
use crate::unwind::{End, ShortStacks, Unwinder};

/// The libraries that one stack may be the first to pass through.
const MOST_NEW_MODULES: usize = 16;
/// A target that is found at a vector so often in a row is really there.
const MOST_PUT_OFF: usize = 8;

/// What was read of a stopped thread.
struct Reading {
    walk: Walk,
    end: End,
    /// For a board.
    cause: Option<Cause>,
    /// For a process.
    is_waiting: bool,
}

pub(super) struct StackReader {
    pub owners: Owners,
    unwinder: Unwinder,
    chip: Chip,
    description: Description,
    has_threads: bool,
    /// The chip's number for the first of the cores.
    first_core: u16,
    /// By core: the weights of the samples that were put off.
    put_off: FxHashMap<u16, Vec<f64>>,
    may_put_off: bool,
    tops: StackTops,
    short_stacks: ShortStacks,
}

impl StackReader {
    pub fn new(
        prepared: Prepared,
        description: Description,
        control: &mut dyn Control,
        run: &mut Run,
    ) -> Self {
        let Prepared {
            target,
            unwinder,
            classifier,
            tasks,
            main_stack,
        } = prepared;
        let chip = Chip {
            target,
            is_cortex_m: description.is_cortex_m(),
        };
        Self {
            owners: Owners::new(classifier, tasks, main_stack, chip, run),
            unwinder,
            chip,
            description,
            has_threads: control.has_threads(),
            first_core: control.as_board().map_or(0, |it| it.first_core()),
            put_off: FxHashMap::default(),
            may_put_off: true,
            tops: StackTops::default(),
            short_stacks: ShortStacks::default(),
        }
    }

    /// Each thread's stack stands for the `seconds` that the target ran before.
    pub fn take(&mut self, run: &mut Run, stops: &[Stop], seconds: f64) -> Result<(), Fault> {
        run.collector.map.drop_unloaded(run.client)?;
        let sample = run.collector.advance(seconds);
        let mut has_any = false;
        for (core, stop) in (0..).zip(stops) {
            let Some(reading) = self.unwind(run, stop)? else {
                continue;
            };
            has_any = true;
            let Some(weight) = self.weigh(run, core, seconds, &reading.walk.entries) else {
                continue;
            };
            let sample = Sample {
                weight,
                time: sample.time - (weight - seconds) / 2.0,
                is_waiting: reading.is_waiting,
                ..sample
            };
            let entries = if run.client.has_process() {
                self.owners.add_of_process(run, stop, &reading.walk, sample);
                reading.walk.entries
            } else {
                let moment = Moment {
                    core: self.first_core + core,
                    cause: reading.cause,
                    ends_at_handler: matches!(reading.end, End::NoRegister(_)),
                    ..Moment::default()
                };
                (self.owners).add_of_board(run, moment, &reading.walk, Sample { core, ..sample })?
            };
            if !reading.is_waiting {
                // What lies outside an interrupt is in no total, and so need not be whole.
                let is_short = entries.contains(&StackEntry::Unfinished)
                    && !entries.contains(&StackEntry::Interrupt);
                let end = if is_short { reading.end } else { End::Root };
                self.short_stacks.count(end, &entries, weight);
            }
            run.collector
                .check_code(&entries, run.client, run.modules)?;
        }
        run.collector.read_counters(run.client, false)?;
        has_any.then_some(()).ok_or(Fault::NoProgramCounter)
    }

    /// For a target that was at a vector in every halt, and so is really there.
    pub fn put_off_no_more(&mut self) {
        self.may_put_off = false;
    }

    /// As [`Owners::survey`].
    pub fn survey(&mut self, run: &mut Run, is_last: bool) -> Result<(), Fault> {
        (self.owners).survey(run, &mut self.unwinder, &mut self.tops, is_last)
    }

    pub fn findings(&self, modules: &Modules) -> Vec<Finding> {
        let short_stacks = self.short_stacks.finding(modules).into_iter();
        short_stacks.chain(self.owners.findings()).collect()
    }

    /// QEMU delivers a timer's overdue interrupt on its way to a stop, so on a busy host a third of
    /// all stops are at a vector. Their time goes to the core's next sample.
    fn weigh(&mut self, run: &Run, core: u16, weight: f64, entries: &[StackEntry]) -> Option<f64> {
        let weights = self.put_off.entry(core).or_default();
        weights.push(weight);
        let is_false = run.client.is_qemu() && self.unwinder.is_at_vector(entries, run.modules);
        (!is_false || !self.may_put_off || weights.len() > MOST_PUT_OFF)
            .then(|| weights.drain(..).sum())
    }

    /// `None` for a thread without registers: one that is ending, or a core that is switched off.
    fn unwind(&mut self, run: &mut Run, stop: &Stop) -> Result<Option<Reading>, Fault> {
        let (client, modules, map) = (&mut *run.client, &mut *run.modules, &mut run.collector.map);
        let (mut attempts, is_process) = (1..=MOST_NEW_MODULES, client.has_process());
        loop {
            let mut memory = self.chip.memory(client);
            let stack = StackMemory::new(&mut memory, &mut self.tops);
            let mut thread = Halted::new(stack, &self.description, stop, self.has_threads);
            let Some(pc) = thread.pc() else {
                drop(thread);
                return memory.finish().map(|()| None);
            };
            let unknown = RefCell::new(Vec::new());
            let locate = |running| {
                let found = map.locate(running);
                match found {
                    Some(_) => unknown.borrow_mut().clear(),
                    None => unknown.borrow_mut().push(running),
                }
                found
            };
            let (walk, end) = Walk::of(pc, &mut thread, &mut self.unwinder, modules, locate);
            let mut reading = Reading {
                end,
                cause: (!is_process)
                    .then(|| cause_in_registers(&mut thread, &walk.entries))
                    .flatten(),
                is_waiting: is_process
                    && waiting::is_blocked(&mut thread, pc, map.locate(pc), modules),
                walk,
            };
            drop(thread);
            memory.finish()?;
            let unknown = unknown.into_inner();
            if attempts.next().is_some() && map.learn(&unknown, client, modules)? {
                continue;
            }
            if reading.walk.entries == [StackEntry::Unfinished] {
                (reading.walk).add_innermost(StackEntry::Code(modules.address_of(pc)), None);
            }
            return Ok(Some(reading));
        }
    }
}

//! Turns each halt into samples.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::thread::{Halted, StackTops};
use crate::base::finding::Finding;
use crate::modules::Modules;
use crate::record::Prepared;
use crate::record::fault::Fault;
use crate::record::remote::{Control, Description, Stop};
use crate::record::run::Run;
use crate::recording::{Sample, StackEntry, Thread};
use crate::states::{Cause, Moment, cause_in_registers, waiting};
use crate::unwind::{End, ShortStacks};

/// The libraries that one stack may be the first to pass through.
const MOST_NEW_MODULES: usize = 16;
/// A target that is found at a vector so often in a row is really there.
const MOST_PUT_OFF: usize = 8;

/// What was read of a stopped thread besides its stack.
struct Reading {
    end: End,
    /// For a board.
    cause: Option<Cause>,
    /// For a process.
    is_waiting: bool,
}

pub(super) struct StackReader {
    prepared: Prepared,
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
    pub fn new(prepared: Prepared, description: Description, control: &mut dyn Control) -> Self {
        Self {
            prepared,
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
        let (mut steps, mut has_any) = (Vec::new(), false);
        for (core, stop) in (0..).zip(stops) {
            let Some(reading) = self.unwind(run, stop, &mut steps)? else {
                continue;
            };
            has_any = true;
            let Some(weight) = self.weigh(run, core, seconds, &steps) else {
                continue;
            };
            let sample = Sample {
                weight,
                time: sample.time - (weight - seconds) / 2.0,
                is_waiting: reading.is_waiting,
                ..sample
            };
            match run.client.has_process() {
                true => add_of_process(run, stop, &steps, sample),
                false => self.add_of_board(run, &reading, &mut steps, Sample { core, ..sample })?,
            }
            if !reading.is_waiting {
                // What lies outside an interrupt is in no total, and so need not be whole.
                let is_short = steps.contains(&StackEntry::Unfinished)
                    && !steps.contains(&StackEntry::Interrupt);
                let end = if is_short { reading.end } else { End::Root };
                self.short_stacks.count(end, &steps, weight);
            }
            run.collector.check_code(&steps, run.client, run.modules)?;
        }
        run.collector.read_counters(run.client, false)?;
        has_any.then_some(()).ok_or(Fault::NoProgramCounter)
    }

    /// For a target that was at a vector in every halt, and so is really there.
    pub fn put_off_no_more(&mut self) {
        self.may_put_off = false;
    }

    pub fn finding(&self, modules: &Modules) -> Option<Finding> {
        self.short_stacks.finding(modules)
    }

    fn add_of_board(
        &mut self,
        run: &mut Run,
        reading: &Reading,
        steps: &mut Vec<StackEntry>,
        sample: Sample,
    ) -> Result<(), Fault> {
        let mut moment = Moment {
            core: self.first_core + sample.core,
            cause: reading.cause,
            ends_at_handler: matches!(reading.end, End::NoRegister(_)),
            ..Moment::default()
        };
        // An interrupt's time is no task's, so the task is not read then, unless its kernel idles there.
        let is_interrupt = matches!(reading.cause, Some(Cause::Interrupt(_)));
        let tasks = self.prepared.tasks.as_mut();
        if let Some(tasks) = tasks.filter(|it| !is_interrupt || !it.has_idle_task()) {
            let core = tasks.core_of_kernel(moment.core, sample.core);
            moment.task = tasks.running(run.client, core, steps)?;
            moment.has_nothing_to_run = moment.task.is_none() && !tasks.has_idle_task();
        }
        let owner = self.prepared.classifier.owner(steps, moment, run.modules);
        let cores = &mut run.collector.draft.recording.cores;
        *cores = (sample.core + 1).max(*cores);
        run.collector.add(steps, owner, sample);
        Ok(())
    }

    /// QEMU delivers a timer's overdue interrupt on its way to a stop, so on a busy host a third of
    /// all stops are at a vector. Their time goes to the core's next sample.
    fn weigh(&mut self, run: &Run, core: u16, weight: f64, steps: &[StackEntry]) -> Option<f64> {
        let weights = self.put_off.entry(core).or_default();
        weights.push(weight);
        let is_false =
            run.client.is_qemu() && self.prepared.unwinder.is_at_vector(steps, run.modules);
        (!is_false || !self.may_put_off || weights.len() > MOST_PUT_OFF)
            .then(|| weights.drain(..).sum())
    }

    /// `None` for a thread without registers: one that is ending, or a core that is switched off.
    fn unwind(
        &mut self,
        run: &mut Run,
        stop: &Stop,
        steps: &mut Vec<StackEntry>,
    ) -> Result<Option<Reading>, Fault> {
        let (client, modules, map) = (&mut *run.client, &mut *run.modules, &mut run.collector.map);
        let (mut attempts, is_process) = (1..=MOST_NEW_MODULES, client.has_process());
        loop {
            let (description, order) = (&self.description, self.prepared.order);
            let tops = &mut self.tops;
            let mut thread = Halted::new(client, description, order, stop, self.has_threads, tops);
            let Some(pc) = thread.pc() else {
                return thread.finish().map(|()| None);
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
            let end = (self.prepared.unwinder).unwind(pc, &mut thread, modules, locate, steps);
            let reading = Reading {
                end,
                cause: (!is_process)
                    .then(|| cause_in_registers(&mut thread, steps))
                    .flatten(),
                is_waiting: is_process
                    && waiting::is_blocked(&mut thread, pc, map.locate(pc), modules),
            };
            thread.finish()?;
            let unknown = unknown.into_inner();
            if attempts.next().is_some() && map.learn(&unknown, client, modules)? {
                continue;
            }
            if steps[..] == [StackEntry::Unfinished] {
                steps.insert(0, StackEntry::Code(modules.address_of(pc)));
            }
            return Ok(Some(reading));
        }
    }
}

/// A thread is named some time after it starts, so it is known by its id, and its last name holds.
fn add_of_process(run: &mut Run, stop: &Stop, steps: &[StackEntry], sample: Sample) {
    let id = stop.thread.map(|thread| thread.number);
    let thread = Thread {
        name: format!("thread {}", id.unwrap_or(1)),
        id,
        ..Thread::default()
    };
    let place = run.collector.add(steps, thread, sample);
    if let Some((place, name)) = place.zip(stop.name.as_ref().filter(|name| !name.is_empty())) {
        run.collector.draft.recording.threads[place]
            .name
            .clone_from(name);
    }
}

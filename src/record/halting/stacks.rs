//! Turns each halt into samples.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::depths::Depths;
use super::roster::{CoreSample, Inspector};
use super::stack_memory::{StackMemory, StackTops};
use super::survey::Survey;
use super::thread::Halted;
use super::walk::Walk;
use crate::base::finding::Finding;
use crate::base::state::State;
use crate::modules::Modules;
use crate::record::Prepared;
use crate::record::fault::Fault;
use crate::record::kernel::StackBounds;
use crate::record::memory::Memory;
use crate::record::remote::{Control, Description, Stop};
use crate::record::run::Run;
use crate::record::tasks::Task;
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
    depths: Depths,
    /// `None` without a kernel.
    survey: Option<Survey>,
    /// What this halt has found on the cores of a board, and the first one's sample.
    cores: Vec<CoreSample>,
    first_sample: Option<Sample>,
}

impl StackReader {
    pub fn new(
        prepared: Prepared,
        description: Description,
        control: &mut dyn Control,
        run: &mut Run,
    ) -> Self {
        // A kernel's simulator is a process like any other.
        let has_kernel = prepared.tasks.is_some() && !run.client.has_process();
        Self {
            depths: Depths::new(&prepared.interrupt_stacks, &mut run.collector.draft),
            survey: has_kernel.then(|| Survey::new(run.settings)),
            cores: Vec::new(),
            first_sample: None,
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
                true => self.add_of_process(run, stop, &steps, sample),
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

    /// Reads what else is wanted of a kernel. This comes last in every halt.
    pub fn survey(&mut self, run: &mut Run, is_last: bool) -> Result<(), Fault> {
        let (cores, sample) = (std::mem::take(&mut self.cores), self.first_sample.take());
        let Some((survey, tasks)) = self.survey.as_mut().zip(self.prepared.tasks.as_mut()) else {
            return Ok(());
        };
        let mut inspector = Inspector {
            memory: Memory::new(
                run.client,
                self.prepared.target,
                self.description.is_cortex_m(),
            ),
            tasks,
            unwinder: &mut self.prepared.unwinder,
            tops: &mut self.tops,
            depths: &mut self.depths,
            draft: &mut run.collector.draft,
            map: &run.collector.map,
            modules: run.modules,
        };
        let waiting = survey.take(&cores, sample, is_last, &mut inspector);
        inspector.memory.finish()?;
        waiting
            .into_iter()
            .for_each(|it| run.collector.add_waiting(it));
        Ok(())
    }

    /// Whether the user has asked for the kernel's marks, and some are yet to be read.
    pub fn lacks_marks(&self) -> bool {
        self.survey.as_ref().is_some_and(Survey::lacks_marks)
    }

    pub fn findings(&self, modules: &Modules) -> Vec<Finding> {
        let kernel = self.survey.as_ref().zip(self.prepared.tasks.as_ref());
        let of_kernel = kernel.map(|(survey, tasks)| survey.findings(tasks.kernel.facts().listing));
        let short_stacks = self.short_stacks.finding(modules);
        short_stacks
            .into_iter()
            .chain(of_kernel.unwrap_or_default())
            .collect()
    }

    /// The stack that was unwound last, which has these `steps`.
    fn walk(&self, steps: &[StackEntry]) -> Walk {
        let mut extents = self.prepared.unwinder.extents().to_vec();
        extents.resize(steps.len(), None);
        Walk {
            steps: steps.to_vec(),
            extents,
        }
    }

    /// A thread is named some time after it starts, so it is known by its id, and its last name holds.
    fn add_of_process(&mut self, run: &mut Run, stop: &Stop, steps: &[StackEntry], sample: Sample) {
        let id = stop.thread.map(|thread| thread.number);
        let thread = Thread {
            name: format!("thread {}", id.unwrap_or(1)),
            id,
            ..Thread::default()
        };
        let owner = Some((&thread, &StackBounds::Unknown));
        self.depths
            .note(&self.walk(steps), owner, &mut run.collector.draft);
        let place = run.collector.add(steps, thread, sample);
        if let Some((place, name)) = place.zip(stop.name.as_ref().filter(|name| !name.is_empty())) {
            run.collector.draft.recording.threads[place as usize]
                .name
                .clone_from(name);
        }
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
        let task = self.task(run, &mut moment, sample.core, steps)?;
        let (walk, core) = (self.walk(steps), Thread::of_core(moment.core));
        let of_core = (self.prepared.tasks.is_none()).then_some((&core, &StackBounds::Unknown));
        let whose = task.as_ref().map(|it| (&it.thread, &it.stack)).or(of_core);
        self.depths.note(&walk, whose, &mut run.collector.draft);

        let owner = self.prepared.classifier.owner(steps, moment, run.modules);
        let is_interrupt = owner.state == State::Interrupt;
        let cores = &mut run.collector.draft.recording.cores;
        *cores = (sample.core + 1).max(*cores);
        if let Some(thread) = run.collector.add(steps, owner, sample) {
            self.first_sample.get_or_insert(sample);
            self.cores.push(CoreSample {
                task,
                thread,
                interrupted: is_interrupt.then(|| walk.interrupted().unwrap_or_else(Walk::unknown)),
            });
        }
        Ok(())
    }

    /// Reads the task of the server's core at `position`, and notes it in `moment`.
    fn task(
        &mut self,
        run: &mut Run,
        moment: &mut Moment,
        position: u16,
        steps: &[StackEntry],
    ) -> Result<Option<Task>, Fault> {
        // An interrupt's time is no task's, so that read is saved, unless the kernel idles there.
        let is_needed = !matches!(moment.cause, Some(Cause::Interrupt(_)))
            || self.survey.as_ref().is_some_and(Survey::wants_every_task);
        let tasks = self.prepared.tasks.as_mut();
        let Some(tasks) = tasks.filter(|it| is_needed || !it.has_idle_task()) else {
            return Ok(None);
        };
        let mut memory = Memory::new(
            run.client,
            self.prepared.target,
            self.description.is_cortex_m(),
        );
        let block =
            (tasks.address_of_current(moment.core, position)).and_then(|it| memory.word(it));
        let task = tasks.running(block.unwrap_or(0), steps, &mut memory);
        moment.task = task.as_ref().map(|it| it.thread.clone());
        moment.has_nothing_to_run = task.is_none() && !tasks.has_idle_task();
        memory.finish().map(|()| task)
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
            let mut memory =
                Memory::new(client, self.prepared.target, self.description.is_cortex_m());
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
            let end = (self.prepared.unwinder).unwind(pc, &mut thread, modules, locate, steps);
            let reading = Reading {
                end,
                cause: (!is_process)
                    .then(|| cause_in_registers(&mut thread, steps))
                    .flatten(),
                is_waiting: is_process
                    && waiting::is_blocked(&mut thread, pc, map.locate(pc), modules),
            };
            drop(thread);
            memory.finish()?;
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

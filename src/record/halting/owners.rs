//! Gives each stack of a halt to the thread, task or handler whose it is.

use super::depths::Depths;
use super::roster::{CoreSample, Inspector};
use super::stack_memory::StackTops;
use super::survey::Survey;
use super::walk::Walk;
use crate::base::finding::Finding;
use crate::base::state::State;
use crate::record::fault::Fault;
use crate::record::kernel::{InterruptStack, StackBounds};
use crate::record::memory::Chip;
use crate::record::remote::Stop;
use crate::record::run::Run;
use crate::record::tasks::{Task, Tasks};
use crate::recording::{Sample, StackEntry, Thread};
use crate::states::{Cause, Classifier, Moment};
use crate::unwind::Unwinder;

pub(super) struct Owners {
    classifier: Classifier,
    chip: Chip,
    depths: Depths,
    kernel: Option<(Tasks, Survey)>,
    /// What this halt has found on the cores of a board, and the first one's sample.
    cores: Vec<CoreSample>,
    first_sample: Option<Sample>,
}

impl Owners {
    pub fn new(
        classifier: Classifier,
        tasks: Option<Tasks>,
        main_stack: Option<InterruptStack>,
        chip: Chip,
        run: &mut Run,
    ) -> Self {
        // A kernel's simulator is a process like any other.
        let tasks = tasks.filter(|_| !run.client.has_process());
        let interrupt_stacks = match &tasks {
            Some(tasks) => &tasks.kernel.facts().interrupt_stacks,
            None => main_stack.as_slice(),
        };
        Self {
            classifier,
            chip,
            depths: Depths::new(interrupt_stacks, &mut run.collector.draft),
            kernel: tasks.map(|it| (it, Survey::new(run.settings))),
            cores: Vec::new(),
            first_sample: None,
        }
    }

    /// A thread is named some time after it starts, so it is known by its id, and its last name holds.
    pub fn add_of_process(&mut self, run: &mut Run, stop: &Stop, walk: &Walk, sample: Sample) {
        let id = stop.thread.map(|thread| thread.number);
        let thread = Thread {
            name: format!("thread {}", id.unwrap_or(1)),
            id,
            ..Thread::default()
        };
        let collector = &mut *run.collector;
        let whose = Some((&thread, &StackBounds::Unknown));
        self.depths.note(walk, whose, &mut collector.draft);
        let place = collector.add(&walk.entries, thread, sample);
        if let Some((place, name)) = place.zip(stop.name.clone().filter(|name| !name.is_empty())) {
            collector.draft.recording.threads[place as usize].name = name;
        }
    }

    /// Gives the stack as it was added, with its interrupt marked.
    pub fn add_of_board(
        &mut self,
        run: &mut Run,
        mut moment: Moment,
        walk: &Walk,
        sample: Sample,
    ) -> Result<Vec<StackEntry>, Fault> {
        let task = self.task(run, &mut moment, sample.core, &walk.entries)?;
        let core = Thread::of_core(moment.core);
        let of_core = (self.kernel.is_none()).then_some((&core, &StackBounds::Unknown));
        let whose = task.as_ref().map(|it| (&it.thread, &it.stack)).or(of_core);
        self.depths.note(walk, whose, &mut run.collector.draft);

        let mut entries = walk.entries.clone();
        let owner = self.classifier.owner(&mut entries, moment, run.modules);
        let is_interrupt = owner.state == State::Interrupt;
        let cores = &mut run.collector.draft.recording.cores;
        *cores = (sample.core + 1).max(*cores);
        if sample.core == 0 {
            self.first_sample = Some(sample);
        }
        let thread = run.collector.add(&entries, owner, sample);
        self.cores.extend(thread.map(|thread| CoreSample {
            task,
            thread,
            interrupted: is_interrupt.then(|| walk.interrupted().unwrap_or_else(Walk::unknown)),
        }));
        Ok(entries)
    }

    /// Reads what else is wanted of a kernel. This comes last in every halt.
    pub fn survey(
        &mut self,
        run: &mut Run,
        unwinder: &mut Unwinder,
        tops: &mut StackTops,
        is_last: bool,
    ) -> Result<(), Fault> {
        let (cores, sample) = (std::mem::take(&mut self.cores), self.first_sample.take());
        let Some((tasks, survey)) = &mut self.kernel else {
            return Ok(());
        };
        let mut inspector = Inspector {
            memory: self.chip.memory(run.client),
            tasks,
            unwinder,
            tops,
            depths: &mut self.depths,
            draft: &mut run.collector.draft,
            map: &run.collector.map,
            modules: run.modules,
        };
        let waiting = survey.take(&cores, sample, is_last, &mut inspector);
        inspector.memory.finish()?;
        for sample in waiting {
            run.collector.add_waiting(sample);
        }
        Ok(())
    }

    /// Whether the user has asked for the kernel's marks, and some are yet to be read.
    pub fn lacks_marks(&self) -> bool {
        (self.kernel.as_ref()).is_some_and(|(_, survey)| survey.lacks_marks())
    }

    pub fn findings(&self) -> Vec<Finding> {
        let kernel = self.kernel.as_ref();
        kernel.map_or(Vec::new(), |(tasks, survey)| {
            survey.findings(tasks.kernel.facts().listing)
        })
    }

    /// Reads the task of the server's core at `position`, and notes it in `moment`.
    fn task(
        &mut self,
        run: &mut Run,
        moment: &mut Moment,
        position: u16,
        entries: &[StackEntry],
    ) -> Result<Option<Task>, Fault> {
        let Some((tasks, survey)) = &mut self.kernel else {
            return Ok(None);
        };
        // An interrupt's time is no task's, so that read is saved, unless the kernel idles there.
        let is_interrupt = matches!(moment.cause, Some(Cause::Interrupt(_)));
        if is_interrupt && tasks.has_idle_task() && !survey.wants_every_task() {
            return Ok(None);
        }
        let mut memory = self.chip.memory(run.client);
        let current = tasks.address_of_current(moment.core, position);
        let block = current.and_then(|it| memory.word(it)).unwrap_or(0);
        let task = tasks.running(block, entries, &mut memory);
        moment.task = task.as_ref().map(|it| it.thread.clone());
        moment.has_nothing_to_run = task.is_none() && !tasks.has_idle_task();
        memory.finish().map(|()| task)
    }
}

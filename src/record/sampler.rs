//! Turns each halt into samples.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::Keeper;
use super::fault::Fault;
use super::halted::{Halted, StackTops};
use super::image_check::ImageCheck;
use super::map::Map;
use super::remote::{Client, Description, Stop};
use super::tasks::Tasks;
use super::work::{Counter, WorkMeter};
use crate::base::target::Target;
use crate::base::unit::Unit;
use crate::modules::{Address, ModuleId, Modules};
use crate::recording::save::RecordingPart;
use crate::recording::{Measure, Recording, Sample, StackEntry, Thread, ThreadNumbers, file};
use crate::states::{Cause, Classifier, Moment, cause_in_registers, waiting};
use crate::unwind::{End, ShortStacks, Unwinder};

/// The libraries that one stack may be the first to pass through.
const MOST_NEW_MODULES: usize = 16;
/// A target that is found at a vector so often in a row is really there.
const MOST_PUT_OFF: usize = 8;

/// What is worked out from the main image alone.
pub(super) struct Prepared {
    target: Target,
    unwinder: Unwinder,
    classifier: Classifier,
    tasks: Option<Tasks>,
    work: Option<WorkMeter>,
}

/// What was read of a stopped thread besides its stack.
struct Reading {
    end: End,
    /// For a board.
    cause: Option<Cause>,
    /// For a process.
    is_waiting: bool,
}

pub(super) struct Sampler {
    prepared: Prepared,
    description: Description,
    has_threads: bool,
    is_qemu: bool,
    /// By core: the weights of the samples that were put off.
    put_off: FxHashMap<u16, Vec<f64>>,
    map: Map,
    tops: StackTops,
    threads: ThreadNumbers,
    check: ImageCheck,
    short_stacks: ShortStacks,
    /// The seconds at each program counter.
    own_times: FxHashMap<Address, f64>,
    samples: u64,
    recording: Recording,
    /// The samples that the journal does not have yet.
    unsaved: Vec<Sample>,
    has_wrong_image: bool,
}

impl Prepared {
    pub fn new(modules: &Modules, counter: Option<Counter>) -> Option<Self> {
        let image = modules.main_image()?;
        let mut classifier = Classifier::new(modules);
        classifier.prepare(modules);
        let mut unwinder = Unwinder::new(image.machine(), image.target().order);
        unwinder.prepare(ModuleId::MAIN, image);
        Some(Self {
            target: image.target(),
            unwinder,
            classifier,
            tasks: Tasks::of(image),
            work: counter.map(WorkMeter::new),
        })
    }
}

impl Sampler {
    pub fn new(
        mut prepared: Prepared,
        client: &mut Client,
        has_threads: bool,
        modules: &Modules,
    ) -> Result<Self, Fault> {
        let image = modules.main_image().ok_or(Fault::NoProgramCounter)?;
        // A kernel's simulator runs as a process, at an address of the host's choosing.
        prepared.tasks.take_if(|_| client.has_process());
        Ok(Self {
            description: Description::read(client, image)?,
            map: Map::new(client, modules, prepared.target)?,
            prepared,
            has_threads,
            is_qemu: client.is_qemu()?,
            put_off: FxHashMap::default(),
            tops: StackTops::default(),
            threads: ThreadNumbers::default(),
            check: ImageCheck::default(),
            short_stacks: ShortStacks::default(),
            own_times: FxHashMap::default(),
            samples: 0,
            recording: Recording {
                origin: file::RECORDER.to_owned(),
                measure: Measure::TargetTime,
                unit: Unit::Seconds,
                ..Recording::default()
            },
            unsaved: Vec::new(),
            has_wrong_image: false,
        })
    }

    pub fn samples(&self) -> u64 {
        self.samples
    }

    pub fn own_times(&self) -> &FxHashMap<Address, f64> {
        &self.own_times
    }

    /// Each thread's stack stands for the `weight` seconds that the target ran before `time`.
    pub fn take(
        &mut self,
        client: &mut Client,
        stops: &[Stop],
        modules: &mut Modules,
        weight: f64,
        time: f64,
    ) -> Result<(), Fault> {
        self.map.drop_unloaded(client)?;
        let mut steps = Vec::new();
        let mut has_any = false;
        for (core, stop) in (0..).zip(stops) {
            let Some(reading) = self.unwind(client, stop, modules, &mut steps)? else {
                continue;
            };
            has_any = true;
            let Some(weight) = self.weigh(core, weight, &steps, modules) else {
                continue;
            };
            let Reading {
                end,
                cause,
                is_waiting,
            } = reading;
            let (thread, core) = match client.has_process() {
                true => (self.thread_of_process(stop), 0),
                false => {
                    let moment = Moment {
                        core,
                        cause,
                        ends_at_handler: matches!(end, End::NoRegister(_)),
                        ..Moment::default()
                    };
                    (
                        self.thread_of_board(client, moment, &mut steps, modules)?,
                        core,
                    )
                }
            };
            if let (Some(&StackEntry::Code(pc)), false) = (steps.first(), is_waiting) {
                // What lies outside an interrupt is in no total, and so need not be whole.
                let is_short = steps.contains(&StackEntry::Unfinished)
                    && !steps.contains(&StackEntry::Interrupt);
                self.short_stacks
                    .count(if is_short { end } else { End::Root }, &steps, weight);
                *self.own_times.entry(pc).or_default() += weight;
            }
            if let Some(stack) = self.recording.stacks.add(steps.iter().rev().copied()) {
                self.samples += 1;
                let sample = Sample {
                    stack,
                    thread,
                    core,
                    is_waiting,
                    count: 1,
                    weight,
                    time: time - weight / 2.0,
                };
                self.recording.add(sample);
                self.unsaved.push(sample);
            }
            self.check.look_at(&steps, client, &self.map, modules)?;
        }
        self.recording.length = time;
        self.read_work(client, false)?;
        match has_any {
            true => Ok(()),
            false => Err(Fault::NoProgramCounter),
        }
    }

    /// A thread is named some time after it starts, so it is known by its id, and its last name holds.
    fn thread_of_process(&mut self, stop: &Stop) -> u32 {
        let id = stop.thread.map(|thread| thread.number);
        let thread = Thread {
            name: format!("thread {}", id.unwrap_or(1)),
            id,
            ..Thread::default()
        };
        let threads = &mut self.recording.threads;
        let number = self.threads.number(thread, threads);
        if let Some(name) = stop.name.as_ref().filter(|name| !name.is_empty()) {
            threads[number as usize].name.clone_from(name);
        }
        number
    }

    fn thread_of_board(
        &mut self,
        client: &mut Client,
        mut moment: Moment,
        steps: &mut Vec<StackEntry>,
        modules: &Modules,
    ) -> Result<u32, Fault> {
        self.recording.cores = self.recording.cores.max(moment.core + 1);
        if let Some(tasks) = &mut self.prepared.tasks {
            moment.task = tasks.running(client, moment.core.into(), steps)?;
            moment.has_nothing_to_run = moment.task.is_none() && !tasks.has_idle_task();
        }
        let owner = self.prepared.classifier.owner(steps, moment, modules);
        Ok(self.threads.number(owner, &mut self.recording.threads))
    }

    /// Reads the counter of `--work` if that is due, or in any case if this halt `is_last`.
    fn read_work(&mut self, client: &mut Client, is_last: bool) -> Result<(), Fault> {
        if let Some(meter) = &mut self.prepared.work {
            meter.read(client, &self.map, self.recording.length, is_last)?;
            self.recording.work = Some(meter.work());
        }
        Ok(())
    }

    /// QEMU delivers a timer's overdue interrupt on its way to a stop, so on a busy host a third of
    /// all stops are at a vector. Their time goes to the core's next sample.
    fn weigh(
        &mut self,
        core: u16,
        weight: f64,
        steps: &[StackEntry],
        modules: &Modules,
    ) -> Option<f64> {
        let weights = self.put_off.entry(core).or_default();
        weights.push(weight);
        let is_false = self.is_qemu && self.prepared.unwinder.is_at_vector(steps, modules);
        (!is_false || weights.len() > MOST_PUT_OFF).then(|| weights.drain(..).sum())
    }

    /// `None` for a thread without registers: one that is ending, or a core that is switched off.
    fn unwind(
        &mut self,
        client: &mut Client,
        stop: &Stop,
        modules: &mut Modules,
        steps: &mut Vec<StackEntry>,
    ) -> Result<Option<Reading>, Fault> {
        let (mut attempts, is_process) = (1..=MOST_NEW_MODULES, client.has_process());
        loop {
            let (description, order) = (&self.description, self.prepared.target.order);
            let tops = &mut self.tops;
            let mut thread = Halted::new(client, description, order, stop, self.has_threads, tops);
            let Some(pc) = thread.pc() else {
                return thread.finish().map(|()| None);
            };
            let unknown = RefCell::new(Vec::new());
            let locate = |running| {
                let found = self.map.locate(running);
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
                    && waiting::is_blocked(&mut thread, pc, self.map.locate(pc), modules),
            };
            thread.finish()?;
            let unknown = unknown.into_inner();
            if attempts.next().is_some() && self.map.learn(&unknown, client, modules)? {
                continue;
            }
            if steps[..] == [StackEntry::Unfinished] {
                steps.insert(0, StackEntry::Code(modules.address_of(pc)));
            }
            return Ok(Some(reading));
        }
    }

    /// Hands `keep` what is new since the last call.
    pub fn save_part(&mut self, modules: &Modules, keep: &mut Keeper<'_>) {
        let is_news = !self.has_wrong_image && self.check.refuses(&self.map, modules);
        let refusal = is_news
            .then(|| self.check.finding(&self.map, modules))
            .flatten();
        self.has_wrong_image |= is_news;
        let part = RecordingPart {
            recording: &self.recording,
            samples: &self.unsaved,
            findings: refusal.as_slice(),
        };
        keep(&part, modules);
        self.unsaved.clear();
    }

    /// Whether a part has shown that the main image is another build.
    pub fn has_wrong_image(&self) -> bool {
        self.has_wrong_image
    }

    /// While the target is halted for the last time.
    pub fn take_last_look(&mut self, client: &mut Client, modules: &Modules) -> Result<(), Fault> {
        self.read_work(client, true)?;
        self.check.look_widely(None, client, &self.map, modules)
    }

    pub fn finish(self, modules: &Modules) -> Recording {
        let mut recording = self.recording;
        // With the wrong image, that is the cause of any short stacks.
        let finding =
            (self.check.finding(&self.map, modules)).or(self.short_stacks.finding(modules));
        recording.findings.extend(finding);
        recording
            .findings
            .extend(self.prepared.work.and_then(|it| it.finding()));
        recording.findings.extend(recording.unnamed_time(modules));
        recording
    }
}

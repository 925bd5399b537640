//! A profile's samples, with what their labels say.

use prost::Message;
use rustc_hash::FxHashMap;

use super::fields::Fields;
use super::values::Columns;
use super::{SAMPLE, Tables};
use crate::base::contents;
use crate::base::state::State;
use crate::import::check_size;
use crate::import::fault::Fault;
use crate::recording::{
    DeepestSample, Recording, Sample, StackEntry, StackId, StackOwner, StackUse, Thread,
    ThreadNumbers, WaitId, file, proto,
};

const MOST_THREADS: usize = 1 << 20;
const MOST_REMEMBERED: usize = 4096;

pub(super) struct SampleReader {
    pub tables: Tables,
    pub columns: Columns,
    /// By the id of the location.
    pub steps: FxHashMap<u64, StackEntry>,
    /// How many samples a recording of ours has.
    pub promised: Option<u64>,
    /// Whether we wrote the file. Another tool's labels may mean anything.
    pub is_ours: bool,
    pub threads: ThreadNumbers,
    /// By their locations. Most samples repeat one of these, and need no search for each frame.
    pub first_stacks: FxHashMap<Vec<u64>, StackId>,
    pub recording: Recording,
}

impl SampleReader {
    pub fn read(&mut self, stored: &[u8]) -> Result<(), Fault> {
        let mut fields = Fields::new(contents::stream(stored));
        let (mut sample, mut count) = (proto::Sample::default(), 0);
        while let Some(number) = fields.next()? {
            if let (SAMPLE, Some(bytes)) = (number, fields.contents()) {
                sample.clear();
                (sample.merge(bytes)).map_err(|error| Fault::damaged(fields.offset, error))?;
                self.add(&sample, fields.offset)?;
                count += 1;
            }
        }
        match self.promised {
            Some(promised) if count < promised => Err(Fault::cut(fields.offset)),
            _ => Ok(()),
        }
    }

    fn add(&mut self, sample: &proto::Sample, offset: u64) -> Result<(), Fault> {
        let damaged = |what| Fault::damaged(offset, what);
        let values = self.columns.read(&sample.value);
        let (count, weight) = values.ok_or_else(|| damaged("a sample lacks a value"))?;
        if weight < 0.0 {
            let cause = "has negative values, as the difference of two profiles does";
            return Err(Fault::Unusable(cause.into(), "compare the two with --diff"));
        } else if count == 0 && weight == 0.0 {
            return Ok(());
        }
        let stack = self
            .stack(&sample.location_id)
            .ok_or_else(|| damaged("a sample names a location that the file lacks"))?;
        let own_label = |key| self.label(sample, &[key]).filter(|_| self.is_ours);
        let state = own_label(file::STATE).and_then(|it| self.tables.text(it.text).parse().ok());
        let cores = own_label(file::CORE_NUMBER).and_then(|it| u16::try_from(it.number).ok());
        let wait = own_label(file::WAIT_NUMBER).and_then(|it| usize::try_from(it.number).ok());
        let wait = wait.filter(|it| (1..=self.recording.waits.len()).contains(it));
        let (state, cores) = (state.unwrap_or_default(), cores.unwrap_or(0));
        self.recording.cores = self.recording.cores.max(cores);
        let thread =
            (self.thread(sample, state)).ok_or_else(|| damaged("a sample's thread is unknown"))?;
        let time = self.promised.and(self.label(sample, &[file::TIME]));
        let time = time.map_or(0.0, |label| label.number.max(0) as f64 / 1e9);
        self.recording.add(Sample {
            stack,
            thread,
            core: cores.saturating_sub(1),
            is_waiting: state == State::Waiting,
            wait: wait.map(|it| WaitId::at(it - 1)),
            count,
            weight,
            time,
        });
        check_size(&self.recording)
    }

    /// What names a thread or a location that the file lacks is left out, as in a file that was cut.
    pub fn add_stack_use(&mut self, stored: file::StoredStackUse) {
        let owner = match stored.thread {
            Some(thread) if thread as usize >= self.recording.threads.len() => return,
            Some(thread) => StackOwner::Thread(thread),
            None => StackOwner::Core(stored.core as u16),
        };
        let sampled = (stored.sampled).filter(|_| stored.frames.len() == stored.locations.len());
        let deepest = sampled.and_then(|bytes| {
            Some(DeepestSample {
                bytes,
                stack: self.stack(&stored.locations)?,
                frames: stored.frames,
            })
        });
        let used = StackUse {
            size: stored.size,
            marked: stored.marked,
            deepest,
        };
        self.recording.stack_use.insert(owner, used);
    }

    /// `locations` has the innermost first. `None` if the file lacks one of them.
    fn stack(&mut self, locations: &[u64]) -> Option<StackId> {
        if let Some(&stack) = self.first_stacks.get(locations) {
            return Some(stack);
        }
        if !locations.iter().all(|id| self.steps.contains_key(id)) {
            return None;
        }
        let steps = locations.iter().rev().map(|id| self.steps[id]);
        let steps = steps.chain(locations.is_empty().then_some(StackEntry::Unfinished));
        let stack = self.recording.stacks.add(steps)?;
        if self.first_stacks.len() < MOST_REMEMBERED {
            self.first_stacks.insert(locations.to_vec(), stack);
        }
        Some(stack)
    }

    fn thread(&mut self, sample: &proto::Sample, state: State) -> Option<u32> {
        if self.promised.is_some() {
            let number = self.label(sample, &[file::THREAD_NUMBER])?.number;
            let index = u32::try_from(number).ok()?.checked_sub(1)?;
            return self.recording.threads.get(index as usize).map(|_| index);
        }
        let text = |keys| Some(self.tables.text(self.label(sample, keys)?.text).to_owned());
        let number = |keys| {
            let label = self.label(sample, keys)?;
            let spelled = self.tables.text(label.text).parse().ok();
            spelled.or(label.number.try_into().ok())
        };
        let process = text(&["process", "comm"]).unwrap_or_default();
        let thread = Thread {
            name: text(&[file::THREAD, "thread_name", "thread name"]).unwrap_or_default(),
            id: number(&["tid", "thread_id", "thread id"]),
            process: number(&["pid"]).map(|id| (process, id)),
            state: match state {
                State::Waiting => State::Running,
                on_core => on_core,
            },
        };
        let all = &mut self.recording.threads;
        let index = self.threads.number(thread, all);
        (all.len() <= MOST_THREADS).then_some(index)
    }

    fn label(&self, sample: &proto::Sample, keys: &[&str]) -> Option<proto::Label> {
        let mut labels = sample.label.iter().copied();
        labels.find(|label| keys.contains(&self.tables.text(label.key)))
    }
}

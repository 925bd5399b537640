//! A profile's samples, with what their labels say.

use prost::Message;
use rustc_hash::FxHashMap;

use super::fields::Fields;
use super::places::LocationEntry;
use super::values::Columns;
use super::{SAMPLE, TEXT_BYTE, Tables};
use crate::base::state::State;
use crate::import::budget::{Budget, ENTRY};
use crate::import::fault::Fault;
use crate::recording::{
    DeepestSample, Recording, Sample, StackEntry, StackId, StackOwner, StackUse, Thread,
    ThreadNumbers, WaitId, file, proto,
};

/// Of one stack in another tool's file, with inlined frames. Some views spell a whole stack out.
const DEEPEST: usize = 250_000;
const MOST_REMEMBERED: usize = 4096;
const DEEPEST_REMEMBERED: usize = 1024;
/// The digits of the largest 64-bit number.
const LONGEST_NUMBER: usize = 20;

/// What a sample's labels say of its thread. Names are indices of strings, and 0 is the empty one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct ThreadLabels {
    name: i64,
    id: Option<u64>,
    process_name: i64,
    process_id: Option<u64>,
    state: State,
}

pub(super) struct SampleReader {
    pub tables: Tables,
    pub columns: Columns,
    /// By the id of the location.
    pub entries: FxHashMap<u64, LocationEntry>,
    /// How many samples a recording of ours has.
    pub promised: Option<u64>,
    pub budget: Budget,
    pub threads: ThreadNumbers,
    pub labelled_threads: FxHashMap<ThreadLabels, u32>,
    /// By their locations. Most samples repeat one of these, and need no search for each frame.
    pub first_stacks: FxHashMap<Vec<u64>, StackId>,
    pub recording: Recording,
}

impl SampleReader {
    pub fn read(&mut self, stored: &[u8]) -> Result<(), Fault> {
        let mut fields = Fields::new(stored);
        let (mut sample, mut count) = (proto::Sample::default(), 0);
        while let Some(number) = fields.next(&self.budget)? {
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
            .stack(&sample.location_id)?
            .ok_or_else(|| damaged("a sample names a location that the file lacks"))?;
        let own_label = |key| self.label(sample, &[key]).filter(|_| self.tables.is_ours);
        let state = own_label(file::STATE).and_then(|it| self.tables.text(it.text).parse().ok());
        let cores = own_label(file::CORE_NUMBER).and_then(|it| u16::try_from(it.number).ok());
        let wait = own_label(file::WAIT_NUMBER).and_then(|it| usize::try_from(it.number).ok());
        let wait = wait.filter(|it| (1..=self.recording.waits.len()).contains(it));
        let (state, cores) = (state.unwrap_or_default(), cores.unwrap_or(0));
        self.recording.cores = self.recording.cores.max(cores);
        let thread = match self.promised {
            Some(_) => (self.listed_thread(sample))
                .ok_or_else(|| damaged("a sample's thread is unknown"))?,
            None => self.labelled_thread(sample, state)?,
        };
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
        Ok(())
    }

    /// What names a thread or a location that the file lacks is left out, as in a file that was cut.
    pub fn add_stack_use(&mut self, stored: file::StoredStackUse) -> Result<(), Fault> {
        let owner = match stored.thread {
            Some(thread) if thread as usize >= self.recording.threads.len() => return Ok(()),
            Some(thread) => StackOwner::Thread(thread),
            None => StackOwner::Core(stored.core as u16),
        };
        let sampled = (stored.sampled).filter(|_| stored.frames.len() == stored.locations.len());
        let stack = self.stack(&stored.locations)?;
        let deepest = sampled.zip(stack).map(|(bytes, stack)| DeepestSample {
            bytes,
            stack,
            frames: stored.frames,
        });
        let used = StackUse {
            size: stored.size,
            marked: stored.marked,
            deepest,
        };
        self.recording.stack_use.insert(owner, used);
        Ok(())
    }

    /// `locations` has the innermost first. `None` if the file lacks one of them.
    fn stack(&mut self, locations: &[u64]) -> Result<Option<StackId>, Fault> {
        if let Some(&stack) = self.first_stacks.get(locations) {
            return Ok(Some(stack));
        }
        let entries = locations.iter().map(|id| self.entries.get(id));
        let Some(frames) = entries
            .clone()
            .map(|it| Some(it?.frames))
            .sum::<Option<usize>>()
        else {
            return Ok(None);
        };
        if frames > DEEPEST && !self.tables.is_ours {
            let cause = format!("has a stack of {frames} frames, more than the limit of {DEEPEST}");
            return Err(Fault::Unusable(
                cause,
                "record it again with a limit on the depth",
            ));
        }
        self.budget.admit(ENTRY.saturating_mul(frames as u64))?;
        let (stacks, entries) = (&mut self.recording.stacks, entries.flatten());
        let before = stacks.nodes().len();
        let outermost_first = entries.clone().rev().map(|it| it.entry);
        let stack = stacks
            .add(outermost_first.chain(locations.is_empty().then_some(StackEntry::Unfinished)));
        // The outer entries are shared with earlier stacks, and the inner ones are new.
        let new = entries.take(stacks.nodes().len() - before);
        self.budget.spend(new.map(|it| it.frames).sum(), ENTRY)?;
        if self.first_stacks.len() < MOST_REMEMBERED && locations.len() <= DEEPEST_REMEMBERED {
            self.first_stacks
                .extend(stack.map(|it| (locations.to_vec(), it)));
        }
        Ok(stack)
    }

    /// A recording lists its threads in its header.
    fn listed_thread(&self, sample: &proto::Sample) -> Option<u32> {
        let number = self.label(sample, &[file::THREAD_NUMBER])?.number;
        let index = u32::try_from(number).ok()?.checked_sub(1)?;
        self.recording.threads.get(index as usize).map(|_| index)
    }

    fn labelled_thread(&mut self, sample: &proto::Sample, state: State) -> Result<u32, Fault> {
        let labels = self.thread_labels(sample, state);
        if let Some(&number) = self.labelled_threads.get(&labels) {
            return Ok(number);
        }
        let [name, process] = [labels.name, labels.process_name].map(|it| self.tables.text(it));
        // A thread is kept several times over: here, in the recording, and as a track of each view.
        (self.budget).spend(4, ENTRY + TEXT_BYTE * (name.len() + process.len()) as u64)?;
        let thread = Thread {
            name: name.to_owned(),
            id: labels.id,
            process: labels.process_id.map(|id| (process.to_owned(), id)),
            state: labels.state,
        };
        let number = self.threads.number(thread, &mut self.recording.threads);
        self.labelled_threads.insert(labels, number);
        Ok(number)
    }

    fn thread_labels(&self, sample: &proto::Sample, state: State) -> ThreadLabels {
        let text = |keys| self.label(sample, keys).map_or(0, |it| it.text);
        let number = |keys| {
            let label = self.label(sample, keys)?;
            let spelled =
                Some(self.tables.text(label.text)).filter(|it| it.len() <= LONGEST_NUMBER);
            (spelled.and_then(|it| it.parse().ok())).or(label.number.try_into().ok())
        };
        ThreadLabels {
            name: text(&[file::THREAD, "thread_name", "thread name"]),
            id: number(&["tid", "thread_id", "thread id"]),
            process_name: text(&["process", "comm"]),
            process_id: number(&["pid"]),
            state: match state {
                State::Waiting => State::Running,
                on_core => on_core,
            },
        }
    }

    fn label(&self, sample: &proto::Sample, keys: &[&str]) -> Option<proto::Label> {
        let mut labels = sample.label.iter().copied();
        labels.find(|label| keys.contains(&self.tables.text(label.key)))
    }
}

//! Measured stacks, from a GDB server or from another tool's file.

mod append;
mod by_module;
mod events;
pub(crate) mod file;
mod gaps;
pub(crate) mod journal;
mod measure;
mod merge;
pub(crate) mod pprof;
pub(crate) mod proto;
pub(crate) mod save;
pub(crate) mod store;
mod tasks;
mod thread;

use std::collections::BTreeMap;
use std::iter;
use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::base::finding::Finding;
use crate::base::ids::index;
use crate::base::state::State;
use crate::base::unit::Unit;
use crate::modules::{Address, ModuleId, Modules};
pub(crate) use append::RecordingSum;
pub(crate) use events::{EventSummary, other_events};
pub(crate) use file::is_recording;
pub(crate) use measure::Measure;
pub(crate) use save::save;
pub(crate) use tasks::{DeepestSample, StackOwner, StackUse, Wait, WaitId};
pub(crate) use thread::{Thread, ThreadNumbers};

/// What views and exports call [`StackEntry::Unfinished`]. An export is read back by that name.
pub(crate) const UNFINISHED_STACK: &str = "<unfinished stack>";

#[derive(Debug, Clone, Default)]
pub(crate) struct Recording {
    /// Its file or files, or the server's address.
    pub name: String,
    /// Who made it and from which event, for `--check`: `perf, cpu-clock`.
    pub origin: String,
    /// The events that its file names, of which it holds one. Empty for a format without events.
    pub events: Vec<EventSummary>,
    pub paths: Paths,
    /// Whether it is our export of only the samples that some filters kept.
    pub is_filtered: bool,
    pub measure: Measure,
    /// What the samples' weights are in.
    pub unit: Unit,
    /// For a file that counts no samples: how many of its least amounts make one `unit`. Each of
    /// those then stands for a sample.
    pub resolution: Option<f64>,
    /// The seconds from its start to its end, or 0 if that is unknown.
    pub length: f64,
    /// The spans of that time in which the target ran but could not be sampled, in order.
    pub gaps: Vec<Range<f64>>,
    /// How many cores were sampled whatever they ran. 0 if only some programs' threads were.
    pub cores: u16,
    pub work: Option<Work>,
    pub threads: Vec<Thread>,
    pub stacks: StackTree,
    pub samples: Vec<Sample>,
    pub waits: Vec<Wait>,
    pub stack_use: BTreeMap<StackOwner, StackUse>,
    /// What its maker saw cause to doubt.
    pub findings: Vec<Finding>,
}

/// How far a recording's call paths can be trusted. A sum has the last kind that one of its parts has.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Paths {
    /// The samples are only program counters. A sum is of this kind only if all its parts are.
    Absent,
    #[default]
    Measured,
    /// The stacks have no user part, so the total of a program's function lacks its callees.
    KernelOnly,
    /// The file is our export of a `gmon.out`, whose stacks were never seen.
    Estimated,
}

/// How far the counter of `--work` advanced.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Work {
    pub symbol: String,
    pub count: u64,
    /// How long the target ran between the first reading and the last.
    pub seconds: f64,
}

/// One or more samples of one stack.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Sample {
    pub stack: StackId,
    /// An index into [`Recording::threads`].
    pub thread: u32,
    /// Below [`Recording::cores`], or else 0.
    pub core: u16,
    /// Its thread was on no core.
    pub is_waiting: bool,
    /// Why, if its kernel said.
    pub wait: Option<WaitId>,
    pub count: u64,
    /// What they stand for together, in [`Recording::unit`].
    pub weight: f64,
    /// Seconds since the start; 0 in a recording that has no time.
    pub time: f64,
}

/// One level of a stack.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum StackEntry {
    /// The program counter, or a byte of the call instruction: a return address less one.
    Code(Address),
    /// Stands between code and the handler of its system call, fault or signal.
    Exception,
    /// Stands between code and the handler of an asynchronous interrupt that fell on it.
    Interrupt,
    /// The root of a stack that could not be followed to its own.
    Unfinished,
    /// Stands where a chain of frame pointers skips frames that could not be restored.
    Gap,
}

index! {
    /// A stack, by its innermost entry.
    StackId
}

impl StackEntry {
    /// `None` for a mark.
    pub fn address(self) -> Option<Address> {
        match self {
            Self::Code(address) => Some(address),
            _ => None,
        }
    }
}

/// Stacks that share their outer entries.
#[derive(Debug, Clone, Default)]
pub(crate) struct StackTree {
    /// Each entry with its caller, which comes before it.
    nodes: Vec<(Option<StackId>, StackEntry)>,
    known: FxHashMap<(Option<StackId>, StackEntry), StackId>,
}

impl Recording {
    pub fn state_of(&self, sample: &Sample) -> State {
        match sample.is_waiting {
            true => State::Waiting,
            false => self.threads[sample.thread as usize].state,
        }
    }

    /// The samples that are not waiting.
    pub fn on_core(&self) -> impl Iterator<Item = &Sample> + Clone {
        self.samples.iter().filter(|sample| !sample.is_waiting)
    }

    /// The number of its samples, in every state.
    pub fn count(&self) -> u64 {
        self.count_of(self.samples.iter())
    }

    pub fn count_on_core(&self) -> u64 {
        self.count_of(self.on_core())
    }

    pub fn weight_on_core(&self) -> f64 {
        self.on_core().map(|it| it.weight).sum()
    }

    fn count_of<'s>(&self, samples: impl Iterator<Item = &'s Sample>) -> u64 {
        match self.resolution {
            Some(each) => (samples.map(|it| it.weight).sum::<f64>() * each).round() as u64,
            None => samples.map(|it| it.count).fold(0, u64::saturating_add),
        }
    }

    /// Puts a module first, where no other recording refers to `modules` yet.
    pub fn make_main(&mut self, main: ModuleId, modules: &mut Modules) {
        modules.make_main(main);
        let StackTree { nodes, known } = &mut self.stacks;
        for (_, entry) in nodes.iter_mut() {
            if let StackEntry::Code(at) = entry {
                at.module = at.module.with_main(main);
            }
        }
        known.clear();
        known.extend(nodes.iter().copied().zip((0..).map(StackId)));
    }
}

impl StackTree {
    /// `None` if there are no entries.
    pub fn add(
        &mut self,
        outermost_first: impl IntoIterator<Item = StackEntry>,
    ) -> Option<StackId> {
        let entries = outermost_first.into_iter();
        entries.fold(None, |caller, entry| Some(self.extend(caller, entry)))
    }

    fn extend(&mut self, caller: Option<StackId>, entry: StackEntry) -> StackId {
        *self.known.entry((caller, entry)).or_insert_with(|| {
            self.nodes.push((caller, entry));
            StackId::at(self.nodes.len() - 1)
        })
    }

    /// By [`StackId`]: each entry with its caller, which comes before it.
    pub fn nodes(&self) -> &[(Option<StackId>, StackEntry)] {
        &self.nodes
    }

    /// Innermost first.
    pub fn entries(&self, stack: StackId) -> impl Iterator<Item = StackEntry> {
        let node = |id: StackId| self.nodes[id];
        iter::successors(Some(node(stack)), move |&(caller, _)| caller.map(node)).map(|it| it.1)
    }
}

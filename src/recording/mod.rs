//! Measured stacks, from a GDB server or from another tool's file.

mod append;
mod by_module;
pub(crate) mod file;
pub(crate) mod journal;
mod measure;
mod merge;
pub(crate) mod pprof;
pub(crate) mod proto;
pub(crate) mod save;
pub(crate) mod store;

use std::iter;

use rustc_hash::FxHashMap;

use crate::base::finding::Finding;
use crate::base::ids::index;
use crate::base::unit::Unit;
use crate::modules::{Address, ModuleId, Modules};
pub(crate) use file::is_recording;
pub(crate) use measure::Measure;
pub(crate) use save::save;

#[derive(Debug, Clone, Default)]
pub(crate) struct Recording {
    /// Its file, or the server's address.
    pub name: String,
    /// It is of several files, whose names `name` lists.
    pub is_joined: bool,
    /// Who made it and from which event, for `--check`: `perf, cpu-clock`.
    pub origin: String,
    /// Its file also has samples of other events, as `origin` says.
    pub omits_events: bool,
    /// Its file is our export of a `gmon.out`, whose stacks were never seen.
    pub is_estimate: bool,
    pub measure: Measure,
    /// What the samples' weights are in.
    pub unit: Unit,
    /// For a file that counts no samples: how many of its least amounts make one `unit`. Each of
    /// those then stands for a sample.
    pub resolution: Option<f64>,
    pub threads: Vec<Thread>,
    pub stacks: StackTree,
    pub samples: Vec<Sample>,
    /// What its maker saw cause to doubt.
    pub findings: Vec<Finding>,
}

/// A thread, a task or a core.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Thread {
    pub name: String,
    pub id: Option<u64>,
    /// The name and number of its process.
    pub process: Option<(String, u64)>,
    /// It runs when nothing else can.
    pub is_idle: bool,
}

/// One or more samples of one stack.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Sample {
    pub stack: StackId,
    /// An index into [`Recording::threads`].
    pub thread: u32,
    pub count: u32,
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
    /// Stands between interrupted code and its handler.
    Exception,
    /// The root of a stack that could not be followed to its own.
    Unfinished,
}

index! {
    /// A stack, by its innermost entry.
    StackId
}

/// Stacks that share their outer entries.
#[derive(Debug, Clone, Default)]
pub(crate) struct StackTree {
    /// Each entry with its caller, which comes before it.
    nodes: Vec<(Option<StackId>, StackEntry)>,
    known: FxHashMap<(Option<StackId>, StackEntry), StackId>,
}

impl Recording {
    pub fn count(&self) -> u64 {
        let samples = self.samples.iter();
        match self.resolution {
            Some(each) => (samples.map(|it| it.weight).sum::<f64>() * each).round() as u64,
            None => samples.map(|it| u64::from(it.count)).sum(),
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

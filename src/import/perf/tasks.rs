//! Processes, their threads and their mappings, as they stand at each moment of a recording.

use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::code::FileId;
use crate::base::state::State;
use crate::import::fault::Fault;
use crate::recording::Thread;

/// Of all processes together, counting those that a fork copied.
const MOST_MAPPINGS: usize = 8_000_000;
const MOST_THREADS: usize = 4_000_000;

#[derive(Clone, Copy)]
pub(super) struct Mapping {
    /// Where it started when it was made, which `file_offset` refers to.
    pub origin: u64,
    pub end: u64,
    pub file_offset: u64,
    pub file: FileId,
}

/// Disjoint mappings, by their starts.
#[derive(Clone, Default)]
pub(super) struct Space(BTreeMap<u64, Mapping>);

impl Space {
    pub fn at(&self, address: u64) -> Option<&Mapping> {
        let (_, mapping) = self.0.range(..=address).next_back()?;
        (address < mapping.end).then_some(mapping)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The file of each mapping.
    pub fn files(&self) -> impl Iterator<Item = FileId> {
        self.0.values().map(|it| it.file)
    }

    fn overlaps(&self, start: u64, end: u64) -> bool {
        (self.0.range(..end).next_back()).is_some_and(|(_, it)| it.end > start)
    }

    /// What reaches out at either side stays.
    fn clear(&mut self, start: u64, end: u64) {
        while let Some((&from, &old)) = self.0.range(..end).next_back()
            && old.end > start
        {
            self.0.remove(&from);
            if old.end > end {
                self.0.insert(end, old);
            }
            if from < start {
                self.0.insert(from, Mapping { end: start, ..old });
            }
        }
    }
}

/// One program of one process: `exec` starts another.
#[derive(Clone, Default)]
pub(super) struct Process {
    id: i32,
    /// The process that it is a fork of.
    parent: Option<i32>,
    name: String,
    /// No other process has this number, and it changes with each mapping.
    pub version: u64,
    /// Shared with its parent until either maps something.
    pub space: Rc<Space>,
    pub program: Option<FileId>,
    pub weight: f64,
}

impl Process {
    /// Its own number, then that of the process whose mappings it began with.
    pub fn lineage(&self) -> impl Iterator<Item = i32> {
        std::iter::once(self.id).chain(self.parent)
    }
}

struct Task {
    id: i32,
    name: String,
    process: usize,
    /// Its place among the threads that have samples.
    number: Option<u32>,
}

#[derive(Default)]
pub(super) struct Processes {
    pub processes: Vec<Process>,
    tasks: Vec<Task>,
    /// By the system's numbers, which are used again.
    process_now: FxHashMap<i32, usize>,
    task_now: FxHashMap<i32, usize>,
    sampled: Vec<usize>,
    mappings: usize,
    latest_version: u64,
}

impl Processes {
    pub fn fork(&mut self, pid: i32, tid: i32, parent_pid: i32, parent_tid: i32) {
        let parent = self.task_now.get(&parent_tid);
        let name = parent.map_or_else(String::new, |&it| self.tasks[it].name.clone());
        if pid != parent_pid {
            let parent = self.process_now.get(&parent_pid);
            let mut child = parent.map_or_else(Process::default, |&it| self.processes[it].clone());
            (child.name, child.parent, child.weight) = (name.clone(), Some(parent_pid), 0.0);
            self.start_process(pid, child);
        }
        self.start_task(pid, tid, name);
    }

    /// A thread is listed under its last name, as most are named just after they start.
    pub fn name(&mut self, pid: i32, tid: i32, name: String, is_exec: bool) {
        if is_exec {
            self.start_process(pid, Process::default());
        }
        let task = self.task(pid, tid);
        if pid == tid {
            self.processes[self.tasks[task].process].name = name.clone();
        }
        self.tasks[task].name = name;
    }

    /// Without a file, the addresses hold no code from now on.
    pub fn map(
        &mut self,
        pid: i32,
        start: u64,
        end: u64,
        file: Option<(FileId, u64)>,
    ) -> &mut Process {
        let process = self.process(pid);
        let process = &mut self.processes[process];
        if start < end && (file.is_some() || process.space.overlaps(start, end)) {
            self.latest_version += 1;
            process.version = self.latest_version;
            let is_copied = Rc::strong_count(&process.space) > 1;
            let space = Rc::make_mut(&mut process.space);
            self.mappings += if is_copied { space.0.len() } else { 0 };
            let before = space.0.len();
            space.clear(start, end);
            if let Some((file, file_offset)) = file {
                let mapping = Mapping {
                    origin: start,
                    end,
                    file_offset,
                    file,
                };
                space.0.insert(start, mapping);
            }
            self.mappings += space.0.len().saturating_sub(before);
        }
        process
    }

    /// The number of the thread that has a sample, and its process.
    pub fn sampled(&mut self, pid: i32, tid: i32) -> (u32, &mut Process) {
        let index = self.task(pid, tid);
        let task = &mut self.tasks[index];
        let number = *task.number.get_or_insert_with(|| {
            self.sampled.push(index);
            self.sampled.len() as u32 - 1
        });
        (number, &mut self.processes[task.process])
    }

    pub fn is_thread_of(&self, tid: i32, pid: i32) -> bool {
        let task = self.task_now.get(&tid).map(|&it| &self.tasks[it]);
        task.is_some_and(|it| self.processes[it.process].id == pid)
    }

    /// `waiting` is the number of threads that have left a core, which may not be known here yet.
    pub fn check_size(&self, waiting: usize) -> Result<(), Fault> {
        if self.mappings > MOST_MAPPINGS {
            Err(Fault::too_large(format!("{MOST_MAPPINGS} mappings")))
        } else if self.tasks.len().max(self.processes.len()).max(waiting) > MOST_THREADS {
            Err(Fault::too_large(format!("{MOST_THREADS} threads")))
        } else {
            Ok(())
        }
    }

    /// Those that have samples, by their numbers.
    pub fn threads(&self) -> Vec<Thread> {
        let thread = |task: &Task| {
            let process = &self.processes[task.process];
            let is_idle = task.id == 0;
            let or_idle = |name: &str| if is_idle { "idle" } else { name }.to_owned();
            Thread {
                name: or_idle(&task.name),
                id: task.id.try_into().ok(),
                process: (process.id.try_into().ok()).map(|id| (or_idle(&process.name), id)),
                state: if is_idle { State::Idle } else { State::Running },
            }
        };
        self.sampled
            .iter()
            .map(|&it| thread(&self.tasks[it]))
            .collect()
    }

    fn process(&mut self, pid: i32) -> usize {
        let known = self.process_now.get(&pid).copied();
        known.unwrap_or_else(|| self.start_process(pid, Process::default()))
    }

    fn task(&mut self, pid: i32, tid: i32) -> usize {
        let process = self.process(pid);
        match self.task_now.get(&tid) {
            Some(&task) if self.tasks[task].process == process => task,
            _ => self.start_task(pid, tid, self.processes[process].name.clone()),
        }
    }

    fn start_process(&mut self, id: i32, process: Process) -> usize {
        self.process_now.insert(id, self.processes.len());
        self.latest_version += 1;
        let version = self.latest_version;
        (self.processes).push(Process {
            id,
            version,
            ..process
        });
        self.processes.len() - 1
    }

    fn start_task(&mut self, pid: i32, id: i32, name: String) -> usize {
        let process = self.process(pid);
        self.task_now.insert(id, self.tasks.len());
        self.tasks.push(Task {
            id,
            name,
            process,
            number: None,
        });
        self.tasks.len() - 1
    }
}

//! A recording's threads, with why a kernel's tasks waited and how full their stacks got.

use std::io::{self, Write};

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::{JsonNumber, StatesRecord, write_list};
use crate::base::state::ByState;
use crate::model::Samples;
use crate::model::stack_use::StackRow;
use crate::model::tasks::TaskTimes;
use crate::recording::Wait;

#[derive(Serialize)]
struct ThreadRecord<'m> {
    name: &'m str,
    process: Option<&'m str>,
    samples: JsonNumber,
    id: Option<u64>,
    states: StatesRecord,
    stack_size: Option<u64>,
    stack_sampled: Option<u64>,
    stack_marked: Option<u64>,
}

#[derive(Serialize)]
struct TaskRecord<'m> {
    name: &'m str,
    running: JsonNumber,
    ready: JsonNumber,
    blocked: JsonNumber,
}

#[derive(Serialize)]
struct WaitRecord<'m> {
    task: &'m str,
    state: &'static str,
    object: Option<&'m str>,
    holder: Option<&'m str>,
    behind: Option<&'m str>,
    samples: JsonNumber,
    #[serde(skip_serializing_if = "Option::is_none")]
    path: Option<&'m [String]>,
}

#[derive(Serialize)]
struct StackRecord<'m> {
    name: &'m str,
    size: Option<u64>,
    sampled: Option<u64>,
    marked: Option<u64>,
    warning: Option<&'static str>,
    frames: Vec<FrameRecord<'m>>,
}

#[derive(Serialize)]
struct FrameRecord<'m> {
    name: &'m str,
    bytes: u64,
}

pub(super) fn write(model: &Samples<'_>, out: &mut dyn Write) -> io::Result<()> {
    let stacks = model.stack_use();
    write_list("threads", threads(model, &stacks).into_iter(), out)?;
    write_tasks(model, out)?;
    let stacks = stacks.iter().map(|it| StackRecord {
        name: &it.name,
        size: it.used.size,
        sampled: it.used.sampled(),
        marked: it.used.marked,
        warning: it.warning(),
        frames: (it.frames.iter())
            .map(|(name, bytes)| FrameRecord {
                name,
                bytes: *bytes,
            })
            .collect(),
    });
    write_list("stack_use", stacks, out)
}

/// Those with samples, and then the tasks of which only the stack is known.
fn threads<'m>(model: &'m Samples<'_>, stacks: &[StackRow<'_>]) -> Vec<ThreadRecord<'m>> {
    if !model.is_measured() {
        return Vec::new();
    }
    let sampled = model.sampled_tracks();
    let with_samples: FxHashSet<_> = sampled.iter().map(|it| it.0.number).collect();
    let own_stacks: FxHashMap<_, _> = stacks
        .iter()
        .filter_map(|it| Some((it.track?, it)))
        .collect();
    let main_stack = stacks.iter().find(|it| it.track.is_none());
    let is_of_board = model.observed.has_cores();
    let others = model.tracks().iter().filter(|it| {
        is_of_board && own_stacks.contains_key(&it.number) && !with_samples.contains(&it.number)
    });
    let others = others.map(|it| (it, ByState::default()));
    let records = sampled.into_iter().chain(others).map(|(track, samples)| {
        let shared = main_stack.filter(|_| !track.has_own_stack);
        let used = (own_stacks.get(&track.number).copied().or(shared)).map(|it| it.used);
        ThreadRecord {
            name: &track.label,
            process: track.process.as_deref(),
            samples: JsonNumber(samples.total()),
            id: track.id,
            states: StatesRecord(samples),
            stack_size: used.and_then(|it| it.size),
            stack_sampled: used.and_then(|it| it.sampled()),
            stack_marked: used.and_then(|it| it.marked),
        }
    });
    records.collect()
}

fn write_tasks(model: &Samples<'_>, out: &mut dyn Write) -> io::Result<()> {
    let (tasks, tracks) = (model.tasks(), model.tracks());
    let names: Vec<_> = tracks.iter().map(|it| &*it.label).collect();
    let times = tasks.iter().map(|it| TaskRecord {
        name: names[it.track],
        running: JsonNumber(it.running),
        ready: JsonNumber(it.ready),
        blocked: JsonNumber(it.blocked),
    });
    write_list("tasks", times, out)?;

    let (mut waits, mut inversions) = (Vec::new(), Vec::new());
    for task in &tasks {
        for reason in &task.reasons {
            waits.extend(reason.paths.iter().map(|(path, samples)| WaitRecord {
                path: Some(path),
                ..WaitRecord::new(task, &reason.wait, *samples, &names)
            }));
        }
        let own = task.inversions.iter();
        inversions.extend(own.map(|(wait, samples)| WaitRecord::new(task, wait, *samples, &names)));
    }
    write_list("waits", waits.into_iter(), out)?;
    write_list("inversions", inversions.into_iter(), out)
}

impl<'m> WaitRecord<'m> {
    fn new(task: &TaskTimes, wait: &'m Wait, samples: f64, names: &[&'m str]) -> Self {
        let name = |thread: Option<u32>| names.get(thread? as usize).copied();
        Self {
            task: names[task.track],
            state: if wait.is_ready { "ready" } else { "blocked" },
            object: wait.object.as_deref(),
            holder: name(wait.holder),
            behind: name(wait.behind),
            samples: JsonNumber(samples),
            path: None,
        }
    }
}

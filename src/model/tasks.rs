//! How each task of a kernel spent a recording: running, ready or blocked, and for what it waited.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::Samples;
use super::measured::{Measured, Resolved};
use crate::base::numbers::tidy;
use crate::base::state::State;
use crate::program::places::RoutineId;
use crate::recording::{StackId, Wait};

/// A track is a position in [`Samples::tracks`], and so is each thread of a [`Wait`].
pub(crate) struct TaskTimes {
    pub track: usize,
    pub running: f64,
    pub ready: f64,
    pub blocked: f64,
    /// The longest first. None has a thread that it waited behind if it was blocked.
    pub reasons: Vec<WaitReason>,
    /// The blocked time again, where it was in a priority inversion. The longest first.
    pub inversions: Vec<(Wait, f64)>,
}

pub(crate) struct WaitReason {
    pub wait: Wait,
    pub samples: f64,
    /// Where the task stood, the commonest first. Each path has the outermost name first.
    pub paths: Vec<(Vec<String>, f64)>,
}

impl Samples<'_> {
    /// Empty unless the recording has every task. Those that were kept waiting by others come first.
    /// Every filter applies but `--state`.
    pub fn tasks(&self) -> Vec<TaskTimes> {
        let Some(measured) = self.measured().filter(|it| !it.recording.waits.is_empty()) else {
            return Vec::new();
        };
        let recording = measured.recording;
        let mut by_task = BTreeMap::<u32, (f64, FxHashMap<_, f64>)>::new();
        for (sample, samples) in measured.samples(&[State::Running, State::Waiting]) {
            let (running, waits) = by_task.entry(sample.thread).or_default();
            match (sample.is_waiting, sample.wait) {
                (false, _) => *running += samples,
                (true, Some(wait)) => *waits.entry((wait, sample.stack)).or_default() += samples,
                (true, None) => {}
            }
        }
        let tasks = by_task.into_iter().map(|(thread, (running, waits))| {
            let waits = waits.into_iter().map(|((wait, stack), samples)| {
                let wait = &recording.waits[wait];
                (wait, self.path_to(stack, wait, measured), samples)
            });
            TaskTimes::new(thread as usize, running, waits)
        });
        let mut tasks: Vec<_> = tasks.collect();
        let order = |it: &TaskTimes| (it.on_held_objects(), it.ready, it.running);
        tasks.sort_by(|a, b| {
            order(b)
                .partial_cmp(&order(a))
                .unwrap_or(std::cmp::Ordering::Equal)
        });
        tasks
    }

    /// The names of the frames that are shown, outermost first. What is inlined where a task blocks
    /// is only the kernel's way of switching it out, and is left out.
    fn path_to(&self, stack: StackId, wait: &Wait, measured: &Measured<'_>) -> Vec<String> {
        let steps = measured.steps_to(stack);
        let innermost = steps.len().saturating_sub(1);
        let routines = steps
            .into_iter()
            .enumerate()
            .flat_map(|(at, step)| match step {
                Resolved::Code(place) => {
                    let most = if at == innermost && !wait.is_ready {
                        1
                    } else {
                        usize::MAX
                    };
                    self.frames(place).take(most).map(|it| it.routine).collect()
                }
                Resolved::Mark(mark) => vec![mark],
            });
        routines.map(|it| self.name_of_routine(it)).collect()
    }

    pub(super) fn name_of_routine(&self, routine: RoutineId) -> String {
        let names = &self.places().routines[routine].names;
        names.shown(self.options.full_names).to_owned()
    }
}

impl TaskTimes {
    fn new<'w>(
        track: usize,
        running: f64,
        waits: impl Iterator<Item = (&'w Wait, Vec<String>, f64)>,
    ) -> Self {
        let mut paths = BTreeMap::<Wait, BTreeMap<_, f64>>::new();
        let mut inversions = BTreeMap::new();
        for (wait, path, samples) in waits {
            let behind = wait.behind.filter(|_| wait.is_ready);
            if behind != wait.behind {
                *inversions.entry(wait.clone()).or_default() += samples;
            }
            let reason = Wait {
                behind,
                ..wait.clone()
            };
            *paths.entry(reason).or_default().entry(path).or_default() += samples;
        }
        let reasons = paths.into_iter().map(|(wait, paths)| WaitReason {
            wait,
            samples: tidy(paths.values().sum()),
            paths: longest_first(paths),
        });
        let mut reasons: Vec<_> = reasons.collect();
        reasons.sort_by(|a, b| b.samples.total_cmp(&a.samples));
        Self {
            track,
            running: tidy(running),
            ready: sum_of(&reasons, |it| it.is_ready),
            blocked: sum_of(&reasons, |it| !it.is_ready),
            reasons,
            inversions: longest_first(inversions),
        }
    }

    fn on_held_objects(&self) -> f64 {
        sum_of(&self.reasons, |it| it.holder.is_some())
    }
}

fn sum_of(reasons: &[WaitReason], is_counted: impl Fn(&Wait) -> bool) -> f64 {
    let counted = reasons.iter().filter(|it| is_counted(&it.wait));
    tidy(counted.fold(0.0, |sum, it| sum + it.samples))
}

fn longest_first<K>(sums: BTreeMap<K, f64>) -> Vec<(K, f64)> {
    let mut sums: Vec<_> = sums
        .into_iter()
        .map(|(key, sum)| (key, tidy(sum)))
        .collect();
    sums.sort_by(|a, b| b.1.total_cmp(&a.1));
    sums
}

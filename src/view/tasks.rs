//! What the terminal and the page say of a kernel's tasks and of their stacks.

use crate::base::state::State;
use crate::base::unit::Unit;
use crate::model::Samples;
use crate::model::stack_use::StackRow;
use crate::model::tasks::{TaskTimes, WaitReason};
use crate::recording::Wait;
use crate::view::format::{amount, count, percent};

/// Reasons and paths that take a smaller percentage of the time are left out, by default.
const LEAST_PERCENT: f64 = 1.0;
const MOST_PATHS: usize = 3;

pub(crate) const STACK_HEADINGS: [&str; 4] = ["Size", "Sampled", "Marked", "Used"];

/// A table of each task, with why it waited below it, and where below that.
pub(crate) struct TaskReport {
    /// The time that was sampled. The shares are of that.
    pub length: String,
    pub rows: Vec<TaskRow>,
    pub inversions: Vec<String>,
}

pub(crate) struct TaskRow {
    pub track: usize,
    pub kind: RowKind,
    /// Running, ready and blocked. Each is blank if there was none.
    pub shares: [String; 3],
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum RowKind {
    Task,
    Reason,
    Path,
}

struct Writer {
    /// By track.
    names: Vec<String>,
    window: f64,
    least: f64,
    rows: Vec<TaskRow>,
}

impl TaskReport {
    /// `None` unless the recording has every task.
    pub fn new(model: &Samples<'_>) -> Option<Self> {
        let tasks = Some(model.tasks()).filter(|it| !it.is_empty())?;
        // The tasks were read along with the first core.
        let window = model.load()?.cores.first()?.of_all(&State::ON_CORE);
        let mut writer = Writer {
            names: model.tracks().iter().map(|it| it.label.clone()).collect(),
            window,
            least: window * model.options.min_percent.unwrap_or(LEAST_PERCENT) / 100.0,
            rows: Vec::new(),
        };
        tasks.iter().for_each(|it| writer.add_task(it));
        let time = |samples: f64| amount(samples / model.rate(), &Unit::Seconds);
        let inversions = tasks.iter().flat_map(|task| {
            let (name, writer) = (&writer.names[task.track], &writer);
            task.inversions.iter().filter_map(move |(wait, samples)| {
                Some(format!(
                    "Priority inversion: for {}, {name} was blocked {}, while {}, which has a \
                     lower priority than {name}, was running.",
                    time(*samples),
                    writer.reason(wait),
                    writer.name(wait.behind)?,
                ))
            })
        });
        Some(Self {
            length: time(window),
            inversions: inversions.collect(),
            rows: writer.rows,
        })
    }
}

impl Writer {
    fn add_task(&mut self, task: &TaskTimes) {
        self.rows.push(TaskRow {
            track: task.track,
            kind: RowKind::Task,
            shares: [task.running, task.ready, task.blocked].map(|it| percent(it, self.window)),
            text: self.names[task.track].clone(),
        });
        // A short wait for a mutex can be the whole reason why a task is late.
        let least = self.least;
        let matters = |it: &&WaitReason| it.samples >= least || it.wait.holder.is_some();
        for reason in task.reasons.iter().filter(matters) {
            let text = self.reason(&reason.wait);
            self.add(task, &reason.wait, RowKind::Reason, reason.samples, text);
            for (rank, (path, samples)) in reason.paths.iter().take(MOST_PATHS).enumerate() {
                if rank == 0 || *samples >= least {
                    let samples = if reason.paths.len() > 1 {
                        *samples
                    } else {
                        0.0
                    };
                    let text = format!("in {}", path.join(" > "));
                    self.add(task, &reason.wait, RowKind::Path, samples, text);
                }
            }
        }
    }

    fn add(&mut self, task: &TaskTimes, wait: &Wait, kind: RowKind, samples: f64, text: String) {
        let mut shares = <[String; 3]>::default();
        shares[if wait.is_ready { 1 } else { 2 }] = percent(samples, self.window);
        self.rows.push(TaskRow {
            track: task.track,
            kind,
            shares,
            text,
        });
    }

    fn reason(&self, wait: &Wait) -> String {
        match (wait.is_ready, &wait.object, self.name(wait.holder)) {
            (true, ..) => match self.name(wait.behind) {
                Some(other) => format!("behind {other}"),
                None => "without a core".to_owned(),
            },
            (_, Some(object), Some(holder)) => format!("on {object}, held by {holder}"),
            (_, Some(object), None) => format!("on {object}"),
            (_, None, _) => "asleep".to_owned(),
        }
    }

    fn name(&self, thread: Option<u32>) -> Option<&String> {
        self.names.get(thread? as usize)
    }
}

/// One for each of [`STACK_HEADINGS`]. What is not known is blank.
pub(crate) fn stack_figures(stack: &StackRow<'_>) -> [String; 4] {
    let used = stack.used;
    let [size, sampled, marked] =
        [used.size, used.sampled(), used.marked].map(|it| it.map(count).unwrap_or_default());
    [
        size,
        sampled,
        marked,
        percent(stack.share().unwrap_or(0.0), 1.0),
    ]
}

/// What the figures of these stacks mean, and why some are missing.
pub(crate) fn stack_notes(model: &Samples<'_>, stacks: &[StackRow<'_>]) -> Vec<String> {
    let is_of_board = model.observed.has_cores();
    let has_marks = stacks.iter().any(|it| it.used.marked.is_some());
    let lacks_size = (stacks.iter()).any(|it| it.track.is_some() && it.used.size.is_none());
    let notes = [
        (
            true,
            "Sampled is the deepest stack use seen in any sample, so it is only a lower bound.",
        ),
        (
            has_marks,
            "Marked is the kernel's high-water mark: the deepest write since the stack was painted.",
        ),
        (
            is_of_board && !has_marks,
            "There are no high-water marks. The kernel must paint its stacks (fill them with a \
             pattern), and a recording through a debug probe must be made with --stack-use.",
        ),
        (
            is_of_board && lacks_size,
            "A stack's size is shown only if the kernel stores it. In Zephyr, set \
             CONFIG_THREAD_STACK_INFO.",
        ),
    ];
    let apt = notes.into_iter().filter(|it| it.0);
    apt.map(|it| it.1.to_owned()).collect()
}

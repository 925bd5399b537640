//! Self samples along an axis: the seconds of a recording, or else one profile after another.

use std::collections::BTreeMap;

use crate::base::numbers::tidy;
use crate::base::state::State;
use crate::model::tracks::Occurrence;
use crate::model::{RowId, Samples};

const MOST_SERIES: usize = 15;
/// Fewer samples to a span of time would show chance.
const LEAST_SAMPLES_A_SPAN: f64 = 10.0;

/// What the columns are.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Axis {
    /// Files, with `#2` for the second of several dumps in one.
    Dumps(Vec<String>),
    /// Every file is named `PREFIX.out.PID`, as with glibc's `GMON_OUT_PREFIX`.
    Processes(Vec<String>),
    /// The columns are `step` seconds wide, and the first starts at `first` steps.
    Seconds { first: f64, step: f64, count: usize },
}

/// A function, a thread or task, or a handler.
pub(crate) struct Series {
    pub name: String,
    /// For each column.
    pub samples: Vec<f64>,
}

pub(crate) struct Timeline {
    pub axis: Axis,
    /// A recording of several threads has a series for each. Any other has one for each function.
    /// Handlers and idle time have their own in both.
    pub is_by_thread: bool,
    pub all: Vec<f64>,
    /// Heaviest first.
    pub series: Vec<Series>,
    /// How many more there are, and their samples together.
    pub rest: (usize, Vec<f64>),
}

/// What a series is of.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Owner {
    Function(RowId),
    Track(usize),
}

impl Timeline {
    pub fn new(model: &Samples<'_>, most_spans: usize) -> Self {
        let (axis, tracks) = (Axis::of(model, most_spans), model.tracks());
        let is_by_thread = model.is_measured()
            && model
                .sampled_tracks()
                .iter()
                .filter(|it| it.0.is_thread)
                .count()
                > 1;
        let owner = |it: &Occurrence| match model.row_at(model.stacks.hits[it.hit].node) {
            Some(row) if !is_by_thread && tracks[it.track].state == State::Running => {
                Owner::Function(row)
            }
            _ => Owner::Track(it.track),
        };
        let mut sums = BTreeMap::<Owner, f64>::new();
        model.for_each_occurrence(|it| *sums.entry(owner(&it)).or_default() += it.samples);
        let mut ranked: Vec<_> = sums
            .into_iter()
            .map(|(owner, samples)| (owner, tidy(samples)))
            .collect();
        ranked.retain(|&(_, samples)| samples > 0.0);
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        let large = ranked.partition_point(|&(_, samples)| samples >= model.min_samples(0.0));
        let (shown, rest) =
            ranked.split_at(large.min(model.options.min_percent.map_or(MOST_SERIES, |_| large)));
        let positions: BTreeMap<_, _> = shown.iter().map(|it| it.0).zip(0..).collect();

        let empty = vec![0.0; axis.len()];
        let series = shown.iter().map(|&(owner, _)| Series {
            name: match owner {
                Owner::Function(row) => model.rows[row].label(),
                Owner::Track(at) if tracks[at].state == State::Interrupt => {
                    format!("{} (interrupt)", tracks[at].label)
                }
                Owner::Track(at) => tracks[at].label.clone(),
            },
            samples: empty.clone(),
        });
        let (mut series, mut all, mut of_rest) =
            (series.collect::<Vec<_>>(), empty.clone(), empty.clone());
        model.for_each_occurrence(|it| {
            let column = axis.column_of(&it);
            all[column] += it.samples;
            (positions.get(&owner(&it)))
                .map_or(&mut of_rest, |&at: &usize| &mut series[at].samples)[column] += it.samples;
        });
        Self {
            axis,
            is_by_thread,
            all,
            series,
            rest: (rest.len(), of_rest),
        }
    }
}

impl Axis {
    pub fn of(model: &Samples<'_>, most_spans: usize) -> Self {
        if model.is_measured() {
            return Self::seconds(model, most_spans);
        }
        let labels: Vec<_> = model
            .tracks()
            .iter()
            .map(|track| track.label.clone())
            .collect();
        let is_process = |label: &String| {
            let (stem, pid) = label.rsplit_once('.').unwrap_or_default();
            stem.ends_with(".out") && pid.parse::<u32>().is_ok_and(|pid| pid > 99)
        };
        match labels.iter().all(is_process) {
            true => Self::Processes(labels),
            false => Self::Dumps(labels),
        }
    }

    /// Covers the recording, or what `--between` keeps of it, in steps of 1, 2 or 5 times a power
    /// of ten.
    fn seconds(model: &Samples<'_>, most_spans: usize) -> Self {
        let (start, end) = model.time_span();
        let spans = (model.total_samples / LEAST_SAMPLES_A_SPAN)
            .min(most_spans as f64 - 2.0)
            .max(1.0);
        let least_step = ((end - start) / spans).max(1e-6);
        let power = 10_f64.powf(least_step.log10().floor());
        let step = [1.0, 2.0, 5.0]
            .map(|it| it * power)
            .into_iter()
            .find(|&it| it >= least_step)
            .unwrap_or(10.0 * power);
        let first = (start / step).floor();
        let count = ((end / step - first).ceil() as usize).clamp(1, most_spans.max(1));
        Self::Seconds { first, step, count }
    }

    fn len(&self) -> usize {
        match self {
            Self::Dumps(labels) | Self::Processes(labels) => labels.len(),
            Self::Seconds { count, .. } => *count,
        }
    }

    fn column_of(&self, occurrence: &Occurrence) -> usize {
        match *self {
            Self::Seconds { first, step, count } => {
                ((occurrence.time / step - first) as usize).min(count - 1)
            }
            _ => occurrence.track,
        }
    }
}

//! Self samples along an axis: the seconds of a recording, or else one profile after another.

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

/// A function, or a thread or task.
pub(crate) struct Series {
    pub name: String,
    /// For each column.
    pub samples: Vec<f64>,
}

pub(crate) struct Timeline {
    pub axis: Axis,
    /// A recording of several threads has a series for each. Any other has one for each function.
    pub is_by_thread: bool,
    pub all: Vec<f64>,
    /// Heaviest first.
    pub series: Vec<Series>,
    /// How many more there are, and their samples together.
    pub rest: (usize, Vec<f64>),
}

impl Timeline {
    pub fn new(model: &Samples<'_>, most_spans: usize) -> Self {
        let axis = Axis::of(model, most_spans);
        let tracks = model.tracks();
        let mut by_thread = vec![0.0; tracks.len()];
        if model.is_measured() {
            model.for_each_occurrence(|it| by_thread[it.track] += it.samples);
        }
        let is_by_thread = by_thread.iter().filter(|&&samples| samples > 0.0).count() > 1;
        let mut ranked: Vec<(usize, f64)> = match is_by_thread {
            true => by_thread.into_iter().enumerate().collect(),
            false => model
                .rows
                .iter()
                .map(|row| row.self_samples)
                .enumerate()
                .collect(),
        };
        let mut positions = vec![None; ranked.len()];
        ranked.retain(|&(_, samples)| samples > 0.0);
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        let large = ranked.partition_point(|&(_, samples)| samples >= model.min_samples(0.0));
        let (shown, rest) =
            ranked.split_at(large.min(model.options.min_percent.map_or(MOST_SERIES, |_| large)));
        shown
            .iter()
            .enumerate()
            .for_each(|(position, &(key, _))| positions[key] = Some(position));

        let empty = vec![0.0; axis.len()];
        let series = shown.iter().map(|&(key, _)| Series {
            name: match is_by_thread {
                true => tracks[key].label.clone(),
                false => model.rows[key].label(),
            },
            samples: empty.clone(),
        });
        let (mut series, mut all, mut of_rest) =
            (series.collect::<Vec<_>>(), empty.clone(), empty.clone());
        model.for_each_occurrence(|it| {
            let key = match is_by_thread {
                true => Some(it.track),
                false => model
                    .row_at(model.stacks.hits[it.hit].node)
                    .map(RowId::index),
            };
            let column = axis.column_of(&it);
            all[column] += it.samples;
            key.and_then(|key| positions[key])
                .map_or(&mut of_rest, |at| &mut series[at].samples)[column] += it.samples;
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
            .into_iter()
            .map(|track| track.label)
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

//! How the work is spread over processes, and which of them stands out.

use rustc_hash::FxHashMap;

use super::top::process_of;
use crate::base::state::State;
use crate::model::tracks::Track;
use crate::model::{RowId, Samples};

/// An excess counts from this many standard errors of sampling, which allows for the luckiest of
/// millions of pairs of process and function.
const SIGMAS: f64 = 6.0;
/// And from this fraction of a process's mean time.
const LEAST_EXCESS: f64 = 0.1;

/// In samples.
pub(crate) struct Distribution {
    pub processes: usize,
    pub least: f64,
    pub mean: f64,
    pub most: f64,
    pub outlier: Option<Outlier>,
}

/// The process that spends most in one function beyond what the others do.
pub(crate) struct Outlier {
    pub process: String,
    pub row: RowId,
    pub samples: f64,
    pub mean_of_others: f64,
}

impl Distribution {
    /// `None` for fewer than two processes.
    pub fn new(model: &Samples<'_>) -> Option<Self> {
        let tracks = model.tracks();
        let is_counted = |track: &Track| track.is_kept && track.state != State::Interrupt;
        let mut names: Vec<_> = tracks
            .iter()
            .filter(|it| is_counted(it))
            .map(process_of)
            .collect();
        names.sort_unstable();
        names.dedup();
        let processes = Some(names.len()).filter(|&count| count > 1)?;
        let numbers: Vec<_> = tracks
            .iter()
            .map(process_of)
            .map(|name| names.partition_point(|it| *it < name))
            .collect();

        let mut states = model.options.states.clone();
        states.retain(|&it| it != State::Interrupt);
        let mean = model.by_state().of_all(&states) / processes as f64;
        let (mut totals, mut cells) = (vec![0.0; processes], FxHashMap::default());
        model.for_each_occurrence(|it| {
            if !is_counted(&tracks[it.track]) {
                return;
            }
            totals[numbers[it.track]] += it.samples;
            let row = model.row_at(model.stacks.hits[it.hit].node);
            if let Some(row) =
                row.filter(|&row| model.rows[row].self_samples >= mean * LEAST_EXCESS)
            {
                *cells.entry((numbers[it.track], row)).or_insert(0.0) += it.samples;
            }
        });
        let outliers = cells
            .into_iter()
            .filter_map(|((process, row), samples): (_, f64)| {
                let others =
                    (model.rows[row].self_samples - samples).max(0.0) / (processes - 1) as f64;
                let excess = samples - others;
                let is_telling = excess >= mean * LEAST_EXCESS
                    && excess > SIGMAS * ((samples + others) / 2.0).sqrt();
                is_telling.then_some((excess.to_bits(), process, row, samples, others))
            });
        let outlier = outliers.max_by_key(|&(excess, process, row, ..)| (excess, process, row));
        Some(Self {
            processes,
            least: totals.iter().copied().fold(f64::INFINITY, f64::min),
            mean,
            most: totals.iter().copied().fold(0.0, f64::max),
            outlier: outlier.map(|(_, process, row, samples, mean_of_others)| Outlier {
                process: names[process].clone(),
                row,
                samples,
                mean_of_others,
            }),
        })
    }
}

//! Self samples profile by profile. A profile holds no timestamps, so order stands in for time.

use std::cmp::Ordering;

use rustc_hash::FxHashMap;

use super::{Model, RowId, base_name};
use crate::Error;
use crate::analysis::precise;
use crate::gmon::Profile;

/// What one column is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Axis {
    Dumps,
    /// Every file is named `PREFIX.out.PID`, as with glibc's `GMON_OUT_PREFIX`.
    Processes,
}

pub(crate) struct Column {
    /// The file's name, with `#2` for the second of several dumps in it.
    pub label: String,
    pub samples: f64,
    /// The self samples of the rows that have any here, by row.
    pub cells: Vec<(RowId, f64)>,
}

pub(crate) struct Timeline {
    pub axis: Axis,
    pub columns: Vec<Column>,
}

impl Timeline {
    /// `model` is that of the sum of `profiles`, and lends its rows and filters.
    pub fn new(model: &Model<'_>, profiles: &[Profile]) -> Self {
        let columns = profiles.iter().zip(labels(profiles));
        let columns = columns.map(|(profile, label)| {
            let shares = precise::shares(&model.analysis.table, profile);
            let mut cells = FxHashMap::default();
            for (row, share) in model.kept_of(&shares) {
                *cells.entry(row).or_insert(0.0) += share.samples;
            }
            let mut cells = Vec::from_iter(cells);
            cells.sort_unstable_by_key(|&(row, _)| row);
            Column {
                label,
                samples: cells.iter().fold(0.0, |sum, cell| sum + cell.1),
                cells,
            }
        });
        let is_process = |profile| {
            let (stem, pid) = file_of(profile).rsplit_once('.').unwrap_or_default();
            stem.ends_with(".out") && pid.parse::<u32>().is_ok_and(|pid| pid > 99)
        };
        Self {
            axis: match profiles.iter().all(is_process) {
                true => Axis::Processes,
                false => Axis::Dumps,
            },
            columns: columns.collect(),
        }
    }
}

impl Column {
    pub fn samples_of(&self, row: RowId) -> f64 {
        let found = self.cells.binary_search_by_key(&row, |&(row, _)| row);
        found.map_or(0.0, |at| self.cells[at].1)
    }
}

/// Undoes a shell's sorting: files whose names differ only in numbers go by those numbers, so
/// `gmon.2` comes before `gmon.10`. Any other order is the user's own, and stays.
pub(crate) fn put_in_order(profiles: &mut [Profile]) {
    let words = |profile| pieces(file_of(profile)).filter(|piece| !is_number(piece));
    if (profiles.windows(2)).all(|pair| words(&pair[0]).eq(words(&pair[1]))) {
        profiles.sort_by(|a, b| by_numbers(file_of(a), file_of(b)));
    }
}

/// Turns profiles that each include the one before into what each added.
pub(crate) fn difference(profiles: &mut [Profile]) -> Result<(), Error> {
    let labels = labels(profiles);
    for later in (1..profiles.len()).rev() {
        profiles[later] = profiles[later].minus(&profiles[later - 1]).ok_or_else(|| {
            Error::new(
                &labels[later],
                format!(
                    "has fewer samples or calls than {} in places, so it does not include it",
                    labels[later - 1]
                ),
                "leave out --cumulative if each dump clears the counts, as on NuttX",
            )
        })?;
    }
    Ok(())
}

fn file_of(profile: &Profile) -> &str {
    profile.sources.first().map_or("", |source| &source.name)
}

fn labels(profiles: &[Profile]) -> Vec<String> {
    let files: Vec<_> = (profiles.chunk_by(|a, b| file_of(a) == file_of(b)))
        .map(|dumps| (file_of(&dumps[0]), dumps.len()))
        .collect();
    let needs_folders = !super::names::clashes(files.iter().map(|it| base_name(it.0))).is_empty();
    let labels = files.into_iter().flat_map(|(path, dumps)| {
        let name = if needs_folders { path } else { base_name(path) };
        (1..=dumps).map(move |dump| match dumps {
            1 => name.to_owned(),
            _ => format!("{name}#{dump}"),
        })
    });
    labels.collect()
}

fn pieces(name: &str) -> impl Iterator<Item = &[u8]> {
    (name.as_bytes()).chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit())
}

fn is_number(piece: &[u8]) -> bool {
    piece.iter().all(u8::is_ascii_digit)
}

fn by_numbers(a: &str, b: &str) -> Ordering {
    let numbers = |name| {
        pieces(name).filter(|piece| is_number(piece)).map(|digits| {
            let digits = &digits[digits.iter().take_while(|&&digit| digit == b'0').count()..];
            (digits.len(), digits)
        })
    };
    numbers(a).cmp(numbers(b))
}

//! Functions, lines or files, ranked.

use rustc_hash::FxHashMap;

use super::code::Inlining;
use super::lines::Lines;
use super::{Model, RowId};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ranking {
    SelfTime,
    TotalTime,
    Calls,
    /// Lines and files have self time alone.
    Lines,
    Files,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Entry {
    /// `None` for a file.
    pub row: Option<RowId>,
    /// The function that the line belongs to, if that was inlined into `row`.
    pub inlined: Option<String>,
    /// A path and a line, which is 0 for a file.
    pub location: Option<(String, u32)>,
    pub samples: f64,
}

pub(crate) struct Top {
    pub ranking: Ranking,
    pub entries: Vec<Entry>,
    /// How many more there are, and their self samples.
    pub rest: (usize, f64),
}

impl Top {
    /// At most `most` entries, and none under `--min-percent`.
    pub fn new(model: &Model<'_>, ranking: Ranking, most: usize) -> Self {
        let least = model.min_samples(0.0);
        let (entries, rest) = match ranking {
            Ranking::Lines => lines(model, most, least),
            Ranking::Files => files(model, most, least),
            _ => functions(model, ranking, most, least),
        };
        Self {
            ranking,
            entries,
            rest,
        }
    }
}

type Ranked = (Vec<Entry>, (usize, f64));

fn functions(model: &Model<'_>, ranking: Ranking, most: usize, least: f64) -> Ranked {
    let rows = &model.rows;
    let mut ids: Vec<_> = model.ids().collect();
    match ranking {
        Ranking::TotalTime => {
            ids.sort_by(|&a, &b| rows[b].total_samples.total_cmp(&rows[a].total_samples));
        }
        Ranking::Calls => ids.sort_by(|&a, &b| rows[b].calls.cmp(&rows[a].calls)),
        _ => {}
    }
    let is_enough = |&id: &RowId| match ranking {
        Ranking::SelfTime => rows[id].self_samples >= least,
        _ => rows[id].total_samples >= least,
    };
    cut(
        ids,
        most,
        is_enough,
        |&id| rows[id].self_samples,
        |id| Entry {
            row: Some(id),
            location: owned(model.location(id)),
            ..Entry::default()
        },
    )
}

fn lines(model: &Model<'_>, most: usize, least: f64) -> Ranked {
    let lines = Lines::new(model);
    let mut list: Vec<_> = lines.list.iter().collect();
    list.sort_by(|a, b| b.samples.total_cmp(&a.samples));
    let mut inlining = Inlining::new(model);
    cut(
        list,
        most,
        |line| line.samples >= least,
        |line| line.samples,
        |line| Entry {
            row: Some(line.row),
            inlined: inlining.innermost(line.address),
            location: owned(lines.location(line)),
            ..Entry::default()
        },
    )
}

fn files(model: &Model<'_>, most: usize, least: f64) -> Ranked {
    let lines = Lines::new(model);
    let mut files = FxHashMap::default();
    for line in &lines.list {
        let location = lines.location(line).or_else(|| model.location(line.row));
        *files.entry(location.map(|(path, _)| path)).or_insert(0.0) += line.samples;
    }
    let mut files: Vec<(_, f64)> = files.into_iter().collect();
    files.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
    cut(
        files,
        most,
        |file| file.1 >= least,
        |file| file.1,
        |(path, _)| Entry {
            location: path.map(|path| (path.to_owned(), 0)),
            ..Entry::default()
        },
    )
}

/// Describes the first of `ranked` that are large enough, and counts the others.
fn cut<T>(
    ranked: Vec<T>,
    most: usize,
    is_enough: impl Fn(&T) -> bool,
    samples_of: impl Fn(&T) -> f64,
    mut describe: impl FnMut(T) -> Entry,
) -> Ranked {
    let (mut entries, mut rest) = (Vec::new(), (0, 0.0));
    for item in ranked {
        let samples = samples_of(&item);
        if entries.len() < most && is_enough(&item) {
            entries.push(Entry {
                samples,
                ..describe(item)
            });
        } else {
            rest = (rest.0 + 1, rest.1 + samples);
        }
    }
    (entries, rest)
}

fn owned(location: Option<(&str, u32)>) -> Option<(String, u32)> {
    location.map(|(path, line)| (path.to_owned(), line))
}

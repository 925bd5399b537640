//! Functions, lines, files, modules, threads, processes or states, ranked.

use std::collections::BTreeMap;

use super::lines::sampled_lines;
use crate::base::error::{Error, ErrorKind};
use crate::base::names::clashes;
use crate::base::state::{ByState, State};
use crate::image::dwarf::Line;
use crate::model::tracks::Track;
use crate::model::{RowId, Samples, cycle_name};

/// All but functions have self time alone.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ranking {
    SelfTime,
    TotalTime,
    Calls,
    Lines,
    Files,
    Modules,
    Threads,
    Processes,
    States,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct TopEntry<'m> {
    pub name: String,
    /// The function that it is.
    pub row: Option<RowId>,
    pub line: Option<&'m Line>,
    /// Its own.
    pub samples: f64,
    /// Some of them come from a bin that also covers another line.
    pub is_shared: bool,
    /// For a thread, its number.
    pub id: Option<u64>,
    /// For a thread, how its samples divide.
    pub states: ByState,
}

pub(crate) struct Top<'m> {
    pub ranking: Ranking,
    pub entries: Vec<TopEntry<'m>>,
    /// How many more there are, and their self samples.
    pub rest: (usize, f64),
    /// The rest may also have inlined functions, of libraries whose debug information was not read.
    pub has_uncounted: bool,
}

/// The row of the addresses that lie outside every section.
const UNKNOWN: &str = "<unknown>";
pub(crate) const NO_FILE: &str = "(no source file)";

impl<'m> Top<'m> {
    /// At most `most` entries, and none under `--min-percent`.
    pub fn new(model: &'m Samples<'_>, ranking: Ranking, most: usize) -> Result<Self, Error> {
        let lacks = |flag, cause, cure| Err(Error::new(ErrorKind::Usage, flag, cause, cure));
        let mut ranked = match ranking {
            Ranking::Calls if model.is_measured() => {
                return lacks(
                    "--sort calls",
                    "a recording has no call counts",
                    "use --sort total",
                );
            }
            Ranking::Threads if !model.is_measured() => {
                return lacks(
                    "--by thread",
                    "a gmon.out has no threads",
                    "make a recording with --record or perf, or use --by process to rank the \
                     profile files",
                );
            }
            Ranking::SelfTime | Ranking::TotalTime | Ranking::Calls => functions(model),
            Ranking::Lines => lines(model),
            Ranking::Files => files(model),
            Ranking::Modules => modules(model),
            Ranking::Threads => threads(model),
            Ranking::Processes => processes(model),
            Ranking::States => states(model),
        };
        let size = |entry: &TopEntry<'_>| entry.size(model, ranking);
        ranked.sort_by(|a, b| size(b).total_cmp(&size(a)));

        let least = model.min_samples(0.0);
        let (mut entries, mut rest) = (Vec::new(), (0, 0.0));
        for entry in ranked {
            let measure = if ranking == Ranking::Calls {
                Ranking::TotalTime
            } else {
                ranking
            };
            if entries.len() < most && entry.size(model, measure) >= least {
                entries.push(entry);
            } else {
                rest = (rest.0 + 1, rest.1 + entry.samples);
            }
        }
        let mut modules = model.rows.iter().filter_map(|it| it.routine.module);
        Ok(Self {
            has_uncounted: modules.any(|it| model.program.unread.contains(&it)),
            ranking,
            entries,
            rest,
        })
    }
}

impl TopEntry<'_> {
    /// What it is ranked by.
    pub fn size(&self, model: &Samples<'_>, ranking: Ranking) -> f64 {
        match (ranking, self.row.map(|id| &model.rows[id])) {
            (Ranking::TotalTime, Some(row)) => row.total_samples,
            (Ranking::Calls, Some(row)) => row.calls.unwrap_or(0) as f64,
            _ => self.samples,
        }
    }
}

/// A board without processes is one.
pub(super) fn process_of(track: &Track) -> String {
    (track.process.clone()).unwrap_or_else(|| "(the target)".to_owned())
}

fn functions<'m>(model: &'m Samples<'_>) -> Vec<TopEntry<'m>> {
    let entries = model.ids().zip(&model.rows).map(|(id, row)| TopEntry {
        name: match row.cycle {
            Some(index) => format!("{} {}", row.name, cycle_name(index)),
            None => row.label(),
        },
        row: Some(id),
        line: row.start(),
        samples: row.self_samples,
        ..TopEntry::default()
    });
    entries.collect()
}

fn lines<'m>(model: &'m Samples<'_>) -> Vec<TopEntry<'m>> {
    let name = |id: RowId| &model.rows[id].name;
    let entries = sampled_lines(model).into_iter().map(|it| TopEntry {
        name: match it.holders[..] {
            [] => name(it.row).clone(),
            [(only, _)] => format!("{}, inlined in {}", name(it.row), name(only)),
            [(first, _), (second, _)] => format!(
                "{}, inlined in {} and {}",
                name(it.row),
                name(first),
                name(second)
            ),
            [(first, _), ref others @ ..] => format!(
                "{}, inlined in {} and {} more",
                name(it.row),
                name(first),
                others.len()
            ),
        },
        row: None,
        line: it.line,
        samples: it.samples,
        is_shared: it.is_shared,
        ..TopEntry::default()
    });
    entries.collect()
}

fn files<'m>(model: &Samples<'_>) -> Vec<TopEntry<'m>> {
    summed(sampled_lines(model).into_iter().map(|it| {
        let line = it.line.or(model.rows[it.row].start());
        (line.map_or(NO_FILE.into(), Line::path_text), it.samples)
    }))
}

fn modules<'m>(model: &Samples<'_>) -> Vec<TopEntry<'m>> {
    let modules = || model.program.modules.iter().map(|(_, module)| module);
    let mut names: Vec<_> = modules().map(|module| module.name()).collect();
    let paths: Vec<_> = modules().map(|module| module.path.as_str()).collect();
    clashes(names.iter())
        .into_iter()
        .for_each(|at| names[at] = paths[at]);
    summed(model.rows.iter().map(|row| {
        let module = row.routine.module.filter(|_| row.names().symbol != UNKNOWN);
        (module.map_or(UNKNOWN, |id| names[id]), row.self_samples)
    }))
}

fn threads<'m>(model: &Samples<'_>) -> Vec<TopEntry<'m>> {
    let entries = model
        .sampled_tracks()
        .into_iter()
        .map(|(track, states)| TopEntry {
            name: track.label.clone(),
            samples: states.total(),
            id: track.id,
            states,
            ..TopEntry::default()
        });
    let mut entries: Vec<_> = entries.collect();
    entries.sort_by(|a, b| a.name.cmp(&b.name));
    entries
}

/// Where there are processes, an interrupt belongs to none of them.
fn processes<'m>(model: &Samples<'_>) -> Vec<TopEntry<'m>> {
    let tracks = model.sampled_tracks();
    let has_processes = tracks.iter().any(|(track, _)| track.process.is_some());
    summed(tracks.iter().map(|(track, samples)| match track.state {
        State::Interrupt if has_processes => ("(interrupts)".to_owned(), samples.total()),
        _ => (process_of(track), samples.total()),
    }))
}

fn states<'m>(model: &Samples<'_>) -> Vec<TopEntry<'m>> {
    let states = model.by_state();
    let shown = states.among(&model.options.states);
    summed(shown.map(|(state, samples)| (state.to_string(), samples)))
}

/// One entry for each name that has samples, in order of name.
fn summed<'m, Name: Ord + Into<String>>(
    parts: impl Iterator<Item = (Name, f64)>,
) -> Vec<TopEntry<'m>> {
    let mut sums = BTreeMap::new();
    for (name, samples) in parts.filter(|part| part.1 > 0.0) {
        *sums.entry(name).or_insert(0.0) += samples;
    }
    let entry = |(name, samples): (Name, _)| TopEntry {
        name: name.into(),
        samples,
        ..TopEntry::default()
    };
    sums.into_iter().map(entry).collect()
}

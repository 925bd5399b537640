//! Through which calls the time grew or shrank. Only measured stacks can tell.

use std::iter::successors;

use rustc_hash::FxHashMap;

use super::ledger::{Account, RunCost};
use super::noise::FEWEST_TELLING;
use super::scales::Scales;
use super::{Change, TELLING_PART};
use crate::model::Samples;
use crate::program::names::origin;
use crate::recording::UNFINISHED_STACK;

/// Stands between the functions in the name of a path.
pub(crate) const PATH_ARROW: &str = " → ";
const MOST_PATHS: usize = 5;
/// What comes before `main` or a thread's function. Stacks of one program end at any of these,
/// depending on how they were followed, so paths start below them.
const START_UP: [&str; 11] = [
    UNFINISHED_STACK,
    "_start",
    "__libc_init",
    "__libc_start_main",
    "__libc_start_main_impl",
    "__libc_start_call_main",
    "clone",
    "__clone",
    "clone3",
    "__clone3",
    "start_thread",
];

/// The stacks of all runs in one tree. Frames are matched by their short names, which are all
/// that a path shows, and whether or not a build inlined them.
#[derive(Default)]
pub(super) struct PathLedger {
    /// Each path comes after the one that it extends.
    paths: Vec<PathAccount>,
    /// The position in `paths` for each caller's path and number of a name.
    known: FxHashMap<(Option<usize>, usize), usize>,
    names: Vec<String>,
    numbers: FxHashMap<String, usize>,
    has_estimates: bool,
}

/// A path, as its caller's path and the number of one more name, with what it cost in each run.
struct PathAccount {
    caller: Option<usize>,
    name: usize,
    /// The time in its last function and in all that this calls.
    total: Account,
}

impl PathLedger {
    pub fn add(&mut self, model: &Samples<'_>, run: usize) {
        self.has_estimates |= !model.is_measured();
        if self.has_estimates {
            return;
        }
        let in_full = model.options.full_names;
        let names = model.rows.iter().map(|row| row.names().shown(in_full));
        let names: Vec<_> = names.map(|name| self.number(origin(name))).collect();
        // Measured stacks are a tree already, so each node has one path, and none needs unfolding.
        let mut path_of = vec![None::<usize>; model.stacks.nodes.len()];
        for link in &model.stacks.links {
            let Some(row) = model.row_at(link.callee) else {
                continue;
            };
            let caller = path_of[link.caller];
            let is_passed_over = match caller {
                None => is_start_up(&model.rows[row].names().short),
                // Recursion makes one path, however deep it goes.
                Some(caller) => self.paths[caller].name == names[row],
            };
            if is_passed_over {
                path_of[link.callee] = caller;
                continue;
            }
            let path = self.extend(caller, names[row]);
            path_of[link.callee] = Some(path);
            let samples = model.stacks.nodes[link.callee].total;
            self.paths[path].total.add(run, RunCost::of(samples));
        }
    }

    fn number(&mut self, name: &str) -> usize {
        *self.numbers.entry(name.to_owned()).or_insert_with(|| {
            self.names.push(name.to_owned());
            self.names.len() - 1
        })
    }

    fn extend(&mut self, caller: Option<usize>, name: usize) -> usize {
        *self.known.entry((caller, name)).or_insert_with(|| {
            self.paths.push(PathAccount {
                caller,
                name,
                total: Account::default(),
            });
            self.paths.len() - 1
        })
    }

    /// Those that grew beyond noise, and then those that shrank. Each kind has the largest change first.
    pub fn changed(&self, scales: &Scales<'_>) -> Vec<Change> {
        // Bare addresses have no callers to show.
        if self.has_estimates || self.paths.iter().all(|path| path.caller.is_none()) {
            return Vec::new();
        }
        let weigh = |path: &PathAccount| {
            let change = (path.total.samples() > FEWEST_TELLING).then(|| scales.weigh(&path.total));
            change.filter(Change::is_beyond_noise).map(Box::new)
        };
        let changes: Vec<_> = self.paths.iter().map(weigh).collect();
        [1.0, -1.0]
            .map(|sign| self.longest(&changes, sign))
            .concat()
    }

    /// The longest paths whose change has this `sign`. A shorter one is listed too if much of its
    /// change is in none of those, as when it is spread over many callees.
    fn longest(&self, changes: &[Option<Box<Change>>], sign: f64) -> Vec<Change> {
        let size = |change: &Change| sign * change.growth();
        let growths = changes.iter().flatten().map(|change| size(change));
        let least = TELLING_PART * growths.fold(0.0, f64::max);
        let (mut listed, mut explained) = (Vec::new(), vec![0.0; self.paths.len()]);
        for (at, change) in changes.iter().enumerate().rev() {
            if let Some(change) = change
                && size(change) > 0.0
                && size(change) - explained[at] >= least.max(change.noise)
            {
                explained[at] = size(change);
                listed.push(Change {
                    name: self.spell(at),
                    ..Change::clone(change)
                });
            }
            if let Some(caller) = self.paths[at].caller {
                explained[caller] += explained[at];
            }
        }
        listed.sort_by(|a, b| size(b).total_cmp(&size(a)));
        listed.truncate(MOST_PATHS);
        listed
    }

    fn spell(&self, last: usize) -> String {
        let paths = successors(Some(last), |&at| self.paths[at].caller);
        let mut names: Vec<_> = paths.map(|at| &*self.names[self.paths[at].name]).collect();
        names.reverse();
        names.join(PATH_ARROW)
    }
}

pub(super) fn is_start_up(name: &str) -> bool {
    let unversioned = name.split('@').next();
    unversioned.is_some_and(|name| START_UP.contains(&name))
}

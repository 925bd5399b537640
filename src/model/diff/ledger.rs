//! What each function and path cost in each run, matched by name across builds.

use std::hash::BuildHasher;
use std::ops::Range;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::Basis;
use super::paths::PathLedger;
use crate::base::error::{Error, ErrorKind};
use crate::base::names::base_name;
use crate::base::unit::Unit;
use crate::demangle::clone_origin;
use crate::model::{CostTable, Row, RowId, Samples, sum_of_calls};
use crate::program::names::origin;
use crate::program::places::{Nature, RoutineId};

/// Takes runs one at a time, so that only one model is ever held. The base's come first.
#[derive(Default)]
pub(crate) struct Ledger {
    pub(super) base_runs: usize,
    pub basis: Basis,
    /// Of each run: its samples for each unit of cost.
    pub(super) rates: Vec<f64>,
    /// Of each run, as [`Basis::coarseness`].
    pub(super) coarseness: Vec<f64>,
    /// By how much unequal weights raise the variance of a sum of samples, in the most uneven run.
    pub(super) extra_variance: f64,
    unit: Option<Unit>,
    /// Some run counts its samples. If none does, the noise of sampling is unknown.
    pub(super) counts_samples: bool,
    pub(super) whole: Account,
    /// Self samples and calls.
    pub(super) symbols: Accounts,
    /// With all that they call. Each has the same place as in `symbols`.
    pub(super) totals: Accounts,
    /// For some of `symbols`, by their place: the functions that are inlined into it.
    pub(super) inlined: FxHashMap<usize, Accounts>,
    /// The base's mean time in each of the symbols that count under one name.
    base_times: FxHashMap<(usize, String), f64>,
    pub(super) paths: PathLedger,
    /// For each side, the symbols of its programs, whether or not they ran.
    defined: [FxHashSet<SymbolHash>; 2],
}

/// Stands for the name of a symbol and of its clones, since a program may have millions.
type SymbolHash = u64;

/// Clones count with their origin, and static functions of one name together.
#[derive(Default)]
pub(super) struct Accounts {
    pub list: Vec<Account>,
    places: FxHashMap<String, usize>,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Account {
    pub name: String,
    pub full_name: String,
    /// `None` for a path, an inlined function or a mark such as `<exception>`.
    symbol: Option<SymbolHash>,
    /// Of the runs that have it, in their order.
    costs: Vec<(usize, RunCost)>,
}

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct RunCost {
    pub samples: f64,
    pub calls: Option<u64>,
    /// How far the truth may lie below and above `samples`, if that is an estimate.
    pub slack: [f64; 2],
}

impl Ledger {
    pub fn new(base_runs: usize, basis: Basis) -> Self {
        Self {
            base_runs,
            basis,
            ..Self::default()
        }
    }

    /// Gives the number of samples that count in the comparison.
    pub fn add(&mut self, model: &Samples<'_>) -> Result<f64, Error> {
        let unit = self.unit.get_or_insert_with(|| model.unit().to_owned());
        if unit != model.unit() {
            let cause = format!("one profile is in {unit}, the other in {}", model.unit());
            let cure = "compare profiles of one kind, or give both a rate with --rate";
            return Err(Error::new(ErrorKind::Profile, "--diff", cause, cure));
        }
        // Idle time never counts as growth.
        let busy = model.without_idle();
        let model = busy.as_ref().unwrap_or(model);
        let (run, table, rate) = (self.rates.len(), model.by_symbol(), self.basis.rate(model));
        self.rates.push(rate);
        self.coarseness.push(self.basis.coarseness(model));
        if self.basis != Basis::Job {
            self.extra_variance = self.extra_variance.max(model.extra_variance());
        }
        self.counts_samples |= model.counts_samples();
        for row in &table.rows {
            let cost = RunCost {
                samples: row.self_samples,
                calls: row.calls,
                ..RunCost::default()
            };
            let place = self.symbols.add(row, model, run, cost);
            self.whole.add(run, cost);
            if run < self.base_runs {
                *self.base_times.entry((place, identity(row))).or_default() +=
                    row.self_samples / rate / self.base_runs as f64;
            }
        }
        self.add_totals(model, &table, run);
        self.add_inlined(model, &table, run);
        self.paths.add(model, run);
        let program = &model.program;
        let functions = (program.modules.iter()).flat_map(|(id, _)| program.functions(id));
        self.defined[usize::from(run >= self.base_runs)]
            .extend(functions.map(|it| symbol_hash(&it.name)));
        Ok(model.total_samples)
    }

    /// Whether `account` is of a symbol that the programs of one side do not have.
    pub(super) fn lacks_symbol(&self, account: &Account, side: usize) -> bool {
        (account.symbol).is_some_and(|it| !self.defined[side].contains(&it))
    }

    fn add_totals(&mut self, model: &Samples<'_>, symbols: &CostTable, run: usize) {
        let mut totals: Vec<_> = symbols.rows.iter().map(|row| row.total_samples).collect();
        let place = |id: RowId| self.symbols.place_of(&symbols.rows[id]);
        let places: Vec<_> = symbols.ids().map(place).collect();
        // A clone that its origin calls is in the origin's total already.
        for edge in &symbols.edges {
            if edge
                .caller
                .is_some_and(|it| places[it] == places[edge.callee])
            {
                totals[edge.callee] -= edge.samples;
            }
        }
        for (row, samples) in symbols.rows.iter().zip(totals) {
            let slack = [
                row.total_samples - row.bounds.least,
                row.bounds.most - row.total_samples,
            ];
            let cost = RunCost {
                samples,
                calls: None,
                slack,
            };
            self.totals.add(row, model, run, cost);
        }
    }

    fn add_inlined(&mut self, model: &Samples<'_>, symbols: &CostTable, run: usize) {
        let mut times = FxHashMap::<(RoutineId, RoutineId), f64>::default();
        for node in model.stacks.nodes.iter().filter(|node| node.own > 0.0) {
            if let Some(it) = node.function.filter(|it| it.is_inlined()) {
                *times.entry((it.holder, it.routine)).or_default() += node.own;
            }
        }
        for ((holder, routine), samples) in times {
            let holder = symbols.row_of(holder).map(|id| &symbols.rows[id]);
            if let Some(place) = holder.and_then(|row| self.symbols.place_of(row))
                && let Some(id) = model.row_of(routine)
            {
                let accounts = self.inlined.entry(place).or_default();
                accounts.add(&model.rows[id], model, run, RunCost::of(samples));
            }
        }
    }

    /// Of the symbol of `row` alone, whose name has this `place`.
    pub(super) fn base_time(&self, place: usize, row: &Row) -> f64 {
        let time = self.base_times.get(&(place, identity(row)));
        time.copied().unwrap_or(0.0)
    }
}

fn symbol_hash(name: &[u8]) -> SymbolHash {
    FxBuildHasher.hash_one(clone_origin(name))
}

/// Tells the symbols of one name apart, in a way that holds across builds.
fn identity(row: &Row) -> String {
    let path = row.start().map(|line| line.path_text()).unwrap_or_default();
    format!("{} {}", row.names().symbol, base_name(&path))
}

impl Accounts {
    pub fn place_of(&self, row: &Row) -> Option<usize> {
        self.places.get(origin(&row.names().full)).copied()
    }

    fn add(&mut self, row: &Row, model: &Samples<'_>, run: usize, cost: RunCost) -> usize {
        let place = self.place_of(row).unwrap_or_else(|| {
            let full_name = origin(&row.names().full).to_owned();
            self.places.insert(full_name.clone(), self.list.len());
            let name = origin(row.names().shown(model.options.full_names));
            let is_symbol = matches!(row.routine.nature, Nature::Symbol(_));
            self.list.push(Account {
                symbol: is_symbol.then(|| symbol_hash(row.names().symbol.as_bytes())),
                ..Account::named(name.to_owned(), full_name)
            });
            self.list.len() - 1
        });
        self.list[place].add(run, cost);
        place
    }
}

impl RunCost {
    pub fn of(samples: f64) -> Self {
        Self {
            samples,
            ..Self::default()
        }
    }
}

impl Account {
    pub fn named(name: String, full_name: String) -> Self {
        Self {
            name,
            full_name,
            ..Self::default()
        }
    }

    /// Runs must come in their order.
    pub fn add(&mut self, run: usize, cost: RunCost) {
        let Some((_, sum)) = self.costs.last_mut().filter(|it| it.0 == run) else {
            // There may be millions of paths, and most comparisons have only two runs.
            if self.costs.is_empty() {
                self.costs.reserve_exact(2);
            }
            return self.costs.push((run, cost));
        };
        sum.samples += cost.samples;
        sum.calls = sum_of_calls(sum.calls, cost.calls);
        sum.slack = [0, 1].map(|end| sum.slack[end] + cost.slack[end]);
    }

    /// Those of `runs` in which it has samples or calls, each with its cost.
    pub fn costs_in(&self, runs: &Range<usize>) -> &[(usize, RunCost)] {
        let position = |run| self.costs.partition_point(|it| it.0 < run);
        &self.costs[position(runs.start)..position(runs.end)]
    }

    /// Of all runs together.
    pub fn samples(&self) -> f64 {
        self.costs.iter().map(|(_, cost)| cost.samples).sum()
    }
}

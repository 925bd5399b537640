//! What changed between two sets of runs, which may come from different builds.

mod basis;
mod gate;
mod ledger;
mod noise;
mod paths;
mod scales;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;

use super::{RowId, Samples};
use crate::base::finding::FindingCode;
use crate::base::names::clashes;
use crate::base::numbers::{ROUNDING, percent};
use crate::base::wording::plural;
pub(crate) use basis::Basis;
pub(crate) use gate::Verdict;
pub use gate::{FailOn, Gate};
use ledger::Accounts;
pub(crate) use ledger::Ledger;
pub(crate) use paths::PATH_ARROW;
use scales::Scales;

/// A path or an inlined function that holds less of a change does not explain it.
const TELLING_PART: f64 = 0.1;
const MOST_INLINED: usize = 3;

/// One function, or the whole, in the mean of one side's runs.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Side {
    /// In the models' unit, or as the [`Basis`] has it. The runs' rates may differ.
    pub time: f64,
    /// How far the truth may lie below and above `time`, if that is an estimate.
    pub slack: [f64; 2],
    pub calls: Option<u64>,
    /// It has neither samples nor calls, and the side's programs have no such symbol.
    pub is_absent: bool,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Change {
    /// The full name, if others have the same short one.
    pub name: String,
    /// In the newer model: of the rows that count under this name, the one that changed most.
    pub row: Option<RowId>,
    pub base: Side,
    pub new: Side,
    /// The change in time that sampling, or the spread of the runs, could explain.
    pub noise: f64,
    /// The same for calls. They are counted, so only runs that disagree give them any.
    pub calls_noise: f64,
    /// For a symbol that changed beyond noise: the functions inlined into it that did most of that.
    pub inlined: Vec<Change>,
}

/// A warning about one run, or about how the runs were named.
#[derive(Clone)]
pub(crate) struct RunWarning {
    /// What it is about: `the base, gmon.old`.
    pub subject: String,
    /// That of its finding, if it is one.
    pub code: Option<FindingCode>,
    pub message: String,
    /// It would have stopped the comparison, but for `--force`.
    pub is_forced: bool,
}

pub(crate) struct Diff {
    /// What to call the base.
    pub base: String,
    /// `None` without a gate.
    pub verdict: Option<Verdict>,
    /// The warnings that the sum of the newer runs does not have as findings.
    pub warnings: Vec<RunWarning>,
    /// How many the base has, and how many the newer side.
    pub runs: [usize; 2],
    pub whole: Change,
    /// The self time of every symbol on either side: those beyond noise first, each kind by size.
    pub functions: Vec<Change>,
    /// The total time of the symbols that call others and changed beyond noise, the largest change first.
    pub totals: Vec<Change>,
    /// With measured stacks: the total time of the paths that grew, and then of those that shrank.
    pub paths: Vec<Change>,
    /// How many standard errors of sampling [`Change::noise`] is at least.
    pub sigmas: f64,
    counts_samples: bool,
    /// The gate judges calls, so they are shown even if none changed.
    pub judges_calls: bool,
    pub basis: Basis,
    /// What is compared, in a word: `time`, `load` or an event.
    pub quantity: String,
}

impl Side {
    fn counted_calls(&self) -> f64 {
        self.calls.unwrap_or(0) as f64
    }
}

impl Change {
    /// Positive if it got slower, and 0 if the sides differ only by rounding.
    pub fn growth(&self) -> f64 {
        let growth = self.new.time - self.base.time;
        match growth.abs() > self.base.time * ROUNDING {
            true => growth,
            false => 0.0,
        }
    }

    /// The least and the most that the growth can truly be, where its sides are estimates.
    pub fn growth_bounds(&self) -> [f64; 2] {
        let (base, new) = (self.base.slack, self.new.slack);
        [
            self.growth() - new[0] - base[1],
            self.growth() + new[1] + base[0],
        ]
    }

    /// `None` if calls were counted on neither side.
    pub fn more_calls(&self) -> Option<i128> {
        let count = |side: Side| i128::from(side.calls.unwrap_or(0));
        (self.new.calls.or(self.base.calls)).map(|_| count(self.new) - count(self.base))
    }

    /// `new` or `gone`, if only one side has it. A side that was read without its images knows only
    /// the symbols that ran, so the change must also be beyond noise.
    pub fn mark(&self) -> Option<&'static str> {
        let is_sure = self.is_beyond_noise() || self.has_other_calls();
        match (self.base.is_absent, self.new.is_absent) {
            (true, _) if is_sure => Some("new"),
            (_, true) if is_sure => Some("gone"),
            _ => None,
        }
    }

    pub fn has_time(&self) -> bool {
        self.base.time > 0.0 || self.new.time > 0.0
    }

    pub fn is_beyond_noise(&self) -> bool {
        self.growth().abs() > self.noise
    }

    pub fn is_slower(&self) -> bool {
        self.growth() > self.noise
    }

    /// Its calls changed beyond noise.
    pub fn has_other_calls(&self) -> bool {
        (self.more_calls()).is_some_and(|more| more.abs() as f64 > self.calls_noise)
    }
}

impl Diff {
    /// [`Change::row`] refers to `shown`, which is the sum of the newer runs.
    pub fn new(base: String, ledger: &Ledger, shown: &Samples<'_>) -> Self {
        let mut diff = Self::unsorted(base, ledger);
        diff.find_rows(ledger, shown);
        diff.totals = changed_totals(std::mem::take(&mut diff.totals), &diff.functions);
        diff.quantity = match diff.basis {
            Basis::Load => "load",
            _ => shown.quantity(),
        }
        .to_owned();
        let calls = |change: &Change| change.more_calls().map(i128::abs);
        let rank = |it: &Change| (it.is_beyond_noise(), it.growth().abs().to_bits(), calls(it));
        diff.functions.sort_by_key(|it| Reverse(rank(it)));
        diff
    }

    /// Its functions and totals are in the ledger's order.
    fn unsorted(base: String, ledger: &Ledger) -> Self {
        let scales = Scales::new(ledger);
        let mut functions = weigh_all(&ledger.symbols, &scales);
        for (&place, inlined) in &ledger.inlined {
            let holder = &mut functions[place];
            if holder.is_beyond_noise() {
                let part = |change: &Change| change.growth() / holder.growth();
                let mut parts = weigh_all(inlined, &scales);
                parts.retain(|change| part(change) >= TELLING_PART);
                parts.sort_by(|a, b| part(b).total_cmp(&part(a)));
                parts.truncate(MOST_INLINED);
                holder.inlined = parts;
            }
        }
        Self {
            base,
            verdict: None,
            warnings: Vec::new(),
            runs: [ledger.base_runs, ledger.rates.len() - ledger.base_runs],
            totals: weigh_all(&ledger.totals, &scales),
            functions,
            paths: ledger.paths.changed(&scales),
            sigmas: scales.sigmas,
            whole: scales.whole,
            counts_samples: ledger.counts_samples,
            judges_calls: false,
            basis: ledger.basis.clone(),
            quantity: String::new(),
        }
    }

    fn find_rows(&mut self, ledger: &Ledger, shown: &Samples<'_>) {
        let rate = ledger.basis.rate(shown);
        // The rate of a window's basis has the length of all the runs in it already.
        let runs = if ledger.basis == Basis::Job {
            self.runs[1]
        } else {
            1
        };
        let mut furthest = vec![f64::NEG_INFINITY; self.functions.len()];
        for row in &shown.by_symbol().rows {
            let Some(place) = ledger.symbols.place_of(row) else {
                continue;
            };
            let change = &mut self.functions[place];
            let time = row.self_samples / rate / runs as f64;
            let moved = (time - ledger.base_time(place, row)) * change.growth().signum();
            if moved > furthest[place] {
                furthest[place] = moved;
                change.row = row.id.and_then(|id| shown.row_of(id));
            }
        }
    }

    /// A change's growth as a percentage of the base's total time.
    pub fn percent(&self, change: &Change) -> f64 {
        percent(change.growth(), self.whole.base.time)
    }

    /// What the gate objects to, each as a sentence.
    pub fn regressions(&self) -> &[String] {
        self.verdict.as_ref().map_or(&[], |it| &it.regressions)
    }

    pub fn has_spread(&self) -> bool {
        self.runs != [1, 1]
    }

    /// What follows the quantity in a title.
    pub fn per_unit(&self) -> String {
        match &self.basis {
            Basis::Work(counter) => format!(" per increment of {counter}"),
            Basis::Job | Basis::Load => String::new(),
        }
    }

    pub fn title(&self) -> String {
        let [base, new] = self.runs.map(|runs| plural(runs as u64, "run"));
        let title = format!(
            "Changes in self {}{} since {}",
            self.quantity,
            self.per_unit(),
            self.base
        );
        match self.has_spread() {
            true => format!("{title}: the mean of {new} against that of {base}"),
            false => title,
        }
    }

    /// What the reader should know about the numbers.
    pub fn notes(&self) -> Vec<String> {
        let sampling = format!("{:.1} standard errors of sampling", self.sigmas);
        let (noise, caveat) = match self.runs {
            [1, 1] if !self.counts_samples => (
                "unknown, because the profiles have no sample counts".to_owned(),
                Some("Use --runs to measure it."),
            ),
            [1, 1] => (
                sampling,
                Some("This excludes run-to-run noise; use --runs to measure that."),
            ),
            [base, new] => (
                format!("the variation between runs, and at least {sampling}"),
                (base.min(new) < 4).then_some(
                    "With so few runs, only a large change stands out from the noise; use five \
                     runs on each side.",
                ),
            ),
        };
        let meaning = format!("Change is a percentage of the baseline's total. Noise is {noise}.");
        let of_windows = (self.basis == Basis::Load).then(|| {
            "Load is a share of the time that the target ran. Idle time is left out.".to_owned()
        });
        (of_windows.into_iter().chain([meaning]))
            .chain(caveat.map(From::from))
            .collect()
    }
}

/// Those of `totals` that say more than the self times in `own`, which are in the same order.
fn changed_totals(totals: Vec<Change>, own: &[Change]) -> Vec<Change> {
    let has_callees = |total: &Change, own: &Change| {
        total.base.time + total.new.time > (own.base.time + own.new.time) * (1.0 + TELLING_PART)
    };
    let telling = totals.into_iter().zip(own).filter(|(total, own)| {
        total.is_beyond_noise() && has_callees(total, own) && !paths::is_start_up(&total.name)
    });
    let mut totals: Vec<_> = telling
        .map(|(total, own)| Change {
            row: own.row,
            ..total
        })
        .collect();
    totals.sort_by(|a, b| b.growth().abs().total_cmp(&a.growth().abs()));
    totals
}

fn weigh_all(accounts: &Accounts, scales: &Scales<'_>) -> Vec<Change> {
    let mut changes: Vec<_> = accounts.list.iter().map(|it| scales.weigh(it)).collect();
    for at in clashes(accounts.list.iter().map(|it| it.name.as_str())) {
        changes[at].name = accounts.list[at].full_name.clone();
    }
    changes
}

//! Weighs a function's runs on one side against those on the other.

use std::ops::Range;

use super::ledger::{Account, Ledger};
use super::noise::{FEWEST_TELLING, Spread, mean, sigmas_for};
use super::{Change, Side};
use crate::base::numbers::ratio;

/// How often the spread of runs may make the whole look slower, and how often any function. The
/// functions share theirs by their time (weighted Bonferroni), so that a thousand cold ones do not
/// blunt the test of a hot one.
const FOR_THE_WHOLE: f64 = 0.012;
const FOR_FUNCTIONS: f64 = 0.002;
/// For the functions that moved as the whole did, once that is beyond noise. They cannot add a
/// false alarm then, and only say where the change is.
const FOR_BLAME: f64 = 0.2;
/// Most programs repeat their calls exactly, so a strict bound costs nothing.
const FOR_CALLS: f64 = 1e-4;

pub(super) struct Scales<'l> {
    ledger: &'l Ledger,
    pub sigmas: f64,
    pub whole: Change,
    /// The whole's degrees of freedom, which say how alike the two sides' hosts are. A function's
    /// own fall just because it changed: a new one has no spread in the base.
    freedom: f64,
}

impl<'l> Scales<'l> {
    pub fn new(ledger: &'l Ledger) -> Self {
        let accounts = ledger.symbols.list.iter();
        let could_stand_out = accounts.filter(|it| it.samples() > FEWEST_TELLING);
        let mut scales = Self {
            ledger,
            sigmas: sigmas_for(could_stand_out.count() + 1),
            whole: Change::default(),
            freedom: 0.0,
        };
        scales.freedom = scales.spread(&scales.times(&ledger.whole)).freedom;
        scales.whole = scales.weigh_with(&ledger.whole, |_| (FOR_THE_WHOLE, FOR_CALLS));
        scales
    }

    /// For any part of the whole.
    pub fn weigh(&self, account: &Account) -> Change {
        let whole = &self.whole;
        self.weigh_with(account, |part| {
            let share = |of: fn(&Side) -> f64| {
                ratio(
                    of(&part.base) + of(&part.new),
                    of(&whole.base) + of(&whole.new),
                )
            };
            let budget = match whole.is_beyond_noise() && whole.growth() * part.growth() > 0.0 {
                true => FOR_BLAME,
                false => FOR_FUNCTIONS,
            };
            (
                FOR_THE_WHOLE.min(budget * share(|side| side.time)),
                FOR_CALLS * share(Side::counted_calls),
            )
        })
    }

    /// `risks` gives the chances of a false alarm, for time and for calls.
    fn weigh_with(&self, account: &Account, risks: impl Fn(&Change) -> (f64, f64)) -> Change {
        let rates = &self.ledger.rates;
        let times = self.times(account);
        let counted = |run| account.cost(run).and_then(|cost| cost.calls);
        let calls = (0..rates.len()).map(|run| counted(run).unwrap_or(0) as f64);
        let calls: Vec<_> = calls.collect();
        let [base, new] = self.sides().map(|runs| Side {
            time: mean(&times[runs.clone()]),
            calls: (runs.clone().find_map(counted))
                .map(|_| mean(&calls[runs.clone()]).round() as u64),
            is_present: runs.clone().any(|run| account.cost(run).is_some()),
            slack: [0, 1].map(|end| {
                let slack = |run| {
                    account
                        .cost(run)
                        .map_or(0.0, |cost| cost.slack[end] / rates[run])
                };
                mean(&Vec::from_iter(runs.clone().map(slack)))
            }),
        });
        let change = Change {
            name: account.name.clone(),
            base,
            new,
            ..Change::default()
        };
        // Samples are counts of rare events, so their variance is their mean. If nothing changed,
        // both sides estimate the same time, and each sample stands for one period of its own.
        let [base_rate, new_rate] = self.sides().map(|runs| rates[runs].iter().sum::<f64>());
        let variance = account.samples() * (1.0 + self.ledger.extra_variance);
        let sampling = match self.ledger.counts_samples {
            true => self.sigmas * (variance / (base_rate * new_rate)).sqrt(),
            false => 0.0,
        };
        let [base_step, new_step] = self.sides().map(|runs| mean(&self.ledger.coarseness[runs]));
        let of_counter = base.time * base_step + new.time * new_step;
        let (for_time, for_calls) = risks(&change);
        let spread = self.spread(&times).with_freedom_of_at_least(self.freedom);
        Change {
            noise: sampling.max(spread.bound(for_time)) + of_counter,
            calls_noise: self.spread(&calls).bound(for_calls),
            ..change
        }
    }

    fn sides(&self) -> [Range<usize>; 2] {
        let Ledger {
            base_runs, rates, ..
        } = self.ledger;
        [0..*base_runs, *base_runs..rates.len()]
    }

    fn times(&self, account: &Account) -> Vec<f64> {
        let time = |(run, rate)| account.cost(run).map_or(0.0, |cost| cost.samples / rate);
        self.ledger.rates.iter().enumerate().map(time).collect()
    }

    fn spread(&self, runs: &[f64]) -> Spread {
        let (base, new) = runs.split_at(self.ledger.base_runs);
        Spread::between(base, new)
    }
}

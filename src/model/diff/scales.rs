//! Weighs a function's runs on one side against those on the other.

use std::ops::Range;

use super::ledger::{Account, Ledger, RunCost};
use super::noise::{FEWEST_TELLING, Moments, Spread, sigmas_for};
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
    /// Of each side: the sum of its runs' rates.
    rates: [f64; 2],
    /// Of each side: the mean of its runs' coarseness.
    coarseness: [f64; 2],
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
            rates: sides(ledger).map(|runs| ledger.rates[runs].iter().sum()),
            coarseness: sides(ledger).map(|runs| {
                Moments::of(ledger.coarseness[runs.clone()].iter().copied(), runs.len()).mean
            }),
            sigmas: sigmas_for(could_stand_out.count() + 1),
            whole: Change::default(),
            freedom: 0.0,
        };
        scales.freedom = Spread::between(scales.times(&ledger.whole)).freedom;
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
        let times = self.times(account);
        let calls = self.moments(account, |cost, _| cost.calls.unwrap_or(0) as f64);
        let slack = [0, 1].map(|end| self.moments(account, |cost, rate| cost.slack[end] / rate));
        let [base, new] = [0, 1].map(|side| {
            let costs = account.costs_in(&sides(self.ledger)[side]);
            let is_counted = costs.iter().any(|(_, cost)| cost.calls.is_some());
            Side {
                time: times[side].mean,
                calls: is_counted.then(|| calls[side].mean.round() as u64),
                is_absent: costs.is_empty() && self.ledger.lacks_symbol(account, side),
                slack: slack.map(|end| end[side].mean),
            }
        });
        let change = Change {
            name: account.name.clone(),
            base,
            new,
            ..Change::default()
        };
        // Samples are counts of rare events, so their variance is their mean. If nothing changed,
        // both sides estimate the same time, and each sample stands for one period of its own.
        let [base_rate, new_rate] = self.rates;
        let variance = account.samples() * (1.0 + self.ledger.extra_variance);
        let sampling = match self.ledger.counts_samples {
            true => self.sigmas * (variance / (base_rate * new_rate)).sqrt(),
            false => 0.0,
        };
        let [base_step, new_step] = self.coarseness;
        let of_counter = base.time * base_step + new.time * new_step;
        let (for_time, for_calls) = risks(&change);
        let spread = Spread::between(times).with_freedom_of_at_least(self.freedom);
        Change {
            noise: sampling.max(spread.bound(for_time)) + of_counter,
            calls_noise: Spread::between(calls).bound(for_calls),
            ..change
        }
    }

    fn times(&self, account: &Account) -> [Moments; 2] {
        self.moments(account, |cost, rate| cost.samples / rate)
    }

    /// Of each side. `figure` is given a run's cost and its rate.
    fn moments(&self, account: &Account, figure: impl Fn(&RunCost, f64) -> f64) -> [Moments; 2] {
        sides(self.ledger).map(|runs| {
            let costs = account.costs_in(&runs).iter();
            let figures = costs.map(|(run, cost)| figure(cost, self.ledger.rates[*run]));
            Moments::of(figures, runs.len())
        })
    }
}

/// The runs of the base, and the newer ones.
fn sides(ledger: &Ledger) -> [Range<usize>; 2] {
    [0..ledger.base_runs, ledger.base_runs..ledger.rates.len()]
}

//! The gate's rates of error, on simulated hosts. `--nocapture` prints them.

use distrs::Normal;
use fastrand::Rng;

use super::ledger::{Account, RunCost};
use super::noise::{Moments, Spread};
use super::{Basis, Diff, Ledger};

const TRIALS: usize = 1000;
const LIMIT: f64 = 5.0;
/// The shares of the hot functions. Forty cold ones have the rest.
const HOT: [f64; 5] = [0.4, 0.2, 0.15, 0.1, 0.05];
const COLD: [f64; 40] = [0.0025; 40];

/// Draws the factor by which a run takes longer.
type Host = fn(&mut Rng) -> f64;
const HOSTS: [(&str, Host); 3] = [
    ("deviation of 10%", |rng| 1.0 / (1.0 + 0.1 * normal(rng))),
    ("within ±10%", |rng| 1.0 / (0.9 + 0.2 * rng.f64())),
    ("steady", |_| 1.0),
];

/// Gives the factor by which a function's work grew.
type Edit = fn(usize) -> f64;
const UNCHANGED: Edit = |_| 1.0;
const SLOWDOWNS: [(&str, Edit); 2] = [
    ("everywhere", |_| 1.5),
    ("in one function", |function| match function {
        1 => 1.0 + 0.5 / HOT[1],
        _ => 1.0,
    }),
];

fn normal(rng: &mut Rng) -> f64 {
    Normal::ppf(rng.f64().max(1e-9), 0.0, 1.0)
}

fn poisson(rng: &mut Rng, mean: f64) -> f64 {
    let (mut count, mut time) = (0.0, 0.0);
    while {
        time -= (1.0 - rng.f64()).ln();
        time < mean
    } {
        count += 1.0;
    }
    count
}

struct Trial {
    runs: [usize; 2],
    samples: f64,
    host: Host,
    edit: Edit,
    /// The calls vary as the time does, as in a program that polls.
    has_unsteady_calls: bool,
}

impl Trial {
    fn of(host: Host, edit: Edit) -> Self {
        Self {
            runs: [5, 5],
            samples: 300.0,
            host,
            edit,
            has_unsteady_calls: false,
        }
    }

    fn diff(&self, rng: &mut Rng) -> Diff {
        let mut ledger = Ledger::new(self.runs[0], Basis::Job);
        let shares = HOT.iter().chain(&COLD);
        let named = |(at, _): (usize, _)| Account::named(at.to_string(), at.to_string());
        ledger.symbols.list = shares.clone().enumerate().map(named).collect();
        for run in 0..self.runs[0] + self.runs[1] {
            let edit = [self.edit, UNCHANGED][usize::from(run < self.runs[0])];
            let slowness = (self.host)(rng);
            let polling = if self.has_unsteady_calls {
                slowness
            } else {
                1.0
            };
            ledger.rates.push(100.0);
            ledger.coarseness.push(0.0);
            for (function, share) in shares.clone().enumerate() {
                let work = share * edit(function);
                let cost = RunCost {
                    samples: poisson(rng, self.samples * work * slowness),
                    calls: Some((1e6 * work * polling) as u64),
                    ..RunCost::default()
                };
                ledger.symbols.list[function].add(run, cost);
                ledger.whole.add(run, cost);
            }
        }
        Diff::unsorted(String::new(), &ledger)
    }

    /// In percent: by default, then on the total, on functions and on calls.
    fn failures(&self, label: &str) -> [f64; 4] {
        let (mut rng, mut failures) = (Rng::with_seed(1), [0; 4]);
        for _ in 0..TRIALS {
            let diff = self.diff(&mut rng);
            let functions = || diff.functions.iter();
            let total = diff.takes_too_long(&diff.whole, LIMIT);
            let function = functions().any(|it| diff.takes_too_long(it, LIMIT));
            let calls =
                (functions().chain([&diff.whole])).any(|it| diff.calls_too_often(it, LIMIT));
            let verdicts = [total || function, total, function, calls];
            for (count, has_failed) in failures.iter_mut().zip(verdicts) {
                *count += usize::from(has_failed);
            }
        }
        let rates = failures.map(|count| 100.0 * count as f64 / TRIALS as f64);
        println!("{label}: {rates:.1?}");
        rates
    }
}

#[test]
fn an_unchanged_program_fails_at_most_twice_in_a_hundred() {
    for (name, host) in HOSTS {
        let rates = Trial::of(host, UNCHANGED).failures(&format!("unchanged, {name}"));
        assert!(rates.iter().all(|&rate| rate <= 2.0), "{name}: {rates:?}");
        assert_eq!(rates[3], 0.0);
    }
}

#[test]
fn a_program_that_is_half_as_slow_again_fails_at_least_95_times_in_a_hundred() {
    for (name, host) in &HOSTS[..2] {
        for (place, edit) in SLOWDOWNS {
            let rates = Trial::of(*host, edit).failures(&format!("slower {place}, {name}"));
            assert!(rates.iter().all(|&it| it >= 95.0), "{name}: {rates:?}");
        }
    }
}

#[test]
fn few_or_uneven_runs_and_unsteady_calls_raise_no_more_false_alarms() {
    for runs in [[2, 2], [3, 3], [5, 1], [1, 2], [2, 8]] {
        let trial = Trial {
            runs,
            samples: 1000.0,
            has_unsteady_calls: true,
            ..Trial::of(HOSTS[0].1, UNCHANGED)
        };
        let rates = trial.failures(&format!("unchanged, {runs:?} runs"));
        assert!(rates[0] <= 2.0 && rates[3] <= 0.1, "{runs:?}: {rates:?}");
    }
}

/// The expected values are SciPy's, from `ttest_ind(equal_var=False)` and `t.isf`.
#[test]
fn the_bound_is_that_of_welchs_test() {
    let sides = [[10.0, 11.0, 9.5, 10.2], [14.0, 17.0, 12.5, 15.5]];
    let spread = Spread::between(sides.map(|it| Moments::of(it.into_iter(), it.len())));
    assert!((spread.freedom - 3.6160).abs() < 1e-3);
    for (probability, bound) in [(0.007, 4.5372), (1e-5, 29.7000)] {
        assert!((spread.bound(probability) / bound - 1.0).abs() < 0.005);
    }
}

#[test]
fn a_run_that_lacks_a_function_counts_as_zero() {
    let base = Moments::of([5.0, 6.0].into_iter(), 2);
    let [lacking, zeros] = [&[3.0, 9.0][..], &[0.0, 3.0, 0.0, 9.0]].map(|values| {
        let new = Moments::of(values.iter().copied(), 4);
        (new.mean, Spread::between([base, new]).bound(0.01))
    });
    assert_eq!(lacking, zeros);
    assert_eq!(lacking.0, 3.0);
}

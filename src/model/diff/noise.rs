//! How large a change chance alone can make.
//!
//! Samples are treated as Poisson counts. For a live target, the bound is wider where samples have
//! unequal weights, and wider by one step of the counter with `--work`. With several runs, noise is the
//! larger of that bound and the bound of a one-sided Welch's t-test. Call counts have no noise if all
//! runs agree.

use std::f64::consts::TAU;

use distrs::StudentsT;

/// How often sampling alone may make anything in a comparison look slower.
const FALSE_ALARMS: f64 = 0.01;
const FEWEST_SIGMAS: f64 = 3.0;

/// Fewer samples than this, in all runs together, are within noise wherever they fall.
pub(super) const FEWEST_TELLING: f64 = FEWEST_SIGMAS * FEWEST_SIGMAS;

/// How many standard errors of sampling are noise. The more comparisons, the further the luckiest
/// one strays. They share [`FALSE_ALARMS`] (Bonferroni), and a normal tail beyond `z` is at most
/// its density there over `z`.
pub(super) fn sigmas_for(comparisons: usize) -> f64 {
    let tail = |z: f64| (-z * z / 2.0).exp() / (z * TAU.sqrt());
    let mut candidates = (0..100).map(|tenths| FEWEST_SIGMAS + f64::from(tenths) / 10.0);
    let is_enough = |&z: &f64| tail(z) * comparisons as f64 <= FALSE_ALARMS;
    candidates.find(is_enough).unwrap_or(FEWEST_SIGMAS)
}

/// What one figure comes to over the runs of one side.
#[derive(Debug, Clone, Copy)]
pub(super) struct Moments {
    runs: usize,
    /// Exact where all agree.
    pub mean: f64,
    /// The sum of the squared distances from the mean.
    squares: f64,
}

impl Moments {
    /// The figure is 0 in those of the `runs` that `values` lack.
    pub fn of(values: impl ExactSizeIterator<Item = f64> + Clone, runs: usize) -> Self {
        let zeros = (runs - values.len()) as f64;
        let first = values
            .clone()
            .next()
            .filter(|_| zeros == 0.0)
            .unwrap_or(0.0);
        let mean = first + values.clone().map(|it| it - first).sum::<f64>() / runs.max(1) as f64;
        let squares = values.map(|it| (it - mean).powi(2)).sum::<f64>() + zeros * mean.powi(2);
        Self {
            runs,
            mean,
            squares,
        }
    }
}

/// The error of a difference of two means, as the spread of their runs shows it.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Spread {
    error: f64,
    /// The degrees of freedom of `error`.
    pub freedom: f64,
    has_lone_run: bool,
}

impl Spread {
    /// None at all, if each side has one run or all its runs agree.
    pub fn between(sides: [Moments; 2]) -> Self {
        let sides = sides.map(|it| (it.runs as f64, it.squares));
        let [(m, base_squares), (n, new_squares)] = sides;
        if base_squares + new_squares == 0.0 {
            return Self::default();
        }
        let pooled = (base_squares + new_squares) / (m + n - 2.0) * (1.0 / m + 1.0 / n);
        // A lone run is taken to vary as those of the other side do.
        if m.min(n) == 1.0 {
            return Self {
                error: pooled.sqrt(),
                freedom: m + n - 2.0,
                has_lone_run: true,
            };
        }
        let [a, b] = sides.map(|(runs, squares)| squares / (runs - 1.0) / runs);
        Self {
            // Welch's error alone is too small when a side's few runs happen to agree.
            error: (a + b).max(pooled).sqrt(),
            freedom: (a + b).powi(2) / (a * a / (m - 1.0) + b * b / (n - 1.0)),
            has_lone_run: false,
        }
    }

    pub fn with_freedom_of_at_least(self, freedom: f64) -> Self {
        Self {
            freedom: self.freedom.max(freedom),
            ..self
        }
    }

    /// The growth that chance exceeds with this `probability`.
    pub fn bound(self, probability: f64) -> f64 {
        // Hosts stray further to the slow side than a normal law does. Only a mean evens that out.
        let probability = probability / if self.has_lone_run { 2.0 } else { 1.0 };
        match self.error {
            0.0 => 0.0,
            error => -error * StudentsT::ppf(probability.max(1e-12), self.freedom.max(1.0)),
        }
    }
}

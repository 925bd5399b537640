//! The gate: which changes count as a regression.

use super::{Change, Diff};

/// A function with a smaller share of the calls is measured against this share, so that a few
/// calls of a new or rare one pass.
const LEAST_SHARE_OF_CALLS: f64 = 0.01;

/// The most functions that are named for their time, and the most for their calls.
const MOST_NAMED: usize = 5;

/// What counts as a regression.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Gate {
    /// The growth that is allowed, as a percentage (`--fail-above`).
    pub limit: f64,
    /// What may not grow by more (`--fail-on`).
    pub fail_on: Vec<FailOn>,
}

/// Something that a [`Gate`] judges.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum FailOn {
    /// The time of the whole.
    Total,
    /// The self time of each function, as a share of the base's whole.
    Function,
    /// The calls of each function, and all calls.
    Calls,
}

/// What a [`Gate`] makes of a comparison, in the words that every output uses.
pub(crate) struct Verdict {
    limit: f64,
    /// What it objects to, each as a sentence. It passes if there is nothing.
    pub regressions: Vec<String>,
    /// Set if it failed though the whole got faster.
    gain: Option<String>,
    /// A reason to doubt that it should have failed.
    pub doubt: Option<&'static str>,
}

impl Verdict {
    /// The gate, as the command line gives it.
    pub fn flag(&self) -> String {
        format!("--fail-above {}", self.limit)
    }

    /// Why it failed. Empty if it passed.
    pub fn objections(&self) -> Vec<String> {
        let regressions = self.regressions.iter();
        let regressions = regressions.map(|it| format!("{}: {it}", self.flag()));
        regressions.chain(self.gain.clone()).collect()
    }
}

impl Gate {
    /// The command's default: it judges the time of the whole and of each function.
    pub fn new(limit: f64) -> Self {
        Self {
            limit,
            fail_on: vec![FailOn::Total, FailOn::Function],
        }
    }

    pub(crate) fn judges_time(&self) -> bool {
        self.fail_on.iter().any(|&it| it != FailOn::Calls)
    }

    pub(crate) fn judges_calls(&self) -> bool {
        self.fail_on.contains(&FailOn::Calls)
    }

    /// The functions that take too long, and then the whole if that does.
    fn slower<'d>(&self, diff: &'d Diff) -> impl Iterator<Item = &'d Change> {
        let objects = |what, change: &Change| {
            self.fail_on.contains(&what) && diff.takes_too_long(change, self.limit)
        };
        let functions = diff
            .functions
            .iter()
            .filter(move |it| objects(FailOn::Function, it));
        let whole = Some(&diff.whole).filter(|it| objects(FailOn::Total, it));
        functions.take(MOST_NAMED).chain(whole)
    }

    pub(crate) fn judge(&self, diff: &Diff) -> Verdict {
        let regressions = self.regressions(diff);
        let has_gained = !regressions.is_empty() && diff.whole.growth() < 0.0;
        let may_be_noise = self.slower(diff).next().is_some() && !diff.has_spread();
        Verdict {
            limit: self.limit,
            regressions,
            gain: has_gained.then(|| whole_gained(diff)),
            doubt: may_be_noise.then_some(
                "this may be run-to-run noise, which one run on each side cannot show; \
                     use --runs to measure it",
            ),
        }
    }

    fn regressions(&self, diff: &Diff) -> Vec<String> {
        let called = ([&diff.whole].into_iter().chain(diff.by_calls()))
            .filter(|it| self.judges_calls() && diff.calls_too_often(it, self.limit));
        let slower = self.slower(diff).map(|change| time_grew(diff, change));
        slower
            .chain(called.take(MOST_NAMED).map(calls_grew))
            .collect()
    }
}

impl Diff {
    /// Whether a function or the whole grew beyond noise, and by more than `limit` of the base's
    /// total time.
    pub fn takes_too_long(&self, change: &Change, limit: f64) -> bool {
        change.is_slower() && change.growth() > self.whole.base.time * limit / 100.0
    }

    /// Whether the calls of a function, or all calls, grew beyond noise and by more than `limit` of
    /// their own number. Calls that only moved, as to a new name, add nothing to the whole and pass.
    pub fn calls_too_often(&self, change: &Change, limit: f64) -> bool {
        let more = |change: &Change| change.more_calls().unwrap_or(0) as f64;
        let added = more(change).min(more(&self.whole) + self.whole.calls_noise);
        let least = LEAST_SHARE_OF_CALLS * self.whole.base.counted_calls();
        let allowed = change.base.counted_calls().max(least) * limit / 100.0;
        change.has_other_calls() && added > allowed
    }

    /// The functions whose calls changed beyond noise, the largest change first.
    pub fn by_calls(&self) -> Vec<&Change> {
        let changed = self.functions.iter().filter(|it| it.has_other_calls());
        let mut changed: Vec<_> = changed.collect();
        changed.sort_by_key(|it| it.more_calls().map(|more| (-more.abs(), -more)));
        changed
    }
}

fn whole_gained(diff: &Diff) -> String {
    let gain = -diff.percent(&diff.whole);
    let caveat = match diff.whole.is_beyond_noise() {
        true => "",
        false => ", though within noise",
    };
    format!(
        "the program as a whole got {gain:.1}% faster{caveat}; use --fail-on total to check \
         only the total"
    )
}

fn time_grew(diff: &Diff, change: &Change) -> String {
    let growth = match diff.whole.base.time {
        0.0 => "from a baseline without samples".to_owned(),
        _ => format!(
            "by {:.1}% of the baseline's {}{}",
            diff.percent(change),
            diff.quantity,
            diff.per_unit()
        ),
    };
    match change.name.as_str() {
        "" => format!("the total grew {growth}"),
        name => format!("{name} grew {growth}"),
    }
}

fn calls_grew(change: &Change) -> String {
    let [base, new] = [change.base, change.new].map(|side| side.calls.unwrap_or(0));
    match change.name.as_str() {
        "" => format!("the total number of calls grew from {base} to {new}"),
        name => format!("the calls to {name} grew from {base} to {new}"),
    }
}

//! What `--fail-above` objects to. Each limit is a percentage.

use super::{Change, Diff};

/// A function with a smaller share of the calls is measured against this share, so that a few
/// calls of a new or rare one pass.
const LEAST_SHARE_OF_CALLS: f64 = 0.01;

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

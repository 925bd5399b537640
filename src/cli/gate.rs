//! Tells the user what the gate of `--fail-above` objects to.

use super::Status;
use super::console::Console;
use crate::base::sanitize::sanitize;
use crate::model::diff::Verdict;

/// A gate that fails speaks even with `--quiet`, as any failure does.
pub(super) fn tell(verdict: &Verdict, console: &Console) -> Status {
    if verdict.regressions.is_empty() {
        return Status::Done;
    }
    (verdict.objections().iter()).for_each(|it| console.error(sanitize(it)));
    verdict.doubt.iter().for_each(|it| console.note(it));
    Status::Flagged
}

//! Tells the user of findings.

use super::Status;
use super::args::Args;
use super::console::Console;
use crate::Error;
use crate::analysis::Analysis;
use crate::analysis::findings::Finding;

/// Warnings go to standard error. With `--check`, the facts and all findings go to standard output.
pub(super) fn tell(
    args: &Args,
    _analysis: &Analysis<'_>,
    findings: &[Finding],
    console: &Console,
) -> Result<Status, Error> {
    if args.input.check {
        return Err(Error::new("--check", "not built yet", "leave it out"));
    }
    findings
        .iter()
        .for_each(|finding| console.warn(&finding.message));
    Ok(Status::Done)
}

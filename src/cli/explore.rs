//! Runs the views and exports.

use super::Status;
use super::args::Args;
use super::console::Console;
use super::plan::Plan;
use crate::Error;

pub(super) fn run(_args: &Args, _plan: Plan, _console: &Console) -> Result<Status, Error> {
    Err(Error::new(
        "views and exports",
        "not built yet",
        "leave their flags out",
    ))
}

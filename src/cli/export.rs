//! Runs `--export`.

use super::args::Args;
use super::console::Console;
use super::explore::ExportInput;
use crate::Error;

pub(super) fn run(_args: &Args, _input: &ExportInput<'_>, _console: &Console) -> Result<(), Error> {
    Err(Error::new("--export", "not built yet", "leave it out"))
}

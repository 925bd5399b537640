//! The man page and shell completions (`--generate`).

use std::io::{self, Write};

use clap::CommandFactory;
use clap_complete::Shell;

use super::args::{Args, Generated};
use super::{Status, manual};
use crate::base::error::Error;

pub(super) fn run(what: Generated, program: &str) -> Result<Status, Error> {
    // Gathered first, since the generators panic on a closed pipe.
    let mut text = Vec::new();
    let mut complete =
        |shell| clap_complete::generate(shell, &mut Args::command(), program, &mut text);
    match what {
        Generated::Bash => complete(Shell::Bash),
        Generated::Zsh => complete(Shell::Zsh),
        Generated::Fish => complete(Shell::Fish),
        Generated::Powershell => complete(Shell::PowerShell),
        Generated::Man => manual::write_man_page(Args::command(), &mut text)?,
    }
    io::stdout().write_all(&text)?;
    Ok(Status::Done)
}

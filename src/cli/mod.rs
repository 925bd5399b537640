//! The command: it turns flags into a plan, hands that to a `Session`, and prints what comes back.

mod args;
mod argument_files;
mod check;
mod console;
mod destination;
mod explore;
#[cfg(feature = "fuzzing")]
pub mod fuzzing;
mod gate;
mod generate;
mod getopt;
mod manual;
mod pager;
mod plan;
mod progress;
mod record;
mod reports;
mod signals;
mod threads;
mod values;
mod views;
mod wildcards;
mod words;

use std::env;
use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches};

use crate::base::error::{Error, ErrorKind};
use args::Args;
use console::Console;
use plan::{Plan, Work};

/// How a run that met no error ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Done = 0,
    /// clap has explained a flaw in the command line.
    Misused = 1,
    /// `--check` found a warning, or `--fail-above` tripped.
    Flagged = 2,
}

/// Runs the `rgprof` command with the process's arguments.
pub fn main() -> ExitCode {
    crate::base::input::end_run_if_a_map_shrinks();
    let mut arguments = env::args_os();
    let mut console = Console::new(arguments.next());
    match run(arguments.collect(), &mut console) {
        Ok(status) => ExitCode::from(status as u8),
        Err(error) if error.kind() == ErrorKind::ClosedPipe => ExitCode::SUCCESS,
        Err(error) => {
            console.error(error);
            ExitCode::FAILURE
        }
    }
}

fn run(arguments: Vec<OsString>, console: &mut Console) -> Result<Status, Error> {
    let command = Args::command()
        .bin_name(console.program().to_owned())
        .no_binary_name(true);
    let (arguments, argument_files) = argument_files::expand(arguments.into_iter())?;
    let arguments = getopt::normalize(&command, arguments)?;
    let parsed = command.try_get_matches_from(arguments);
    let (mut args, matches) =
        match parsed.and_then(|matches| Ok((Args::from_arg_matches(&matches)?, matches))) {
            Ok(parsed) => parsed,
            Err(message) => return console.usage(&message),
        };
    console.start_work(args.general.quiet);
    if args.general.summary {
        console.print(&manual::summary(console.program()))?;
        return Ok(Status::Done);
    }
    if let Some(what) = args.general.generate {
        return generate::run(what, console.program());
    }
    if args.general.debug.is_some() {
        console.note("-d is ignored: it only turns on GNU gprof's debug output");
    }
    if cfg!(windows) {
        wildcards::expand(&mut args)?;
    }
    let Plan {
        inputs,
        work,
        may_page,
    } = Plan::new(&args, &matches, argument_files, console)?;
    let _threads = threads::start(
        inputs
            .operands
            .image
            .iter()
            .chain(&inputs.operands.profiles),
    );
    let work = || match work {
        Work::Reports(reports) => reports::run(&inputs, *reports, console),
        Work::Explore(explore) => explore::run(&inputs, &explore, console),
    };
    if may_page {
        console.paging(work)
    } else {
        work()
    }
}

/// A reader that has seen enough, as `head` does, must neither open the gate nor silence a warning.
fn unless_closed<T: Default>(result: Result<T, Error>) -> Result<T, Error> {
    result.or_else(|error| match error.kind() == ErrorKind::ClosedPipe {
        true => Ok(T::default()),
        false => Err(error),
    })
}

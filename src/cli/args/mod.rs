//! Every flag, defined once for the parser, `--help`, the man page and the completions.

mod gprof;
mod views;

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{ArgAction, Parser, ValueEnum};

use super::{manual, values};
use crate::gmon::Format;
use gprof::{Look, Reports, Scope};
pub(super) use views::{By, Export, FailOn, Sort, StateChoice, Views};
use views::{Comparing, Exports, Recording};

/// The value of a flag that was given without its optional symspec. No argument can hold a NUL.
pub(super) const BARE: &str = "\0";

/// The flags that choose gprof's reports, and say what goes into them and how they look.
pub(super) fn gprof_flags() -> clap::Command {
    use clap::Args as _;
    Look::augment_args(Scope::augment_args(Reports::augment_args(
        clap::Command::new(""),
    )))
}

/// Analyze gmon.out profiles, from GNU gprof's reports down to the hot instruction
#[derive(Debug, Parser)]
#[command(
    name = "rgprof",
    version,
    after_help = manual::after_help(),
    next_line_help = true,
    args_override_self = true,
    disable_help_flag = true,
    disable_version_flag = true,
    max_term_width = 110
)]
pub(super) struct Args {
    /// The unstripped ELF or PE program or library that ran; a recording or perf.data may stand alone
    #[arg(default_value = "a.out")]
    pub image: PathBuf,
    /// Profiles to sum, by default gmon.out: also gzipped or in a console log, or recordings,
    /// perf.data, pprof and gperftools files, Zephyr's perf dumps and lists of addresses;
    /// - is standard input
    #[arg(value_name = "PROFILE")]
    pub profiles: Vec<PathBuf>,

    #[command(flatten, next_help_heading = "gprof's reports")]
    pub reports: Reports,
    #[command(flatten, next_help_heading = "What is analyzed")]
    pub scope: Scope,
    #[command(flatten, next_help_heading = "How gprof's reports look")]
    pub look: Look,
    #[command(flatten, next_help_heading = "Source files")]
    pub sources: Sources,
    #[command(flatten, next_help_heading = "Input and true numbers")]
    pub input: Input,
    #[command(flatten, next_help_heading = "Views")]
    pub views: Views,
    #[command(flatten, next_help_heading = "Comparing, and a gate for CI")]
    pub comparing: Comparing,
    #[command(flatten, next_help_heading = "Recording")]
    pub recording: Recording,
    #[command(flatten, next_help_heading = "Exports")]
    pub exports: Exports,
    #[command(flatten, next_help_heading = "General")]
    pub general: General,
}

#[derive(Debug, clap::Args)]
pub(super) struct Sources {
    /// Also look for sources in DIRS, separated as in PATH; GPROF_PATH adds more
    #[arg(short = 'I', long, value_name = "DIRS")]
    pub directory_path: Vec<PathBuf>,
    /// Look for sources that were compiled under OLD in NEW
    #[arg(long, value_name = "OLD=NEW", value_parser = values::replacement)]
    pub source_map: Vec<(String, PathBuf)>,
}

#[derive(Debug, clap::Args)]
pub(super) struct Input {
    /// Print the profile's facts and all findings; exit 2 on a warning
    #[arg(long)]
    pub check: bool,
    /// Print GNU gprof's numbers even where they are wrong; implied by the name gprof or *-gprof
    #[arg(long)]
    pub gnu: bool,
    /// Go on with an image of another build or with unlike profiles, and replace any output file
    #[arg(long)]
    pub force: bool,
    /// Give every function its own row and lose no sample, also in gprof's reports
    #[arg(long)]
    pub precise: bool,
    /// The true sampling rate, where the profile's is wrong
    #[arg(long, value_name = "HZ", value_parser = values::rate)]
    pub rate: Option<f64>,
    /// The true length of a run that was sampled throughout, which gives the rate
    #[arg(long, value_name = "SECONDS", conflicts_with = "rate", value_parser = values::seconds)]
    pub run_time: Option<f64>,
    /// Leave out the profiler's own functions, in any report
    #[arg(long)]
    pub hide_profiler: bool,
    /// One more image: a ROM, a library or a loadable module, or a folder or an APK to search by build id
    #[arg(long, value_name = "FILE[@ADDRESS]")]
    pub module: Vec<OsString>,
    /// Subtract this hexadecimal number from the profile's addresses; inferred where one clearly fits
    #[arg(long, value_name = "ADDR", value_parser = values::address)]
    pub load_bias: Option<u64>,
    /// Use what is whole in a cut-off profile, and the clear lines of a list of addresses
    #[arg(long)]
    pub salvage: bool,
    /// Which event of a perf or pprof file to show; by default the first that has samples
    #[arg(long, value_name = "NAME")]
    pub event: Option<String>,
    /// Take symbols and lines from this unstripped build of the image
    #[arg(long, value_name = "FILE")]
    pub debug_file: Option<PathBuf>,
    /// Take symbols from this listing by nm
    #[arg(short = 'S', long, value_name = "FILE")]
    pub external_symbol_table: Option<PathBuf>,
    /// The layout of the profiles and of gmon.sum: auto, magic, bsd or 4.4bsd
    #[arg(short = 'O', long, value_name = "NAME", default_value = "auto", value_parser = values::format)]
    pub file_format: Format,
}

#[derive(Debug, clap::Args)]
pub(super) struct General {
    /// Print only errors on standard error
    #[arg(long)]
    pub quiet: bool,
    /// Print the man page, or completions for a shell
    #[arg(long, value_enum, value_name = "WHAT")]
    pub generate: Option<Generated>,
    /// Ignored: it traces GNU gprof's own workings
    #[arg(short = 'd', long, value_name = "LEVEL", num_args = 0..=1, require_equals = true)]
    pub debug: Option<Option<String>>,
    /// Print the common tasks
    #[arg(short = 'h')]
    pub summary: bool,
    /// Print this help
    #[arg(long, action = ArgAction::Help)]
    help: Option<bool>,
    /// Print the version
    #[arg(short = 'v', long, action = ArgAction::Version)]
    version: Option<bool>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum Generated {
    Man,
    Bash,
    Zsh,
    Fish,
    Powershell,
}

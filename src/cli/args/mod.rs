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

/// Analyze gmon.out profiles and recordings: GNU gprof's reports, call trees and hot instructions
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
    /// The unstripped ELF or PE program or library that ran. You can leave it out for a recording
    /// or a perf.data
    #[arg(default_value = "a.out")]
    pub image: PathBuf,
    /// The profiles to add up; by default gmon.out. Each can be a gmon.out (also gzipped, or dumped
    /// in a console log), a recording from --record, a perf.data, a pprof or gperftools file, a
    /// dump of Zephyr's perf, or a list of addresses. Use - for standard input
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
    #[command(flatten, next_help_heading = "Input files and corrections")]
    pub input: Input,
    #[command(
        flatten,
        next_help_heading = "Views (shown instead of gprof's reports) and their filters"
    )]
    pub views: Views,
    #[command(
        flatten,
        next_help_heading = "Comparing profiles, and failing CI on a regression"
    )]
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
    /// Also look for source files in DIRS, a list separated as in PATH. GPROF_PATH adds more
    #[arg(short = 'I', long, value_name = "DIRS")]
    pub directory_path: Vec<PathBuf>,
    /// Replace the prefix OLD with NEW in source paths, for an image that was built elsewhere
    #[arg(long, value_name = "OLD=NEW", value_parser = values::replacement)]
    pub source_map: Vec<(String, PathBuf)>,
}

#[derive(Debug, clap::Args)]
pub(super) struct Input {
    /// Print a summary of the profile and every problem found in it. Exit with 2 if there is a
    /// warning
    #[arg(long)]
    pub check: bool,
    /// Print GNU gprof's numbers even where they are wrong. This is the default when rgprof is run
    /// under the name gprof or *-gprof
    #[arg(long)]
    pub gnu: bool,
    /// Continue even if the image is not the build that ran, or the profiles measure different
    /// things. Also overwrite an existing output file, unless it is an input
    #[arg(long)]
    pub force: bool,
    /// Use rgprof's attribution in gprof's reports too, so that every function has its own row and
    /// no sample is lost
    #[arg(long)]
    pub precise: bool,
    /// Use this sampling rate instead of the one in the profile
    #[arg(long, value_name = "HZ", value_parser = values::rate)]
    pub rate: Option<f64>,
    /// Compute the sampling rate from the run's real length. The whole run must have been sampled
    #[arg(long, value_name = "SECONDS", conflicts_with = "rate", value_parser = values::seconds)]
    pub run_time: Option<f64>,
    /// Leave out the profiler's own functions, such as mcount, in any report
    #[arg(long)]
    pub hide_profiler: bool,
    /// Also take symbols from FILE: a ROM, a library or a loadable module, loaded at ADDRESS if
    /// given. A folder or an APK is searched by build id
    #[arg(long, value_name = "FILE[@ADDRESS]")]
    pub module: Vec<OsString>,
    /// Subtract this hexadecimal load offset from the profile's addresses. By default rgprof infers
    /// it, if one offset clearly fits
    #[arg(long, value_name = "ADDR", value_parser = values::address)]
    pub load_bias: Option<u64>,
    /// Use the undamaged part of a cut-off profile, and skip unreadable lines in a list of
    /// addresses
    #[arg(long)]
    pub salvage: bool,
    /// Show this event of a perf or pprof file; by default the first that has samples
    #[arg(long, value_name = "NAME")]
    pub event: Option<String>,
    /// Take symbols and source lines from this unstripped build of the image
    #[arg(long, value_name = "FILE")]
    pub debug_file: Option<PathBuf>,
    /// Take symbols from FILE, which holds the output of nm
    #[arg(short = 'S', long, value_name = "FILE")]
    pub external_symbol_table: Option<PathBuf>,
    /// The file format of the profiles and of gmon.sum: auto, magic, bsd or 4.4bsd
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
    /// Ignored. In GNU gprof, it prints that tool's debug output
    #[arg(short = 'd', long, value_name = "LEVEL", num_args = 0..=1, require_equals = true)]
    pub debug: Option<Option<String>>,
    /// Print a short list of common commands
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

//! Every flag, defined once for the parser, `--help`, the man page and the completions.

use std::path::PathBuf;

use clap::{ArgAction, Parser, ValueEnum};
use regex::Regex;

use super::{manual, values};
use crate::demangle::Style;
use crate::gmon::Format;

/// The value of a flag that was given without its optional symspec. No argument can hold a NUL.
pub(super) const BARE: &str = "\0";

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
    /// The unstripped ELF or PE program or library that ran
    #[arg(default_value = "a.out")]
    pub image: PathBuf,
    /// Profiles to sum: binary, gzipped, or dumped in a console log; - is standard input
    #[arg(value_name = "PROFILE", default_value = "gmon.out")]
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
    #[command(flatten, next_help_heading = "Exports")]
    pub exports: Exports,
    #[command(flatten, next_help_heading = "General")]
    pub general: General,
}

#[derive(Debug, clap::Args)]
pub(super) struct Reports {
    /// Print the flat profile, or only its rows for SYMSPEC
    #[arg(short = 'p', long, value_name = "SYMSPEC", num_args = 0..=1, require_equals = true, default_missing_value = BARE)]
    pub flat_profile: Vec<String>,
    /// Leave out the flat profile, or print it without SYMSPEC
    #[arg(short = 'P', long, value_name = "SYMSPEC", num_args = 0..=1, require_equals = true, default_missing_value = BARE)]
    pub no_flat_profile: Vec<String>,
    /// Print the call graph, or only SYMSPEC and what it calls, or only the calls FROM/TO
    #[arg(short = 'q', long, value_name = "SYMSPEC", num_args = 0..=1, require_equals = true, default_missing_value = BARE)]
    pub graph: Vec<String>,
    /// Leave out the call graph, or print it without SYMSPEC or the calls FROM/TO
    #[arg(short = 'Q', long, value_name = "SYMSPEC", num_args = 0..=1, require_equals = true, default_missing_value = BARE)]
    pub no_graph: Vec<String>,
    /// Print the call graph, as a bare -q does
    #[arg(short = 'B', num_args = 0, default_missing_value = BARE)]
    pub plain_graph: Vec<String>,
    /// Print how often each function, or with -l each basic block, ran
    #[arg(short = 'C', long, value_name = "SYMSPEC", num_args = 0..=1, require_equals = true, default_missing_value = BARE)]
    pub exec_counts: Vec<String>,
    /// Leave out the execution counts, or print them without SYMSPEC
    #[arg(short = 'Z', long, value_name = "SYMSPEC", num_args = 0..=1, require_equals = true, default_missing_value = BARE)]
    pub no_exec_counts: Vec<String>,
    /// Print the source with execution counts in its margin
    #[arg(short = 'A', long, value_name = "SYMSPEC", num_args = 0..=1, require_equals = true, default_missing_value = BARE)]
    pub annotated_source: Vec<String>,
    /// Leave out the annotated source, or print it without SYMSPEC
    #[arg(short = 'J', long, value_name = "SYMSPEC", num_args = 0..=1, require_equals = true, default_missing_value = BARE)]
    pub no_annotated_source: Vec<String>,
    /// Print how many records of each kind each profile holds
    #[arg(short = 'i', long)]
    pub file_info: bool,
    /// Suggest an order in which to link functions
    #[arg(short = 'r', long, conflicts_with = "file_ordering")]
    pub function_ordering: bool,
    /// Suggest an order in which to link object files; MAP is from nm --print-file-name
    #[arg(short = 'R', long, value_name = "MAP")]
    pub file_ordering: Option<PathBuf>,
    /// Write the sum of the profiles to gmon.sum
    #[arg(short = 's', long)]
    pub sum: bool,
}

#[derive(Debug, clap::Args)]
pub(super) struct Scope {
    /// Give each source line a row
    #[arg(short = 'l', long)]
    pub line: bool,
    /// Add the calls that the code could have made, with a count of 0
    #[arg(short = 'c', long)]
    pub static_call_graph: bool,
    /// Charge static functions to the global function before them
    #[arg(short = 'a', long)]
    pub no_static: bool,
    /// Pass over static symbols that are not marked as functions
    #[arg(short = 'D', long)]
    pub ignore_non_functions: bool,
    /// Drop the calls from one symspec to another
    #[arg(short = 'k', value_name = "FROM/TO")]
    pub no_calls: Vec<String>,
    /// Pass up only the time of SYMSPEC and what it calls
    #[arg(short = 'n', long, value_name = "SYMSPEC")]
    pub time: Vec<String>,
    /// Do not pass the time of SYMSPEC up to its callers
    #[arg(short = 'N', long, value_name = "SYMSPEC")]
    pub no_time: Vec<String>,
    /// Give SYMSPEC no entry in the call graph
    #[arg(short = 'e', value_name = "SYMSPEC")]
    pub no_entry: Vec<String>,
    /// Both -e and -N
    #[arg(short = 'E', value_name = "SYMSPEC")]
    pub no_entry_or_time: Vec<String>,
    /// Give only SYMSPEC and what it calls entries in the call graph
    #[arg(short = 'f', value_name = "SYMSPEC")]
    pub entry: Vec<String>,
    /// Both -f and -n
    #[arg(short = 'F', value_name = "SYMSPEC")]
    pub entry_and_time: Vec<String>,
}

#[derive(Debug, clap::Args)]
pub(super) struct Look {
    /// Leave out the explanations
    #[arg(short = 'b', long)]
    pub brief: bool,
    /// Also list functions with neither samples nor calls
    #[arg(short = 'z', long)]
    pub display_unused_functions: bool,
    /// Demangle C++ and Rust names, as by default; STYLE is auto, gnu-v3, rust or none
    #[arg(long, value_name = "STYLE", num_args = 0..=1, require_equals = true, value_parser = values::style, overrides_with = "no_demangle")]
    pub demangle: Option<Option<Style>>,
    /// Print names as the symbol table has them
    #[arg(long)]
    pub no_demangle: bool,
    /// Put the source file and line after each name
    #[arg(long)]
    pub inline_file_names: bool,
    /// Print whole paths, not only file names
    #[arg(short = 'L', long)]
    pub print_path: bool,
    /// Set the width of the call graph's index
    #[arg(short = 'w', long, value_name = "COLUMNS", default_value = "80", value_parser = values::width)]
    pub width: u32,
    /// Use the layout of BSD's gprof
    #[arg(short = 'T', long)]
    pub traditional: bool,
    /// With -A, mark every line of a basic block, not only its first
    #[arg(short = 'x', long)]
    pub all_lines: bool,
    /// With -A, write each source to NAME-ann in the working directory
    #[arg(short = 'y', long)]
    pub separate_files: bool,
    /// With -A, mark lines that ran fewer than N times with #####
    #[arg(short = 'm', long, value_name = "N", default_value = "1", value_parser = values::count)]
    pub min_count: u64,
    /// With -A, list the N most executed lines of each file
    #[arg(short = 't', long, value_name = "N", default_value = "10", value_parser = values::length)]
    pub table_length: u32,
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
    /// Give every function its own row and lose no sample, also in gprof's reports
    #[arg(long)]
    pub precise: bool,
    /// The true sampling rate, where the profile's is wrong
    #[arg(long, value_name = "HZ", value_parser = values::rate)]
    pub rate: Option<f64>,
    /// Subtract this hexadecimal number from the profile's addresses; inferred where one clearly fits
    #[arg(long, value_name = "ADDR", value_parser = values::address)]
    pub load_bias: Option<u64>,
    /// Use what is whole in a cut-off profile
    #[arg(long)]
    pub salvage: bool,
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
pub(super) struct Views {
    /// Rank the N costliest functions, lines or files; 0 shows all
    #[arg(long, value_name = "N", num_args = 0..=1, require_equals = true)]
    pub top: Option<Option<usize>>,
    /// What --top ranks
    #[arg(long, value_enum)]
    pub by: Option<By>,
    /// What --top ranks by
    #[arg(long, value_enum)]
    pub sort: Option<Sort>,
    /// Show the tree of calls from the roots, or from NAME
    #[arg(long, value_name = "NAME", num_args = 0..=1, require_equals = true)]
    pub call_paths: Option<Option<String>>,
    /// Show the tree of callers of NAME
    #[arg(long, value_name = "NAME")]
    pub callers: Option<String>,
    /// Show the lines and instructions of the hottest function, or of NAME
    #[arg(long, value_name = "NAME", num_args = 0..=1, require_equals = true)]
    pub code: Option<Option<String>>,
    /// Show a heat map with one column for each profile
    #[arg(long)]
    pub timeline: bool,
    /// Each profile includes the one before it
    #[arg(long)]
    pub cumulative: bool,
    /// Show what changed since the profile BASE
    #[arg(long, value_name = "BASE")]
    pub diff: Option<PathBuf>,
    /// The image that wrote BASE, if it is another build
    #[arg(long, value_name = "FILE", requires = "diff")]
    pub diff_image: Option<PathBuf>,
    /// Exit 2 if the whole or a function grew, beyond noise, by more than PERCENT of BASE's time
    #[arg(long, value_name = "PERCENT", requires = "diff", value_parser = values::percent)]
    pub fail_above: Option<f64>,
    /// Keep only call paths through functions that match REGEX
    #[arg(long, value_name = "REGEX", value_parser = Regex::new)]
    pub focus: Vec<Regex>,
    /// Leave out functions that match REGEX, as -PNAME and -QNAME also do here
    #[arg(long, value_name = "REGEX", value_parser = Regex::new)]
    pub hide: Vec<Regex>,
    /// Fold away what takes less than P percent of the time
    #[arg(long, value_name = "P", value_parser = values::percent)]
    pub min_percent: Option<f64>,
    /// Print names with their parameters and template arguments
    #[arg(long)]
    pub full_names: bool,
    /// When to use colour; auto honours NO_COLOR and pipes
    #[arg(long, value_enum, value_name = "WHEN", default_value = "auto")]
    pub color: clap::ColorChoice,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum By {
    Function,
    Line,
    File,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum Sort {
    #[value(name = "self")]
    Own,
    Total,
    Calls,
}

#[derive(Debug, clap::Args)]
pub(super) struct Exports {
    /// Write the profile for another tool, or as a web page
    #[arg(long, value_enum, value_name = "FORMAT")]
    pub export: Option<Export>,
    /// Write the export to FILE, not to standard output
    #[arg(short = 'o', value_name = "FILE", requires = "export")]
    pub output: Option<PathBuf>,
    /// Keep source text out of the HTML export
    #[arg(long)]
    pub no_source: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum Export {
    Json,
    Csv,
    Pprof,
    Callgrind,
    Folded,
    Dot,
    Flamegraph,
    Html,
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
    /// Print this help
    #[arg(short = 'h', long, action = ArgAction::Help)]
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

impl Args {
    /// A view or an export takes the place of gprof's reports.
    pub fn explores(&self) -> bool {
        let views = &self.views;
        views.top.is_some()
            || views.by.is_some()
            || views.sort.is_some()
            || views.call_paths.is_some()
            || views.callers.is_some()
            || views.code.is_some()
            || views.timeline
            || views.diff.is_some()
            || self.exports.export.is_some()
    }
}

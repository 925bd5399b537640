//! GNU gprof's flags for its reports.

use std::path::PathBuf;

use super::BARE;
use crate::cli::values;
use crate::demangle::Style;

#[derive(Debug, clap::Args)]
pub(in crate::cli) struct Reports {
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
    /// Suggest an order in which to link functions; from a recording, the hottest come first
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
pub(in crate::cli) struct Scope {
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
pub(in crate::cli) struct Look {
    /// Leave out the explanations
    #[arg(short = 'b', long)]
    pub brief: bool,
    /// Also list functions with neither samples nor calls
    #[arg(short = 'z', long)]
    pub display_unused_functions: bool,
    /// Demangle names, as by default; STYLE is auto, gnu-v3, rust, gnat, dlang, java or none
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

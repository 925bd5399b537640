//! GNU gprof's flags for its reports.

use std::path::PathBuf;

use super::BARE;
use crate::cli::values;
use crate::demangle::Style;

#[derive(Debug, clap::Args)]
pub(in crate::cli) struct Reports {
    /// Print the flat profile, or only its rows for SYMSPEC: a function, a file or FILE:LINE (see
    /// Values below)
    #[arg(short = 'p', long, value_name = "SYMSPEC", num_args = 0..=1, require_equals = true, default_missing_value = BARE)]
    pub flat_profile: Vec<String>,
    /// Leave out the flat profile, or print it without SYMSPEC
    #[arg(short = 'P', long, value_name = "SYMSPEC", num_args = 0..=1, require_equals = true, default_missing_value = BARE)]
    pub no_flat_profile: Vec<String>,
    /// Print the call graph. With SYMSPEC, print only those functions and their callees; with
    /// FROM/TO, only the calls from FROM to TO
    #[arg(short = 'q', long, value_name = "SYMSPEC", num_args = 0..=1, require_equals = true, default_missing_value = BARE)]
    pub graph: Vec<String>,
    /// Leave out the call graph, or print it without SYMSPEC or without the calls from FROM to TO
    #[arg(short = 'Q', long, value_name = "SYMSPEC", num_args = 0..=1, require_equals = true, default_missing_value = BARE)]
    pub no_graph: Vec<String>,
    /// Print the call graph, like -q without a value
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
    /// Suggest an order in which to link object files; MAP is the output of nm --print-file-name
    #[arg(short = 'R', long, value_name = "MAP")]
    pub file_ordering: Option<PathBuf>,
    /// Write the sum of the profiles to gmon.sum
    #[arg(short = 's', long)]
    pub sum: bool,
}

#[derive(Debug, clap::Args)]
pub(in crate::cli) struct Scope {
    /// Report by source line instead of by function
    #[arg(short = 'l', long)]
    pub line: bool,
    /// Add calls that are in the machine code but never happened, with a count of 0
    #[arg(short = 'c', long)]
    pub static_call_graph: bool,
    /// Charge static functions to the global function before them
    #[arg(short = 'a', long)]
    pub no_static: bool,
    /// Ignore static symbols that are not marked as functions
    #[arg(short = 'D', long)]
    pub ignore_non_functions: bool,
    /// Ignore the calls from the SYMSPEC FROM to the SYMSPEC TO
    #[arg(short = 'k', value_name = "FROM/TO")]
    pub no_calls: Vec<String>,
    /// In the call graph, propagate only the time of SYMSPEC and its callees to callers
    #[arg(short = 'n', long, value_name = "SYMSPEC")]
    pub time: Vec<String>,
    /// In the call graph, do not propagate the time of SYMSPEC to its callers
    #[arg(short = 'N', long, value_name = "SYMSPEC")]
    pub no_time: Vec<String>,
    /// Leave the entry for SYMSPEC out of the call graph
    #[arg(short = 'e', value_name = "SYMSPEC")]
    pub no_entry: Vec<String>,
    /// Combine -e and -N
    #[arg(short = 'E', value_name = "SYMSPEC")]
    pub no_entry_or_time: Vec<String>,
    /// Print call graph entries only for SYMSPEC and its callees
    #[arg(short = 'f', value_name = "SYMSPEC")]
    pub entry: Vec<String>,
    /// Combine -f and -n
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
    /// Demangle names, which is the default; STYLE is auto, gnu-v3, rust, gnat, dlang, java or none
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

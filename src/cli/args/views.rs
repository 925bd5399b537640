//! The flags of views, comparisons, exports and recording.

use std::ops::Range;
use std::path::PathBuf;

use clap::ValueEnum;
use regex::Regex;

use crate::cli::values;

#[derive(Debug, clap::Args)]
pub(in crate::cli) struct Views {
    /// Rank the N costliest functions, or what --by names; 0 shows all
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
    /// Show a heat map over the seconds of a recording, or with a column for each profile
    #[arg(long)]
    pub timeline: bool,
    /// Show each task's stack: its size, its deepest sample and the kernel's high-water mark
    #[arg(long)]
    pub stack_use: bool,
    /// Each profile includes the one before it
    #[arg(long)]
    pub cumulative: bool,
    /// Keep only call paths through functions that match REGEX
    #[arg(long, value_name = "REGEX", value_parser = Regex::new)]
    pub focus: Vec<Regex>,
    /// Leave out functions that match REGEX, as -PNAME and -QNAME also do here
    #[arg(long, value_name = "REGEX", value_parser = Regex::new)]
    pub hide: Vec<Regex>,
    /// Give the own time of functions that match REGEX to their callers
    #[arg(long, value_name = "REGEX", value_parser = Regex::new)]
    pub fold: Vec<Regex>,
    /// Keep only the samples that pass through MODULE, each at its innermost frame there
    #[arg(long, value_name = "MODULE")]
    pub within: Vec<String>,
    /// Keep the frames of Android's interpreter, which are otherwise folded
    #[arg(long)]
    pub show_runtime: bool,
    /// Keep only the samples in these states; by default all but waiting
    #[arg(long, value_enum, value_delimiter = ',', ignore_case = true)]
    pub state: Vec<StateChoice>,
    /// Keep only the threads of this name or id, or else those that match it as a regular expression
    #[arg(long, value_name = "NAME")]
    pub thread: Vec<String>,
    /// Keep only these seconds of a recording
    #[arg(long, value_name = "FROM,TO", value_parser = values::span)]
    pub between: Option<Range<f64>>,
    /// Give inlined code to the function that holds it
    #[arg(long)]
    pub no_inlines: bool,
    /// Disassemble with this objdump, for machines and extensions that rgprof cannot decode
    #[arg(long, value_name = "PROGRAM")]
    pub objdump: Option<PathBuf>,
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
pub(in crate::cli) enum By {
    Function,
    Line,
    File,
    Module,
    Thread,
    Process,
    State,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(in crate::cli) enum StateChoice {
    Running,
    Interrupt,
    Idle,
    Waiting,
    All,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(in crate::cli) enum Sort {
    #[value(name = "self")]
    Own,
    Total,
    Calls,
}

#[derive(Debug, clap::Args)]
pub(in crate::cli) struct Comparing {
    /// Show what changed since the profile BASE; with --runs, give it once for each run
    #[arg(long, value_name = "BASE")]
    pub diff: Vec<PathBuf>,
    /// The image that wrote BASE, if it is another build
    #[arg(long, value_name = "FILE", requires = "diff")]
    pub diff_image: Option<PathBuf>,
    /// Each profile, and each BASE, is one run of the same work: compare their means
    #[arg(long, requires = "diff")]
    pub runs: bool,
    /// Exit 2 if the whole or a function grew, beyond noise, by more than PERCENT of BASE's time; see --fail-on
    #[arg(long, value_name = "PERCENT", requires = "diff", value_parser = values::percent)]
    pub fail_above: Option<f64>,
    /// What --fail-above judges; several may be given
    #[arg(
        long,
        value_enum,
        value_name = "WHAT",
        value_delimiter = ',',
        requires = "fail_above"
    )]
    pub fail_on: Vec<FailOn>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(in crate::cli) enum FailOn {
    Total,
    Function,
    Calls,
}

#[derive(Debug, clap::Args)]
pub(in crate::cli) struct Exports {
    /// Write the profile for another tool, as a web page, or as lines of a linker script that fill fast memory
    #[arg(long, value_enum, value_name = "FORMAT")]
    pub export: Option<Export>,
    /// Write the export to FILE, replacing only an earlier export of that format
    #[arg(short = 'o', value_name = "FILE", requires = "export")]
    pub output: Option<PathBuf>,
    /// The size of the fast memory that --export ld fills, such as 16K or 0x4000; json and html then mark the same choice
    #[arg(long, value_name = "BYTES", value_parser = values::bytes)]
    pub budget: Option<u64>,
    /// Keep source text out of the HTML export
    #[arg(long)]
    pub no_source: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(in crate::cli) enum Export {
    Json,
    Csv,
    Pprof,
    Callgrind,
    Folded,
    Dot,
    Flamegraph,
    Html,
    Ld,
}

#[derive(Debug, clap::Args)]
pub(in crate::cli) struct Recording {
    /// Sample the target behind the GDB server at HOST:PORT or on a serial port, then show --top or the views asked for
    #[arg(long, value_name = "ADDRESS")]
    pub record: Option<String>,
    /// Record for so long, and not until Ctrl-C
    #[arg(long, value_name = "SECONDS", requires = "record", value_parser = values::seconds)]
    pub duration: Option<f64>,
    /// Read a Cortex-M's program counter while it runs, which gives no stacks
    #[arg(long, requires = "record")]
    pub no_halt: bool,
    /// Also sample the tasks that are not running, and show what each waits for
    #[arg(long, requires = "record")]
    pub all_tasks: bool,
    /// Take so many samples for each second that the target runs; by default 100, or fewer to keep it halted for at most a fifth of the time; 1000 with --no-halt
    #[arg(long, value_name = "HZ", requires = "record", value_parser = values::rate)]
    pub frequency: Option<f64>,
    /// Read this counter of work in the target, so that --diff compares the time for each unit
    #[arg(long, value_name = "SYMBOL", requires = "record")]
    pub work: Option<String>,
    /// Where the recording goes; by default rgprof.pb.gz; earlier ones become FILE.old, then FILE.1 and so on
    #[arg(long, value_name = "FILE", requires = "record")]
    pub save: Option<PathBuf>,
}

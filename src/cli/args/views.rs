//! The flags of views, comparisons, exports and recording.

use std::ops::Range;
use std::path::PathBuf;

use clap::ValueEnum;
use regex::Regex;

use crate::cli::values;

#[derive(Debug, clap::Args)]
pub(in crate::cli) struct Views {
    /// List the N functions that take the most time; 0 lists all. --by lists lines, files or others
    /// instead
    #[arg(long, value_name = "N", num_args = 0..=1, require_equals = true)]
    pub top: Option<Option<usize>>,
    /// Choose what --top lists
    #[arg(long, value_enum)]
    pub by: Option<By>,
    /// Sort --top by self time (in the function itself), total time (including callees) or calls
    #[arg(long, value_enum)]
    pub sort: Option<Sort>,
    /// Show the call tree, from the outermost functions or from the function NAME
    #[arg(long, value_name = "NAME", num_args = 0..=1, require_equals = true)]
    pub call_paths: Option<Option<String>>,
    /// Show the tree of callers of the function NAME
    #[arg(long, value_name = "NAME")]
    pub callers: Option<String>,
    /// Show the source lines and instructions of the hottest function, or of NAME, with their
    /// samples
    #[arg(long, value_name = "NAME", num_args = 0..=1, require_equals = true)]
    pub code: Option<Option<String>>,
    /// Show a heat map of functions over time: across the seconds of a recording, or with one
    /// column for each profile
    #[arg(long)]
    pub timeline: bool,
    /// Show each task's stack size, the deepest use that was sampled, and the kernel's high-water
    /// mark
    #[arg(long)]
    pub stack_use: bool,
    /// Treat each profile as including the one before it, for dumps taken without clearing the
    /// counts
    #[arg(long)]
    pub cumulative: bool,
    /// Keep only call paths through functions that match REGEX
    #[arg(long, value_name = "REGEX", value_parser = Regex::new)]
    pub focus: Vec<Regex>,
    /// Leave out functions that match REGEX, and their self time. In views, -PNAME and -QNAME do
    /// the same
    #[arg(long, value_name = "REGEX", value_parser = Regex::new)]
    pub hide: Vec<Regex>,
    /// Charge the self time of functions that match REGEX to their callers
    #[arg(long, value_name = "REGEX", value_parser = Regex::new)]
    pub fold: Vec<Regex>,
    /// Keep only samples whose stack passes through MODULE (the program or a library), and charge
    /// each to its innermost function in MODULE
    #[arg(long, value_name = "MODULE")]
    pub within: Vec<String>,
    /// Show the frames of Android's interpreter, whose time is otherwise charged to their callers
    #[arg(long)]
    pub show_runtime: bool,
    /// Keep only the samples in these states; by default all except waiting
    #[arg(long, value_enum, value_delimiter = ',', ignore_case = true)]
    pub state: Vec<StateChoice>,
    /// Keep only the threads with this name or id. If there are none, NAME is used as a regular
    /// expression
    #[arg(long, value_name = "NAME")]
    pub thread: Vec<String>,
    /// Keep only the part of a recording between FROM and TO seconds
    #[arg(long, value_name = "FROM,TO", value_parser = values::span)]
    pub between: Option<Range<f64>>,
    /// Count inlined code as part of the function it was inlined into
    #[arg(long)]
    pub no_inlines: bool,
    /// Disassemble with this objdump, for architectures and extensions that rgprof cannot decode
    #[arg(long, value_name = "PROGRAM")]
    pub objdump: Option<PathBuf>,
    /// Collapse the entries that take less than P percent of the time
    #[arg(long, value_name = "P", value_parser = values::percent)]
    pub min_percent: Option<f64>,
    /// Print names with their parameters and template arguments
    #[arg(long)]
    pub full_names: bool,
    /// When to use colour; auto turns it off in a pipe or if NO_COLOR is set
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
    /// Show what changed since the baseline profile BASE. With --runs, repeat this flag for each
    /// baseline run
    #[arg(long, value_name = "BASE")]
    pub diff: Vec<PathBuf>,
    /// The image that wrote BASE, if it is a different build
    #[arg(long, value_name = "FILE", requires = "diff")]
    pub diff_image: Option<PathBuf>,
    /// Treat each profile and each BASE as one run of the same workload. Compare the means, and
    /// measure run-to-run noise
    #[arg(long, requires = "diff")]
    pub runs: bool,
    /// Exit with 2 if the total time or a function's time grew by more than PERCENT of BASE's
    /// total, and by more than the noise. See --fail-on
    #[arg(long, value_name = "PERCENT", requires = "diff", value_parser = values::percent)]
    pub fail_above: Option<f64>,
    /// Choose what --fail-above checks: the total time, each function's time, or call counts.
    /// Separate several with commas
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
    /// Write the profile in another tool's format, as a web page (html), or as linker script lines
    /// that put the hottest functions in fast memory (ld)
    #[arg(long, value_enum, value_name = "FORMAT")]
    pub export: Option<Export>,
    /// Write the export to FILE. An existing file is replaced only if it is an earlier export in
    /// the same format
    #[arg(short = 'o', value_name = "FILE", requires = "export")]
    pub output: Option<PathBuf>,
    /// The size of the fast memory that --export ld fills, such as 16K or 0x4000. The json and html
    /// exports mark the functions that it would choose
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
    /// Sample a running target through the GDB server at ADDRESS, which is HOST:PORT or a serial
    /// port. Then show --top, or the views that you ask for
    #[arg(long, value_name = "ADDRESS")]
    pub record: Option<String>,
    /// Stop recording after SECONDS, instead of at Ctrl-C
    #[arg(long, value_name = "SECONDS", requires = "record", value_parser = values::seconds)]
    pub duration: Option<f64>,
    /// Sample a Cortex-M's program counter without halting the core. This records no stacks
    #[arg(long, requires = "record")]
    pub no_halt: bool,
    /// Also sample the RTOS tasks that are not running, and show what each waits for
    #[arg(long, requires = "record")]
    pub all_tasks: bool,
    /// Take HZ samples for each second that the target runs. The default is 100, lowered if needed
    /// to keep the target halted for at most 20% of the time, or 1000 with --no-halt
    #[arg(long, value_name = "HZ", requires = "record", value_parser = values::rate)]
    pub frequency: Option<f64>,
    /// Also read the variable SYMBOL, which the target increments for each unit of work. --diff
    /// then compares the time per unit
    #[arg(long, value_name = "SYMBOL", requires = "record")]
    pub work: Option<String>,
    /// Save the recording to FILE; by default rgprof.pb.gz. Earlier recordings are kept as
    /// FILE.old, then FILE.1 and so on
    #[arg(long, value_name = "FILE", requires = "record")]
    pub save: Option<PathBuf>,
}

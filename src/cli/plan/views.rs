//! The plan for views, a comparison and an export.

use std::path::{Path, PathBuf};

use clap::ColorChoice;

use crate::base::state::State;
use crate::cli::args::{self, Args, By, Sort, StateChoice};
use crate::demangle::Style;
use crate::export::Export;
use crate::findings::Asked;
use crate::gnu::Scope;
use crate::image::SourceSearch;
use crate::model::diff::{FailOn, Gate};
use crate::session::{CompareOptions, ReportPlan};
use crate::stacks::options::{Pattern, ViewOptions};
use crate::view::top::Ranking;

const DEFAULT_TOP: usize = 20;

pub(in crate::cli) struct Explore {
    pub options: ViewOptions,
    pub views: Views,
    pub comparison: Option<CompareOptions>,
    pub export: Option<Exporting>,
    pub asked: Asked,
}

/// What the terminal gets.
pub(in crate::cli) struct Views {
    pub timeline: bool,
    /// What is ranked, and how many entries are shown.
    pub top: Option<(Ranking, usize)>,
    /// Each with the name of the function that it is about, if one was given.
    pub call_paths: Option<Option<String>>,
    pub callers: Option<String>,
    pub code: Option<Option<String>>,
    /// Why each task waited, if the recording says.
    pub tasks: bool,
    pub stack_use: bool,
    /// The table of a comparison.
    pub diff: bool,
    pub sources: SourceSearch,
    pub color: ColorChoice,
    pub shows_paths: bool,
}

pub(in crate::cli) struct Exporting {
    pub format: Export,
    /// `None` for standard output.
    pub file: Option<PathBuf>,
}

impl Explore {
    pub(super) fn new(args: &Args, reports: ReportPlan, style: Style) -> Self {
        let (flags, comparing) = (&args.views, &args.comparing);
        let export = exporting(args);
        let format = export.as_ref().map(|export| export.format);
        let is_page = format == Some(Export::Html);
        let most = match flags.top.flatten() {
            Some(0) => usize::MAX,
            most => most.unwrap_or(DEFAULT_TOP),
        };
        let is_by_default = !names_a_view(args);
        let has_tree = flags.call_paths.is_some() || flags.callers.is_some();
        let options = ViewOptions {
            is_short_table: ranking(flags) == Ranking::SelfTime
                && most <= DEFAULT_TOP
                && !(shows_more_than_a_ranking(args) || args.input.check),
            ..view_options(args, &reports, style)
        };
        let shows_waiting = options.states.contains(&State::Waiting) && export.is_none();
        let fills_standard_output = export.as_ref().is_some_and(|it| it.file.is_none());
        Self {
            options,
            views: Views {
                timeline: flags.timeline && !is_page,
                top: (ranks(args) || is_by_default).then_some((ranking(flags), most)),
                call_paths: flags.call_paths.clone(),
                callers: flags.callers.clone(),
                code: flags.code.clone(),
                tasks: is_by_default
                    || flags.by == Some(By::Thread)
                    || (args.recording.all_tasks || shows_waiting) && !fills_standard_output,
                stack_use: flags.stack_use,
                diff: !is_page && !fills_standard_output,
                sources: reports.report.source_search,
                color: flags.color,
                shows_paths: args.look.print_path,
            },
            comparison: (!comparing.diff.is_empty()).then(|| CompareOptions {
                bases: comparing.diff.clone(),
                base_image: comparing.diff_image.clone(),
                has_runs: comparing.runs,
                gate: gate(args),
            }),
            asked: Asked {
                paths: has_tree
                    || flags.sort == Some(Sort::Total)
                    || format.is_some_and(Export::shows_paths),
                calls: has_tree || matches!(format, Some(Export::Flamegraph | Export::Folded)),
                lines: flags.code.is_some() || matches!(flags.by, Some(By::Line | By::File)),
                check: args.input.check,
                warnings_only: !(args.input.check || is_page || format == Some(Export::Json)),
                ..Asked::default()
            },
            export,
        }
    }
}

pub(super) fn names_a_view(args: &Args) -> bool {
    ranks(args) || shows_more_than_a_ranking(args)
}

fn shows_more_than_a_ranking(args: &Args) -> bool {
    let views = &args.views;
    views.call_paths.is_some()
        || views.callers.is_some()
        || views.code.is_some()
        || views.timeline
        || views.stack_use
        || !args.comparing.diff.is_empty()
        || args.exports.export.is_some()
}

pub(super) fn ranks(args: &Args) -> bool {
    args.views.top.is_some() || args.views.by.is_some() || args.views.sort.is_some()
}

/// `None` for standard output.
pub(super) fn output_file(args: &Args) -> Option<&Path> {
    (args.exports.output.as_deref()).filter(|&path| path != "-")
}

fn gate(args: &Args) -> Option<Gate> {
    let flags = &args.comparing;
    let mut gate = Gate::new(flags.fail_above?);
    let chosen = flags.fail_on.iter().map(|it| match it {
        args::FailOn::Total => FailOn::Total,
        args::FailOn::Function => FailOn::Function,
        args::FailOn::Calls => FailOn::Calls,
    });
    if !flags.fail_on.is_empty() {
        gate.fail_on = chosen.collect();
    }
    Some(gate)
}

fn ranking(flags: &args::Views) -> Ranking {
    match (
        flags.by.unwrap_or(By::Function),
        flags.sort.unwrap_or(Sort::Own),
    ) {
        (By::Function, Sort::Own) => Ranking::SelfTime,
        (By::Function, Sort::Total) => Ranking::TotalTime,
        (By::Function, Sort::Calls) => Ranking::Calls,
        (By::Line, _) => Ranking::Lines,
        (By::File, _) => Ranking::Files,
        (By::Module, _) => Ranking::Modules,
        (By::Thread, _) => Ranking::Threads,
        (By::Process, _) => Ranking::Processes,
        (By::State, _) => Ranking::States,
    }
}

/// The symspecs of `-p`, `-q`, `-P` and `-Q` name functions to focus on or to hide.
fn view_options(args: &Args, reports: &ReportPlan, style: Style) -> ViewOptions {
    let flags = &args.views;
    let patterns = |regexes: &[regex::Regex], includes: Option<bool>| {
        let symspecs = reports.analysis.symspecs.iter();
        let symspecs = symspecs.filter(|it| {
            matches!(it.scope, Scope::Flat | Scope::Graph) && Some(it.includes) == includes
        });
        (regexes.iter().cloned().map(Pattern::from))
            .chain(symspecs.map(|it| Pattern::name(&it.text)))
            .collect()
    };
    ViewOptions {
        focus: patterns(&flags.focus, Some(true)),
        hide: patterns(&flags.hide, Some(false)),
        fold: patterns(&flags.fold, None),
        show_runtime: flags.show_runtime,
        within: flags.within.clone(),
        states: flags
            .state
            .iter()
            .flat_map(|&it| states(it))
            .copied()
            .collect(),
        // A thread's name need not be a valid regular expression.
        threads: (flags.thread.iter())
            .map(|it| Pattern::regex(it).unwrap_or_else(|_| Pattern::name(it)))
            .collect(),
        hide_profiler: args.input.hide_profiler,
        no_inlines: flags.no_inlines,
        between: flags.between.clone(),
        min_percent: flags.min_percent,
        full_names: flags.full_names,
        style,
        budget: args.exports.budget,
        is_short_table: false,
    }
}

fn states(choice: StateChoice) -> &'static [State] {
    match choice {
        StateChoice::Running => &[State::Running],
        StateChoice::Interrupt => &[State::Interrupt],
        StateChoice::Idle => &[State::Idle],
        StateChoice::Waiting => &[State::Waiting],
        StateChoice::All => &State::ALL,
    }
}

fn exporting(args: &Args) -> Option<Exporting> {
    Some(Exporting {
        format: match args.exports.export? {
            args::Export::Json => Export::Json,
            args::Export::Csv => Export::Csv,
            args::Export::Pprof => Export::Pprof,
            args::Export::Callgrind => Export::Callgrind,
            args::Export::Folded => Export::Folded,
            args::Export::Dot => Export::Dot,
            args::Export::Flamegraph => Export::Flamegraph,
            args::Export::Html => Export::Html,
            args::Export::Ld => Export::Ld,
        },
        file: output_file(args).map(Path::to_owned),
    })
}

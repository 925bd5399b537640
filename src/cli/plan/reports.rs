//! The options of gprof's reports.

use std::env;

use clap::ArgMatches;
use clap::parser::ValueSource;

use crate::base::error::Error;
use crate::cli::args::{Args, BARE, gprof_flags};
use crate::gnu::link_map::LinkMap;
use crate::gnu::report::ReportOptions;
use crate::gnu::symspec::names_call;
use crate::gnu::{AnalysisOptions, Scope, Symspec};
use crate::image::SourceSearch;
use crate::precise::Attribution;
use crate::session::ReportPlan;

/// A flag that takes a symspec, by its name in [`Args`]: whether it includes, what it selects for,
/// and whether it also turns that report on or off.
type SymspecFlag = (&'static str, bool, &'static [Scope], bool);

const SYMSPEC_FLAGS: [SymspecFlag; 16] = [
    ("flat_profile", true, &[Scope::Flat], true),
    ("no_flat_profile", false, &[Scope::Flat], true),
    ("graph", true, &[Scope::Graph], true),
    ("plain_graph", true, &[Scope::Graph], true),
    ("no_graph", false, &[Scope::Graph], true),
    ("exec_counts", true, &[Scope::Counts], true),
    ("no_exec_counts", false, &[Scope::Counts], true),
    ("annotated_source", true, &[Scope::Source], true),
    ("no_annotated_source", false, &[Scope::Source], true),
    ("no_calls", false, &[Scope::Calls], false),
    ("time", true, &[Scope::Time], false),
    ("no_time", false, &[Scope::Time], false),
    ("entry", true, &[Scope::Graph], false),
    ("no_entry", false, &[Scope::Graph], false),
    ("entry_and_time", true, &[Scope::Graph, Scope::Time], false),
    (
        "no_entry_or_time",
        false,
        &[Scope::Graph, Scope::Time],
        false,
    ),
];

impl ReportPlan {
    pub(super) fn of_flags(args: &Args, matches: &ArgMatches, as_gnu: bool) -> Result<Self, Error> {
        let mut plan = Self {
            analysis: analysis_options(args, as_gnu)?,
            report: report_options(args),
            writes_sum: args.reports.sum,
            is_checked: args.input.check,
        };
        plan.select(matches);
        let Args { reports, input, .. } = args;
        if reports.sum || reports.file_ordering.is_some() || input.check {
            plan.report.drop_defaults();
        }
        // In GNU -s implies -l, which shows in whatever report comes with it.
        plan.analysis.by_line |= reports.sum && plan.report.names_a_report();
        Ok(plan)
    }

    /// In command-line order, since the last flag for a report decides whether it is printed.
    fn select(&mut self, matches: &ArgMatches) {
        let mut given = Vec::new();
        for selector @ (name, ..) in SYMSPEC_FLAGS {
            let places = matches.indices_of(name).into_iter().flatten();
            let texts = matches.get_many::<String>(name).into_iter().flatten();
            given.extend(
                places
                    .zip(texts)
                    .map(|(place, text)| (place, selector, text)),
            );
        }
        given.sort_by_key(|&(place, ..)| place);

        for (_, (_, includes, scopes, switches), text) in given {
            for &scope in scopes {
                if switches {
                    // `-Pfoo` turns on the report that it filters.
                    self.switch(scope, includes || text != BARE);
                }
                if text != BARE {
                    let names_calls = switches && scope == Scope::Graph && names_call(text);
                    let scope = if names_calls { Scope::Calls } else { scope };
                    self.analysis.symspecs.push(Symspec {
                        scope,
                        includes,
                        text: text.clone(),
                    });
                }
            }
        }
    }

    fn switch(&mut self, scope: Scope, on: bool) {
        match scope {
            Scope::Flat => self.report.flat_profile = Some(on),
            Scope::Graph => self.report.call_graph = Some(on),
            Scope::Counts => self.report.execution_counts = Some(on),
            Scope::Source => self.report.annotated_source = on,
            Scope::Calls | Scope::Time => {}
        }
    }
}

/// Whether a flag asks for one of gprof's reports, or shapes one. `--no-demangle` and `-L` serve
/// the views as well.
pub(super) fn names_a_gnu_flag(matches: &ArgMatches) -> bool {
    const SHARED: [&str; 3] = ["demangle", "no_demangle", "print_path"];
    let flags = gprof_flags();
    let mut own = flags
        .get_arguments()
        .map(|it| it.get_id().as_str())
        .filter(|id| !SHARED.contains(id));
    own.any(|id| matches.value_source(id) == Some(ValueSource::CommandLine))
}

fn analysis_options(args: &Args, as_gnu: bool) -> Result<AnalysisOptions, Error> {
    Ok(AnalysisOptions {
        attribution: match (args.input.precise, as_gnu) {
            (true, _) => Attribution::Precise,
            (false, true) => Attribution::Gnu,
            (false, false) => Attribution::Corrected,
        },
        hide_profiler: args.input.hide_profiler,
        by_line: args.scope.line,
        static_calls: args.scope.static_call_graph,
        no_static: args.scope.no_static,
        functions_only: args.scope.ignore_non_functions,
        symspecs: Vec::new(),
        link_map: args
            .reports
            .file_ordering
            .as_deref()
            .map(LinkMap::open)
            .transpose()?,
        ..AnalysisOptions::default()
    })
}

fn report_options(args: &Args) -> ReportOptions {
    let Args {
        look,
        reports,
        sources,
        ..
    } = args;
    let path_lists = sources
        .directory_path
        .iter()
        .map(Into::into)
        .chain(env::var_os("GPROF_PATH"));
    ReportOptions {
        file_info: reports.file_info,
        function_order: reports.function_ordering,
        brief: look.brief,
        traditional: look.traditional,
        show_unused: look.display_unused_functions,
        demangle: (!look.no_demangle).then(|| look.demangle.flatten().unwrap_or_default()),
        inline_file_names: look.inline_file_names,
        print_path: look.print_path,
        width: look.width,
        source_search: SourceSearch {
            folders: path_lists
                .flat_map(|list| env::split_paths(&list).collect::<Vec<_>>())
                .collect(),
            replacements: sources.source_map.clone(),
        },
        all_lines: look.all_lines,
        separate_files: look.separate_files,
        min_count: look.min_count,
        table_length: look.table_length,
        ..ReportOptions::default()
    }
}

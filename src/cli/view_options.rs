//! Turns flags into the views' options, and refuses those that cannot apply.

use super::args::{Args, By, Export, Sort};
use super::plan::Plan;
use crate::demangle::Style;
use crate::view::{Pattern, ViewOptions};
use crate::{Attribution, Error, Scope};

/// Makes the plan's analysis precise, and takes from it the symspecs that name functions.
pub(super) fn take(args: &Args, plan: &mut Plan) -> Result<ViewOptions, Error> {
    let views = &args.views;
    let regexes = |list: &[regex::Regex]| list.iter().cloned().map(Pattern::Regex).collect();
    let mut options = ViewOptions {
        focus: regexes(&views.focus),
        hide: regexes(&views.hide),
        min_percent: views.min_percent,
        full_names: views.full_names,
        style: plan.report.demangle.unwrap_or(Style::None),
    };
    plan.analysis.attribution = Attribution::Precise;
    plan.analysis.by_line = false;
    for symspec in std::mem::take(&mut plan.analysis.symspecs) {
        match (symspec.scope, symspec.includes) {
            (Scope::Flat | Scope::Graph, true) => options.focus.push(Pattern::Name(symspec.text)),
            (Scope::Flat | Scope::Graph, false) => options.hide.push(Pattern::Name(symspec.text)),
            (Scope::Calls, _) => plan.analysis.symspecs.push(symspec),
            _ => {}
        }
    }
    Ok(options)
}

/// Refuses a flag that would do nothing, given the others.
pub(super) fn refuse_idle_flags(args: &Args) -> Result<(), Error> {
    let Args {
        views,
        reports,
        scope,
        exports,
        ..
    } = args;
    if !args.explores() {
        let flags = [
            ("--focus", !views.focus.is_empty()),
            ("--hide", !views.hide.is_empty()),
            ("--min-percent", views.min_percent.is_some()),
            ("--full-names", views.full_names),
            ("--cumulative", views.cumulative),
        ];
        return refuse(
            &flags,
            "applies to views and exports, not to gprof's reports",
            "add one, such as --top",
        );
    }
    refuse(
        &[("-l", scope.line)],
        "does not apply to views and exports",
        "use --by line or --code",
    )?;
    let times = [
        &scope.time,
        &scope.no_time,
        &scope.entry_and_time,
        &scope.no_entry_or_time,
    ];
    let flags = [(
        "-n, -N, -E and -F",
        times.iter().any(|list| !list.is_empty()),
    )];
    refuse(
        &flags,
        "do not apply to views and exports",
        "use --focus or --hide",
    )?;
    let flags = [
        ("-A", !reports.annotated_source.is_empty()),
        ("-C", !reports.exec_counts.is_empty()),
        ("-c", scope.static_call_graph),
        ("-i", reports.file_info),
        ("-r", reports.function_ordering),
        ("-R", reports.file_ordering.is_some()),
        ("-s", reports.sum),
    ];
    refuse(
        &flags,
        "belongs to gprof's reports, which a view or an export replaces",
        "give it in a command of its own",
    )?;

    let has_self_time_alone = matches!(views.by, Some(By::Line | By::File));
    let flags = [(
        "--sort",
        has_self_time_alone && matches!(views.sort, Some(Sort::Total | Sort::Calls)),
    )];
    refuse(
        &flags,
        "lines and files have self time alone",
        "leave out --sort or --by",
    )?;

    if exports.export.is_none() || super::export::output_file(args).is_some() {
        return Ok(());
    }
    let is_html = exports.export == Some(Export::Html);
    let flags = [
        ("--top", views.ranks()),
        ("--call-paths", views.call_paths.is_some()),
        ("--callers", views.callers.is_some()),
        ("--code", views.code.is_some()),
        ("--timeline", views.timeline && !is_html),
        (
            "--diff",
            views.diff.is_some() && views.fail_above.is_none() && !is_html,
        ),
        ("--check", args.input.check),
    ];
    refuse(
        &flags,
        "would be mixed with the export on standard output",
        "write the export to a file with -o",
    )
}

fn refuse(flags: &[(&str, bool)], cause: &str, cure: &str) -> Result<(), Error> {
    let given = flags.iter().find(|(_, is_given)| *is_given);
    given.map_or(Ok(()), |(flag, _)| Err(Error::new(flag, cause, cure)))
}

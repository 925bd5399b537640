//! Flags that cannot apply, given the others.

use super::views::{output_file, ranks};
use crate::base::error::{Error, ErrorKind};
use crate::cli::args::{Args, By, Export, Sort};

pub(super) fn refuse_inapplicable_flags(args: &Args, explores: bool) -> Result<(), Error> {
    let Args {
        views,
        reports,
        scope,
        exports,
        comparing,
        ..
    } = args;
    let flags = [(
        "--record",
        args.recording.record.is_some() && !args.profiles.is_empty(),
    )];
    refuse(
        &flags,
        "records a new profile, so it takes no profile as an argument",
        "pass only the image, and use --save to name the new file",
    )?;
    let shows_choice = matches!(
        exports.export,
        Some(Export::Ld | Export::Json | Export::Html)
    );
    refuse(
        &[("--budget", exports.budget.is_some() && !shows_choice)],
        "applies only to the exports ld, json and html",
        "use it with --export ld",
    )?;
    if !explores {
        let flags = [
            ("--focus", !views.focus.is_empty()),
            ("--hide", !views.hide.is_empty()),
            ("--fold", !views.fold.is_empty()),
            ("--within", !views.within.is_empty()),
            ("--show-runtime", views.show_runtime),
            ("--state", !views.state.is_empty()),
            ("--min-percent", views.min_percent.is_some()),
            ("--full-names", views.full_names),
            ("--thread", !views.thread.is_empty()),
            ("--between", views.between.is_some()),
            ("--no-inlines", views.no_inlines),
            ("--objdump", views.objdump.is_some()),
        ];
        return refuse(
            &flags,
            "applies to views and exports, not to gprof's reports",
            "add a view, such as --top",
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
        "works only with gprof's reports, not with a view or an export",
        "run it as a separate command",
    )?;

    let has_self_time_alone = views.by.is_some_and(|by| by != By::Function);
    let flags = [(
        "--sort",
        has_self_time_alone && matches!(views.sort, Some(Sort::Total | Sort::Calls)),
    )];
    refuse(
        &flags,
        "only functions can be sorted by total or by calls",
        "leave out --sort or --by",
    )?;

    if exports.export.is_none() || output_file(args).is_some() {
        return Ok(());
    }
    let is_html = exports.export == Some(Export::Html);
    let flags = [
        ("--top", ranks(args)),
        ("--call-paths", views.call_paths.is_some()),
        ("--callers", views.callers.is_some()),
        ("--code", views.code.is_some()),
        ("--stack-use", views.stack_use),
        ("--timeline", views.timeline && !is_html),
        (
            "--diff",
            !comparing.diff.is_empty() && comparing.fail_above.is_none() && !is_html,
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
    given.map_or(Ok(()), |(flag, _)| {
        Err(Error::new(ErrorKind::Usage, flag, cause, cure))
    })
}

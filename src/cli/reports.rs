//! Runs gprof's reports, `-s` and `--check`.

use super::args::Args;
use super::console::Console;
use super::plan::Plan;
use super::{Status, check, load_image, load_profiles};
use crate::analysis::findings::{self, Asked};
use crate::analysis::{Analysis, static_calls};
use crate::{Error, output, parallel, report};

const SUM_FILE: &str = "gmon.sum";

pub(super) fn run(args: &Args, plan: &Plan, console: &Console) -> Result<Status, Error> {
    let image = load_image::main_image(args, console)?;
    let profile = load_profiles::sum(args, &image, &args.profiles, console)?;
    console.stage("analyzing");
    let analysis = Analysis::new(&image, &profile, &plan.analysis)?;
    if args.reports.sum {
        let sum = analysis.selected_profile();
        output::write_atomically(SUM_FILE.as_ref(), |mut out| {
            sum.write(image.target(), args.input.file_format, &mut out)
        })?;
    }
    if plan.analysis.static_calls && !static_calls::is_supported(&image) {
        console.warn(format_args!("-c not supported on architecture {:?}; the call graph has only the calls that were made", image.machine()));
    }
    let chosen = plan.report.choose(&profile);
    if profile.has_blocks
        && !plan.analysis.by_line
        && (chosen.counts || plan.report.annotated_source)
    {
        console.warn("ignoring basic-block counts; add -l to see them");
    }

    let asked = Asked {
        calls: plan.report.call_graph == Some(true),
        gnu_report: chosen.flat
            || chosen.graph
            || chosen.counts
            || plan.report.annotated_source
            || args.input.check,
    };
    console.stage("writing the report");
    let (problems, findings) = parallel::join(
        analysis.is_large(),
        || report::write(&analysis, &plan.report, &mut console.stdout()),
        || findings::find(&analysis, asked),
    );
    problems?.iter().for_each(|problem| console.warn(problem));
    check::tell(args, &analysis, &findings, console)
}

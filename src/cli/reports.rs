//! Runs gprof's reports, `-s` and `--check`.

use std::io;

use super::console::Console;
use super::plan::{Input, Reports};
use super::{Status, check, record, unless_closed};
use crate::base::error::{Error, ErrorKind};
use crate::base::finding::{Finding, FindingCode, refuse_unless};
use crate::base::output::{self, Replaceable};
use crate::base::unit::Unit;
use crate::findings::Asked;
use crate::gmon::{self, Profile};
use crate::gnu::{Analysis, report, static_calls};
use crate::image::Image;
use crate::modules::Modules;
use crate::precise::Attribution;
use crate::recording::Recording;
use crate::session::report::Analyzer;
use crate::session::unused_modules::{self, Usage};
use crate::session::{Loader, Sum, histogram, summary, unchanged};

const SUM_FILE: &str = "gmon.sum";
const EARLIER_SUM: Replaceable<'static> = Replaceable {
    flag: "-s",
    name: "gmon.out profile",
    is_one: &gmon::is_profile,
    accumulates: true,
};

pub(super) fn run(
    input: &Input,
    mut plan: Box<Reports>,
    console: &Console,
) -> Result<Status, Error> {
    if plan.writes_sum {
        input.guard.check(SUM_FILE.as_ref(), &EARLIER_SUM)?;
    }
    let loader = Loader {
        options: &input.options,
        host: console,
        attribution: plan.analysis.attribution,
        read_ahead: Some(&input.read_ahead),
        shows_dumps: false,
    };
    let mut modules = loader.modules(input.operands.image.as_deref())?;
    check::tell_of_style(&modules, input.style, console);
    let (sum, cut_short) = match &input.record {
        Some(request) => record::run(request, &mut modules, console)
            .map(|(it, error)| (Sum::Measured(it), error))?,
        None => (loader.sum(&input.operands.profiles, &mut modules)?, None),
    };
    let status = match &sum {
        Sum::Counted(profile) => of_profile(profile, &modules, input, &mut plan, console),
        Sum::Measured(recording) => of_recording(recording, &modules, input, &mut plan, console),
    };
    // Whatever else went wrong may have come of these.
    unchanged(&modules)?;
    cut_short.map_or(status, Err)
}

fn of_profile(
    profile: &Profile,
    modules: &Modules,
    input: &Input,
    plan: &mut Reports,
    console: &Console,
) -> Result<Status, Error> {
    unused_modules::tell(&[Usage::new(modules).by_profile(profile)], console);
    let as_gnu = plan.analysis.attribution == Attribution::Gnu;
    let given = (input.options.rate).and_then(|rate| rate.hertz(profile.total_samples()));
    // GNU divides by a rate of 0.
    plan.analysis.rate =
        given.or((as_gnu && profile.has_histogram && profile.rate == 0).then_some(0.0));
    let (image, plan) = (main_image(modules)?, &*plan);
    let chosen = plan.report.choose(profile);
    let has_report = chosen.flat
        || chosen.graph
        || chosen.counts
        || plan.report.annotated_source
        || plan.report.function_order
        || input.is_checked;
    let asked = Asked {
        paths: false,
        calls: plan.report.call_graph == Some(true),
        gnu_report: has_report || plan.writes_sum,
        only_sum: !has_report,
        as_gnu,
        lines: plan.report.annotated_source || plan.analysis.by_line && !plan.writes_sum,
        hide_profiler: plan.analysis.hide_profiler,
        warnings_only: !input.is_checked,
    };
    console.stage("analyzing");
    let analyzer = Analyzer::new(&plan.analysis);
    let (analysis, mut findings) = analyzer.analyze(image, profile, modules, asked)?;
    // `-i` alone prints no names.
    let shows_names = asked.gnu_report || plan.analysis.link_map.is_some();
    if (as_gnu || !shows_names || may_write(&mut findings, input)?)
        && let Err(error) = write(&analysis, input, plan, console)
    {
        // A warning may name its cause.
        check::tell(modules, None, &findings, console)?;
        return Err(error);
    }
    let rate =
        (analysis.known_rate().filter(|&rate| rate > 0.0)).map(|rate| (rate, analysis.unit()));
    let facts = input
        .is_checked
        .then(|| summary::of_profile(image, profile, rate, input.options.rate));
    check::tell(modules, facts, &findings, console)
}

/// Fails if a finding shows that no report can be right. `--check` then goes on without one.
fn may_write(findings: &mut [Finding], input: &Input) -> Result<bool, Error> {
    match refuse_unless(input.options.force, findings) {
        Err(_) if input.is_checked => Ok(false),
        outcome => outcome.map(|()| true),
    }
}

/// The main image's samples stand for a `gmon.out` without arcs.
fn of_recording(
    recording: &Recording,
    modules: &Modules,
    input: &Input,
    plan: &mut Reports,
    console: &Console,
) -> Result<Status, Error> {
    if plan.report.file_info || plan.report.call_graph == Some(true) {
        let cause = "a recording has stacks, and none of the records that -i and -q print";
        return Err(Error::new(
            ErrorKind::Usage,
            &recording.name,
            cause,
            "use --call-paths, or --check for its facts",
        ));
    }
    let rate = recording.rate(input.options.rate);
    plan.analysis.rate = rate
        .filter(|&(_, unit)| *unit == Unit::Seconds)
        .map(|(hertz, _)| hertz);
    unused_modules::tell(&[Usage::new(modules).by_recording(recording)], console);
    let mut findings = recording.findings.clone();
    let is_wanted = plan.writes_sum || plan.report.names_a_report() || !input.is_checked;
    if may_write(&mut findings, input)? && is_wanted {
        let image = main_image(modules)?;
        let profile = histogram::of(recording, image, plan.analysis.rate);
        let asked = Asked {
            gnu_report: true,
            as_gnu: plan.analysis.attribution == Attribution::Gnu,
            warnings_only: true,
            ..Asked::default()
        };
        let analyzer = Analyzer::new(&plan.analysis);
        let (analysis, of_histogram) = analyzer.analyze(image, &profile, modules, asked)?;
        write(&analysis, input, plan, console)?;
        // Its other findings would be about a profiler that never ran.
        findings.extend(
            of_histogram
                .into_iter()
                .filter(|it| it.code == FindingCode::HiddenFunctions),
        );
        findings.extend(histogram::left_out(recording, &profile));
    }
    let facts = input
        .is_checked
        .then(|| summary::of_recording(modules, recording, rate, input.options.rate));
    check::tell(modules, facts, &findings, console)
}

fn write(
    analysis: &Analysis<'_>,
    input: &Input,
    plan: &Reports,
    console: &Console,
) -> Result<(), Error> {
    let (image, profile) = (analysis.image, analysis.profile);
    if plan.writes_sum {
        let sum = analysis.selected_profile();
        output::write_atomically(SUM_FILE.as_ref(), |mut out| {
            sum.write(image.target(), input.options.read.format, &mut out)?;
            image.unchanged().map_err(io::Error::other)
        })?;
    }
    if plan.analysis.static_calls && !static_calls::is_supported(image) {
        console.warn(format_args!("-c not supported on architecture {:?}; the call graph has only the calls that were made", image.machine()));
    }
    if profile.has_blocks
        && !plan.analysis.by_line
        && (plan.report.choose(profile).counts || plan.report.annotated_source)
    {
        console.warn("ignoring basic-block counts; add -l to see them");
    }
    console.stage("writing the report");
    let problems = unless_closed(report::write(analysis, &plan.report, &mut console.stdout()))?;
    problems.iter().for_each(|problem| console.warn(problem));
    Ok(())
}

fn main_image(modules: &Modules) -> Result<&Image, Error> {
    modules.main_image().ok_or_else(|| {
        let name = modules.main().map_or("the program", |main| &main.path);
        let cause = "gprof's reports need this image, which was not found";
        Error::new(
            ErrorKind::Image,
            name,
            cause,
            "name it before the recording, or use a view such as --top",
        )
    })
}

//! Turns flags into a typed plan. Nothing after this folder sees them.

mod inapplicable;
mod reports;
mod views;

use std::path::PathBuf;
use std::time::Duration;

use clap::ArgMatches;

use super::args::Args;
use super::console::Console;
use crate::base::error::Error;
use crate::base::output::Guard;
use crate::demangle::Style;
use crate::gnu::Scope;
use crate::model::Rate;
use crate::session::{OpenOptions, Operands, Purpose, RecordOptions, ReportPlan, Request, nuttx};
pub(super) use views::{Explore, Exporting, Views};

pub(super) struct Plan {
    pub inputs: Inputs,
    pub work: Work,
    /// Scripts run gates, exports and a toolchain's `gprof`, so those never wait for a key.
    pub may_page: bool,
}

/// What is read, whatever is done with it.
pub(super) struct Inputs {
    pub operands: Operands,
    /// A target to record, in place of the operands' profiles.
    pub record: Option<RecordOptions>,
    options: OpenOptions,
    /// What no output may replace.
    pub guard: Guard,
}

impl Inputs {
    pub fn request<'r>(&'r self, purpose: Purpose<'r>) -> Request<'r> {
        Request {
            operands: &self.operands,
            record: self.record.as_ref(),
            options: &self.options,
            purpose,
        }
    }
}

pub(super) enum Work {
    Reports(Box<ReportPlan>),
    /// Views and exports, which take the place of gprof's reports.
    Explore(Box<Explore>),
}

impl Plan {
    pub fn new(
        args: &Args,
        matches: &ArgMatches,
        argument_files: Vec<PathBuf>,
        console: &Console,
    ) -> Result<Self, Error> {
        let as_gnu = args.input.gnu || console.is_called_gprof();
        let operands = Operands::new(&args.image, &args.profiles);
        // A recording gets `--top`, unless something else is asked for.
        let explores = views::names_a_view(args)
            || match args.recording.record {
                Some(_) => {
                    !(args.look.brief || args.reports.sum) && args.reports.flat_profile.is_empty()
                }
                None => {
                    !(as_gnu || args.input.check || reports::names_a_gnu_flag(matches))
                        && operands.starts_with_recording(console)
                }
            };
        inapplicable::refuse_inapplicable_flags(args, explores)?;
        let mut reports = ReportPlan::of_flags(args, matches, as_gnu)?;
        reports.report.guard = guard(args, &operands, argument_files);
        let inputs = Inputs {
            operands,
            record: target(args),
            options: open_options(args, &reports),
            guard: reports.report.guard.clone(),
        };
        let work = match explores {
            true => Work::Explore(Explore::new(args, reports, inputs.options.style).into()),
            false => Work::Reports(reports.into()),
        };
        let is_for_script =
            as_gnu || args.comparing.fail_above.is_some() || args.exports.export.is_some();
        Ok(Self {
            inputs,
            work,
            may_page: !is_for_script,
        })
    }
}

fn target(args: &Args) -> Option<RecordOptions> {
    let flags = &args.recording;
    let usual = RecordOptions::new(flags.record.as_ref()?);
    Some(RecordOptions {
        duration: flags.duration.map(Duration::from_secs_f64),
        frequency: flags.frequency.unwrap_or(usual.frequency),
        no_halt: flags.no_halt,
        all_tasks: flags.all_tasks,
        stack_use: args.views.stack_use,
        work: flags.work.clone(),
        save: flags.save.clone().unwrap_or(usual.save),
        pinned: args.comparing.diff.clone(),
        ..usual
    })
}

/// With the inputs that the command line names.
fn guard(args: &Args, operands: &Operands, argument_files: Vec<PathBuf>) -> Guard {
    let Args {
        input, comparing, ..
    } = args;
    let build = Vec::from_iter(operands.image.iter().flat_map(|it| nuttx::files_beside(it)));
    let inputs = [
        ("the image", operands.image.as_slice()),
        ("a profile", &operands.profiles),
        ("the baseline profile of --diff", &comparing.diff),
        ("the image of --diff-image", comparing.diff_image.as_slice()),
        ("the debug file", input.debug_file.as_slice()),
        ("the symbol listing", input.external_symbol_table.as_slice()),
        ("the map file of -R", args.reports.file_ordering.as_slice()),
        ("a file of arguments", &argument_files),
        ("a configuration file of the image's build", &build),
    ];
    let inputs =
        (inputs.iter()).flat_map(|&(role, paths)| paths.iter().map(move |it| (role, it.clone())));
    Guard {
        force: input.force,
        inputs: inputs.collect(),
    }
}

fn open_options(args: &Args, reports: &ReportPlan) -> OpenOptions {
    let input = &args.input;
    let symspecs = reports.analysis.symspecs.iter();
    OpenOptions {
        debug_file: input.debug_file.clone(),
        symbol_listing: input.external_symbol_table.clone(),
        modules: input.module.clone(),
        objdump: args.views.objdump.clone(),
        load_bias: input.load_bias,
        rate: input
            .rate
            .map(Rate::Hertz)
            .or(input.run_time.map(Rate::RunTime)),
        cumulative: args.views.cumulative,
        sources: (!args.exports.no_source).then(|| reports.report.source_search.clone()),
        force: input.force,
        no_static: args.scope.no_static,
        calls: symspecs
            .filter(|it| it.scope == Scope::Calls)
            .cloned()
            .collect(),
        salvage: input.salvage,
        event: input.event.clone(),
        format: input.file_format,
        style: reports.report.demangle.unwrap_or(Style::None),
    }
}

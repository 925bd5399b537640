//! Turns flags into a typed plan. Nothing after this folder sees them.

mod inapplicable;
mod reports;
mod views;

use std::path::PathBuf;
use std::time::Duration;

use clap::ArgMatches;

use super::args::Args;
use super::console::Console;
use super::record::Request;
use crate::base::error::Error;
use crate::base::output::Guard;
use crate::demangle::Style;
use crate::gnu::Scope;
use crate::model::Rate;
use crate::recording::store::Store;
use crate::session::{OpenOptions, Operands, ReadAhead, nuttx};
pub(super) use reports::Reports;
pub(super) use views::{Comparison, Explore, Exporting, Views};

const DEFAULT_FREQUENCY: f64 = 100.0;
const DEFAULT_RECORDING: &str = "rgprof.pb.gz";

pub(super) struct Plan {
    pub input: Input,
    pub work: Work,
}

/// What is read, whatever is done with it.
pub(super) struct Input {
    pub operands: Operands,
    /// In place of the operands' profiles.
    pub record: Option<Request>,
    pub options: OpenOptions,
    pub style: Style,
    /// `--check`.
    pub is_checked: bool,
    /// What no output may replace.
    pub guard: Guard,
    pub read_ahead: ReadAhead,
}

pub(super) enum Work {
    Reports(Box<Reports>),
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
        let (operands, read_ahead) = (
            Operands::new(&args.image, &args.profiles),
            ReadAhead::default(),
        );
        let is_recording = || {
            let first = operands.profiles.first();
            first.is_some_and(|it| read_ahead.finds_recording(it, console))
        };
        // A recording gets `--top`, unless something else is asked for.
        let explores = views::names_a_view(args)
            || match args.recording.record {
                Some(_) => {
                    !(args.look.brief || args.reports.sum) && args.reports.flat_profile.is_empty()
                }
                None => {
                    !(as_gnu || args.input.check || reports::names_a_gnu_flag(matches))
                        && is_recording()
                }
            };
        inapplicable::refuse_inapplicable_flags(args, explores)?;
        let mut reports = Reports::new(args, matches, as_gnu)?;
        reports.report.guard = guard(args, &operands, argument_files);
        let input = Input {
            operands,
            record: request(args),
            options: open_options(args, &reports),
            style: reports.report.demangle.unwrap_or(Style::None),
            is_checked: args.input.check,
            guard: reports.report.guard.clone(),
            read_ahead,
        };
        let work = match explores {
            true => Work::Explore(Explore::new(args, reports, input.style).into()),
            false => Work::Reports(reports.into()),
        };
        Ok(Self { input, work })
    }
}

fn request(args: &Args) -> Option<Request> {
    let flags = &args.recording;
    Some(Request {
        address: flags.record.clone()?,
        duration: flags.duration.map(Duration::from_secs_f64),
        frequency: flags.frequency.unwrap_or(DEFAULT_FREQUENCY),
        force: args.input.force,
        store: Store {
            path: flags.save.clone().unwrap_or(DEFAULT_RECORDING.into()),
            pinned: args.comparing.diff.clone(),
        },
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
        ("the base of --diff", &comparing.diff),
        ("the image of --diff-image", comparing.diff_image.as_slice()),
        ("the debug file", input.debug_file.as_slice()),
        ("the symbol listing", input.external_symbol_table.as_slice()),
        ("the map of -R", args.reports.file_ordering.as_slice()),
        ("a file of arguments", &argument_files),
        ("a setting of the image's build", &build),
    ];
    let inputs =
        (inputs.iter()).flat_map(|&(role, paths)| paths.iter().map(move |it| (role, it.clone())));
    Guard {
        force: input.force,
        inputs: inputs.collect(),
    }
}

fn open_options(args: &Args, reports: &Reports) -> OpenOptions {
    let input = &args.input;
    let symspecs = reports.analysis.symspecs.iter();
    let mut options = OpenOptions {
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
        ..OpenOptions::default()
    };
    (options.read.format, options.read.salvage) = (input.file_format, input.salvage);
    options
}

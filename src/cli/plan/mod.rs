//! Turns flags into a typed plan. Nothing after this folder sees them.

mod idle;
mod reports;
mod views;

use std::time::Duration;

use clap::ArgMatches;

use super::args::Args;
use super::record::Request;
use crate::demangle::Style;
use crate::session::Operands;
use crate::{Error, OpenOptions, Rate, Scope};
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
}

pub(super) enum Work {
    Reports(Box<Reports>),
    /// Views and exports, which take the place of gprof's reports.
    Explore(Box<Explore>),
}

impl Plan {
    pub fn new(args: &Args, matches: &ArgMatches) -> Result<Self, Error> {
        idle::refuse_idle_flags(args)?;
        let reports = Reports::new(args, matches)?;
        let input = Input {
            operands: Operands::new(&args.image, &args.profiles),
            record: request(args),
            options: open_options(args, &reports),
            style: reports.report.demangle.unwrap_or(Style::None),
            is_checked: args.input.check,
        };
        let work = match views::explores(args) {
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
        save: flags.save.clone().unwrap_or(DEFAULT_RECORDING.into()),
    })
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

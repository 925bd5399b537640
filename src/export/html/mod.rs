//! Every view in one web page that opens offline. `page/script/types.d.ts` describes its data.
//!
//! Each type named `Html…` is serialized into that data, so its fields are what the script reads.

mod budget;
mod code;
mod comparison;
mod dumps;
mod fast_memory;
mod functions;
mod labels;
mod page;
mod recording;
mod scope;
mod tasks;

use std::io::{self, Write};

use serde::Serialize;

use super::ExportData;
use crate::base::finding::{Finding, Severity};
use crate::base::names::base_name;
use crate::model::diff::RunWarning;
use crate::model::{Data, Samples};
use crate::recording::Paths;
use crate::view::notes;
use code::HtmlListings;
use comparison::HtmlComparison;
use dumps::HtmlDumps;
use fast_memory::HtmlFastMemory;
use functions::{FunctionNumbers, HtmlFunction, SourcePaths};
use recording::HtmlRecording;
use scope::HtmlScope;
use tasks::{HtmlStacks, HtmlTasks};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct HtmlReport<'a> {
    version: &'static str,
    machine: Option<String>,
    profiles: Vec<&'a str>,
    /// The main image first.
    modules: Vec<&'a str>,
    rate: f64,
    unit: &'a str,
    quantity: &'a str,
    is_time: bool,
    has_stacks: bool,
    /// Why the totals of those stacks are not to be called measured.
    flaw: Option<&'static str>,
    counts_samples: bool,
    is_filtered: bool,
    /// How much of the profile the filters keep.
    kept: Option<String>,
    min_percent: f64,
    findings: Vec<HtmlFinding<'a>>,
    whole: HtmlScope,
    dumps: Option<HtmlDumps>,
    recording: Option<HtmlRecording>,
    code: HtmlListings,
    diff: Option<HtmlComparison<'a>>,
    fast_memory: Option<HtmlFastMemory<'a>>,
    tasks: Option<HtmlTasks>,
    stack_use: Option<HtmlStacks>,
    functions: Vec<HtmlFunction>,
    paths: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct HtmlFinding<'a> {
    subject: Option<&'a str>,
    code: Option<&'a str>,
    is_warning: bool,
    message: &'a str,
}

impl<'a> HtmlReport<'a> {
    pub fn new(contents: &ExportData<'a, '_>) -> Self {
        let model = contents.model;
        let modules = model.program.modules;
        let (mut functions, mut paths) = (FunctionNumbers::new(model), SourcePaths::default());
        let mut whole = HtmlScope::new(model, &mut functions);
        // The listings then take the memory that each dump's model has left.
        let dumps = HtmlDumps::new(model, &mut functions);
        let code = HtmlListings::new(model, contents.sources, &mut paths);
        let sites = code.sites();
        whole.keep_calls_at(&sites);
        Self {
            version: env!("CARGO_PKG_VERSION"),
            machine: (modules.main_image()).map(|image| format!("{:?}", image.machine())),
            profiles: profile_names(model),
            modules: modules.iter().map(|(_, module)| module.name()).collect(),
            rate: model.rate(),
            unit: model.unit().name(),
            quantity: model.quantity(),
            is_time: model.unit().is_time(),
            has_stacks: model.is_measured(),
            flaw: (model.is_measured() && model.paths() != Paths::Measured)
                .then(|| super::text::paths_note(model)),
            counts_samples: model.counts_samples(),
            is_filtered: model.options.has_filters(),
            kept: notes::kept(model),
            min_percent: model.options.min_percent.unwrap_or(0.0),
            findings: contents.findings.iter().map(HtmlFinding::new).collect(),
            whole,
            dumps: dumps.map(|it| it.with_samples(model, &code)),
            recording: HtmlRecording::new(model, &sites),
            code,
            diff: contents.diff.map(HtmlComparison::new),
            fast_memory: model.fast_memory().map(HtmlFastMemory::new),
            tasks: HtmlTasks::new(model),
            stack_use: HtmlStacks::new(model),
            functions: functions.describe(&mut paths),
            paths: paths.list,
        }
    }

    /// How many files the page quotes source text from.
    pub fn quoted_files(&self) -> usize {
        self.code.quoted_files()
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        page::write(self, out)
    }
}

impl<'a> HtmlFinding<'a> {
    fn new(finding: &'a Finding) -> Self {
        Self {
            subject: None,
            code: Some(finding.code.into()),
            is_warning: finding.severity == Severity::Warning,
            message: &finding.message,
        }
    }

    fn of_run(warning: &'a RunWarning) -> Self {
        Self {
            subject: Some(&warning.subject),
            code: warning.code.map(Into::into),
            is_warning: true,
            message: &warning.message,
        }
    }
}

fn profile_names<'a>(model: &'a Samples<'_>) -> Vec<&'a str> {
    let mut names: Vec<_> = match &model.observed.data {
        Data::Counted(dumps) => {
            (dumps.sum.sources.iter().map(|file| base_name(&file.name))).collect()
        }
        Data::Measured(recording) => vec![base_name(&recording.name)],
    };
    names.dedup();
    names
}

/// Addresses go as text, since JavaScript's numbers hold only 53 bits.
fn hex(address: u64) -> String {
    format!("{address:#x}")
}

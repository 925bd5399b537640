//! Every view in one web page that opens offline. `page/script/types.d.ts` describes its data.

mod code;
mod comparison;
mod page;
mod scope;

use std::io::{self, Write};

use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::analysis::findings::{Finding, Severity};
use crate::gmon::Profile;
use crate::view::diff::Diff;
use crate::view::{Model, RowId, base_name};
use crate::{Error, SourceSearch};
use code::Listings;
use comparison::Comparison;
use scope::{Scope, Series};

/// What a page is made from.
pub(crate) struct Contents<'a> {
    pub model: &'a Model<'a>,
    pub findings: &'a [Finding],
    /// The parts of the model's profile, in order.
    pub profiles: &'a [Profile],
    pub diff: Option<&'a Diff>,
    /// `None` keeps source text out.
    pub sources: Option<&'a SourceSearch>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Report<'a> {
    version: &'static str,
    image: String,
    machine: String,
    profiles: Vec<&'a str>,
    rate: f64,
    unit: &'a str,
    is_filtered: bool,
    min_percent: f64,
    findings: Vec<Remark<'a>>,
    functions: Vec<Function<'a>>,
    whole: Scope,
    timeline: Option<Series>,
    code: Listings,
    diff: Option<Comparison<'a>>,
    paths: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Remark<'a> {
    code: &'a str,
    is_warning: bool,
    message: &'a str,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Function<'a> {
    name: &'a str,
    /// Where it says more than `name`.
    full_name: Option<&'a str>,
    address: String,
    size: u64,
    place: Option<Place>,
}

/// An index into the report's paths, and a line.
type Place = (usize, u32);

/// Numbers the source paths, so that each is written once.
#[derive(Default)]
struct Paths {
    list: Vec<String>,
    numbers: FxHashMap<String, usize>,
}

impl Paths {
    fn place(&mut self, path: &str, line: u32) -> Place {
        let number = self.numbers.get(path).copied().unwrap_or_else(|| {
            self.numbers.insert(path.to_owned(), self.list.len());
            self.list.push(path.to_owned());
            self.list.len() - 1
        });
        (number, line)
    }
}

impl<'a> Report<'a> {
    pub fn new(contents: &Contents<'a>) -> Result<Self, Error> {
        let model = contents.model;
        let image = model.analysis.image;
        let mut paths = Paths::default();
        let files = contents.profiles.iter().flat_map(|it| &it.sources);
        let mut profiles: Vec<_> = files.map(|file| base_name(&file.name)).collect();
        profiles.dedup();
        let remark = |finding: &'a Finding| Remark {
            code: finding.code,
            is_warning: finding.severity == Severity::Warning,
            message: &finding.message,
        };
        let functions = model.ids().map(|id| Function::new(model, id, &mut paths));
        Ok(Self {
            version: env!("CARGO_PKG_VERSION"),
            image: base_name(&image.path().to_string_lossy()).to_owned(),
            machine: format!("{:?}", image.machine()),
            profiles,
            rate: model.rate(),
            unit: model.unit(),
            is_filtered: model.is_filtered(),
            min_percent: model.options.min_percent.unwrap_or(0.0),
            findings: contents.findings.iter().map(remark).collect(),
            functions: functions.collect(),
            whole: Scope::new(model, model),
            timeline: Series::new(model, contents.profiles)?,
            code: Listings::new(model, contents.sources, &mut paths),
            diff: contents.diff.map(Comparison::new),
            paths: paths.list,
        })
    }

    /// How many files the page quotes source text from.
    pub fn quoted_files(&self) -> usize {
        self.code.quoted_files()
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        page::write(self, out)
    }
}

impl<'a> Function<'a> {
    fn new(model: &'a Model<'a>, id: RowId, paths: &mut Paths) -> Self {
        let row = &model.rows[id];
        Self {
            name: &row.name,
            full_name: Some(row.full_name()).filter(|&full| full != row.name),
            address: hex(row.address),
            size: row.size,
            place: (model.location(id)).map(|(path, line)| paths.place(path, line)),
        }
    }
}

/// Addresses go as text, since JavaScript's numbers hold only 53 bits.
fn hex(address: u64) -> String {
    format!("{address:#x}")
}

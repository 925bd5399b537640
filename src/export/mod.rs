//! [`Samples`], written for other programs to read.

mod callgrind;
mod csv;
mod dot;
mod flamegraph;
mod folded;
mod frames;
mod html;
mod json;
mod ld;
mod pprof;
mod rounding;
mod text;

use std::io::{self, Write};

use crate::base::error::{Error, ErrorKind};
use crate::base::finding::Finding;
use crate::image::SourceSearch;
use crate::import;
use crate::model::Samples;
use crate::model::diff::Diff;
use crate::stacks::options::ViewOptions;

/// The formats of `docs/exports.md`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Export {
    /// Every function, call and finding.
    Json,
    /// A row for each function.
    Csv,
    /// pprof's gzipped protocol buffer.
    Pprof,
    /// For KCachegrind and `callgrind_annotate`.
    Callgrind,
    /// One line for each stack.
    Folded,
    /// The costliest part of the call graph, for Graphviz.
    Dot,
    /// One SVG file.
    Flamegraph,
    /// Every view in one web page.
    Html,
    /// Lines of a linker script, which put the functions that gain most into fast memory.
    Ld,
}

/// What an export is made from.
#[derive(Clone, Copy)]
pub(crate) struct ExportData<'a, 's> {
    pub model: &'a Samples<'s>,
    pub findings: &'a [Finding],
    pub diff: Option<&'a Diff>,
    /// `None` keeps source text out.
    pub sources: Option<&'a SourceSearch>,
}

impl Export {
    /// Fails if `options` lack what this format needs. It can be asked before any work is done.
    pub(crate) fn check_options(self, options: &ViewOptions) -> Result<(), Error> {
        if self == Self::Ld && options.budget.is_none() {
            let cause = "needs the size of the fast memory";
            let cure = "give it with --budget, as in --budget 16K";
            return Err(Error::new(ErrorKind::Usage, "--export ld", cause, cure));
        }
        Ok(())
    }

    /// Fails if `model` cannot be written in this format.
    pub(crate) fn check(self, model: &Samples<'_>) -> Result<(), Error> {
        self.check_options(&model.options)?;
        if self == Self::Ld && model.fast_memory().is_none() {
            let name = model
                .program
                .modules
                .main()
                .map_or("the program", |it| &it.path);
            let cause = "--export ld needs this image as an ELF file with symbols";
            let cure = "pass the unstripped ELF file before the profile";
            return Err(Error::new(ErrorKind::Image, name, cause, cure));
        }
        Ok(())
    }

    /// Gives the number of files whose source text went into it.
    pub(crate) fn write(
        self,
        contents: &ExportData<'_, '_>,
        out: &mut dyn Write,
    ) -> io::Result<usize> {
        let model = contents.model;
        match self {
            Self::Json => json::write(model, contents.findings, out)?,
            Self::Csv => csv::write(model, out)?,
            Self::Pprof => pprof::write(model, contents.findings, out)?,
            Self::Callgrind => callgrind::write(model, out)?,
            Self::Folded => folded::write(model, out)?,
            Self::Dot => dot::write(model, out)?,
            Self::Flamegraph => flamegraph::write(model, out)?,
            Self::Ld => ld::write(model, out)?,
            Self::Html => {
                let report = html::HtmlReport::new(contents);
                return report.write(out).map(|()| report.quoted_files());
            }
        }
        Ok(0)
    }

    /// Whether `bytes` are an export of this format. Folded stacks look like any other tool's.
    pub(crate) fn is_signed(self, bytes: &[u8]) -> bool {
        let starts_with = |start: &str| bytes.starts_with(start.as_bytes());
        let has = |text: &str| memchr::memmem::find(bytes, text.as_bytes()).is_some();
        match self {
            Self::Json => starts_with("{\n  \"schema\": 1,\n  \"rate\": "),
            Self::Csv => csv::has_own_heading(bytes),
            Self::Pprof => import::is_pprof_export(bytes),
            Self::Callgrind => starts_with("# callgrind format\nversion: 1\ncreator: rgprof "),
            Self::Folded => false,
            Self::Dot => starts_with("digraph profile {\n") && has("\n  omitted_samples="),
            Self::Flamegraph => starts_with("<?xml ") && has("\n<svg id=\"graph\" x=\"1%\" "),
            Self::Html => starts_with("<!doctype html>") && has("<title>rgprof report</title>"),
            Self::Ld => starts_with(ld::SIGNATURE),
        }
    }

    /// Its readers take it for whole stacks.
    pub(crate) fn shows_paths(self) -> bool {
        matches!(
            self,
            Self::Pprof | Self::Folded | Self::Flamegraph | Self::Html
        )
    }
}

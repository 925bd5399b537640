//! [`Samples`], written for other programs to read.

mod callgrind;
mod csv;
mod dot;
mod flamegraph;
mod folded;
mod frames;
mod html;
mod json;
mod pprof;
mod rounding;
mod text;

use std::io::{self, Write};

use crate::base::finding::Finding;
use crate::image::SourceSearch;
use crate::import;
use crate::model::Samples;
use crate::model::diff::Diff;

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
            Self::Pprof => pprof::write(model, out)?,
            Self::Callgrind => callgrind::write(model, out)?,
            Self::Folded => folded::write(model, out)?,
            Self::Dot => dot::write(model, out)?,
            Self::Flamegraph => flamegraph::write(model, out)?,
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
            Self::Csv => starts_with(&format!("{}\n", csv::COLUMNS.join(","))),
            Self::Pprof => import::is_pprof_export(bytes),
            Self::Callgrind => starts_with("# callgrind format\nversion: 1\ncreator: rgprof "),
            Self::Folded => false,
            Self::Dot => starts_with("digraph profile {\n") && has("\n  omitted_samples="),
            Self::Flamegraph => starts_with("<?xml ") && has("\n<svg id=\"graph\" x=\"1%\" "),
            Self::Html => starts_with("<!doctype html>") && has("<title>rgprof report</title>"),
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

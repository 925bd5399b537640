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

use crate::SourceSearch;
use crate::findings::Finding;
use crate::samples::Samples;
use crate::view::diff::Diff;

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
pub(crate) struct Contents<'a, 's> {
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
        contents: &Contents<'_, '_>,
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
                let report = html::Report::new(contents);
                return report.write(out).map(|()| report.quoted_files());
            }
        }
        Ok(0)
    }

    /// Its readers take it for whole stacks.
    pub(crate) fn shows_paths(self) -> bool {
        matches!(
            self,
            Self::Pprof | Self::Folded | Self::Flamegraph | Self::Html
        )
    }
}

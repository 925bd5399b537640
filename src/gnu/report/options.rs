//! Which reports to write, and how.

use crate::base::error::{Error, ErrorKind};
use crate::base::output::Guard;
use crate::demangle::Style;
use crate::gmon::Profile;
use crate::image::SourceSearch;

/// The defaults give what GNU gprof prints with no flags.
///
/// While no report is turned on, those that the profile has data for are written, less those
/// that are `Some(false)`.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ReportOptions {
    /// The flat profile (`-p`, `-P`).
    pub(crate) flat_profile: Option<bool>,
    /// The call graph and its index (`-q`, `-Q`).
    pub(crate) call_graph: Option<bool>,
    /// Execution counts (`-C`, `-Z`).
    pub(crate) execution_counts: Option<bool>,
    /// Annotated source (`-A`).
    pub(crate) annotated_source: bool,
    /// The records in each profile (`-i`).
    pub(crate) file_info: bool,
    /// A suggested order for linking functions (`-r`).
    pub(crate) function_order: bool,

    /// Leave out the explanations (`-b`).
    pub(crate) brief: bool,
    /// BSD's layout (`-T`).
    pub(crate) traditional: bool,
    /// Include functions with neither samples nor calls (`-z`).
    pub(crate) show_unused: bool,
    /// Whose names to demangle. `None` also keeps 32-bit Windows's leading underscore.
    pub(crate) demangle: Option<Style>,
    /// Put the file and line after each name (`--inline-file-names`).
    pub(crate) inline_file_names: bool,
    /// Print whole paths, not file names (`-L`).
    pub(crate) print_path: bool,
    /// The width of the index (`-w`).
    pub(crate) width: u32,

    /// Where to look for source files (`-I`, `--source-map`).
    pub(crate) source_search: SourceSearch,
    /// Annotate every line of a basic block, not only its first (`-x`).
    pub(crate) all_lines: bool,
    /// Write each annotated source to `NAME-ann` in the working directory (`-y`). Only an earlier
    /// listing is replaced.
    pub(crate) separate_files: bool,
    /// Mark lines that ran fewer times than this with `#####` (`-m`).
    pub(crate) min_count: u64,
    /// How many of the most executed lines to list after each source file (`-t`).
    pub(crate) table_length: u32,
    /// What `separate_files` must not replace.
    pub(crate) guard: Guard,
}

impl Default for ReportOptions {
    fn default() -> Self {
        Self {
            flat_profile: None,
            call_graph: None,
            execution_counts: None,
            annotated_source: false,
            file_info: false,
            function_order: false,
            brief: false,
            traditional: false,
            show_unused: false,
            demangle: Some(Style::Auto),
            inline_file_names: false,
            print_path: false,
            width: 80,
            source_search: SourceSearch::default(),
            all_lines: false,
            separate_files: false,
            min_count: 1,
            table_length: 10,
            guard: Guard::default(),
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Chosen {
    pub(crate) flat: bool,
    pub(crate) graph: bool,
    pub(crate) counts: bool,
}

impl ReportOptions {
    /// Whether any report was asked for by name.
    pub(crate) fn names_a_report(&self) -> bool {
        [self.flat_profile, self.call_graph, self.execution_counts].contains(&Some(true))
            || self.annotated_source
            || self.file_info
            || self.function_order
    }

    pub(crate) fn choose(&self, profile: &Profile) -> Chosen {
        let by_default = !self.names_a_report();
        Chosen {
            flat: self
                .flat_profile
                .unwrap_or(by_default && profile.has_histogram),
            graph: self.call_graph.unwrap_or(by_default && profile.has_arcs),
            counts: self
                .execution_counts
                .unwrap_or(by_default && !profile.has_histogram && !profile.has_arcs),
        }
    }

    /// Turns off the reports that would be written by default.
    pub(crate) fn drop_defaults(&mut self) {
        for report in [
            &mut self.flat_profile,
            &mut self.call_graph,
            &mut self.execution_counts,
        ] {
            report.get_or_insert(false);
        }
    }
}

impl Chosen {
    pub(super) fn check(self, profile: &Profile) -> Result<(), Error> {
        let (cause, cure) = if self.flat && !profile.has_histogram {
            (
                "the file is missing a histogram, so there is no flat profile",
                "check that the sampler ran, or ask for the call graph alone with -q",
            )
        } else if self.graph && !profile.has_arcs {
            (
                "the file is missing call-graph data",
                "ask for the flat profile alone with -p",
            )
        } else {
            return Ok(());
        };
        let name = profile
            .sources
            .first()
            .map_or("the profile", |source| &source.name);
        Err(Error::new(ErrorKind::Profile, name, cause, cure))
    }
}

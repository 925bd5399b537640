//! The printed name of each row, demangled once.

use rayon::prelude::*;

use super::options::Chosen;
use super::ranking::Entry;
use super::text::Text;
use super::{ReportOptions, call_graph, lists};
use crate::demangle::{Demangler, Style};
use crate::gnu::Analysis;
use crate::gnu::locations::SourceFiles;
use crate::program::table::FunctionId;

const ROWS_PER_TASK: usize = 1024;

pub(super) struct Labels {
    text: Vec<u8>,
    /// Where each row's label starts, and after the last, where that one ends.
    starts: Vec<usize>,
}

impl Labels {
    /// Rows that are not printed get an empty label.
    pub fn new(analysis: &Analysis<'_>, options: &ReportOptions, chosen: Chosen) -> Self {
        let table = &analysis.table;
        let by_line = analysis.options.by_line;
        let locations = (by_line || options.inline_file_names).then(|| table.locations());
        let style = options.demangle.filter(|_| !options.traditional);
        let write = |id: FunctionId, demangler: &mut Demangler, text: &mut Text| {
            let name = &*table[id].name;
            let name = style.map_or(name, |_| table.image.without_prefix(name));
            demangler.write_full(name, &mut text.0);
            if let Some((files, at)) = locations.and_then(|l| Some((&l.files, l.of[id]?))) {
                text.text(" (")
                    .text(file_name(files, at.file, options))
                    .text(":")
                    .integer(at.line.get().into(), 0);
                if by_line {
                    text.text(format!(" @ {:x}", table[id].address));
                }
                text.text(")");
            }
        };

        let is_printed = printed_rows(analysis, options, chosen);
        let tasks = is_printed.par_chunks(ROWS_PER_TASK).enumerate();
        let parts = tasks.map(|(task, rows)| {
            let mut demangler = Demangler::new(style.unwrap_or(Style::None));
            let (mut text, mut ends) = (Text::default(), Vec::new());
            for (&is_printed, row) in rows.iter().zip(task * ROWS_PER_TASK..) {
                if is_printed {
                    write(FunctionId::at(row), &mut demangler, &mut text);
                }
                ends.push(text.0.len());
            }
            (text.0, ends)
        });
        let (mut text, mut starts) = (Vec::new(), vec![0]);
        for (part, ends) in parts.collect::<Vec<_>>() {
            starts.extend(ends.iter().map(|end| text.len() + end));
            text.extend(part);
        }
        Self { text, starts }
    }

    pub fn of(&self, id: FunctionId) -> &[u8] {
        &self.text[self.starts[id]..self.starts[id.index() + 1]]
    }
}

/// For each row, whether one of the tables names it.
fn printed_rows(analysis: &Analysis<'_>, options: &ReportOptions, chosen: Chosen) -> Vec<bool> {
    let (table, costs) = (&analysis.table, &analysis.costs);
    let has_entry = |entry| chosen.graph && call_graph::is_shown(analysis, options, entry);
    let has_entry_of = |id| has_entry(Entry::Function(id));
    let is_printed = |id| {
        let is_in_flat = || analysis.selection.flat.admits(table[id].address);
        let cycle = costs.functions[id].cycle;
        lists(analysis, options, id) && (chosen.graph || is_in_flat())
            || has_entry_of(id)
            || cycle.is_some_and(|number| has_entry(Entry::Cycle(number.get() - 1)))
            || (analysis.graph.calls_to(id)).any(|call| has_entry_of(call.caller))
            || (analysis.graph.calls_from(id)).any(|call| has_entry_of(call.callee))
    };
    table.ids().map(is_printed).collect()
}

pub(super) fn file_name<'f>(
    files: &'f SourceFiles,
    file: u32,
    options: &ReportOptions,
) -> &'f [u8] {
    if options.print_path {
        files.path(file)
    } else {
        files.base_name(file)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gmon::{ReadOptions, Reader};
    use crate::gnu::{AnalysisOptions, Scope, Symspec};
    use crate::image::Image;

    #[test]
    fn only_printed_names_are_demangled() {
        let image = Image::open("testdata/firmware/image").unwrap();
        let mut reader = Reader::new(image.target(), ReadOptions::default());
        reader
            .add_file("testdata/firmware/gmon.out".as_ref())
            .unwrap();
        let profile = reader.finish();
        let selection = AnalysisOptions {
            symspecs: vec![Symspec {
                scope: Scope::Flat,
                includes: true,
                text: "crc32".into(),
            }],
            ..AnalysisOptions::default()
        };
        let analysis = Analysis::new(&image, &profile, &selection).unwrap();
        let options = ReportOptions {
            flat_profile: Some(true),
            ..ReportOptions::default()
        };
        let labels = Labels::new(&analysis, &options, options.choose(&profile));
        assert_eq!(labels.text, b"crc32");
    }
}

//! The printed name of each row, demangled once.

use super::ReportOptions;
use super::text::Text;
use crate::analysis::Analysis;
use crate::analysis::table::FunctionId;
use crate::demangle::{Demangler, Style};
use crate::image::dwarf::Files;

pub(super) struct Labels {
    text: Vec<u8>,
    /// Where each row's label starts, and after the last, where that one ends.
    starts: Vec<usize>,
}

impl Labels {
    /// Rows that no table will mention get an empty label.
    pub fn new(analysis: &Analysis<'_>, options: &ReportOptions) -> Self {
        let table = &analysis.table;
        let by_line = analysis.options.by_line;
        let locations = (by_line || options.inline_file_names).then(|| table.locations());
        let style = options.demangle.filter(|_| !options.traditional);
        let mut demangler = Demangler::new(style.unwrap_or(Style::None));

        let mut text = Text::default();
        let mut starts = Vec::with_capacity(table.len() + 1);
        for id in table.ids() {
            starts.push(text.0.len());
            if !(options.show_unused
                || analysis.costs.functions[id].is_used()
                || analysis.graph.has_calls(id))
            {
                continue;
            }
            let name = &*table[id].name;
            let name = style.map_or(name, |_| table.image.without_prefix(name));
            demangler.write_full(name, &mut text.0);
            if let Some((files, at)) = locations.and_then(|l| Some((&l.files, l.of[id]?))) {
                text.text(" (")
                    .text(file_name(files, at.file, options))
                    .text(":")
                    .integer(at.line.get().into(), 0);
                if by_line {
                    text.text(" @ ").hex(table[id].address);
                }
                text.text(")");
            }
        }
        starts.push(text.0.len());
        Self {
            text: text.0,
            starts,
        }
    }

    pub fn of(&self, id: FunctionId) -> &[u8] {
        &self.text[self.starts[id]..self.starts[id.index() + 1]]
    }
}

pub(super) fn file_name<'f>(files: &'f Files, file: u32, options: &ReportOptions) -> &'f [u8] {
    if options.print_path {
        files.path(file)
    } else {
        files.base_name(file)
    }
}

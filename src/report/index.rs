//! The call graph's index by name.

use std::io;

use super::labels::file_name;
use super::page::{Digits, Page};
use super::ranking::Entry;
use super::{ReportOptions, Tables};
use crate::analysis::Analysis;
use crate::analysis::table::{FunctionId, Locations};

const COLUMNS: usize = 3;

/// The source files of the static functions in the index, which names no others.
pub(super) struct StaticFiles(Option<Locations>);

impl StaticFiles {
    pub fn find(analysis: &Analysis<'_>, options: &ReportOptions) -> Self {
        let table = &analysis.table;
        let needs_files = !options.traditional && !analysis.options.by_line;
        // Where every row's location is wanted anyway, that will serve.
        let has_all = options.inline_file_names || table.is_located();
        Self((needs_files && !has_all).then(|| {
            let statics = table
                .ids()
                .filter(|&id| table[id].is_static && is_indexed(analysis, options, id));
            table.locate(&statics.collect::<Vec<_>>())
        }))
    }

    fn of<'r>(&'r self, tables: &'r Tables<'_>, id: FunctionId) -> Option<&'r [u8]> {
        let table = &tables.analysis.table;
        if !table[id].is_static || tables.analysis.options.by_line {
            return None;
        }
        let locations = self.0.as_ref().unwrap_or_else(|| table.locations());
        Some(file_name(
            &locations.files,
            locations.of[id]?.file,
            tables.options,
        ))
    }
}

fn is_indexed(analysis: &Analysis<'_>, options: &ReportOptions, id: FunctionId) -> bool {
    options.show_unused || analysis.costs.functions[id].is_used()
}

pub(super) fn write(
    tables: &Tables<'_>,
    files: &StaticFiles,
    page: &mut Page<'_>,
) -> io::Result<()> {
    let Tables {
        analysis,
        options,
        ranking,
        ..
    } = tables;
    let functions = ranking
        .by_name
        .iter()
        .filter(|&&id| is_indexed(analysis, options, id));
    let cycles = (0..analysis.costs.cycles.len() as u32).map(Entry::Cycle);
    let entries: Vec<_> = functions
        .copied()
        .map(Entry::Function)
        .chain(cycles)
        .collect();

    page.text("\x0c\nIndex by function name\n\n");
    let rows = entries.len().div_ceil(COLUMNS);
    let column_width = options.width.saturating_sub(1) as usize / COLUMNS;
    for row in 0..rows {
        // GNU's count of the characters so far, which leaves out the spaces around each number.
        let mut counted = 0;
        for (column, &entry) in entries[row..].iter().step_by(rows).enumerate() {
            let cycle_name;
            let (number, name, file) = match entry {
                Entry::Function(id) => {
                    let number = Digits::bracketed(
                        ranking.function_numbers[id],
                        analysis.costs.functions[id].is_listed,
                    );
                    match options.traditional {
                        true => (number, &*analysis.table[id].name, None),
                        false => (number, tables.labels.of(id), files.of(tables, id)),
                    }
                }
                Entry::Cycle(index) => {
                    let is_listed = analysis.costs.cycles[index as usize].cost.is_listed;
                    cycle_name = format!("<cycle {}>", index + 1);
                    (
                        Digits::bracketed(ranking.cycle_numbers[index as usize], is_listed),
                        cycle_name.as_bytes(),
                        None,
                    )
                }
            };
            if options.traditional {
                page.right(number, 6).text(" ").left(name, 19);
                continue;
            }
            counted += number.as_ref().len();
            let padding = (column * column_width + 5).saturating_sub(counted);
            page.spaces(padding)
                .text(" ")
                .text(number)
                .text(" ")
                .text(name);
            counted += padding + name.len();
            if let Some(file) = file {
                page.text(" (").text(file).text(")");
                counted += file.len() + 3;
            }
        }
        page.end_line()?;
    }
    Ok(())
}

//! The call graph's index by name.

use std::io;

use super::labels::file_name;
use super::page::Printer;
use super::ranking::Entry;
use super::text::{Text, digit_count};
use super::{ReportOptions, Shared, lists};
use crate::gnu::Analysis;
use crate::gnu::locations::Locations;
use crate::program::table::FunctionId;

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
                .filter(|&id| table[id].is_static && lists(analysis, options, id));
            table.locate(&statics.collect::<Vec<_>>())
        }))
    }

    fn of<'r>(&'r self, tables: &'r Shared<'_>, id: FunctionId) -> Option<&'r [u8]> {
        let table = &tables.analysis.table;
        if tables.analysis.options.by_line || !table[id].is_static {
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

pub(super) fn write(
    tables: &Shared<'_>,
    files: &StaticFiles,
    page: &mut Printer<'_>,
) -> io::Result<()> {
    let Shared {
        analysis,
        options,
        ranking,
        ..
    } = tables;
    let functions = ranking
        .by_name
        .iter()
        .filter(|&&id| lists(analysis, options, id));
    let cycles = (0..analysis.costs.cycles.len() as u32).map(Entry::Cycle);
    let entries: Vec<_> = functions
        .copied()
        .map(Entry::Function)
        .chain(cycles)
        .collect();

    page.text("\x0c\nIndex by function name\n\n");
    let rows = entries.len().div_ceil(COLUMNS);
    let firsts: Vec<_> = (0..rows).collect();
    page.write_each(&firsts, |&first, text| {
        let cells = entries[first..].iter().step_by(rows).copied();
        write_row(tables, files, cells, text);
    })
}

fn write_row(
    tables: &Shared<'_>,
    files: &StaticFiles,
    entries: impl Iterator<Item = Entry>,
    text: &mut Text,
) {
    let Shared {
        analysis,
        options,
        ranking,
        ..
    } = tables;
    let column_width = options.width.saturating_sub(1) as usize / COLUMNS;
    // GNU's count of the characters so far, which leaves out the spaces around each number.
    let mut counted = 0;
    for (column, entry) in entries.enumerate() {
        let cycle_name;
        let (number, name) = match entry {
            Entry::Function(id) if options.traditional => {
                (ranking.function_numbers[id], &*analysis.table[id].name)
            }
            Entry::Function(id) => (ranking.function_numbers[id], tables.labels.of(id)),
            Entry::Cycle(index) => {
                cycle_name = format!("<cycle {}>", index + 1);
                (ranking.cycle_numbers[index as usize], cycle_name.as_bytes())
            }
        };
        let is_listed = entry.cost(&analysis.costs).is_listed;
        let number_width = digit_count(number.into()) + 2;
        if options.traditional {
            text.field(6, |text| {
                text.spaces(6usize.saturating_sub(number_width))
                    .entry_number(number, is_listed)
            });
            text.text(" ").left(name, 19);
            continue;
        }
        counted += number_width;
        let padding = (column * column_width + 5).saturating_sub(counted);
        text.spaces(padding + 1)
            .entry_number(number, is_listed)
            .text(" ")
            .text(name);
        counted += padding + name.len();
        if let Some(file) = entry.function().and_then(|id| files.of(tables, id)) {
            text.text(" (").text(file).text(")");
            counted += file.len() + 3;
        }
    }
    text.text("\n");
}

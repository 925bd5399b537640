//! Source text with execution counts in its margin (`-A`).

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io;

use super::ReportOptions;
use super::blocks::Blocks;
use super::page::Printer;
use crate::base::error::Error;
use crate::base::output::{self, Replaceable};
use crate::base::paths::{Parts, path_from_bytes};
use crate::gnu::Analysis;
use crate::program::table::FunctionId;

const MARGIN: usize = 16;
const LAST_WORDS: &str = "   Average executions per line";
const LISTING: Replaceable<'static> = Replaceable {
    flag: "-y",
    name: "an earlier listing",
    is_one: &|bytes| bytes.trim_ascii_end().ends_with(LAST_WORDS.as_bytes()),
    accumulates: false,
};

/// The rows of one source line.
#[derive(Clone, Copy)]
struct CountedLine {
    /// Only the first in address order lends the line its blocks.
    first_row: FunctionId,
    /// That row's address, which GNU forgets once the line has a second row.
    address: u64,
    calls: u64,
}

type Lines = BTreeMap<u32, CountedLine>;

/// Returns an error for each source file that could not be read.
pub(super) fn write(
    analysis: &Analysis<'_>,
    options: &ReportOptions,
    page: &mut Printer<'_>,
) -> Result<Vec<Error>, Error> {
    let (table, locations) = (&analysis.table, analysis.table.locations());
    let mut files = vec![Lines::new(); locations.files.len() as usize];
    for id in table
        .ids()
        .filter(|&id| analysis.selection.source.admits(table[id].address))
    {
        if let Some(at) = locations.of[id] {
            let line = files[at.file as usize]
                .entry(at.line.get())
                .and_modify(|line| line.address = 0)
                .or_insert(CountedLine {
                    first_row: id,
                    address: table[id].address,
                    calls: 0,
                });
            line.calls = line
                .calls
                .saturating_add(analysis.costs.functions[id].calls);
        }
    }

    let mut annotator = Annotator {
        analysis,
        options,
        blocks: Blocks::new(analysis),
        latest_count: 0,
    };
    let mut problems = Vec::new();
    let mut gap = "";
    // GNU lists the file that it met last first.
    for (file, lines) in (0..locations.files.len()).zip(&files).rev() {
        if lines.is_empty() || !options.show_unused && lines.values().all(|line| line.calls == 0) {
            continue;
        }
        let path = locations.files.path(file);
        let text = match options.source_search.read(path) {
            Ok(text) => text,
            Err(problem) => {
                problems.push(problem);
                continue;
            }
        };
        if options.separate_files {
            let name = path_from_bytes(&[Parts::of(path).file_name(), b"-ann"].concat());
            options.guard.check(&name, &LISTING)?;
            output::write_atomically(&name, |out| {
                let mut page = Printer::new(out);
                annotator.write_file(&text, lines, &mut page)?;
                page.finish()
            })?;
        } else {
            page.text(std::mem::replace(&mut gap, "\n"));
            page.start_report();
            page.text("*** File ").text(path).text(":\n");
            annotator.write_file(&text, lines, page)?;
        }
    }
    Ok(problems)
}

struct Annotator<'r> {
    analysis: &'r Analysis<'r>,
    options: &'r ReportOptions,
    blocks: Blocks,
    /// What `-x` shows on a line with no count of its own. It carries over from file to file.
    latest_count: u64,
}

impl Annotator<'_> {
    fn write_file(&mut self, text: &[u8], lines: &Lines, page: &mut Printer<'_>) -> io::Result<()> {
        let (mut executable, mut executed) = (0, 0);
        for (source, number) in text.split_inclusive(|&byte| byte == b'\n').zip(1..) {
            let line = lines.get(&number);
            let mark = line.and_then(|line| self.mark(line));
            executable += u64::from(line.is_some());
            executed += u64::from(mark.is_some());
            page.right(mark.unwrap_or_default(), MARGIN);
            page.text(source.strip_suffix(b"\n").unwrap_or(source));
            if source.ends_with(b"\n") {
                page.end_line()?;
            }
        }
        self.write_top_lines(lines, page)?;

        let calls = lines
            .values()
            .fold(0u64, |sum, line| sum.saturating_add(line.calls));
        let per_line = |count: f64, otherwise| {
            if executable == 0 {
                otherwise
            } else {
                count / executable as f64
            }
        };
        page.text("\nExecution Summary:\n\n");
        page.integer(executable, 9)
            .text("   Executable lines in this file\n");
        page.integer(executed, 9).text("   Lines executed\n");
        page.fixed::<2>(per_line(100.0 * executed as f64, 100.0), 9)
            .text("   Percent of the file executed\n\n");
        page.integer(calls, 9)
            .text("   Total number of line executions\n");
        page.fixed::<2>(per_line(calls as f64, 0.0), 9)
            .text(LAST_WORDS);
        page.end_line()
    }

    fn write_top_lines(&self, lines: &Lines, page: &mut Printer<'_>) -> io::Result<()> {
        let length = self.options.table_length;
        if length > 0 {
            page.text(format!(
                "\n\nTop {length} Lines:\n\n     Line      Count\n\n"
            ));
        }
        let mut called: Vec<_> = lines.iter().filter(|(_, line)| line.calls != 0).collect();
        called.sort_by_key(|(_, line)| Reverse(line.calls));
        for (&number, line) in called.into_iter().take(length as usize) {
            page.integer(number.into(), 9)
                .text(" ")
                .integer(line.calls, 10);
            page.end_line()?;
        }
        Ok(())
    }

    /// The counts in a line's margin: the function's calls, then those of its blocks.
    fn mark(&mut self, line: &CountedLine) -> Option<String> {
        let (row, blocks) = (
            &self.analysis.table[line.first_row],
            self.blocks.of(line.first_row),
        );
        let all_lines = self.options.all_lines;
        let starts_inside_a_block = blocks
            .first()
            .is_none_or(|block| block.address > line.address);
        let mut counts = Vec::new();
        if row.is_callable() {
            counts.push(line.calls);
        } else if all_lines && starts_inside_a_block {
            counts.push(self.latest_count);
        }
        counts.extend(blocks.iter().map(|block| block.count));
        self.latest_count = *counts.last()?;

        if counts
            .iter()
            .fold(0u64, |sum, count| sum.saturating_add(*count))
            < self.options.min_count
        {
            return Some("##### -> ".to_owned());
        }
        if all_lines {
            counts.dedup();
        }
        let counts: Vec<_> = counts.iter().map(u64::to_string).collect();
        Some(counts.join(",") + " -> ")
    }
}

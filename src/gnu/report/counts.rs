//! Execution counts of functions and basic blocks (`-C`).

use std::io;

use super::ReportOptions;
use super::blocks::Blocks;
use super::page::Printer;
use crate::gnu::Analysis;
use crate::program::table::FunctionId;

pub(super) fn write(
    analysis: &Analysis<'_>,
    options: &ReportOptions,
    page: &mut Printer<'_>,
) -> io::Result<()> {
    let (table, blocks) = (&analysis.table, Blocks::new(analysis));
    let locations = table.locations();
    let mut rows: Vec<_> = analysis
        .listed_rows()
        .filter(|&id| analysis.selection.counts.admits(table[id].address))
        .collect();
    let place =
        |id: FunctionId| locations.of[id].map(|at| (locations.files.path(at.file), at.line));
    merge_sort(&mut rows, &|a, b| match (place(a), place(b)) {
        (Some(place_a), Some(place_b)) => (place_a, a) <= (place_b, b),
        _ => a <= b,
    });

    page.start_report();
    for id in rows {
        let (file, line) =
            place(id).map_or((&b"<unknown>"[..], 0), |(file, line)| (file, line.get()));
        let entry = (table[id].address, analysis.costs.functions[id].calls);
        let counts = [entry].into_iter().chain(
            blocks
                .of(id)
                .iter()
                .map(|block| (block.address, block.count)),
        );
        for (address, count) in counts.filter(|&(_, count)| count != 0 || options.show_unused) {
            page.text(file)
                .text(":")
                .integer(line.into(), 0)
                .text(": (")
                .text(&table[id].name);
            page.text(format!(":{address:#x}) {count} executions"));
            page.end_line()?;
        }
    }
    Ok(())
}

/// GNU compares by file where both rows have one and by address otherwise, which is no true order.
/// Its result is that of the C library's sort: a merge sort whose first half is the smaller.
fn merge_sort<T: Copy>(items: &mut [T], in_order: &impl Fn(T, T) -> bool) {
    if items.len() < 2 {
        return;
    }
    let (first, second) = items.split_at_mut(items.len() / 2);
    merge_sort(first, in_order);
    merge_sort(second, in_order);
    let first = first.to_vec();
    let (mut next_second, mut filled) = (first.len(), 0);
    for item in first {
        while next_second < items.len() && !in_order(item, items[next_second]) {
            items[filled] = items[next_second];
            (next_second, filled) = (next_second + 1, filled + 1);
        }
        items[filled] = item;
        filled += 1;
    }
}

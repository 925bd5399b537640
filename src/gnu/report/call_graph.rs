//! The call graph.

use std::cmp::Reverse;
use std::hint::black_box;
use std::io;

use super::page::Printer;
use super::ranking::{Entry, most_first};
use super::text::Text;
use super::{ReportOptions, Shared};
use crate::base::unit::Unit;
use crate::gnu::Analysis;
use crate::gnu::propagate::Propagated;
use crate::program::table::{Call, FunctionId};

const EXPLANATION: &str = include_str!("call_graph.txt");
const TRADITIONAL_COLUMNS: &str = concat!(
    "                                  called/total       parents \n",
    "index  %time    self descendants  called+self    name    \tindex\n",
    "                                  called/total       children\n\n",
);
const COLUMNS: &str = "index % time    self  children    called     name\n";
const RULE: &str = "-----------------------------------------------";
/// The columns of the entry's number and its share.
const MARGIN: usize = 13;
/// More would touch more pages than the processor keeps the addresses of.
const ENTRIES_FETCHED_AT_ONCE: usize = 12;

pub(super) fn write(tables: &Shared<'_>, page: &mut Printer<'_>) -> io::Result<()> {
    let options = tables.options;
    write_heading(tables, page);
    let shown = tables
        .ranking
        .entries
        .iter()
        .copied()
        .zip(1..)
        .filter(|&(entry, _)| is_shown(tables.analysis, options, entry));
    let writer = EntryWriter::new(tables);
    page.write_batches(&Vec::from_iter(shown), |batch, text| {
        for entries in batch.chunks(ENTRIES_FETCHED_AT_ONCE) {
            fetch(tables, entries);
            for &(entry, number) in entries {
                writer.write(entry, number, text);
            }
        }
    })?;
    if !options.brief && !options.traditional {
        page.text("\n").text(EXPLANATION);
    }
    Ok(())
}

/// With `-l`, GNU gives entries to functions alone, so none to a cycle as a whole.
pub(super) fn is_shown(analysis: &Analysis<'_>, options: &ReportOptions, entry: Entry) -> bool {
    let cost = entry.cost(&analysis.costs);
    (options.show_unused || cost.all_calls() != 0 || cost.weighted_total() != 0.0)
        && cost.is_listed
        && (!analysis.options.by_line
            || entry
                .function()
                .is_some_and(|id| analysis.table[id].is_callable()))
}

/// Brings the rows that `entries` mention into the cache, in tight loops where the waits for
/// memory overlap. Without this a million functions take two fifths longer.
fn fetch(tables: &Shared<'_>, entries: &[(Entry, u32)]) {
    let Analysis { graph, costs, .. } = tables.analysis;
    let mut rows: Vec<_> = entries.iter().filter_map(|(it, _)| it.function()).collect();
    let calls = rows
        .iter()
        .map(|&id| (graph.calls_to(id), graph.calls_from(id)));
    for (to, from) in calls.collect::<Vec<_>>() {
        rows.extend(
            to.map(|call| call.caller)
                .chain(from.map(|call| call.callee)),
        );
    }
    for id in rows {
        let (label, cost) = (tables.labels.of(id), &costs.functions[id]);
        let number = tables.ranking.function_numbers[id];
        black_box((label.first().copied(), label.last().copied(), *cost, number));
    }
}

fn write_heading(tables: &Shared<'_>, page: &mut Printer<'_>) {
    let Shared {
        analysis, options, ..
    } = tables;
    if options.traditional && !options.brief {
        page.text("\n\n\ncall graph profile:\n\n").text(EXPLANATION);
    }
    page.start_report();
    page.text(match (options.traditional, options.brief) {
        (true, _) => "",
        (false, true) => "\t\t\tCall graph\n\n",
        (false, false) => "\t\t     Call graph (explanation follows)\n\n",
    });
    tables.write_granularity(page);
    if analysis.costs.weighted_total > 0.0 {
        // GNU says "seconds" here, whatever the profile's unit.
        let unit = if analysis.known_rate().is_some() {
            &Unit::Seconds
        } else {
            analysis.unit()
        };
        tables.write_share_of_one_sample(analysis.costs.weighted_total, unit, page);
    } else {
        page.text(" no time propagated\n\n");
    }
    page.text(if options.traditional {
        TRADITIONAL_COLUMNS
    } else {
        COLUMNS
    });
}

/// The name, its cycle and its entry's number.
pub(super) fn write_name(tables: &Shared<'_>, id: FunctionId, out: &mut Text) {
    let cost = &tables.analysis.costs.functions[id];
    out.text(tables.labels.of(id));
    if let Some(cycle) = cost.cycle {
        out.text(" <cycle ")
            .integer(cycle.get().into(), 0)
            .text(">");
    }
    if let number @ 1.. = tables.ranking.function_numbers[id] {
        out.text(" ").entry_number(number, cost.is_listed);
    }
}

/// The line of one caller or callee.
struct CallLine {
    other: FunctionId,
    reach: Relation,
    own: f64,
    children: f64,
    count: u64,
    /// All calls to the callee, or into its cycle.
    out_of: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Relation {
    Itself,
    WithinCycle,
    Outward,
}

impl CallLine {
    /// The weightier a call, the nearer it stands to the function's own line.
    fn weight(&self) -> (Relation, u64, u64) {
        (self.reach, (self.own + self.children).to_bits(), self.count)
    }
}

struct EntryWriter<'r> {
    tables: &'r Shared<'r>,
    rate: f64,
    total: f64,
    children_width: usize,
}

impl<'r> EntryWriter<'r> {
    fn new(tables: &'r Shared<'r>) -> Self {
        let total = tables.analysis.costs.weighted_total;
        Self {
            tables,
            rate: tables.rate(),
            total: if total > 0.0 { total } else { 1.0 },
            children_width: if tables.options.traditional { 11 } else { 7 },
        }
    }

    fn write(&self, entry: Entry, number: u32, out: &mut Text) {
        match entry {
            Entry::Function(id) => self.write_function(id, number, out),
            Entry::Cycle(index) => self.write_cycle(index, number, out),
        }
        let gap = if self.tables.options.traditional {
            "\n"
        } else {
            ""
        };
        out.text(gap).text(RULE).text(gap).text("\n");
    }

    fn write_function(&self, id: FunctionId, number: u32, out: &mut Text) {
        let analysis = self.tables.analysis;
        let mut callers = self.lines(analysis.graph.calls_to(id), |call| call.caller);
        callers.sort_by_key(CallLine::weight);
        if callers.is_empty() {
            out.spaces(MARGIN + 29 + self.children_width)
                .text("<spontaneous>")
                .text("\n");
        }
        self.write_call_lines(&callers, out);

        let cost = &analysis.costs.functions[id];
        self.write_lead(cost, number, out);
        if cost.all_calls() == 0 {
            out.spaces(16);
        } else {
            write_calls(cost, out);
        }
        write_name(self.tables, id, out.text(" "));
        out.text("\n");

        let mut callees = self.lines(analysis.graph.calls_from(id), |call| call.callee);
        callees.sort_by_key(|line| Reverse(line.weight()));
        self.write_call_lines(&callees, out);
    }

    fn write_cycle(&self, index: u32, number: u32, out: &mut Text) {
        let costs = &self.tables.analysis.costs;
        let cycle = &costs.cycles[index as usize];
        self.write_lead(&cycle.cost, number, out);
        write_calls(&cycle.cost, out);
        out.text(format!(" <cycle {} as a whole> [{number}]", index + 1))
            .text("\n");

        let mut members = cycle.members.clone();
        members.sort_by_cached_key(|&id| {
            let cost = &costs.functions[id];
            (most_first(cost.weighted_total()), Reverse(cost.all_calls()))
        });
        for id in members {
            let cost = &costs.functions[id];
            self.write_times(
                cost.weighted_own(),
                cost.weighted_children,
                out.spaces(MARGIN),
            );
            write_calls(cost, out);
            write_name(self.tables, id, out.spaces(5));
            out.text("\n");
        }
    }

    /// In order of first appearance, which stands where weights are equal.
    fn lines<'c>(
        &self,
        calls: impl DoubleEndedIterator<Item = &'c Call>,
        other: impl Fn(&Call) -> FunctionId,
    ) -> Vec<CallLine> {
        let costs = &self.tables.analysis.costs;
        let lines = calls.rev().map(|call| {
            let ((own, children), weight) =
                (costs.carried_by(call), costs.functions[call.caller].weight);
            CallLine {
                other: other(call),
                reach: match costs.is_recursive(call) {
                    true if call.caller == call.callee => Relation::Itself,
                    true => Relation::WithinCycle,
                    false => Relation::Outward,
                },
                own: own * weight,
                children: children * weight,
                count: call.count,
                out_of: costs.with_cycle(call.callee).calls,
            }
        });
        lines.collect()
    }

    fn write_call_lines(&self, lines: &[CallLine], out: &mut Text) {
        for line in lines {
            if line.reach == Relation::Outward {
                self.write_times(line.own, line.children, out.spaces(MARGIN));
                out.text(" ")
                    .integer(line.count, 7)
                    .text("/")
                    .integer_left(line.out_of, 7);
            } else {
                out.spaces(MARGIN + 9 + self.children_width)
                    .integer(line.count, 7)
                    .spaces(8);
            }
            write_name(self.tables, line.other, out.spaces(5));
            out.text("\n");
        }
    }

    /// GNU cuts the number at six characters, so from entry 10000 on it lacks its bracket.
    fn write_lead(&self, cost: &Propagated, number: u32, out: &mut Text) {
        out.field(6, |field| field.entry_number(number, true))
            .text(" ");
        out.fixed::<1>(100.0 * cost.weighted_total() / self.total, 5)
            .text(" ");
        self.write_times(cost.weighted_own(), cost.weighted_children, out);
    }

    fn write_times(&self, own: f64, children: f64, out: &mut Text) {
        out.fixed::<2>(own / self.rate, 7)
            .text(" ")
            .fixed::<2>(children / self.rate, self.children_width);
    }
}

fn write_calls(cost: &Propagated, out: &mut Text) {
    out.text(" ").integer(cost.calls, 7);
    match cost.recursive_calls {
        0 => out.spaces(8),
        recursive => out.text("+").integer_left(recursive, 7),
    };
}

//! Valgrind's Callgrind format, for KCachegrind and `callgrind_annotate`.

use std::io::{self, Write};

use rustc_hash::FxHashMap;

use super::rounding::Rounding;
use super::text::{self, sanitize};
use crate::image::dwarf::Line;
use crate::model::{CostTable, Edge, Row, RowId, Samples};
use crate::view::lines::sampled_lines;

/// Valgrind's own spelling.
const UNKNOWN: &str = "???";
/// After `calls=0`, readers would take the call's cost for the caller's own.
const UNCOUNTED: &str = "calls=1 also stands for calls that were not counted, as to inlined code.";

pub(crate) fn write(model: &Samples<'_>, out: &mut dyn Write) -> io::Result<()> {
    let mut table = model
        .pruned(model.min_samples(0.0), usize::MAX)
        .0
        .into_owned();
    table.edges = without_empty_sites(model.call_sites(&table));
    let total = Rounding::default().next(model.total_samples);
    writeln!(out, "# callgrind format\nversion: 1")?;
    writeln!(out, "creator: rgprof {}", env!("CARGO_PKG_VERSION"))?;
    writeln!(out, "cmd: {}", text::image_name(model))?;
    writeln!(out, "desc: Profile: {}", text::extent(model))?;
    writeln!(out, "desc: Note: {}", text::paths_note(model))?;
    if table.edges.iter().any(|edge| edge.calls.is_none()) {
        writeln!(out, "desc: Note: {UNCOUNTED}")?;
    }
    writeln!(out, "positions: line\nevents: Samples\nsummary: {total}")?;

    let mut own = vec![Vec::new(); table.rows.len()];
    for sampled in sampled_lines(model) {
        if let Some(id) = model.rows[sampled.row].id.and_then(|id| table.row_of(id)) {
            own[id].push((
                sampled.line.filter(|_| table.rows[id].id.is_some()),
                sampled.samples,
            ));
        }
    }
    let mut writer = CallgrindWriter {
        out,
        model,
        table: &table,
        incoming: incoming(&table),
        numbers: Default::default(),
        object: None,
        rounding: Rounding::default(),
    };
    for (id, own) in table.ids().zip(own) {
        writer.function(Some(id), &own)?;
    }
    if !table.edges_from(None).is_empty() {
        writer.function(None, &[])?;
    }
    writeln!(writer.out, "\ntotals: {total}")
}

/// A site may have time but no whole call, where an estimate divides few calls. The format has no way
/// to say so, so its time goes to a counted site beside it.
fn without_empty_sites(mut sites: Vec<Edge>) -> Vec<Edge> {
    sites.dedup_by(|next, kept| {
        let is_joined = (next.caller, next.callee) == (kept.caller, kept.callee)
            && next.calls.is_some() != kept.calls.is_some();
        if is_joined {
            kept.add(next);
        }
        is_joined
    });
    sites
}

/// Readers take a function's inclusive cost to be that of the calls to it. Calls within a cycle
/// carry no time, so here they make up what a member's other calls lack of its total.
#[derive(Clone, Copy, Default)]
struct IncomingCalls {
    lacking: f64,
    calls_within_cycle: f64,
    rounding: Rounding,
}

fn incoming(table: &CostTable) -> Vec<IncomingCalls> {
    let of_row = |row: &Row| IncomingCalls {
        lacking: row.total_samples,
        ..IncomingCalls::default()
    };
    let mut incoming: Vec<_> = table.rows.iter().map(of_row).collect();
    for edge in &table.edges {
        incoming[edge.callee].lacking -= edge.samples;
        if table.is_recursive(edge) {
            incoming[edge.callee].calls_within_cycle += edge.calls.unwrap_or(1) as f64;
        }
    }
    incoming
}

/// The kinds of name that the format numbers apart from each other.
#[derive(Clone, Copy)]
enum NameSpace {
    Object,
    File,
    Function,
}

struct CallgrindWriter<'w, 'm, 'a> {
    out: &'w mut dyn Write,
    model: &'m Samples<'a>,
    table: &'m CostTable,
    incoming: Vec<IncomingCalls>,
    numbers: [FxHashMap<String, usize>; 3],
    /// That of the latest function.
    object: Option<&'m str>,
    rounding: Rounding,
}

impl<'m> CallgrindWriter<'_, 'm, '_> {
    /// `None` is all code outside the program. `own` holds lines with their samples.
    fn function(&mut self, id: Option<RowId>, own: &[(Option<&'m Line>, f64)]) -> io::Result<()> {
        let row = id.map(|id| &self.table.rows[id]);
        let start = row.and_then(Row::start);
        let object = self.object_of(row);
        if self.object.replace(object) != Some(object) {
            writeln!(self.out)?;
            self.refer("ob", NameSpace::Object, object)?;
        }
        writeln!(self.out)?;
        self.refer_to_file("fl", start)?;
        self.refer(
            "fn",
            NameSpace::Function,
            &row.map_or(text::OUTSIDE.into(), Row::label),
        )?;
        // callgrind_annotate stumbles over a file that has no cost at any line.
        writeln!(self.out, "{} 0", number(start))?;
        let mut current = start;
        for &(line, samples) in own {
            let samples = self.rounding.next(samples);
            if samples == 0 {
                continue;
            }
            if path(std::mem::replace(&mut current, line.or(start))) != path(current) {
                self.refer_to_file("fi", current)?;
            }
            writeln!(self.out, "{} {samples}", number(line))?;
        }
        if path(current) != path(start) {
            self.refer_to_file("fe", start)?;
        }
        let mut edges = self
            .table
            .edges_from(id)
            .iter()
            .filter(|edge| edge.calls != Some(0));
        edges.try_for_each(|edge| self.call(edge, start))
    }

    fn call(&mut self, edge: &Edge, start: Option<&Line>) -> io::Result<()> {
        let callee = &self.table.rows[edge.callee];
        let object = self.object_of(Some(callee));
        if self.object != Some(object) {
            self.refer("cob", NameSpace::Object, object)?;
        }
        if path(callee.start()) != path(start) {
            self.refer_to_file("cfi", callee.start())?;
        }
        self.refer("cfn", NameSpace::Function, &callee.label())?;
        let line = self
            .model
            .line_of(edge, self.table)
            .filter(|&line| path(Some(line)) == path(start));
        let (calls, entry) = (edge.calls.unwrap_or(1), &mut self.incoming[edge.callee]);
        let cost = entry.rounding.next(match self.table.is_recursive(edge) {
            true => entry.lacking.max(0.0) * calls as f64 / entry.calls_within_cycle,
            false => edge.samples,
        });
        writeln!(
            self.out,
            "calls={calls} {}\n{} {cost}",
            number(callee.start()),
            number(line.or(start))
        )
    }

    fn object_of(&self, row: Option<&Row>) -> &'m str {
        let modules = self.model.program.modules;
        let module = row
            .and_then(|row| row.routine.module)
            .map(|id| &modules[id]);
        module.or(modules.main()).map_or("", |it| it.name())
    }

    fn refer_to_file(&mut self, key: &str, line: Option<&Line>) -> io::Result<()> {
        self.refer(
            key,
            NameSpace::File,
            &line.map_or(UNKNOWN.into(), Line::path_text),
        )
    }

    /// A name is spelt out once, after a number that stands for it from then on.
    fn refer(&mut self, key: &str, named: NameSpace, name: &str) -> io::Result<()> {
        let numbers = &mut self.numbers[named as usize];
        let next = numbers.len() + 1;
        match *numbers.entry(name.to_owned()).or_insert(next) {
            number if number < next => writeln!(self.out, "{key}=({number})"),
            number if name.trim().is_empty() => writeln!(self.out, "{key}=({number}) {UNKNOWN}"),
            number => writeln!(self.out, "{key}=({number}) {}", sanitize(name)),
        }
    }
}

fn path(line: Option<&Line>) -> Option<&[u8]> {
    line.map(|line| &*line.path)
}

fn number(line: Option<&Line>) -> u32 {
    line.map_or(0, |line| line.number)
}

//! Valgrind's Callgrind format, for KCachegrind and `callgrind_annotate`.

use std::io::{self, Write};

use rustc_hash::FxHashMap;

use super::functions::{Arc, Function, Functions, Spot};
use super::rounding::Rounding;
use super::text::{self, inert};
use crate::view::Model;
use crate::view::lines::Lines;

/// Valgrind's own spelling.
const UNKNOWN: &str = "???";

pub(crate) fn write(model: &Model<'_>, out: &mut dyn Write) -> io::Result<()> {
    let (functions, lines) = (Functions::new(model), Lines::new(model));
    let image = text::image_name(model);
    let total = Rounding::default().next(model.total_samples);
    writeln!(out, "# callgrind format\nversion: 1")?;
    writeln!(out, "creator: rgprof {}", env!("CARGO_PKG_VERSION"))?;
    writeln!(out, "cmd: {image}")?;
    writeln!(out, "desc: Profile: {}", text::extent(model))?;
    writeln!(out, "desc: Note: {}", text::ESTIMATE)?;
    writeln!(out, "positions: line\nevents: Samples\nsummary: {total}")?;
    writeln!(out, "\nob=(1) {image}")?;

    let mut writer = Writer {
        out,
        functions: &functions,
        entries: entries(&functions),
        files: FxHashMap::default(),
        names: FxHashMap::default(),
        rounding: Rounding::default(),
    };
    let spots = functions.spots(&lines);
    let mut spots = spots.as_slice();
    for (place, function) in functions.list.iter().enumerate() {
        let own;
        (own, spots) = spots.split_at(spots.partition_point(|spot| spot.function == place));
        writer.function(&function.name, position(function), own)?;
        writer.calls(Some(place), position(function))?;
    }
    if !functions.arcs_from(None).is_empty() {
        writer.function(text::OUTSIDE, (UNKNOWN, 0), &[])?;
        writer.calls(None, (UNKNOWN, 0))?;
    }
    writeln!(writer.out, "\ntotals: {total}")
}

type Position<'m> = (&'m str, u32);

fn position<'m>(function: &Function<'m>) -> Position<'m> {
    function.location.unwrap_or((UNKNOWN, 0))
}

/// Readers take a function's inclusive cost to be that of the calls to it. Calls within a cycle
/// carry no time, so here they make up what a member's other calls lack of its total.
#[derive(Clone, Copy, Default)]
struct Entry {
    lacking: f64,
    calls_within_cycle: f64,
    rounding: Rounding,
}

fn entries(functions: &Functions<'_>) -> Vec<Entry> {
    let entry = |function: &Function<'_>| Entry {
        lacking: function.total_samples,
        ..Entry::default()
    };
    let mut entries: Vec<_> = functions.list.iter().map(entry).collect();
    for arc in &functions.arcs {
        entries[arc.callee].lacking -= arc.samples;
        if functions.is_recursive(arc) {
            entries[arc.callee].calls_within_cycle += arc.calls as f64;
        }
    }
    entries
}

struct Writer<'w, 'm> {
    out: &'w mut dyn Write,
    functions: &'m Functions<'m>,
    entries: Vec<Entry>,
    files: FxHashMap<&'m str, usize>,
    names: FxHashMap<&'m str, usize>,
    rounding: Rounding,
}

impl<'m> Writer<'_, 'm> {
    fn function(&mut self, name: &'m str, entry: Position<'m>, own: &[Spot<'m>]) -> io::Result<()> {
        let (home, first_line) = entry;
        writeln!(self.out)?;
        refer(self.out, "fl", home, &mut self.files)?;
        refer(self.out, "fn", name, &mut self.names)?;
        // callgrind_annotate stumbles over a file that has no cost at any line.
        writeln!(self.out, "{first_line} 0")?;
        let mut current = home;
        for spot in own {
            let (file, line) = spot.location.unwrap_or((home, 0));
            let samples = self.rounding.next(spot.samples);
            if samples == 0 {
                continue;
            }
            if std::mem::replace(&mut current, file) != file {
                refer(self.out, "fi", file, &mut self.files)?;
            }
            writeln!(self.out, "{line} {samples}")?;
        }
        if current != home {
            refer(self.out, "fe", home, &mut self.files)?;
        }
        Ok(())
    }

    fn calls(&mut self, caller: Option<usize>, (home, line): Position<'m>) -> io::Result<()> {
        let functions = self.functions;
        // After `calls=0`, readers would take the call's cost for the caller's own.
        for arc in functions
            .arcs_from(caller)
            .iter()
            .filter(|arc| arc.calls > 0)
        {
            let callee = &functions.list[arc.callee];
            let (file, target) = position(callee);
            if file != home {
                refer(self.out, "cfi", file, &mut self.files)?;
            }
            refer(self.out, "cfn", &callee.name, &mut self.names)?;
            let cost = self.inclusive_cost(arc);
            writeln!(self.out, "calls={} {target}\n{line} {cost}", arc.calls)?;
        }
        Ok(())
    }

    fn inclusive_cost(&mut self, arc: &Arc) -> u64 {
        let entry = &mut self.entries[arc.callee];
        entry.rounding.next(match self.functions.is_recursive(arc) {
            true => entry.lacking.max(0.0) * arc.calls as f64 / entry.calls_within_cycle,
            false => arc.samples,
        })
    }
}

/// A name is spelt out once, after a number that stands for it from then on.
fn refer<'m>(
    out: &mut dyn Write,
    key: &str,
    name: &'m str,
    numbers: &mut FxHashMap<&'m str, usize>,
) -> io::Result<()> {
    let next = numbers.len() + 1;
    match *numbers.entry(name).or_insert(next) {
        number if number < next => writeln!(out, "{key}=({number})"),
        number if name.trim().is_empty() => writeln!(out, "{key}=({number}) {UNKNOWN}"),
        number => writeln!(out, "{key}=({number}) {}", inert(name)),
    }
}

//! JSON, one record to a line. `docs/exports.md` promises that these fields stay.

mod fast_memory;
mod threads;

use std::borrow::Cow;
use std::io::{self, Write};

use serde::{Serialize, Serializer};

use super::text;
use crate::base::finding::Finding;
use crate::base::state::ByState;
use crate::image::dwarf::Line;
use crate::model::{RowId, Samples};

const SCHEMA: u32 = 1;

#[derive(Serialize)]
struct FunctionRecord<'m> {
    name: &'m str,
    symbol: &'m str,
    full_name: &'m str,
    address: String,
    size: u64,
    file: Option<Cow<'m, str>>,
    line: Option<u32>,
    self_samples: JsonNumber,
    total_samples: JsonNumber,
    calls: Option<u64>,
    cycle: Option<u32>,
    total_min: JsonNumber,
    total_max: JsonNumber,
    module: Option<&'m str>,
}

#[derive(Serialize)]
struct InlinedRecord<'m> {
    name: &'m str,
    file: Option<Cow<'m, str>>,
    line: Option<u32>,
    self_samples: JsonNumber,
    total_samples: JsonNumber,
    total_min: JsonNumber,
    total_max: JsonNumber,
}

/// An object with a field for each state.
struct StatesRecord(ByState);

#[derive(Serialize)]
struct EventRecord<'m> {
    name: &'m str,
    samples: u64,
    shown: bool,
}

#[derive(Serialize)]
struct ArcRecord {
    caller: Option<usize>,
    callee: usize,
    calls: u64,
    samples: JsonNumber,
}

#[derive(Serialize)]
struct CallSiteRecord<'m> {
    caller: Option<usize>,
    callee: usize,
    file: Option<Cow<'m, str>>,
    line: Option<u32>,
    samples: JsonNumber,
    calls: Option<u64>,
    shares_counter: bool,
}

#[derive(Serialize)]
struct FindingRecord<'m> {
    code: &'m str,
    severity: &'m str,
    message: &'m str,
}

/// Written without a fraction where it is whole.
struct JsonNumber(f64);

impl Serialize for JsonNumber {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 as u64 {
            whole if whole as f64 == self.0 => serializer.serialize_u64(whole),
            _ => serializer.serialize_f64(self.0),
        }
    }
}

impl Serialize for StatesRecord {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let fields = self.0.iter();
        serializer
            .collect_map(fields.map(|(state, samples)| (state.to_string(), JsonNumber(samples))))
    }
}

pub(crate) fn write(
    model: &Samples<'_>,
    findings: &[Finding],
    out: &mut dyn Write,
) -> io::Result<()> {
    writeln!(out, "{{\n  \"schema\": {SCHEMA},")?;
    writeln!(out, "  \"rate\": {},", encode(JsonNumber(model.rate()))?)?;
    writeln!(out, "  \"unit\": {},", encode(model.unit().name())?)?;
    let total = encode(JsonNumber(model.total_samples))?;
    writeln!(out, "  \"total_samples\": {total},")?;
    writeln!(out, "  \"stacks\": \"{}\",", text::paths_word(model))?;
    writeln!(
        out,
        "  \"states\": {},",
        encode(StatesRecord(model.by_state()))?
    )?;
    let work = model.observed.work();
    write!(out, "  \"work\": {}", encode(work.map(|it| it.count))?)?;

    let (symbols, least) = (model.by_symbol(), model.min_samples(0.0));
    let (table, _) = symbols.pruned(least, usize::MAX);
    let functions = table.rows.iter().map(|function| FunctionRecord {
        name: &function.name,
        symbol: &function.names().symbol,
        full_name: &function.names().full,
        address: format!("{:#x}", function.routine.addresses.start),
        size: function.size(),
        file: function.start().map(Line::path_text),
        line: function.start().map(|line| line.number),
        self_samples: JsonNumber(function.self_samples),
        total_samples: JsonNumber(function.total_samples),
        calls: function.calls,
        cycle: function.cycle.map(|index| index + 1),
        total_min: JsonNumber(function.bounds.least),
        total_max: JsonNumber(function.bounds.most),
        module: function
            .routine
            .module
            .map(|id| model.program.modules[id].name()),
    });
    write_list("functions", functions, out)?;

    let arcs = table.edges.iter().map(|arc| ArcRecord {
        caller: arc.caller.map(RowId::index),
        callee: arc.callee.index(),
        calls: arc.calls.unwrap_or(0),
        samples: JsonNumber(arc.samples),
    });
    write_list("arcs", arcs, out)?;

    let sites = model.call_sites(&table).into_iter().map(|site| {
        let line = model.line_of(&site, &table);
        CallSiteRecord {
            caller: site.caller.map(RowId::index),
            callee: site.callee.index(),
            file: line.map(Line::path_text),
            line: line.map(|line| line.number),
            samples: JsonNumber(site.samples),
            calls: site.calls,
            shares_counter: site.shares_counter,
        }
    });
    write_list("call_sites", sites, out)?;

    let inlined = model
        .rows
        .iter()
        .filter(|row| row.is_inlined() && row.total_samples >= least);
    let inlined = inlined.map(|row| InlinedRecord {
        name: &row.name,
        file: row.start().map(Line::path_text),
        line: row.start().map(|line| line.number),
        self_samples: JsonNumber(row.self_samples),
        total_samples: JsonNumber(row.total_samples),
        total_min: JsonNumber(row.bounds.least),
        total_max: JsonNumber(row.bounds.most),
    });
    write_list("inlined", inlined, out)?;

    threads::write(model, out)?;

    let events = model
        .observed
        .recording()
        .into_iter()
        .flat_map(|it| &it.events);
    let events = events.map(|event| EventRecord {
        name: &event.name,
        samples: event.samples,
        shown: event.is_shown,
    });
    write_list("events", events, out)?;
    fast_memory::write(model.fast_memory(), out)?;

    let findings = findings.iter().map(|finding| FindingRecord {
        code: finding.code.into(),
        severity: finding.severity.into(),
        message: &finding.message,
    });
    write_list("findings", findings, out)?;
    writeln!(out, "\n}}")
}

fn write_list(
    key: &str,
    records: impl Iterator<Item = impl Serialize>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut records = records.peekable();
    let end = if records.peek().is_none() {
        "]"
    } else {
        "\n  ]"
    };
    write!(out, ",\n  \"{key}\": [")?;
    for (index, record) in records.enumerate() {
        let comma = if index == 0 { "" } else { "," };
        write!(out, "{comma}\n    {}", encode(record)?)?;
    }
    write!(out, "{end}")
}

/// Also escapes the characters that JSON allows in a string but a terminal would obey.
fn encode(value: impl Serialize) -> io::Result<String> {
    let json = serde_json::to_string(&value)?;
    if text::is_printable(&json) {
        return Ok(json);
    }
    let escape = |character| match text::is_unprintable(character) {
        true => format!("\\u{:04x}", u32::from(character)),
        false => character.into(),
    };
    Ok(json.chars().map(escape).collect())
}

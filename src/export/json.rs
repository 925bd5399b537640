//! JSON, one record to a line. `docs/exports.md` promises that these fields stay.

use std::io::{self, Write};

use serde::{Serialize, Serializer};

use super::functions::Functions;
use super::text;
use crate::analysis::findings::{self, Severity};
use crate::view::Model;

const SCHEMA: u32 = 1;

#[derive(Serialize)]
struct Function<'m> {
    name: &'m str,
    symbol: &'m str,
    full_name: &'m str,
    address: String,
    size: u64,
    file: Option<&'m str>,
    line: Option<u32>,
    self_samples: Number,
    total_samples: Number,
    calls: Option<u64>,
    cycle: Option<u32>,
}

#[derive(Serialize)]
struct Arc {
    caller: Option<usize>,
    callee: usize,
    calls: u64,
    samples: Number,
}

#[derive(Serialize)]
struct Finding<'m> {
    code: &'m str,
    severity: &'m str,
    message: &'m str,
}

/// Written without a fraction where it is whole.
struct Number(f64);

impl Serialize for Number {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 as u64 {
            whole if whole as f64 == self.0 => serializer.serialize_u64(whole),
            _ => serializer.serialize_f64(self.0),
        }
    }
}

pub(crate) fn write(
    model: &Model<'_>,
    findings: &[findings::Finding],
    out: &mut dyn Write,
) -> io::Result<()> {
    writeln!(out, "{{\n  \"schema\": {SCHEMA},")?;
    writeln!(out, "  \"rate\": {},", encode(Number(model.rate()))?)?;
    writeln!(out, "  \"unit\": {},", encode(model.unit())?)?;
    let total = encode(Number(model.total_samples))?;
    write!(out, "  \"total_samples\": {total}")?;

    let Functions { list, arcs, .. } = Functions::new(model);
    let functions = list.iter().map(|function| Function {
        name: &function.name,
        symbol: &function.symbol,
        full_name: &function.full_name,
        address: format!("{:#x}", function.address),
        size: function.size,
        file: function.location.map(|(path, _)| path),
        line: function.location.map(|(_, line)| line),
        self_samples: Number(function.self_samples),
        total_samples: Number(function.total_samples),
        calls: function.calls,
        cycle: function.cycle.map(|index| index + 1),
    });
    write_list("functions", functions, out)?;

    let arcs = arcs.iter().map(|arc| Arc {
        caller: arc.caller,
        callee: arc.callee,
        calls: arc.calls,
        samples: Number(arc.samples),
    });
    write_list("arcs", arcs, out)?;

    let findings = findings.iter().map(|finding| Finding {
        code: finding.code,
        severity: match finding.severity {
            Severity::Note => "note",
            Severity::Warning => "warning",
        },
        message: &finding.message,
    });
    write_list("findings", findings, out)?;
    writeln!(out, "\n}}")
}

fn write_list(
    key: &str,
    records: impl ExactSizeIterator<Item = impl Serialize>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let end = if records.len() == 0 { "]" } else { "\n  ]" };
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
    if text::is_plain(&json) {
        return Ok(json);
    }
    let escape = |character| match text::is_active(character) {
        true => format!("\\u{:04x}", u32::from(character)),
        false => character.into(),
    };
    Ok(json.chars().map(escape).collect())
}

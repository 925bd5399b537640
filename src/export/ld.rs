//! Lines for an output section of a linker script, which move the chosen functions there.

use std::io::{self, Write};

use super::text;
use crate::base::numbers::percent;
use crate::model::Samples;
use crate::model::fast_memory::{Candidate, SECTION_PREFIXES};

pub(super) const SIGNATURE: &str = "/* Functions for fast memory, chosen by rgprof.\n";
const WIDTH: usize = 100;
const LONGEST_NAME: usize = 70;

pub(super) fn write(model: &Samples<'_>, out: &mut dyn Write) -> io::Result<()> {
    let Some(fast_memory) = model.fast_memory() else {
        return Ok(());
    };
    let start = fast_memory.program_start.as_deref();
    let usage = format!(
        "INCLUDE this file in an output section that comes before the one with the other code. \
         Copy that section to its place at reset, before {} runs.",
        start.unwrap_or("any other code")
    );
    let source = format!("From {}: {}.", text::image_name(model), text::extent(model));
    let summary = fast_memory.summary().map(|it| format!("It holds {it}."));
    let remarks = fast_memory.remarks().into_iter();
    let remarks = remarks.map(|it| format!("Note: {it}."));

    write!(out, "{SIGNATURE}")?;
    for paragraph in [source]
        .into_iter()
        .chain(summary)
        .chain([usage])
        .chain(remarks)
    {
        for line in textwrap::wrap(&commented(&paragraph), WIDTH - 3) {
            writeln!(out, " * {line}")?;
        }
    }
    writeln!(out, " */")?;

    let image = model.program.modules.main_image();
    let kinds = match image.is_some_and(|it| it.arch().has_literal_sections()) {
        true => [".literal", ".text"].as_slice(),
        false => &[".text"],
    };
    for function in fast_memory.chosen() {
        writeln!(
            out,
            "\n/* {} */",
            caption(function, fast_memory.busy_samples)
        )?;
        for symbol in &function.symbols {
            let sections = kinds.iter().flat_map(|kind| section_names(kind, symbol));
            writeln!(out, "*({})", Vec::from_iter(sections).join(" "))?;
        }
    }
    Ok(())
}

fn caption(function: &Candidate, busy_samples: f64) -> String {
    let doubt = match function.section_is_known {
        true => "",
        false => ", if it has a section of its own",
    };
    format!(
        "{}: {:.1}%, {} bytes{doubt}",
        commented(&text::shortened(&function.name, LONGEST_NAME)),
        percent(function.samples, busy_samples),
        function.bytes
    )
}

/// Each is spelled out, since a wildcard could match functions that the budget does not count.
fn section_names(kind: &str, symbol: &str) -> impl Iterator<Item = String> {
    let prefixed = SECTION_PREFIXES.map(|prefix| format!("{kind}.{prefix}.{symbol}"));
    let names = [format!("{kind}.{symbol}")].into_iter().chain(prefixed);
    // Linkers take letters beyond ASCII only in quotes.
    names.map(|it| {
        if it.is_ascii() {
            it
        } else {
            format!("\"{it}\"")
        }
    })
}

/// Text that neither ends a comment nor opens one.
fn commented(words: &str) -> String {
    let words = text::sanitize(words);
    words.replace("*/", "* /").replace("/*", "/ *")
}

//! CSV: a row for each function.

use std::borrow::Cow;
use std::io::{self, Write};

use super::text::{rounded, sanitize};
use crate::model::Samples;

const COLUMNS: [&str; 17] = [
    "name",
    "self_percent",
    "total_percent",
    "self_samples",
    "total_samples",
    "self_time",
    "total_time",
    "unit",
    "calls",
    "file",
    "line",
    "address",
    "size",
    "symbol",
    "full_name",
    "total_min",
    "total_max",
];

/// Whether the columns are ours, with or without the bounds. A file with more is the user's own work.
pub(super) fn has_own_heading(bytes: &[u8]) -> bool {
    let starts_with = |columns: &[&str]| bytes.starts_with((columns.join(",") + "\n").as_bytes());
    starts_with(&COLUMNS) || starts_with(&COLUMNS[..COLUMNS.len() - 2])
}

pub(crate) fn write(model: &Samples<'_>, out: &mut dyn Write) -> io::Result<()> {
    write_rows(model, &mut csv::Writer::from_writer(out)).map_err(|error| match error.kind() {
        // The crate's own conversion would hide that a pipe was closed.
        csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
        _ => error.into(),
    })
}

fn write_rows(model: &Samples<'_>, table: &mut csv::Writer<&mut dyn Write>) -> csv::Result<()> {
    table.write_record(COLUMNS)?;
    let symbols = model.by_symbol();
    for function in &symbols.pruned(model.min_samples(0.0), usize::MAX).0.rows {
        let samples = [function.self_samples, function.total_samples];
        let (path, line) = function
            .start()
            .map(|line| (line.path_text(), line.number))
            .unzip();
        table.serialize((
            cell(&function.name),
            samples.map(|samples| rounded(model.percent(samples), 2).to_string()),
            samples.map(|samples| samples.to_string()),
            samples.map(|samples| rounded(samples / model.rate(), 9).to_string()),
            cell(model.unit().name()),
            function.calls,
            path.as_deref().map(cell),
            line,
            format!("{:#x}", function.routine.addresses.start),
            function.size(),
            cell(&function.names().symbol),
            cell(&function.names().full),
            [function.bounds.least, function.bounds.most].map(|samples| samples.to_string()),
        ))?;
    }
    Ok(table.flush()?)
}

/// An apostrophe keeps a spreadsheet from running the text as a formula. Where the list separator
/// is a semicolon, what follows one starts a cell too.
fn cell(text: &str) -> Cow<'_, str> {
    let is_formula = |part: &str| {
        let bare = part.trim_start_matches(|c: char| c.is_whitespace() || c == '"');
        bare.starts_with(['=', '+', '-', '@'])
    };
    let text = sanitize(text);
    if !text.split(';').any(is_formula) {
        return text;
    }
    let guard = |part| format!("{}{part}", if is_formula(part) { "'" } else { "" });
    Vec::from_iter(text.split(';').map(guard)).join(";").into()
}

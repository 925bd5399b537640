//! Folded stacks, as flame graph tools read them: `main;parse;next_token 42`.

use std::io::{self, Write};

use super::frames::{FrameKind, frames};
use super::rounding::Rounding;
use super::text::sanitize;
use crate::model::Samples;

pub(crate) fn write(model: &Samples<'_>, out: &mut dyn Write) -> io::Result<()> {
    let mut rounding = Rounding::default();
    let mut path = Vec::new();
    for frame in frames(model, model.is_measured()) {
        path.truncate(frame.depth);
        let mark = if frame.kind == FrameKind::Inlined {
            "_[i]"
        } else {
            ""
        };
        path.push(spelling(&frame.name) + mark);
        match rounding.next(frame.self_samples) {
            0 => {}
            samples => writeln!(out, "{} {samples}", path.join(";"))?,
        }
    }
    Ok(())
}

/// The format has no escapes. A semicolon would start a frame, and a last word that is a number
/// would be read as the first count of a differential profile.
fn spelling(name: &str) -> String {
    let name = sanitize(name.trim()).replace(';', ",");
    match name.rsplit_once(' ') {
        Some((start, last)) if last.parse::<f64>().is_ok() => format!("{start}_{last}"),
        _ => name,
    }
}

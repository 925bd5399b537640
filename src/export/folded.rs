//! Folded stacks, as flame graph tools read them: `main;parse;next_token 42`.

use std::borrow::Cow;
use std::io::{self, Write};

use rustc_hash::FxHashMap;

use super::frames::{FlameFrame, FrameKind, all_frames, frames};
use super::rounding::Rounding;
use super::text::sanitize;
use crate::model::Samples;

pub(crate) fn write(model: &Samples<'_>, out: &mut dyn Write) -> io::Result<()> {
    match model.is_measured() {
        true => write_lines(all_frames(model), out),
        false => write_lines(frames(model), out),
    }
}

fn write_lines<'m>(
    frames: impl Iterator<Item = FlameFrame<'m>>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut rounding = Rounding::default();
    // The latest path, and where each of its frames ends.
    let (mut path, mut ends) = (String::new(), Vec::new());
    let mut spellings = FxHashMap::<Cow<'m, str>, String>::default();
    for frame in frames {
        ends.truncate(frame.depth);
        path.truncate(ends.last().copied().unwrap_or(0));
        if !ends.is_empty() {
            path.push(';');
        }
        path += (spellings.entry(frame.name)).or_insert_with_key(|name| spelling(name));
        if frame.kind == FrameKind::Inlined {
            path += "_[i]";
        }
        ends.push(path.len());
        match rounding.next(frame.self_samples) {
            0 => {}
            samples => writeln!(out, "{path} {samples}")?,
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

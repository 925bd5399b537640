//! Names and numbers as findings spell them.

use std::ops::Range;

use crate::demangle::{Demangler, Style};
use crate::gmon::Source;
use crate::program::table::Function;

const LONGEST_NAME: usize = 80;

pub(crate) fn name(function: &Function<'_>) -> String {
    spelled(&function.name)
}

/// A symbol's name, demangled and without its parameters.
pub(super) fn spelled(symbol: &[u8]) -> String {
    let mut short = Vec::new();
    Demangler::new(Style::Auto).write_short(symbol, &mut short);
    let short = String::from_utf8_lossy(&short);
    match short.char_indices().nth(LONGEST_NAME) {
        Some((cut, _)) => format!("{}...", &short[..cut]),
        None => short.into_owned(),
    }
}

pub(crate) fn percent(part: f64, whole: f64) -> String {
    match 100.0 * part / whole {
        ..0.1 => "under 0.1%".to_owned(),
        small @ ..10.0 => format!("{small:.1}%"),
        large => format!("{large:.0}%"),
    }
}

/// `1 arc`, `2 arcs`.
pub(crate) fn plural(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The first of `sources`, and words that name it and count the rest.
pub(super) fn first_of<'s>(
    mut sources: impl Iterator<Item = &'s Source>,
) -> Option<(&'s Source, String)> {
    let first = sources.next()?;
    let subject = match sources.count() {
        0 => first.name.clone(),
        more => format!("{} (like {more} more)", first.name),
    };
    Some((first, subject))
}

pub(crate) fn span(addresses: &Range<u64>) -> String {
    format!("{:#x}..{:#x}", addresses.start, addresses.end)
}

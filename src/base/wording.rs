//! Numbers as messages spell them.

use std::ops::Range;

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

pub(crate) fn span(addresses: &Range<u64>) -> String {
    format!("{:#x}..{:#x}", addresses.start, addresses.end)
}

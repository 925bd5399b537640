//! Text that the formats share.

use std::borrow::Cow;

use crate::view::Model;

pub(super) const ESTIMATE: &str = "Call paths and total times are estimates: a function's time is shared among its callers by call count.";

/// The caller of what is called from outside the image, where a format needs one.
pub(super) const OUTSIDE: &str = "<outside>";

/// It could end a line, steer a terminal, reorder the text around it, or make XML invalid.
pub(super) fn is_active(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

pub(super) fn is_plain(text: &str) -> bool {
    // Without an early exit, this loop takes many bytes at a time.
    let is_printable_ascii =
        (text.bytes()).fold(true, |all, byte| all & matches!(byte, b' '..=b'~'));
    is_printable_ascii || !text.contains(is_active)
}

/// One line of text that does nothing but show.
pub(super) fn inert(text: &str) -> Cow<'_, str> {
    match is_plain(text) {
        true => text.into(),
        false => text.replace(is_active, "\u{fffd}").into(),
    }
}

/// At most `most` characters. Both ends stay, since either may be what tells two names apart.
pub(super) fn shortened(text: &str, most: usize) -> Cow<'_, str> {
    if text.chars().nth(most).is_none() {
        return text.into();
    }
    let tail = most / 3;
    let end = text.chars().skip(text.chars().count() - tail);
    let start = text.chars().take(most - tail - 1);
    start.chain(['…']).chain(end).collect()
}

/// The name for `count` functions or branches that were folded into one.
pub(super) fn remainder_name(count: usize) -> String {
    format!("<{count} more>")
}

pub(super) fn cycle_name(index: u32) -> String {
    format!("<cycle {}>", index + 1)
}

/// The name of the image's file.
pub(super) fn image_name(model: &Model<'_>) -> String {
    let path = model.analysis.image.path();
    inert(&path.file_name().unwrap_or_default().to_string_lossy()).into_owned()
}

/// How much was measured, as in `534 samples, 5.34 seconds`.
pub(super) fn extent(model: &Model<'_>) -> String {
    let mut text = format!("{} samples", rounded(model.total_samples, 1));
    if model.analysis.known_rate().is_some() {
        let time = rounded(model.total_samples / model.rate(), 3);
        text += &format!(", {time} {}", inert(model.unit()));
    }
    if model.is_filtered() {
        text += ", after filters";
    }
    text
}

/// Prints with at most so many decimals, and without trailing zeros.
pub(super) fn rounded(value: f64, decimals: i32) -> f64 {
    let scale = 10_f64.powi(decimals);
    (value * scale).round() / scale
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_name_keeps_both_ends() {
        assert_eq!(shortened("äbcdefghi", 9), "äbcdefghi");
        assert_eq!(shortened("äbcdefghij", 9), "äbcde…hij");
    }
}

//! Names and source text come from files, and must stay text wherever they are shown.

use std::borrow::Cow;

/// Whether the character could end a line, steer a terminal, reorder the text around it, or make XML invalid.
pub(crate) fn is_unprintable(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

pub(crate) fn is_printable(text: &str) -> bool {
    // Without an early exit, this loop takes many bytes at a time.
    let is_printable_ascii =
        (text.bytes()).fold(true, |all, byte| all & matches!(byte, b' '..=b'~'));
    is_printable_ascii || !text.contains(is_unprintable)
}

/// The text as one printable line, with a replacement character for each unprintable one.
pub(crate) fn sanitize(text: &str) -> Cow<'_, str> {
    match is_printable(text) {
        true => text.into(),
        false => text.replace(is_unprintable, "\u{fffd}").into(),
    }
}

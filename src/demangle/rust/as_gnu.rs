//! Where GNU spells a Rust name otherwise than `rustc_demangle` does.

use std::io::Write;

use super::demangle;

/// GNU knows only the escapes of ASCII, and from any other leaves the identifier as it is. So
/// does the crate from an escape that it does not know.
pub(super) fn legacy(name: &[u8]) -> Option<Vec<u8>> {
    const MASKED_U: u8 = 1;
    let mut masked = name.to_vec();
    for dollar in memchr::memchr_iter(b'$', name) {
        match name[dollar + 1..] {
            [b'u', b'2'..=b'7', _, b'$', ..] => {}
            [b'u', ..] => masked[dollar + 1] = MASKED_U,
            _ => {}
        }
    }
    let unmask = |byte| if byte == MASKED_U { b'u' } else { byte };
    Some(demangle(&masked)?.into_iter().map(unmask).collect())
}

pub(super) fn v0(name: &[u8]) -> Option<Vec<u8>> {
    let text = demangle(name).filter(|text| !has_unstable_syntax(text))?;
    Some(respell_characters(str::from_utf8(&text).ok()?))
}

/// GNU reads no name that has a pattern type, or a string or a struct for a generic argument.
fn has_unstable_syntax(text: &[u8]) -> bool {
    memchr::memchr2_iter(b'{', b'"', text)
        .any(|at| matches!(text[..at], [.., b'<'] | [.., b',' | b'=', b' ']))
        || memchr::memmem::find(text, b" is ").is_some()
}

/// GNU prints a quote and a backslash bare, and gives codes for a space and from `~` up.
fn respell_characters(mut text: &str) -> Vec<u8> {
    let mut out = Vec::with_capacity(text.len());
    while let Some((before, after)) = text.split_once('\'') {
        out.extend(before.bytes().chain([b'\'']));
        text = after;
        let mut characters = after.chars();
        let character = match characters.next() {
            Some('\\') => characters
                .next()
                .map(|it| if it == '0' { '\0' } else { it }),
            plain => plain,
        };
        // With no closing quote it is a lifetime, or already a code.
        if let Some((character, rest)) = character.zip(characters.as_str().strip_prefix('\'')) {
            let _ = match character {
                't' | 'n' | 'r' => continue,
                '!'..'~' => write!(out, "{character}'"),
                _ => write!(out, "{}'", character.escape_unicode()),
            };
            text = rest;
        }
    }
    out.extend(text.bytes());
    out
}

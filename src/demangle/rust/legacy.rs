//! Rust's legacy mangling: a C++ nested name with escapes, whose last component is a hash.

use super::hex_digit;
use crate::demangle::Form;

/// `17h` and 16 hexadecimal digits.
const HASH_LENGTH: usize = 19;
/// GNU takes a hash with fewer distinct digits for a C++ identifier.
const GNU_MIN_HASH_DIGITS: u32 = 5;

/// Writes the name whose text after `_ZN` is `rest`, and returns its `.suffix`.
///
/// This is not left to `rustc_demangle`, which takes C++ variables for Rust's and unescapes more
/// than GNU does.
pub(super) fn write<'a>(rest: &'a [u8], form: Form, out: &mut Vec<u8>) -> Option<&'a [u8]> {
    let end = match rest.last()? {
        b'E' => rest.len() - 1,
        _ => memchr::memrchr_iter(b'.', rest)
            .filter_map(|dot| dot.checked_sub(1))
            .find(|&end| rest[end] == b'E')?,
    };
    let (mut path, hash) = rest[..end].split_last_chunk::<HASH_LENGTH>()?;
    if !is_hash(hash) {
        return None;
    }
    loop {
        let digits = path.iter().position(|byte| !byte.is_ascii_digit())?;
        let length = str::from_utf8(&path[..digits]).ok()?.parse().ok()?;
        let (identifier, after) = path[digits..].split_at_checked(length)?;
        unescape(identifier, form, out);
        if after.is_empty() {
            return Some(&rest[end + 1..]);
        }
        out.extend_from_slice(b"::");
        path = after;
    }
}

fn is_hash(component: &[u8]) -> bool {
    let seen = component.strip_prefix(b"17h").and_then(|digits| {
        digits
            .iter()
            .try_fold(0_u16, |seen, &digit| Some(seen | 1 << hex_digit(digit)?))
    });
    seen.is_some_and(|seen| seen.count_ones() >= GNU_MIN_HASH_DIGITS)
}

/// From an unknown escape, the rest of the identifier stays as it is. GNU knows only ASCII.
fn unescape(identifier: &[u8], form: Form, out: &mut Vec<u8>) {
    let mut rest = match identifier {
        [b'_', b'$', ..] => &identifier[1..],
        _ => identifier,
    };
    while let Some(special) = rest.iter().position(|byte| matches!(byte, b'$' | b'.')) {
        out.extend_from_slice(&rest[..special]);
        rest = &rest[special..];
        if let Some(after) = rest.strip_prefix(b"..") {
            out.extend_from_slice(b"::");
            rest = after;
        } else if let Some((character, after)) = escape(rest)
            && (character.is_ascii() || form == Form::Short)
        {
            out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
            rest = after;
        } else {
            break;
        }
    }
    out.extend_from_slice(rest);
}

/// The character that `text` begins with, and the text after it.
fn escape(text: &[u8]) -> Option<(char, &[u8])> {
    let (&b'$', rest) = text.split_first()? else {
        return Some(('.', text.strip_prefix(b".")?));
    };
    let end = rest.iter().position(|&byte| byte == b'$')?;
    let character = match &rest[..end] {
        b"BP" => '*',
        b"C" => ',',
        b"GT" => '>',
        b"LP" => '(',
        b"LT" => '<',
        b"RF" => '&',
        b"RP" => ')',
        b"SP" => '@',
        [b'u', digits @ ..] if digits.len() <= 6 => {
            let code = digits.iter().try_fold(0, |code, &digit| {
                Some(code << 4 | u32::from(hex_digit(digit)?))
            })?;
            char::from_u32(code).filter(|character| !character.is_control())?
        }
        _ => return None,
    };
    Some((character, &rest[end + 1..]))
}

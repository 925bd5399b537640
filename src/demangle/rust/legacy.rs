//! Rust's legacy mangling: a C++ nested name with escapes, whose last component is a hash.

use super::hex_digit;

/// `17h` and 16 hexadecimal digits.
const HASH_LENGTH: usize = 19;
/// GNU takes a hash with fewer distinct digits for a C++ identifier.
const GNU_MIN_HASH_DIGITS: u32 = 5;

/// Writes the name whose text after `_ZN` is `rest`, and returns its `.suffix`.
///
/// This is not left to `rustc_demangle`, which takes C++ variables for Rust's and unescapes more
/// than GNU does.
pub(super) fn write<'a>(rest: &'a [u8], out: &mut Vec<u8>) -> Option<&'a [u8]> {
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
        unescape(identifier, out);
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

/// From an escape that GNU does not know, the rest of the identifier stays as it is.
fn unescape(identifier: &[u8], out: &mut Vec<u8>) {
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
        } else if let Some((byte, after)) = escape(rest) {
            out.push(byte);
            rest = after;
        } else {
            break;
        }
    }
    out.extend_from_slice(rest);
}

/// The character that `text` begins with, and the text after it.
fn escape(text: &[u8]) -> Option<(u8, &[u8])> {
    match *text {
        [b'.', ref after @ ..] => Some((b'.', after)),
        [b'$', b'C', b'$', ref after @ ..] => Some((b',', after)),
        [b'$', b'u', high, low, b'$', ref after @ ..] => {
            let byte = hex_digit(high)? << 4 | hex_digit(low)?;
            matches!(byte, b' '..=0x7f).then_some((byte, after))
        }
        [b'$', first, second, b'$', ref after @ ..] => {
            let byte = match &[first, second] {
                b"BP" => b'*',
                b"GT" => b'>',
                b"LP" => b'(',
                b"LT" => b'<',
                b"RF" => b'&',
                b"RP" => b')',
                b"SP" => b'@',
                _ => return None,
            };
            Some((byte, after))
        }
        _ => None,
    }
}

//! Rust names, in the legacy and the v0 mangling.

mod legacy;
mod primitives;
mod v0;

use std::io::Write;

use super::Form;

/// Appends the demangled name, or nothing at all.
pub(super) fn write(mangled: &[u8], form: Form, out: &mut Vec<u8>) -> Option<()> {
    let start = out.len();
    let suffix = match mangled {
        [b'_', b'Z', b'N', rest @ ..] => legacy::write(rest, form, out),
        [b'_', b'R', ..] => {
            let (name, suffix) =
                mangled.split_at(memchr::memchr(b'.', mangled).unwrap_or(mangled.len()));
            let written = v0::write(&name[2..], out).or_else(|| {
                out.truncate(start);
                // GNU does not know constants such as strings and structs.
                (form == Form::Short).then(|| write_with_rustc_demangle(name, out))?
            });
            written.map(|()| suffix)
        }
        _ => None,
    };
    match (suffix, form) {
        (None, _) => out.truncate(start),
        (Some(_), Form::Full) => {}
        (Some(suffix), Form::Short) => {
            drop_generic_arguments(out, start);
            out.extend_from_slice(suffix);
        }
    }
    suffix.map(drop)
}

fn write_with_rustc_demangle(mangled: &[u8], out: &mut Vec<u8>) -> Option<()> {
    let start = out.len();
    let name = rustc_demangle::try_demangle(str::from_utf8(mangled).ok()?).ok()?;
    write!(out, "{name:#}").ok()?;
    // The crate reports late failures in its text.
    let failed = |notice: &[u8]| memchr::memmem::find(&out[start..], notice).is_some();
    (!failed(b" limit reached}") && !failed(b"{invalid syntax}")).then_some(())
}

fn hex_digit(byte: u8) -> Option<u8> {
    match byte {
        b'0'..=b'9' => Some(byte - b'0'),
        b'a'..=b'f' => Some(byte - b'a' + 10),
        _ => None,
    }
}

/// Removes the `<T>` of `Vec<T>` and the `::<T>` of `f::<T>` from the name that begins at `start`.
fn drop_generic_arguments(out: &mut Vec<u8>, start: usize) {
    let (mut kept, mut depth, mut previous) = (start, 0_usize, b' ');
    for at in start..out.len() {
        let (before, byte) = (&out[start..kept], out[at]);
        if depth > 0 {
            // Legacy names spell the arrow of `fn() -> T` as `.>`.
            let closes = byte == b'>' && !matches!(previous, b'-' | b'.');
            depth = depth + usize::from(byte == b'<') - usize::from(closes);
        } else if byte == b'<' && opens_arguments(before, &out[at + 1..]) {
            kept = start + before.strip_suffix(b"::").unwrap_or(before).len();
            depth = 1;
        } else {
            out[kept] = byte;
            kept += 1;
        }
        previous = byte;
    }
    out.truncate(kept);
}

/// Not so the `<` of `<Vec as Drop>::drop`, `ptr::<impl *const T>::add` or `for<'a> fn(&'a T)`.
fn opens_arguments(before: &[u8], after: &[u8]) -> bool {
    match before.last() {
        Some(b':') => !after.starts_with(b"impl "),
        Some(b'r') => !(before.ends_with(b"for") && after.starts_with(b"'a")),
        Some(&last) => last.is_ascii_alphanumeric() || last == b'_' || !last.is_ascii(),
        None => false,
    }
}

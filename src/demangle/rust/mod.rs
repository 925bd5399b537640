//! Rust names, in the legacy and the v0 mangling, by `rustc_demangle`.

mod as_gnu;
mod generics;

use std::io::Write;

use memchr::memmem;

use super::Form;

/// GNU takes a hash with fewer distinct digits for a C++ identifier.
const LEAST_HASH_DIGITS: u32 = 5;

/// Appends the demangled name, or nothing at all.
pub(super) fn write(mangled: &[u8], form: Form, out: &mut Vec<u8>) -> Option<()> {
    let is_v0 = mangled.starts_with(b"_R");
    let (name, suffix) = mangled.split_at(if is_v0 {
        memchr::memchr(b'.', mangled).unwrap_or(mangled.len())
    } else {
        legacy_length(mangled)?
    });
    let text = match form {
        Form::Full if is_v0 => as_gnu::v0(name)?,
        Form::Full => as_gnu::legacy(name)?,
        Form::Short => [&generics::without_arguments(&demangle(name)?), suffix].concat(),
    };
    out.extend(text);
    Some(())
}

fn demangle(name: &[u8]) -> Option<Vec<u8>> {
    let parsed = rustc_demangle::try_demangle(str::from_utf8(name).ok()?).ok()?;
    let mut text = Vec::with_capacity(2 * name.len());
    write!(text, "{parsed:#}").ok()?;
    // The crate reports late failures in its text.
    let is_notice = |brace: usize| {
        ["{size limit", "{recursion limit", "{invalid syntax"]
            .iter()
            .any(|notice| text[brace..].starts_with(notice.as_bytes()))
    };
    (!text.is_empty() && !memchr::memchr_iter(b'{', &text).any(is_notice)).then_some(text)
}

/// Up to any `.suffix`. A legacy name is a C++ nested name too; only its hash tells it apart.
fn legacy_length(mangled: &[u8]) -> Option<usize> {
    let length = match mangled.strip_prefix(b"_ZN")?.last()? {
        b'E' => mangled.len(),
        _ => memmem::rfind(mangled, b"E.")? + 1,
    };
    let [b'1', b'7', b'h', hash @ .., b'E'] = mangled[..length].last_chunk::<20>()? else {
        return None;
    };
    let digits = hash.iter().try_fold(0_u16, |seen, digit| {
        Some(seen | 1 << b"0123456789abcdef".iter().position(|it| it == digit)?)
    })?;
    (digits.count_ones() >= LEAST_HASH_DIGITS).then_some(length)
}

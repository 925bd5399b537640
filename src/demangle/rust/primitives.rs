//! The primitive types of Rust's v0 mangling, and their constants.

use std::io::Write;

use super::hex_digit;

/// `digits` are hexadecimal, and end with `_`.
pub(super) fn write_constant(ty: &str, digits: &[u8], out: &mut Vec<u8>) -> Option<()> {
    let number = digits
        .strip_suffix(b"_")
        .filter(|number| !number.is_empty())?;
    let value = number.iter().try_fold(0_u64, |value, &digit| {
        Some(value << 4 | u64::from(hex_digit(digit)?))
    })?;
    match (ty, value) {
        ("bool", 0 | 1) => write!(out, "{}", value == 1),
        ("char", 0x09 | 0x0a | 0x0d) => write!(out, "{:?}", char::from(value as u8)),
        ("char", 0x21..0x7e) => write!(out, "'{}'", char::from(value as u8)),
        ("char", _) => write!(out, "'\\u{{{value:x}}}'"),
        _ if !ty.starts_with(['i', 'u']) => return None,
        _ if number.len() <= 16 => write!(out, "{value}"),
        // GNU is off by one byte beyond 64 bits: it drops the first digit and shows the `_`.
        _ => out
            .write_all(b"0x")
            .and_then(|()| out.write_all(&digits[1..])),
    }
    .ok()
}

pub(super) fn basic_type(code: u8) -> Option<&'static str> {
    Some(match code {
        b'a' => "i8",
        b'b' => "bool",
        b'c' => "char",
        b'd' => "f64",
        b'e' => "str",
        b'f' => "f32",
        b'h' => "u8",
        b'i' => "isize",
        b'j' => "usize",
        b'l' => "i32",
        b'm' => "u32",
        b'n' => "i128",
        b'o' => "u128",
        b'p' => "_",
        b's' => "i16",
        b't' => "u16",
        b'u' => "()",
        b'v' => "...",
        b'x' => "i64",
        b'y' => "u64",
        b'z' => "!",
        _ => return None,
    })
}

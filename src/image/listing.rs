//! Symbols from the text that `nm` and `/proc/kallsyms` print (`-S`).

use super::{Binding, Place, Symbol, SymbolKind};

/// The `ADDRESS t NAME` lines of `text`, and those with `T` or `W`. All others are passed over.
pub(super) fn symbols(
    text: &[u8],
    place_of: impl Fn(u64) -> Place,
) -> impl Iterator<Item = Symbol<'_>> {
    let text = text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(text);
    text.split(|&byte| byte == b'\n').filter_map(move |line| {
        let mut words = line
            .split(u8::is_ascii_whitespace)
            .filter(|word| !word.is_empty());
        let address = str::from_utf8(words.next()?).ok()?;
        let address = u64::from_str_radix(address.trim_start_matches("0x"), 16).ok()?;
        let binding = match words.next()? {
            b"t" => Binding::Local,
            b"T" => Binding::Global,
            b"W" => Binding::Weak,
            _ => return None,
        };
        Some(Symbol {
            strings: words.next()?,
            address,
            size: 0,
            place: place_of(address),
            kind: SymbolKind::Function,
            binding,
            is_hidden: false,
            is_thumb: false,
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_text_symbols_are_read_whatever_the_line_ends() {
        let text =
            b"\xef\xbb\xbf00001000 T main\r\n         U puts\n2000 D data\n0x1040 t leaf\t[mod]";
        let read: Vec<_> = symbols(text, |_| Place::Absolute)
            .map(|s| (s.address, s.name(), s.binding))
            .collect();
        let main = (0x1000, &b"main"[..], Binding::Global);
        assert_eq!(read, [main, (0x1040, b"leaf", Binding::Local)]);
    }
}

//! Splits the text of an `@FILE`, or of `PAGER` on Windows, into arguments.

use std::ffi::OsString;

use crate::base::paths::path_from_bytes;

/// White space separates words, unless it is in quotes of either kind.
pub(super) fn split(text: &[u8]) -> Vec<OsString> {
    let words = split_for(cfg!(windows), text).into_iter();
    words.map(|word| path_from_bytes(&word).into()).collect()
}

/// On Unix a backslash escapes the next character, as in GNU's tools. On Windows paths are typed as
/// they are, so a backslash is an ordinary character, and so is the apostrophe in `O'Brien`.
fn split_for(is_windows: bool, text: &[u8]) -> Vec<Vec<u8>> {
    let mut words = Vec::new();
    let mut word: Option<Vec<u8>> = None;
    let mut open_quote = None;
    let mut bytes = text.iter().copied();
    while let Some(byte) = bytes.next() {
        if byte.is_ascii_whitespace() && open_quote.is_none() {
            words.extend(word.take());
            continue;
        }
        let word = word.get_or_insert_default();
        match (byte, open_quote) {
            (b'\\', _) if !is_windows => word.extend(bytes.next()),
            (b'\'', None) if is_windows && !matches!(word[..], [] | [.., b'=']) => word.push(byte),
            (b'"' | b'\'', None) => open_quote = Some(byte),
            _ if open_quote == Some(byte) => open_quote = None,
            _ => word.push(byte),
        }
    }
    words.extend(word);
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_and_backslashes_keep_spaces() {
        let read = split_for(false, b"-b\r\n 'my image' a\\ b \"it's\" ''");
        assert_eq!(read, [&b"-b"[..], b"my image", b"a b", b"it's", b""]);
    }

    #[test]
    fn windows_paths_stay_as_they_are_typed() {
        let read = split_for(
            true,
            br#"C:\O'Brien\a.elf -I "\\host\my src\" --hide='a b'"#,
        );
        let expected = [r"C:\O'Brien\a.elf", "-I", r"\\host\my src\", "--hide=a b"];
        assert_eq!(read, expected.map(str::as_bytes));
    }
}

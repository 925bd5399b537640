//! `@FILE` arguments, which stand for the arguments in FILE.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use crate::base::error::{Error, ErrorKind};
use crate::base::input::Input;
use crate::image::path_from_bytes;

const MOST_FILES: usize = 2000;
const MOST_BYTES: usize = 16 << 20;

/// Gives the arguments, and the files that they came from.
///
/// As in GNU, an `@` before the name of no file is an ordinary character.
pub(super) fn expand(
    arguments: impl DoubleEndedIterator<Item = OsString>,
) -> Result<(Vec<OsString>, Vec<PathBuf>), Error> {
    let mut pending: Vec<_> = arguments.rev().collect();
    let mut expanded = Vec::new();
    let (mut files, mut bytes) = (Vec::new(), 0);
    while let Some(argument) = pending.pop() {
        let path = argument
            .to_str()
            .and_then(|text| text.strip_prefix('@'))
            .map(Path::new);
        match path.map(|path| (path, Input::open(path))) {
            Some((path, Ok(text))) => {
                files.push(path.to_owned());
                bytes += text.len();
                if files.len() > MOST_FILES || bytes > MOST_BYTES {
                    let cause = format!(
                        "more than {MOST_FILES} argument files or {} MiB of them",
                        MOST_BYTES >> 20
                    );
                    return Err(Error::new(
                        ErrorKind::Usage,
                        path.display(),
                        cause,
                        "check whether the file includes itself",
                    ));
                }
                if text.contains(&0) {
                    return Err(Error::new(
                        ErrorKind::Usage,
                        path.display(),
                        "arguments cannot hold NUL bytes",
                        "save the file as UTF-8",
                    ));
                }
                pending.extend(
                    words(&text)
                        .iter()
                        .rev()
                        .map(|word| path_from_bytes(word).into_os_string()),
                );
            }
            Some((path, Err(error))) if error.kind() != io::ErrorKind::NotFound => {
                return Err(Error::unreadable(path, &error, ""));
            }
            _ => expanded.push(argument),
        }
    }
    Ok((expanded, files))
}

/// White space parts words. Either kind of quote keeps it, and a backslash keeps any character.
fn words(text: &[u8]) -> Vec<Vec<u8>> {
    let mut words = Vec::new();
    let mut word: Option<Vec<u8>> = None;
    let mut open_quote = None;
    let mut bytes = text
        .strip_prefix(b"\xef\xbb\xbf")
        .unwrap_or(text)
        .iter()
        .copied();
    while let Some(byte) = bytes.next() {
        if byte.is_ascii_whitespace() && open_quote.is_none() {
            words.extend(word.take());
            continue;
        }
        let word = word.get_or_insert_default();
        match (byte, open_quote) {
            (b'\\', _) => word.extend(bytes.next()),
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
        let read = words(b"\xef\xbb\xbf-b\r\n 'my image' a\\ b \"it's\" ''");
        assert_eq!(read, [&b"-b"[..], b"my image", b"a b", b"it's", b""]);
    }
}

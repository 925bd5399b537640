//! `@FILE` arguments, which stand for the arguments in FILE.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use super::words;
use crate::base::error::{Error, ErrorKind};
use crate::base::input::{self, Input};

/// A file can include itself.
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
                        "leads to more than {MOST_FILES} argument files, or more than {} MiB of them",
                        MOST_BYTES >> 20
                    );
                    return Err(Error::new(
                        ErrorKind::Usage,
                        path.display(),
                        cause,
                        "check whether the file includes itself",
                    ));
                }
                let text = input::narrow_text(&text);
                if text.contains(&0) {
                    return Err(Error::new(
                        ErrorKind::Usage,
                        path.display(),
                        "has NUL bytes, so it is not a text file of arguments",
                        "save the file as UTF-8",
                    ));
                }
                pending.extend(words::split(&text).into_iter().rev());
            }
            Some((path, Err(error))) if error.kind() != io::ErrorKind::NotFound => {
                return Err(Error::unreadable(path, &error, ""));
            }
            _ => expanded.push(argument),
        }
    }
    Ok((expanded, files))
}

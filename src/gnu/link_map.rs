//! Which object file holds which function, from `nm --print-file-name` (`-R`).

use std::cmp::Ordering;
use std::path::Path;

use crate::base::error::{Error, ErrorKind};
use crate::base::input::{self, Input};
use crate::base::paths::is_drive;

/// Sorted by function name.
#[derive(Debug, Clone)]
pub(crate) struct LinkMap(Vec<ObjectOf>);

#[derive(Debug, Clone)]
pub(crate) struct ObjectOf {
    function: Vec<u8>,
    pub file: Vec<u8>,
    /// The function opens its file, and so stands for it.
    pub is_first: bool,
}

impl LinkMap {
    pub fn open(path: &Path) -> Result<Self, Error> {
        let cure = "make it with `nm --extern-only --defined-only -v --print-file-name *.o`";
        let text = Input::open(path).map_err(|error| Error::unreadable(path, &error, cure))?;
        let mut mappings: Vec<ObjectOf> = Vec::new();
        for (line, number) in input::narrow_text(&text)
            .split(|&byte| byte == b'\n')
            .zip(1u64..)
        {
            let line = line.trim_ascii();
            if line.is_empty() || line.starts_with(b"No symbols in ") {
                continue;
            }
            let (Some(colon @ 1..), Some(space)) =
                (end_of_file_name(line), memchr::memrchr(b' ', line))
            else {
                let cause = format!("line {number} does not read `FILE:ADDRESS TYPE NAME`");
                return Err(Error::new(ErrorKind::Usage, path.display(), cause, cure));
            };
            let (file, function) = (line[..colon].to_vec(), line[space + 1..].to_vec());
            let is_first = mappings.last().is_none_or(|last| last.file != file);
            mappings.push(ObjectOf {
                function,
                file,
                is_first,
            });
        }
        mappings.sort_by(|a, b| a.function.cmp(&b.function));
        Ok(Self(mappings))
    }

    /// Where several files define a name, GNU takes the one that plain bisection meets first.
    pub fn find(&self, function: &[u8]) -> Option<&ObjectOf> {
        let mut candidates = self.0.as_slice();
        loop {
            let (before, from_middle) = candidates.split_at(candidates.len() / 2);
            let (middle, after) = from_middle.split_first()?;
            candidates = match function.cmp(&middle.function) {
                Ordering::Less => before,
                Ordering::Equal => return Some(middle),
                Ordering::Greater => after,
            };
        }
    }

    /// Each object file once, in the order of their names.
    pub fn files(&self) -> Vec<&[u8]> {
        let mut files: Vec<_> = self
            .0
            .iter()
            .map(|mapping| mapping.file.as_slice())
            .collect();
        files.sort_unstable();
        files.dedup();
        files
    }
}

/// The first colon that is not a drive's, as in `C:\out\main.o:`.
fn end_of_file_name(line: &[u8]) -> Option<usize> {
    let ends_drive = |at| is_drive(&line[..=at]) && matches!(line.get(at + 1), Some(b'\\' | b'/'));
    memchr::memchr_iter(b':', line).find(|&at| !ends_drive(at))
}

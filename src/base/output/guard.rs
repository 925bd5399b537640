//! Decides whether an output may replace a file. Only rgprof's own earlier output is safe to lose.

use std::path::{Path, PathBuf};

use same_file::Handle;

use super::{is_stream, refuse_read_only};
use crate::base::error::{Error, ErrorKind};
use crate::base::input::Input;

#[derive(Debug, Clone, Default)]
pub(crate) struct Guard {
    /// `--force`: any file may be replaced, but for `inputs`.
    pub force: bool,
    /// The files that the run reads, each with what it is to the run. `-` is standard input.
    pub inputs: Vec<(&'static str, PathBuf)>,
}

/// What an output may replace.
pub(crate) struct Replaceable<'a> {
    /// The flag that asks for the output.
    pub flag: &'static str,
    /// As in `an earlier listing`.
    pub name: &'a str,
    pub is_one: &'a dyn Fn(&[u8]) -> bool,
    /// The output includes all that such a file holds, so it may also be an input.
    pub accumulates: bool,
}

impl Guard {
    pub fn check(&self, path: &Path, kind: &Replaceable<'_>) -> Result<(), Error> {
        let refusal = |what: &str, cure| {
            let cause = format!("{} would overwrite {what}", kind.flag);
            Err(Error::new(ErrorKind::Usage, path.display(), cause, cure))
        };
        refuse_read_only(path)?;
        // Opening a pipe would wait for its other end.
        if !path.is_file() {
            return Ok(());
        }
        // An open descriptor, such as `/dev/stdout`, is only added to.
        let is_own = is_stream(path)
            || Input::open(path).is_ok_and(|old| old.is_empty() || (kind.is_one)(&old));
        match self.role_of(path) {
            _ if is_own && kind.accumulates => Ok(()),
            Some(role) => refusal(role, "move that file, or choose another output file"),
            None if is_own || self.force => Ok(()),
            None => refusal(
                &format!("an existing file that is not {}", kind.name),
                "move it, write elsewhere, or give --force to replace it",
            ),
        }
    }

    /// What the file at `path` is to this run, under any of its names.
    fn role_of(&self, path: &Path) -> Option<&'static str> {
        let identity = |path: &Path| path.is_file().then(|| Handle::from_path(path).ok())?;
        let output = identity(path)?;
        let is_output = |path: &Path| match path.to_str() {
            Some("-") => Handle::stdin().is_ok_and(|input| input == output),
            _ => identity(path).is_some_and(|input| input == output),
        };
        let mut inputs = self.inputs.iter();
        inputs.find(|(_, path)| is_output(path)).map(|it| it.0)
    }
}

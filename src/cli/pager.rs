//! Shows output that is too long for the terminal in the user's pager, as git does.

use std::env;
use std::ffi::OsStr;
use std::io::{self, Write};
use std::process::{Command, Stdio};

use anstream::adapter::strip_str;
use unicode_width::UnicodeWidthStr;

use super::words;

/// Windows' `more` garbles UTF-8.
const USUAL: &[&str] = match cfg!(windows) {
    true => &["less"],
    false => &["less", "more"],
};

/// Holds back what is meant for the terminal, until its length is known.
pub(super) struct Pager {
    columns: usize,
    rows: usize,
    pub output: Vec<u8>,
    /// Those for standard error that came after the output began.
    pub messages: String,
}

impl Pager {
    /// `None` unless standard output is a terminal that a pager could use.
    pub fn for_stdout() -> Option<Self> {
        let (columns, rows) = terminal_size::terminal_size_of(io::stdout())?;
        let is = |variable, value| env::var_os(variable).is_some_and(|it| it == value);
        (!(is("TERM", "dumb") || is("PAGER", "") || is("PAGER", "cat"))).then(|| Self {
            columns: columns.0.into(),
            rows: rows.0.into(),
            output: Vec::new(),
            messages: String::new(),
        })
    }

    /// Whether the first line would still be in sight above the prompt.
    pub fn fits(&self) -> bool {
        let output = String::from_utf8_lossy(&self.output);
        let rows = |line: &str| width_without_colour(line).div_ceil(self.columns).max(1);
        let lines = output.lines().chain(self.messages.lines());
        lines.take(self.rows).map(rows).sum::<usize>() < self.rows
    }

    /// Returns when the user has left the pager, with `false` if it could not start or failed.
    pub fn show(&self) -> bool {
        match env::var_os("PAGER") {
            Some(line) => command(&line).is_some_and(|pager| self.feed(pager)),
            None => USUAL.iter().any(|name| self.feed(Command::new(name))),
        }
    }

    fn feed(&self, mut pager: Command) -> bool {
        // R passes colours on. F and X leave what was shown on the screen.
        let options = env::var("LESS").map_or("FRX".to_owned(), |own| format!("-R {own}"));
        pager.env("LESS", options).env("LESSCHARSET", "utf-8");
        let Ok(mut child) = pager.stdin(Stdio::piped()).spawn() else {
            return false;
        };
        // A reader may never come to the end, so warnings go first. Quitting closes the pipe.
        if let Some(mut input) = child.stdin.take() {
            let _ = (input.write_all(self.messages.as_bytes()))
                .and_then(|()| input.write_all(&self.output));
        }
        let status = child.wait().ok().and_then(|it| it.code());
        status.is_none_or(|status| status == 0)
    }
}

/// On Windows the pager is started without a shell, since `cmd` would misread its quotes.
fn command(line: &OsStr) -> Option<Command> {
    let words = match cfg!(windows) {
        true => words::split(line.as_encoded_bytes()),
        false => vec!["sh".into(), "-c".into(), line.to_owned()],
    };
    let (program, arguments) = words.split_first()?;
    let mut command = Command::new(program);
    command.args(arguments);
    Some(command)
}

fn width_without_colour(line: &str) -> usize {
    strip_str(line).map(str::width).sum()
}

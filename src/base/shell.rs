//! Quotes the arguments in advice, so that they can be pasted into the user's shell.

use std::env;
use std::fmt::Display;

#[derive(Clone, Copy, PartialEq)]
enum Quoting {
    Posix,
    Cmd,
    PowerShell,
}

impl Quoting {
    /// On Windows, Git Bash and MSYS2 set `MSYSTEM`, and cmd sets `PROMPT`.
    fn at_hand() -> Self {
        let is_set = |variable| env::var_os(variable).is_some();
        if !cfg!(windows) || is_set("MSYSTEM") {
            Self::Posix
        } else if is_set("PROMPT") {
            Self::Cmd
        } else {
            Self::PowerShell
        }
    }

    fn quote(self, word: String) -> String {
        let harmless = match self {
            Self::Posix => "_-./:=@+,",
            Self::Cmd | Self::PowerShell => r"_-./:=\*?",
        };
        if !word.is_empty() && (word.chars()).all(|c| c.is_alphanumeric() || harmless.contains(c)) {
            return word;
        }
        match self {
            Self::Posix => format!("'{}'", word.replace('\'', r"'\''")),
            Self::PowerShell if word.contains(['$', '`', '"']) => {
                format!("'{}'", word.replace('\'', "''"))
            }
            // Both read these quotes alike, which helps where one was started from the other.
            Self::Cmd | Self::PowerShell => format!("\"{}\"", word.replace('"', "\"\"")),
        }
    }
}

/// One argument, in quotes if it needs them.
pub(crate) fn quoted(word: impl Display) -> String {
    Quoting::at_hand().quote(word.to_string())
}

/// The argument that stands for the files `prefix.*`. On Windows, rgprof expands it, not the shell.
pub(crate) fn with_any_ending(prefix: impl Display) -> String {
    match Quoting::at_hand() {
        Quoting::Posix => quoted(prefix) + ".*",
        Quoting::Cmd | Quoting::PowerShell => quoted(format_args!("{prefix}.*")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_shell_gets_its_own_quotes() {
        for (word, posix, cmd, powershell) in [
            ("out/a.elf", "out/a.elf", "out/a.elf", "out/a.elf"),
            (r"C:\a.elf", r"'C:\a.elf'", r"C:\a.elf", r"C:\a.elf"),
            ("a.apk!/b", "'a.apk!/b'", r#""a.apk!/b""#, r#""a.apk!/b""#),
            ("it's 1", r"'it'\''s 1'", r#""it's 1""#, r#""it's 1""#),
            ("A$B", "'A$B'", r#""A$B""#, "'A$B'"),
        ] {
            let shells = [Quoting::Posix, Quoting::Cmd, Quoting::PowerShell];
            assert_eq!(
                shells.map(|it| it.quote(word.into())),
                [posix, cmd, powershell]
            );
        }
    }
}

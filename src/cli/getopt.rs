//! Rewrites a command line from `getopt_long`'s dialect into one that clap reads the same way:
//! one whole flag an argument, with its value after `=`.

use std::ffi::OsString;
use std::path::Path;

use clap::{Arg, Command};

use crate::base::error::{Error, ErrorKind};
use crate::base::shell;

/// An abbreviation that fits any of these is settled among them, as it is in GNU gprof. Any other
/// must fit one flag alone.
const GNU_LONG_FLAGS: [&str; 36] = [
    "all-lines",
    "annotated-source",
    "brief",
    "debug",
    "demangle",
    "directory-path",
    "display-unused-functions",
    "exec-counts",
    "external-symbol-table",
    "file-format",
    "file-info",
    "file-ordering",
    "flat-profile",
    "function-ordering",
    "graph",
    "help",
    "ignore-non-functions",
    "inline-file-names",
    "line",
    "min-count",
    "no-annotated-source",
    "no-demangle",
    "no-exec-counts",
    "no-flat-profile",
    "no-graph",
    "no-static",
    "no-time",
    "print-path",
    "separate-files",
    "static-call-graph",
    "sum",
    "table-length",
    "time",
    "traditional",
    "version",
    "width",
];

#[derive(PartialEq)]
enum Value {
    None,
    /// Counts only when attached: `-Pfoo`, but not `-P foo`.
    Optional,
    /// Attached or in the next argument, whatever that looks like.
    Required,
}

pub(super) fn normalize(
    command: &Command,
    arguments: Vec<OsString>,
) -> Result<Vec<OsString>, Error> {
    let mut normal = Vec::new();
    let mut arguments = arguments.into_iter().peekable();
    while let Some(argument) = arguments.next() {
        match argument.to_str() {
            Some("--") => {
                normal.extend([argument].into_iter().chain(arguments));
                break;
            }
            Some(text) if text.starts_with("--") => {
                let (name, attached) = text[2..]
                    .split_once('=')
                    .map_or((&text[2..], None), |(n, v)| (n, Some(v)));
                normal.push(match find_long(command, name)? {
                    Some((name, arg)) => {
                        if attached.is_none() {
                            refuse_detached_value(name, arguments.peek())?;
                        }
                        with_value(format!("--{name}"), arg, attached, &mut arguments)
                    }
                    None => argument,
                });
            }
            Some(text) if text.starts_with('-') && text != "-" => {
                for (at, letter) in text.char_indices().skip(1) {
                    let flag = format!("-{letter}");
                    match command
                        .get_arguments()
                        .find(|arg| arg.get_short() == Some(letter))
                    {
                        Some(arg) if value_of(arg) != Value::None => {
                            let attached = Some(&text[at + 1..]).filter(|rest| !rest.is_empty());
                            normal.push(with_value(flag, arg, attached, &mut arguments));
                            break;
                        }
                        Some(_) => normal.push(flag.into()),
                        None => {
                            return Err(Error::new(
                                ErrorKind::Usage,
                                flag,
                                "no such option",
                                "see --help",
                            ));
                        }
                    }
                }
            }
            _ => normal.push(argument),
        }
    }
    Ok(normal)
}

/// `--top 5` would take the 5 for a file. That stays so if there is one.
fn refuse_detached_value(flag: &str, next: Option<&OsString>) -> Result<(), Error> {
    let Some(next) = next
        .and_then(|it| it.to_str())
        .filter(|it| !it.starts_with('-'))
    else {
        return Ok(());
    };
    let is_value = match flag {
        "top" => next.parse::<usize>().is_ok(),
        "code" | "call-paths" => {
            !next.contains(std::path::is_separator)
                && !next.contains("gmon")
                && !next.ends_with(".out")
        }
        _ => false,
    };
    if !is_value || Path::new(next).metadata().is_ok_and(|it| !it.is_dir()) {
        return Ok(());
    }
    let cause =
        format!("no such file. If this is the value of --{flag}, it must be attached with =");
    Err(Error::new(
        ErrorKind::Usage,
        next,
        cause,
        format!("write {}", shell::quoted(format_args!("--{flag}={next}"))),
    ))
}

fn value_of(arg: &Arg) -> Value {
    match arg.get_num_args() {
        Some(count) if !count.takes_values() => Value::None,
        Some(count) if count.min_values() == 0 => Value::Optional,
        _ if arg.get_action().takes_values() => Value::Required,
        _ => Value::None,
    }
}

fn with_value(
    flag: String,
    arg: &Arg,
    attached: Option<&str>,
    rest: &mut impl Iterator<Item = OsString>,
) -> OsString {
    let mut flag = OsString::from(flag);
    let next = || {
        (value_of(arg) == Value::Required)
            .then(|| rest.next())
            .flatten()
    };
    if let Some(value) = attached.map(OsString::from).or_else(next) {
        flag.push("=");
        flag.push(value);
    }
    flag
}

/// `None` leaves an unknown flag to clap, which suggests the nearest.
fn find_long<'c>(command: &'c Command, typed: &str) -> Result<Option<(&'c str, &'c Arg)>, Error> {
    let flags = command
        .get_arguments()
        .filter_map(|arg| Some((arg.get_long()?, arg)));
    let mut fitting: Vec<_> = flags.filter(|(name, _)| name.starts_with(typed)).collect();
    let preferences: [&dyn Fn(&str) -> bool; 2] = [&|name| name == typed, &|name| {
        GNU_LONG_FLAGS.contains(&name)
    }];
    if let Some(is_preferred) = preferences
        .iter()
        .find(|test| fitting.iter().any(|(name, _)| test(name)))
    {
        fitting.retain(|(name, _)| is_preferred(name));
    }
    if fitting.len() > 1 {
        let names: Vec<_> = fitting
            .iter()
            .map(|(name, _)| format!("--{name}"))
            .collect();
        let cure = format!("write one of {}", names.join(", "));
        return Err(Error::new(
            ErrorKind::Usage,
            format!("--{typed}"),
            "the option is ambiguous",
            cure,
        ));
    }
    Ok(fitting.pop())
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;
    use crate::cli::args::Args;

    fn normal(line: &str) -> Result<String, Error> {
        let words = normalize(&Args::command(), line.split(' ').map(Into::into).collect())?;
        Ok(words.join(" ".as_ref()).into_string().unwrap())
    }

    #[test]
    fn an_optional_value_counts_only_when_attached() {
        assert_eq!(
            normal("-bPfoo -P foo -Bz --graph bar").unwrap(),
            "-b -P=foo -P foo -B -z --graph bar"
        );
    }

    #[test]
    fn a_required_value_may_look_like_a_flag() {
        assert_eq!(
            normal("-w -5 -k=a --time -- -- -b").unwrap(),
            "-w=-5 -k==a --time=-- -- -b"
        );
    }

    #[test]
    fn abbreviations_keep_gnus_meaning() {
        assert_eq!(
            normal("--b --pr --no-s --deb --prec --by line").unwrap(),
            "--brief --print-path --no-static --debug --precise --by=line"
        );
        assert!(
            normal("--file")
                .unwrap_err()
                .to_string()
                .contains("--file-info")
        );
    }

    #[test]
    fn every_gnu_flag_exists() {
        for name in GNU_LONG_FLAGS {
            assert!(
                Args::command()
                    .get_arguments()
                    .any(|arg| arg.get_long() == Some(name)),
                "{name}"
            );
        }
    }
}

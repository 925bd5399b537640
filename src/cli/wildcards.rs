//! Expands `*` and `?` in the names of input files, which Windows' shells leave to the program.
//!
//! Only file arguments are expanded. Expanding the whole command line would also replace a pattern
//! such as `--hide main.*` with the names of files.

use std::path::{Component, Path, PathBuf};

use glob::MatchOptions;

use super::args::Args;
use crate::base::error::{Error, ErrorKind};

pub(super) fn expand(args: &mut Args) -> Result<(), Error> {
    args.profiles.insert(0, args.image.clone());
    expand_all(&mut args.profiles)?;
    args.image = args.profiles.remove(0);
    expand_all(&mut args.comparing.diff)?;
    expand_all(&mut args.input.module)?;
    let single_files = [
        &mut args.comparing.diff_image,
        &mut args.input.debug_file,
        &mut args.input.external_symbol_table,
        &mut args.reports.file_ordering,
    ];
    single_files.into_iter().flatten().try_for_each(expand_one)
}

fn expand_all<P: AsRef<Path> + From<PathBuf>>(paths: &mut Vec<P>) -> Result<(), Error> {
    for path in std::mem::take(paths) {
        paths.extend(matches(path.as_ref())?.into_iter().map(P::from));
    }
    Ok(())
}

fn expand_one(path: &mut PathBuf) -> Result<(), Error> {
    let mut found = matches(path)?;
    if found.len() > 1 {
        let cause = format!("matches {} files, but its flag takes one", found.len());
        let cure = format!("name one of them, such as {}", found[0].display());
        return Err(Error::new(ErrorKind::Usage, path.display(), cause, cure));
    }
    *path = found.remove(0);
    Ok(())
}

/// At least one path, in order of name. A path without wildcards is its own match.
fn matches(path: &Path) -> Result<Vec<PathBuf>, Error> {
    // The `?` of the prefix `\\?\` is no wildcard.
    let has_wildcard = path.components().any(|part| match part {
        Component::Normal(name) => name.to_string_lossy().contains(['*', '?']),
        _ => false,
    });
    if !has_wildcard {
        return Ok(vec![path.to_owned()]);
    }
    // On Windows a bracket is an ordinary character.
    let pattern = path.to_string_lossy().replace('[', "[[]");
    let options = MatchOptions {
        case_sensitive: false,
        ..MatchOptions::new()
    };
    let refusal = |kind, cause: &str, cure| Error::new(kind, path.display(), cause, cure);
    let found = glob::glob_with(&pattern, options)
        .map_err(|error| refusal(ErrorKind::Usage, error.msg, "write * for any characters"))?
        .collect::<Result<Vec<_>, _>>()
        .map_err(|error| Error::unreadable(error.path(), error.error(), ""))?;
    if found.is_empty() {
        let cure = "check the folder and the file names";
        return Err(refusal(ErrorKind::NotFound, "matches no file", cure));
    }
    Ok(found)
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;

    fn expanded(line: &str) -> Result<Args, Error> {
        let mut args = Args::parse_from(["rgprof"].into_iter().chain(line.split(' ')));
        expand(&mut args).map(|()| args)
    }

    #[test]
    fn files_are_expanded_whatever_their_case_and_patterns_are_not() {
        let args = expanded("testdata/firmware/IMAG? testdata/firmware/gmon.? --hide=Cargo.*");
        let args = args.unwrap();
        assert_eq!(args.image, Path::new("testdata/firmware/image"));
        let dumps = (1..=6).map(|it| PathBuf::from(format!("testdata/firmware/gmon.{it}")));
        assert_eq!(args.profiles, Vec::from_iter(dumps));
        assert!(format!("{:?}", args.views).contains("Cargo.*"));
    }

    #[test]
    fn a_bracket_stands_for_itself() {
        let folder = tempfile::tempdir().unwrap();
        for name in ["run[1].out", "run1.out"] {
            std::fs::write(folder.path().join(name), "").unwrap();
        }
        let found = matches(&folder.path().join("run[1].*")).unwrap();
        assert_eq!(found, [folder.path().join("run[1].out")]);
    }

    #[test]
    fn too_few_or_too_many_matches_are_refused() {
        let error = |line| expanded(line).unwrap_err().to_string();
        assert!(error("image none.*").starts_with("none.*: matches no file"));
        assert!(error("--debug-file=Cargo.*").starts_with("Cargo.*: matches 2 files"));
    }
}

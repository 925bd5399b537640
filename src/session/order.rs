//! The order of several profiles, and what to call each.

use std::cmp::Ordering;
use std::path::{Path, PathBuf};

use crate::base::names::{base_name, clashes};

/// Undoes a shell's sorting: files whose names differ only in numbers go by those numbers, so
/// `gmon.2` comes before `gmon.10`. Any other order is the user's own, and stays.
pub(super) fn in_order(paths: &[PathBuf]) -> Vec<PathBuf> {
    let mut ordered = paths.to_vec();
    let words = |path| pieces(path).filter(|piece| !is_number(piece));
    if (paths.windows(2)).all(|pair| words(&pair[0]).eq(words(&pair[1]))) {
        ordered.sort_by(|a, b| by_numbers(a, b));
    }
    ordered
}

/// The files' names, with their folders if the names alone clash, and then with their positions.
pub(super) fn labels(paths: &[PathBuf]) -> Vec<String> {
    let mut paths: Vec<_> = paths
        .iter()
        .map(|path| path.display().to_string())
        .collect();
    match clashes(paths.iter().map(|path| base_name(path))).is_empty() {
        true => paths
            .iter()
            .map(|path| base_name(path).to_owned())
            .collect(),
        false => {
            clashes(paths.iter())
                .into_iter()
                .for_each(|at| paths[at] += &format!(" ({})", at + 1));
            paths
        }
    }
}

fn pieces(path: &Path) -> impl Iterator<Item = &[u8]> {
    (path.as_os_str().as_encoded_bytes()).chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit())
}

fn is_number(piece: &[u8]) -> bool {
    piece.iter().all(u8::is_ascii_digit)
}

fn by_numbers(a: &Path, b: &Path) -> Ordering {
    let numbers = |name| {
        pieces(name).filter(|piece| is_number(piece)).map(|digits| {
            let digits = &digits[digits.iter().take_while(|&&digit| digit == b'0').count()..];
            (digits.len(), digits)
        })
    };
    numbers(a).cmp(numbers(b))
}

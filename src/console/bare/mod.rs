//! Dumps without offsets: plain hex and base64. Only the profile's own lengths can check them.

pub(super) mod code;
pub(super) mod remnants;
mod run;

use super::text::Line;
use super::{Dump, Flaw, HEAD_SIZE, Judge};
use code::{CODES, Code, NARROWEST, Piece, same_prefix};
use run::Run;

/// The first bytes of a dump that would start with `first`, whose next rows lead `rest`.
fn head<'a>(code: Code, first: &Piece<'_>, rest: impl Iterator<Item = Line<'a>>) -> Vec<u8> {
    const DIGITS: usize = 2 * HEAD_SIZE;
    if first.digits.len() < NARROWEST {
        return Vec::new();
    }
    let mut digits: Vec<u8> = first.digits.iter().copied().take(DIGITS).collect();
    let mut rest = rest.take(DIGITS / NARROWEST + 2);
    while digits.len() < DIGITS
        && let Some(line) = rest.next()
    {
        let next = code.split(line.text);
        if next.digits.len() > first.digits.len() {
            break;
        } else if same_prefix(next.prefix, first.prefix) || next.digits.len() == first.digits.len()
        {
            digits.extend(next.digits);
        }
    }
    code.decode(&digits)
}

pub(super) fn find<'a>(
    mut lines: impl Iterator<Item = Line<'a>> + Clone,
    judge: &impl Judge,
) -> Vec<Result<Dump, Flaw>> {
    let mut dumps = Vec::new();
    let mut open: Option<Run<'a>> = None;
    while let Some(line) = lines.next() {
        if open.is_none() && line.text.len() < NARROWEST {
            continue;
        }
        let starts_dump = |code: Code| {
            let piece = code.split(line.text);
            let head = head(code, &piece, lines.clone());
            // Inside a dump, arcs can pass for a header that has no magic number.
            let starts = match &open {
                Some(run) if run.code == code && run.head != head => judge.has_magic(&head),
                _ => judge.starts_profile(&head),
            };
            starts.then(|| Run::new(code, line.number, piece, head))
        };
        if let Some(run) = CODES.into_iter().find_map(starts_dump) {
            dumps.extend(open.replace(run).map(|run| run.finish(judge)));
        } else if let Some(run) = &mut open {
            run.add(line);
        }
    }
    dumps.extend(open.map(|run| run.finish(judge)));
    dumps
}

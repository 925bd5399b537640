//! Dumps without offsets: plain hex and base64. Only the profile's own lengths can check them.

mod dump;
mod leftovers;
pub(super) mod remnants;

use super::encoding::{BareRow, ENCODINGS, NARROWEST, RowEncoding, same_prefix};
use super::text::LogLine;
use super::{Dump, Flaw, HEAD_SIZE, Judge};
use dump::BareDump;

/// The first bytes of a dump that would start with `first`, whose next rows lead `rest`.
fn head<'a>(
    encoding: RowEncoding,
    first: &BareRow<'_>,
    rest: impl Iterator<Item = LogLine<'a>>,
) -> Vec<u8> {
    const DIGITS: usize = 2 * HEAD_SIZE;
    if first.digits.len() < NARROWEST {
        return Vec::new();
    }
    let mut digits: Vec<u8> = first.digits.iter().copied().take(DIGITS).collect();
    let mut rest = rest.take(DIGITS / NARROWEST + 2);
    while digits.len() < DIGITS
        && let Some(line) = rest.next()
    {
        let next = encoding.split(line.text);
        if next.digits.len() > first.digits.len() {
            break;
        } else if same_prefix(next.prefix, first.prefix) || next.digits.len() == first.digits.len()
        {
            digits.extend(next.digits);
        }
    }
    encoding.decode(&digits)
}

pub(super) fn find<'a>(
    mut lines: impl Iterator<Item = LogLine<'a>> + Clone,
    judge: &impl Judge,
) -> Vec<Result<Dump, Flaw>> {
    let mut dumps = Vec::new();
    let mut open: Option<BareDump<'a>> = None;
    while let Some(line) = lines.next() {
        if open.is_none() && line.text.len() < NARROWEST {
            continue;
        }
        let starts_dump = |encoding: RowEncoding| {
            let row = encoding.split(line.text);
            let head = head(encoding, &row, lines.clone());
            // Inside a dump, arcs can pass for a header that has no magic number.
            let starts = match &open {
                Some(dump) if dump.encoding == encoding && dump.head != head => {
                    judge.has_magic(&head)
                }
                _ => judge.starts_profile(&head),
            };
            starts.then(|| BareDump::new(encoding, line, row, head))
        };
        if let Some(dump) = ENCODINGS.into_iter().find_map(starts_dump) {
            dumps.extend(open.replace(dump).map(|dump| dump.finish(judge)));
        } else if let Some(dump) = &mut open {
            dump.add(line);
        }
    }
    dumps.extend(open.map(|dump| dump.finish(judge)));
    dumps
}

//! Digits that a reading of a dump leaves over. They show that it ends too early, even if the
//! profile seems whole.

use crate::base::signature::Signature;
use crate::console::encoding::{Digits, RowEncoding, UNWRAPPED, same_prefix};
use crate::console::text::LogLine;
use crate::console::{Dump, Judge};

/// The bytes of an arc in a 32-bit BSD file.
const SMALLEST_ARC: usize = 12;

/// The first of the lines `after` a dump's end, if it is a row or the start of a broken one.
///
/// Later lines can belong to the next command. A row has `width` digits after `prefix`.
pub(super) fn after_end(
    after: &[LogLine<'_>],
    encoding: RowEncoding,
    prefix: &[u8],
    width: usize,
) -> Option<usize> {
    let (next, later) = after.split_first()?;
    let (front, text) = next.text.split_at_checked(prefix.len())?;
    let mut digits = front_of_row(text, encoding);
    // One character out of place is a garbled digit.
    if text.iter().filter(|&&it| !encoding.is_in_row(it)).count() == 1 && !text.contains(&b' ') {
        digits = text.to_vec();
    }
    if encoding.shows_zeros(&digits) {
        let rests = later.iter().take(2).map(|it| encoding.split(it.text));
        let mut rests = rests.filter(|it| it.prefix.is_empty() || same_prefix(it.prefix, prefix));
        let rest = rests.find(|it| (1..width).contains(&it.digits.len()));
        digits.extend(rest.into_iter().flat_map(|it| it.digits));
    }
    (same_prefix(front, prefix) && encoding.is_data(&digits)).then_some(next.number)
}

/// Whether a line starts with a row's digits, which other text follows without a break.
pub(super) fn is_broken_row(line: &[u8], encoding: RowEncoding, prefix: &[u8]) -> bool {
    let text = line.get(prefix.len()..).unwrap_or_default();
    encoding.is_data(&front_of_row(text, encoding)) && !encoding.is_row(text)
}

/// The digits with which `text` starts, unless they are a word, such as a message's address.
fn front_of_row(text: &[u8], encoding: RowEncoding) -> Vec<u8> {
    let digits = encoding.leading_digits(text);
    match (encoding, text.get(digits.len())) {
        (RowEncoding::Hex, Some(b' ' | b':')) => Vec::new(),
        _ => digits,
    }
}

/// The line of the first of `ends` that would add whole records to the profile in `dump`.
pub(super) fn further_records(
    dump: &Dump,
    ends: &[Digits],
    encoding: RowEncoding,
    judge: &impl Judge,
) -> Option<usize> {
    let goes_on = |end: &&Digits| {
        let more = encoding.decode(&end.digits);
        more.len() >= SMALLEST_ARC && judge.is_sound(&[&dump.bytes[..], &more].concat())
    };
    let end = ends.iter().find(goes_on)?;
    judge.is_sound(&dump.bytes).then_some(end.last_line)
}

/// Whether a profile ends a few zeros before its `bytes` do, though these do not round its length.
/// A board that prints each write has no such padding, so they are the end of a later record.
pub(super) fn has_stray_zeros(bytes: &[u8], judge: &impl Judge) -> bool {
    let mut trimmed = (1..4).filter_map(|zeros| bytes.strip_suffix(&[0; 4][..zeros]));
    !bytes.len().is_multiple_of(4) && trimmed.any(|it| judge.is_sound(it))
}

/// The line of an unwrapped `row`, if something broke into it and its rest is still there: on the
/// same line, or as a single row among the `later` ones.
pub(super) fn of_unwrapped(
    row: LogLine<'_>,
    later: &[LogLine<'_>],
    encoding: RowEncoding,
) -> Option<usize> {
    let digits = encoding.split(row.text).digits;
    if digits.len() < UNWRAPPED {
        return None;
    }
    let start = memchr::memmem::find(row.text, &digits)?;
    let after = &row.text[start + digits.len()..];
    if after.is_empty() || after.starts_with(b"=") {
        return None;
    }
    let on_its_line = after
        .split(|&it| !encoding.is_digit(it))
        .any(|run| encoding.is_data(run));
    let rows = later.iter().map(|it| encoding.split(it.text).digits);
    let is_single = matches!(&Vec::from_iter(rows.filter(|it| encoding.is_data(it)))[..], [rest]
        if Signature::of(&encoding.decode(rest)).is_none());
    (on_its_line || is_single).then_some(row.number)
}

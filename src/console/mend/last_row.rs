//! Broken rows at the end of a dump without offsets, where no neighbour shows their length.

use super::{joins, rests};
use crate::console::encoding::{BareRow, Digits, LONGEST_WORD, RowEncoding};
use crate::console::text::LogLine;

/// A line of so few digits may be a word, as `done` is in base64.
const SHORT_WORD: usize = 4;

/// The ends that a dump may have if a message broke into its last rows, likeliest first. The caller
/// holds each against the profile.
///
/// `lines` follow the last intact row, which has `width` digits after `prefix`.
pub(in crate::console) fn possible_ends(
    lines: &[LogLine<'_>],
    encoding: RowEncoding,
    prefix: &[u8],
    width: usize,
) -> Vec<Digits> {
    let [broken, later @ ..] = lines else {
        return Vec::new();
    };
    let is_in_row = |character: &u8| encoding.is_in_row(*character);
    let text = broken.text.get(prefix.len()..).unwrap_or_default();
    let longest = prefix.len() + text.iter().take_while(|it| is_in_row(it)).count();
    let cuts = match text.iter().filter(|it| !is_in_row(it)).count() {
        // The message starts with a line end, before which the space after a cell may have stood.
        0 => longest..=longest + 1,
        // One character out of place is a garbled digit, not a message.
        1 => return Vec::new(),
        _ => longest.saturating_sub(LONGEST_WORD)..=longest,
    };

    let later = Vec::from_iter(later.iter().filter_map(|line| {
        let rest = rests(line.text, prefix).next()?;
        encoding.is_row(rest).then_some((line, rest))
    }));
    // The next such line holds the row's rest, unless the message came after the whole row.
    let with_rest = (later.split_first()).map(|((line, _), after)| (line.text, line.number, after));
    let without_rest = (&[][..], broken.number, &later[..]);
    let shows_zeros = |digits: &[u8]| digits.len() > 2 && encoding.shows_zeros(digits);

    let mut ends = Vec::new();
    for (rest, last_line, after) in with_rest.into_iter().chain([without_rest]) {
        for join in joins(broken.text, rest, prefix, |_| cuts.clone()) {
            let row = join.row();
            let BareRow {
                prefix: other,
                digits,
            } = encoding.split(&row[prefix.len()..]);
            if !other.trim_ascii().is_empty() || digits.len() % encoding.group() != 0 {
                continue;
            }
            let end = Digits { digits, last_line };
            // If the broken row is a full one, the last row may be still to come.
            if let Some((line, text)) = after.first().filter(|_| end.digits.len() == width) {
                let mut longer = end.clone();
                longer.push(&encoding.split(text).digits, line.number);
                ends.push(longer);
            }
            // Later digits are other output only if they look less like a row than these do.
            let is_rival = |it: &(_, &[u8])| {
                let digits = encoding.split(it.1).digits;
                !shows_zeros(&end.digits) || shows_zeros(&digits) || digits.len() > SHORT_WORD
            };
            if !(rest.is_empty() && after.iter().any(is_rival)) {
                ends.push(end);
            }
        }
    }
    ends
}

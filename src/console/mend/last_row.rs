//! Broken rows at the end of a dump without offsets, where no neighbour shows their length.

use super::{joins, rests};
use crate::console::encoding::{BareRow, Digits, LONGEST_WORD, RowEncoding};
use crate::console::text::LogLine;

/// The ends that a dump may have if a message broke into its last rows, likeliest first. The caller
/// takes the first that makes a sound profile.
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
        rest.iter().all(is_in_row).then_some((line, rest))
    }));
    // The next such line holds the row's rest, unless the message came after the whole row.
    let with_rest = (later.split_first()).map(|((line, _), after)| (line.text, line.number, after));
    let without_rest = (&[][..], broken.number, &later[..]);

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
            let mut end = Digits { digits, last_line };
            match after.first() {
                // If the broken row is a full one, the last row is still to come.
                Some((line, text)) if end.digits.len() == width => {
                    end.push(&encoding.split(text).digits, line.number);
                }
                Some(_) if rest.is_empty() => continue,
                _ => {}
            }
            ends.push(end);
        }
    }
    ends
}

//! Rejoins rows that a message broke in two, as a board's syslog does.
//!
//! The message starts somewhere in one line, and the rest of the row is a line of its own. Nothing
//! marks where the message starts, so [`joins`] offers each place, and the row's length decides.
//! The rows around a [full row](full_row) show its length. Only the profile itself shows that of
//! the [last row](last_row) of a dump without offsets.
//!
//! Rejoining can fail with an error where nothing shows the row's length: in `base64 -w0`, in rows of
//! uneven width, and, without a text column, at the start of a dump and in `od`'s last row. In the
//! first two, a message in the last digits can go unnoticed and change the last arc's count.

mod full_row;
mod last_row;

use std::ops::RangeInclusive;

use super::encoding::same_prefix;
pub(super) use full_row::rejoin_full_rows;
pub(super) use last_row::possible_ends;

/// One way to take a message out of a broken row.
struct Join<'a> {
    /// The line that holds the start of the row, and then the message.
    line: &'a [u8],
    /// Where in `line` the message starts. It lies past the end if the row's start ended in spaces.
    cut: usize,
    rest: &'a [u8],
}

impl Join<'_> {
    /// The part of the message that is on the row's first line.
    fn message(&self) -> &[u8] {
        self.line.get(self.cut..).unwrap_or_default()
    }

    /// The line as it was printed, with its prefix and without the message.
    fn row(&self) -> Vec<u8> {
        let mut row = self.line.get(..self.cut).unwrap_or(self.line).to_vec();
        row.resize(self.cut, b' ');
        row.extend_from_slice(self.rest);
        row
    }
}

/// The ways to join the row that starts on `line` with its rest on `later`, likeliest first.
///
/// `prefix` is what a logger put before an intact row. `cuts` tells from the length of the rest
/// where the message can start.
fn joins<'a>(
    line: &'a [u8],
    later: &'a [u8],
    prefix: &[u8],
    cuts: impl Fn(usize) -> RangeInclusive<usize>,
) -> impl Iterator<Item = Join<'a>> {
    rests(later, prefix).flat_map(move |rest| {
        let cuts = cuts(rest.len()).rev();
        cuts.filter(|&cut| cut > prefix.len())
            .map(move |cut| Join { line, cut, rest })
    })
}

/// What the rest of a row can be, if `line` holds it, shortest first.
///
/// A terminal puts its prefix before the rest too, and a board does not. Some tools indent their
/// rows, so further spaces at the end of `prefix` may be missing before the rest.
fn rests<'a>(line: &'a [u8], prefix: &[u8]) -> impl Iterator<Item = &'a [u8]> {
    let shortest = match prefix.trim_ascii_end().len() {
        0 => 0,
        printed => prefix.len().min(printed + 1),
    };
    let after = move |length: usize| {
        let (front, rest) = line.split_at_checked(length)?;
        (!rest.is_empty() && is_like_prefix(front, &prefix[..length])).then_some(rest)
    };
    let unprefixed = after(shortest).is_none().then_some(line);
    let lengths = (shortest..=prefix.len()).rev();
    lengths.filter_map(after).chain(unprefixed)
}

/// Whether `text`, which is as long as `prefix`, differs from it only as timestamps do.
fn is_like_prefix(text: &[u8], prefix: &[u8]) -> bool {
    let is_alike = |(a, b): (&u8, &u8)| a == b || a.is_ascii_hexdigit() && b.is_ascii_hexdigit();
    // A number may grow into its padding. But any spaced digits would pass for a bare number.
    let is_bare_number = || prefix.iter().all(|it| matches!(it, b'0'..=b'9' | b' '));
    text.iter().zip(prefix).all(is_alike) || same_prefix(text, prefix) && !is_bare_number()
}

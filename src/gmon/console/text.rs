//! Turns what a terminal saved into plain lines.

use std::borrow::Cow;

const ESCAPE: u8 = 0x1b;
const BELL: u8 = 0x07;

/// A line that is not blank, without space at its end.
#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    /// From 1, as an editor counts.
    pub(super) number: usize,
    pub(super) text: &'a [u8],
}

/// The lines of text that has been through [`clean`].
pub(super) fn lines(text: &[u8]) -> impl Iterator<Item = Line<'_>> + Clone {
    let numbered = text.split(|&byte| byte == b'\n' || byte == b'\r');
    let mut start = 0;
    let mut number = 1;
    numbered.filter_map(move |piece| {
        let line = Line {
            number,
            text: piece.trim_ascii_end(),
        };
        start += piece.len() + 1;
        number += usize::from(text.get(start - 1) == Some(&b'\n'));
        (!line.text.is_empty()).then_some(line)
    })
}

/// The log in single bytes, without byte order marks, escape sequences and control characters.
pub(super) fn clean(log: &[u8]) -> Vec<u8> {
    let log = narrow(log);
    let only_returns = memchr::memchr(b'\n', log.trim_ascii_end()).is_none();
    let mut text = Vec::with_capacity(log.len());
    let mut rest = &*log;
    while let [byte, tail @ ..] = rest {
        rest = tail;
        match (byte, tail) {
            (&ESCAPE, _) => rest = after_escape(tail),
            (0xef, [0xbb, 0xbf, tail @ ..]) => rest = tail,
            // A no-break space, from a log that was pasted through a web page.
            (0xc2, [0xa0, tail @ ..]) => {
                text.push(b' ');
                rest = tail;
            }
            (b'\t', _) => text.push(b' '),
            (b'\r', _) if only_returns => text.push(b'\n'),
            (b'\r' | b'\n' | b' '.., _) => text.push(*byte),
            _ => {}
        }
    }
    text
}

/// Skips the rest of an escape sequence, but never the end of a line.
fn after_escape(rest: &[u8]) -> &[u8] {
    fn skip(bytes: &[u8], is_inside: impl Fn(u8) -> bool) -> &[u8] {
        let inside = bytes.iter().take_while(|&&byte| is_inside(byte)).count();
        match &bytes[inside..] {
            [BELL | b' '..=b'~', rest @ ..] | rest => rest,
        }
    }
    match rest {
        [b'[', rest @ ..] => skip(rest, |byte| matches!(byte, b' '..=b'?')),
        [b']', rest @ ..] => skip(rest, |byte| byte >= b' '),
        _ => skip(rest, |byte| matches!(byte, b' '..=b'/')),
    }
}

/// Keeps the ASCII of UTF-16, which shows by its byte order mark or by a NUL in every other byte.
fn narrow(log: &[u8]) -> Cow<'_, [u8]> {
    let (units, _) = log.as_chunks::<2>();
    let start = &units[..units.len().min(256)];
    let mostly =
        |is_ascii: fn(&&[u8; 2]) -> bool| 2 * start.iter().filter(is_ascii).count() > start.len();
    let unit: fn([u8; 2]) -> u16 = match log {
        [0xff, 0xfe, ..] => u16::from_le_bytes,
        [0xfe, 0xff, ..] => u16::from_be_bytes,
        _ if mostly(|unit| matches!(unit, [1..=0x7f, 0])) => u16::from_le_bytes,
        _ if mostly(|unit| matches!(unit, [0, 1..=0x7f])) => u16::from_be_bytes,
        _ => return Cow::Borrowed(log),
    };
    let byte = |&pair| match unit(pair) {
        0xfeff => None,
        0xa0 => Some(b' '),
        other => Some(u8::try_from(other).unwrap_or(u8::MAX)),
    };
    Cow::Owned(units.iter().filter_map(byte).collect())
}

/// The words of a line.
pub(super) fn words(text: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    text.split(|&byte| byte == b' ')
        .filter(|word| !word.is_empty())
}

/// Splits off the longest end of `text` whose bytes all pass `test`.
pub(super) fn split_end(text: &[u8], test: impl Fn(&u8) -> bool) -> (&[u8], &[u8]) {
    text.split_at(text.len() - text.iter().rev().take_while(|byte| test(byte)).count())
}

/// The value of 1 to 16 hex digits.
pub(super) fn hex_number(digits: &[u8]) -> Option<u64> {
    let append = |value: u64, &digit| Some(value << 4 | u64::from(char::from(digit).to_digit(16)?));
    let fits = (1..=16).contains(&digits.len());
    fits.then(|| digits.iter().try_fold(0, append))?
}

/// The bytes that pairs of hex digits stand for, up to the first that is none.
pub(super) fn hex_bytes(digits: &[u8]) -> impl Iterator<Item = u8> {
    let (pairs, _) = digits.as_chunks::<2>();
    pairs.iter().map_while(|pair| Some(hex_number(pair)? as u8))
}

//! Turns what a terminal saved into plain lines.

const ESCAPE: u8 = 0x1b;
const BELL: u8 = 0x07;

/// A line that is not blank, without space at its end.
#[derive(Clone, Copy)]
pub(crate) struct LogLine<'a> {
    /// From 1, as an editor counts.
    pub(crate) number: usize,
    /// Where it starts in the log.
    pub(super) place: usize,
    pub(crate) text: &'a [u8],
    /// The whole log was put in capitals, its text columns too.
    pub(super) is_shouted: bool,
}

/// The lines of text that has been through [`clean`].
pub(crate) fn lines(text: &[u8]) -> impl Iterator<Item = LogLine<'_>> + Clone {
    let numbered = text.split(|&byte| byte == b'\n' || byte == b'\r');
    let is_shouted = !text.iter().any(|byte| matches!(byte, b'a'..=b'f'));
    let mut start = 0;
    let mut number = 1;
    numbered.filter_map(move |raw| {
        let line = LogLine {
            number,
            place: start,
            text: raw.trim_ascii_end(),
            is_shouted,
        };
        start += raw.len() + 1;
        number += usize::from(text.get(start - 1) == Some(&b'\n'));
        (!line.text.is_empty()).then_some(line)
    })
}

/// The log without escape sequences, control characters and line noise.
///
/// A dump is ASCII, which UTF-16 spells alike but for its NULs, so those go with the controls.
pub(crate) fn clean(log: &[u8]) -> Vec<u8> {
    let log = String::from_utf8_lossy(log).replace(['\0', '\u{fffd}', '\u{feff}'], "");
    // A no-break space comes of pasting a log through a web page.
    let log = log.replace(['\t', '\u{a0}'], " ");
    let only_returns = !log.trim_ascii_end().contains('\n');
    let mut text = Vec::with_capacity(log.len());
    let mut rest = log.as_bytes();
    while let [byte, tail @ ..] = rest {
        rest = tail;
        match *byte {
            ESCAPE => rest = after_escape(tail),
            b'\r' if only_returns => text.push(b'\n'),
            b'\r' | b'\n' | b' '.. => text.push(*byte),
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

/// The words of a line.
pub(crate) fn words(text: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    text.split(|&byte| byte == b' ')
        .filter(|word| !word.is_empty())
}

/// Splits off the longest end of `text` whose bytes all pass `test`.
pub(crate) fn split_end(text: &[u8], test: impl Fn(&u8) -> bool) -> (&[u8], &[u8]) {
    text.split_at(text.len() - text.iter().rev().take_while(|byte| test(byte)).count())
}

/// The value of 1 to 16 hex digits.
pub(crate) fn hex_number(digits: &[u8]) -> Option<u64> {
    let append = |value: u64, &digit| Some(value << 4 | u64::from(char::from(digit).to_digit(16)?));
    let fits = (1..=16).contains(&digits.len());
    fits.then(|| digits.iter().try_fold(0, append))?
}

/// The bytes that pairs of hex digits stand for, up to the first that is none.
pub(super) fn hex_bytes(digits: &[u8]) -> impl Iterator<Item = u8> {
    let (pairs, _) = digits.as_chunks::<2>();
    pairs.iter().map_while(|pair| Some(hex_number(pair)? as u8))
}

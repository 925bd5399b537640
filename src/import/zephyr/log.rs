//! Finds the buffers that `perf printbuf` printed among the other lines of a shell's log.

use crate::console::text::{self, LogLine};

/// The number of words follows it.
pub(super) const TITLE: &str = "Perf buf length ";
const DIGITS: usize = 16;

/// One printing of the buffer.
pub(super) struct Dump {
    /// The number of its title's line.
    pub line: usize,
    /// How many words its title promises.
    pub length: usize,
    pub words: Vec<u64>,
    /// The letters before its title, which a program that saves the log may put on every line.
    label: Vec<u8>,
}

pub(super) fn dumps(log: &[u8]) -> Vec<Dump> {
    let mut dumps = Vec::<Dump>::new();
    for line in text::lines(&text::clean(log)) {
        if let Some(dump) = Dump::from_title(line) {
            dumps.push(dump);
        } else if let Some(dump) = dumps.last_mut().filter(|it| it.words.len() < it.length) {
            dump.words.extend(dump.word_in(line));
        }
    }
    dumps
}

impl Dump {
    fn from_title(line: LogLine<'_>) -> Option<Self> {
        let (start, digits) = text::split_end(line.text, u8::is_ascii_digit);
        let before = start.strip_suffix(TITLE.as_bytes())?;
        Some(Self {
            line: line.number,
            length: str::from_utf8(digits).ok()?.parse().ok()?,
            words: Vec::new(),
            label: label(before),
        })
    }

    /// A message of the firmware may end in such a number too, but has words of its own before it.
    fn word_in(&self, line: LogLine<'_>) -> Option<u64> {
        let (before, digits) = text::split_end(line.text, u8::is_ascii_hexdigit);
        let label = label(before);
        let is_word = digits.len() == DIGITS && (label.is_empty() || label == self.label);
        text::hex_number(digits).filter(|_| is_word)
    }
}

/// What is left of the start of a line without time stamps and prompts.
fn label(start: &[u8]) -> Vec<u8> {
    let words = text::words(start).filter(|word| !matches!(word, [.., b'$' | b'#' | b'>']));
    let letters = words.flatten().copied().filter(u8::is_ascii_alphabetic);
    letters.collect()
}

//! The ways to print bytes without offsets, and a line's digits in each.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

use super::text::{hex_bytes, split_end, words};
use crate::gmon::DumpForm;

/// A run of digits this long is data wherever it stands: a prompt follows `base64 -w0` directly.
pub const UNWRAPPED: usize = 256;

/// Rows are no narrower than this many digits.
pub const NARROWEST: usize = 16;

/// The first word of a message that interrupts a row has no more digits than this.
pub const LONGEST_WORD: usize = 12;

/// How a row without an offset spells its bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RowEncoding {
    Hex,
    /// `67 6d`, or `0x67, 0x6d,` as in C.
    SpacedHex,
    Base64,
}

pub const ENCODINGS: [RowEncoding; 3] = [
    RowEncoding::Hex,
    RowEncoding::SpacedHex,
    RowEncoding::Base64,
];

/// A line read as a row without an offset: a logger's prefix, and the digits after it.
pub struct BareRow<'a> {
    pub prefix: &'a [u8],
    pub digits: Vec<u8>,
}

/// The digits of some rows, and the number of the line on which they end.
#[derive(Clone, Default)]
pub struct Digits {
    pub digits: Vec<u8>,
    pub last_line: usize,
}

impl Digits {
    pub fn push(&mut self, digits: &[u8], line: usize) {
        self.digits.extend_from_slice(digits);
        self.last_line = line;
    }
}

impl RowEncoding {
    pub fn form(self) -> DumpForm {
        match self {
            Self::Hex | Self::SpacedHex => DumpForm::PlainHex,
            Self::Base64 => DumpForm::Base64,
        }
    }

    /// The digits that make up a whole number of bytes.
    pub fn group(self) -> usize {
        if self == Self::Base64 { 4 } else { 2 }
    }

    pub fn is_digit(self, character: u8) -> bool {
        match self {
            Self::Hex | Self::SpacedHex => character.is_ascii_hexdigit(),
            Self::Base64 => character.is_ascii_alphanumeric() || matches!(character, b'+' | b'/'),
        }
    }

    pub fn split(self, line: &[u8]) -> BareRow<'_> {
        if self == Self::SpacedHex {
            return split_spaced(line);
        }
        let is_digit = |character: &u8| self.is_digit(*character);
        let mut runs = line.split(|character| !is_digit(character));
        if let Some(run) = runs.find(|run| run.len() >= UNWRAPPED) {
            let (prefix, digits) = (&[][..], run.to_vec());
            return BareRow { prefix, digits };
        }
        let unpadded = match (self, line) {
            (Self::Base64, [front @ .., b'=', b'='] | [front @ .., b'=']) => front,
            _ => line,
        };
        let (prefix, _) = split_end(unpadded, is_digit);
        let digits = line[prefix.len()..].to_vec();
        BareRow { prefix, digits }
    }

    /// Whether a row can hold the character.
    pub fn is_in_row(self, character: u8) -> bool {
        let others: &[u8] = match self {
            Self::Hex => b"",
            Self::SpacedHex => b" ,x",
            Self::Base64 => b"=",
        };
        self.is_digit(character) || others.contains(&character)
    }

    /// Whether a row can hold all of `text`.
    pub fn is_row(self, text: &[u8]) -> bool {
        text.iter().all(|&character| self.is_in_row(character))
    }

    /// Decodes as far as the digits are valid.
    pub fn decode(self, digits: &[u8]) -> Vec<u8> {
        if self != Self::Base64 {
            return hex_bytes(digits).collect();
        }
        // A board may encode and pad each of its writes by itself.
        let mut bytes = Vec::new();
        for chunk in digits.split(|&digit| digit == b'=') {
            let whole = &chunk[..chunk.len() / 4 * 4];
            let decoded = STANDARD_NO_PAD
                .decode(chunk)
                .or_else(|_| STANDARD_NO_PAD.decode(whole));
            bytes.extend(decoded.unwrap_or_default());
        }
        bytes
    }

    /// Nearly every row of a profile has zero bytes, and a word of other output seldom has.
    pub fn shows_zeros(self, digits: &[u8]) -> bool {
        let zeros: &[u8] = if self == Self::Base64 { b"AA" } else { b"00" };
        memchr::memmem::find(digits, zeros).is_some() || digits.ends_with(b"=")
    }

    /// Whether the digits are too many for a word, and too rich in zeros for a checksum.
    pub fn is_data(self, digits: &[u8]) -> bool {
        let zeros: &[u8] = if self == Self::Base64 { b"AA" } else { b"0000" };
        digits.len() > LONGEST_WORD && memchr::memmem::find(digits, zeros).is_some()
    }

    /// The digits with which `text` starts.
    pub fn leading_digits(self, text: &[u8]) -> Vec<u8> {
        if self == Self::SpacedHex {
            return words(text)
                .map_while(spaced_cell)
                .flatten()
                .copied()
                .collect();
        }
        let digits = text.iter().take_while(|&&it| self.is_digit(it));
        digits.copied().collect()
    }

    /// Whether a line is mostly the digits of a row that is `width` wide.
    pub fn resembles_row(self, line: &[u8], width: usize) -> bool {
        let digits = |word: &[u8]| word.iter().filter(|&&c| self.is_digit(c)).count();
        let found = match self {
            Self::SpacedHex => words(line).filter_map(spaced_cell).count() * 2,
            _ => (words(line).filter(|word| self.shows_zeros(word)))
                .filter(|word| 10 * digits(word) >= 8 * word.len())
                .map(digits)
                .filter(|&count| count > 10)
                .sum(),
        };
        2 * found >= width
    }
}

fn spaced_cell(word: &[u8]) -> Option<&[u8]> {
    let word = word.strip_suffix(b",").unwrap_or(word);
    match word {
        [b'0', b'x' | b'X', cell @ ..] | cell if cell.len() == 2 => {
            cell.iter().all(u8::is_ascii_hexdigit).then_some(cell)
        }
        _ => None,
    }
}

fn split_spaced(line: &[u8]) -> BareRow<'_> {
    let (mut prefix, mut digits) = (line, Vec::new());
    loop {
        let (front, word) = split_end(prefix.trim_ascii_end(), |&character| character != b' ');
        let Some(cell) = spaced_cell(word) else {
            digits.reverse();
            return BareRow { prefix, digits };
        };
        digits.extend(cell.iter().rev());
        prefix = front;
    }
}

/// Timestamps differ from line to line only in their digits and padding.
pub fn same_prefix(a: &[u8], b: &[u8]) -> bool {
    let is_fixed = |character: &&u8| !matches!(character, b'0'..=b'9' | b' ');
    a.last() == b.last() && a.iter().filter(is_fixed).eq(b.iter().filter(is_fixed))
}

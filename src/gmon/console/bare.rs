//! Dumps without offsets: plain hex and base64. Only the profile's own lengths can check them.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

use super::text::{Line, hex_bytes, split_end, words};
use super::{Dump, Flaw, HEAD_SIZE, Judge};
use crate::gmon::DumpForm;

/// A run of digits this long is data wherever it stands: a prompt follows `base64 -w0` directly.
const UNWRAPPED: usize = 256;

/// Rows are no narrower than this many digits.
const NARROWEST: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Code {
    Hex,
    /// `67 6d`, or `0x67, 0x6d,` as in C.
    SpacedHex,
    Base64,
}

/// A line, split into a logger's prefix and the digits after it.
struct Piece<'a> {
    prefix: &'a [u8],
    digits: Vec<u8>,
}

impl Code {
    fn is_digit(self, character: u8) -> bool {
        match self {
            Self::Hex | Self::SpacedHex => character.is_ascii_hexdigit(),
            Self::Base64 => character.is_ascii_alphanumeric() || matches!(character, b'+' | b'/'),
        }
    }

    fn split(self, line: &[u8]) -> Piece<'_> {
        if self == Self::SpacedHex {
            return split_spaced(line);
        }
        let is_digit = |character: &u8| self.is_digit(*character);
        let mut runs = line.split(|character| !is_digit(character));
        if let Some(run) = runs.find(|run| run.len() >= UNWRAPPED) {
            let (prefix, digits) = (&[][..], run.to_vec());
            return Piece { prefix, digits };
        }
        let unpadded = match (self, line) {
            (Self::Base64, [front @ .., b'=', b'='] | [front @ .., b'=']) => front,
            _ => line,
        };
        let (prefix, _) = split_end(unpadded, is_digit);
        let digits = line[prefix.len()..].to_vec();
        Piece { prefix, digits }
    }

    /// Decodes as far as the digits are valid.
    fn decode(self, digits: &[u8]) -> Vec<u8> {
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
    fn shows_zeros(self, digits: &[u8]) -> bool {
        let zeros: &[u8] = if self == Self::Base64 { b"AA" } else { b"00" };
        memchr::memmem::find(digits, zeros).is_some() || digits.ends_with(b"=")
    }

    /// Whether a line is mostly the digits of a row that is `width` wide.
    fn resembles_row(self, line: &[u8], width: usize) -> bool {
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

fn split_spaced(line: &[u8]) -> Piece<'_> {
    let (mut prefix, mut digits) = (line, Vec::new());
    loop {
        let (front, word) = split_end(prefix.trim_ascii_end(), |&character| character != b' ');
        let Some(cell) = spaced_cell(word) else {
            digits.reverse();
            return Piece { prefix, digits };
        };
        digits.extend(cell.iter().rev());
        prefix = front;
    }
}

/// Timestamps differ from line to line only in their digits and padding.
fn same_prefix(a: &[u8], b: &[u8]) -> bool {
    let is_fixed = |character: &&u8| !matches!(character, b'0'..=b'9' | b' ');
    a.last() == b.last() && a.iter().filter(is_fixed).eq(b.iter().filter(is_fixed))
}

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
) -> Result<Vec<Dump>, Flaw> {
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
        if let Some(run) = [Code::Hex, Code::SpacedHex, Code::Base64]
            .into_iter()
            .find_map(starts_dump)
        {
            dumps.extend(open.replace(run).map(|run| run.finish(judge)).transpose()?);
        } else if let Some(run) = &mut open {
            run.add(line);
        }
    }
    dumps.extend(open.map(|run| run.finish(judge)).transpose()?);
    Ok(dumps)
}

/// The digits of a dump under one assumption about which lines are its rows.
#[derive(Clone)]
struct Digits {
    digits: Vec<u8>,
    last_line: usize,
}

impl Digits {
    fn push(&mut self, digits: &[u8], line: usize) {
        self.digits.extend_from_slice(digits);
        self.last_line = line;
    }
}

/// The lines from the start of one dump to the start of the next.
struct Run<'a> {
    code: Code,
    head: Vec<u8>,
    first_line: usize,
    /// The digits in the first row, and so in every full one.
    width: usize,
    prefix: &'a [u8],
    /// The full rows: most tools fill all rows but the last.
    full: Digits,
    /// The likeliest last row among the lines after the full ones.
    tail: Option<Digits>,
    /// Rows of any width: a board may start a new row with each of its writes.
    ragged: Digits,
    short_rows: usize,
    /// The first short row, which is a garbled one if full rows follow it.
    first_short: Option<usize>,
    /// The first line that looks like a row but is none. It is garbled unless the dump was over.
    misfit: Option<usize>,
    /// Other output has followed a short row, as it does when the dump is over.
    may_be_over: bool,
}

impl<'a> Run<'a> {
    fn new(code: Code, line: usize, first: Piece<'a>, head: Vec<u8>) -> Self {
        let width = first.digits.len();
        let full = Digits {
            digits: first.digits,
            last_line: line,
        };
        Self {
            code,
            head,
            first_line: line,
            width,
            prefix: first.prefix,
            ragged: full.clone(),
            full,
            tail: None,
            short_rows: 0,
            first_short: None,
            misfit: None,
            may_be_over: false,
        }
    }

    fn has_likely_tail(&self) -> bool {
        (self.tail.as_ref()).is_some_and(|tail| self.code.shows_zeros(&tail.digits))
    }

    fn add(&mut self, line: Line<'a>) {
        let Piece { prefix, digits } = self.code.split(line.text);
        let shows_zeros = self.code.shows_zeros(&digits);
        if self.may_be_over && !shows_zeros {
            return;
        }
        if digits.len() == self.width {
            self.full.push(&digits, line.number);
            self.ragged.push(&digits, line.number);
            (self.prefix, self.tail) = (prefix, None);
        } else if (1..self.width).contains(&digits.len()) && same_prefix(prefix, self.prefix) {
            if shows_zeros {
                self.first_short.get_or_insert(line.number);
                self.short_rows += 1;
            }
            if shows_zeros || self.ragged.last_line + 1 == line.number && digits.len() % 2 == 0 {
                self.ragged.push(&digits, line.number);
            }
            if self.tail.is_none() || shows_zeros && !self.has_likely_tail() {
                let last_line = line.number;
                self.tail = Some(Digits { digits, last_line });
            }
        } else {
            self.may_be_over |= self.has_likely_tail();
            if self.code.resembles_row(line.text, self.width) {
                self.misfit.get_or_insert(line.number);
            }
        }
    }

    /// Takes the first choice of rows that makes a sound profile, or else the likeliest.
    fn finish(self, judge: &impl Judge) -> Result<Dump, Flaw> {
        let dump = |rows: &Digits| Dump {
            bytes: self.code.decode(&rows.digits),
            form: match self.code {
                Code::Hex | Code::SpacedHex => DumpForm::PlainHex,
                Code::Base64 => DumpForm::Base64,
            },
            first_line: self.first_line,
            last_line: rows.last_line,
            repeats: 0,
            is_cut: false,
        };
        let is_ragged = self.short_rows > 2;
        let end = self.ragged.last_line + usize::from(is_ragged || !self.has_likely_tail());
        if let Some(line) = self.misfit.filter(|&line| line <= end) {
            return Err(Flaw::Garbled { line });
        }
        if self.short_rows > 1 {
            let ragged = dump(&self.ragged);
            if is_ragged || judge.is_sound(&ragged.bytes) {
                return Ok(ragged);
            }
        }
        if let Some(line) = self.first_short.filter(|&line| line < self.full.last_line) {
            return Err(Flaw::Garbled { line });
        }
        let Some(tail) = &self.tail else {
            return Ok(dump(&self.full));
        };
        let mut rows = self.full.clone();
        rows.push(&tail.digits, tail.last_line);
        let with_tail = dump(&rows);
        if self.has_likely_tail() || judge.is_sound(&with_tail.bytes) {
            return Ok(with_tail);
        }
        Ok(dump(&self.full))
    }
}

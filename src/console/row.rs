//! One row of a hex dump with offsets, behind whatever prefix a logger gave it.

use std::ops::{Range, RangeInclusive};

use super::text::{LogLine, hex_bytes, hex_number, split_end, words};
use crate::gmon::DumpForm;

/// No tool prints a shorter or a longer row, so no other line is searched for one.
const LINE_LENGTHS: RangeInclusive<usize> = "0000 00".len()..=2048;

/// The bytes in a full row, unless the tool was told otherwise.
pub(super) const USUAL_WIDTH: usize = 16;

pub(super) struct NumberedRow {
    pub(super) form: DumpForm,
    /// Read as hexadecimal, though `od` counts in octal unless it is told otherwise.
    pub(super) offset: u64,
    /// Where the offset stands in the line.
    pub(super) columns: Range<usize>,
    pub(super) bytes: Vec<u8>,
    pub(super) text: TextColumn,
}

/// How much of a row's bytes its text column confirms.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum TextColumn {
    Absent,
    /// It ends early, as at a terminal's right edge, or an editor has retyped it.
    Clipped {
        lacks: usize,
    },
    Whole,
    /// It is whole, and other output follows.
    Followed,
}

impl NumberedRow {
    /// Takes the first number in the line that is followed by cells and by nothing but their text.
    pub(super) fn parse(line: LogLine<'_>) -> Option<Self> {
        let (line, is_shouted) = (line.text, line.is_shouted);
        if !LINE_LENGTHS.contains(&line.len()) {
            return None;
        }
        memchr::memchr_iter(b' ', line).find_map(|space| {
            let (front, cells) = line.split_at(space);
            let without_colon = front.strip_suffix(b":");
            let (prefix, digits) = split_end(without_colon.unwrap_or(front), u8::is_ascii_hexdigit);
            // After a point, digits are the fraction of a timestamp.
            if digits.len() < 4 || prefix.ends_with(b".") {
                return None;
            }
            let offset = hex_number(digits)?;
            let cell_size = words(cells).next()?.len();
            let form = match without_colon {
                Some(_) if cell_size == 2 && digits.len() < 7 => DumpForm::Nsh,
                Some(_) => DumpForm::Xxd,
                None if cell_size <= 4 => DumpForm::Hexdump,
                None => return None,
            };
            let (mut bytes, text) = read_cells(cells, cell_size, is_shouted)?;
            // Without -C, hexdump prints 16-bit words, and nearly every host is little-endian.
            if form == DumpForm::Hexdump && cell_size == 4 && text == TextColumn::Absent {
                bytes.chunks_mut(2).for_each(<[u8]>::reverse);
            }
            Some(Self {
                form,
                offset,
                columns: prefix.len()..prefix.len() + digits.len(),
                bytes,
                text,
            })
        })
    }

    pub(super) fn has_text(&self) -> bool {
        self.text != TextColumn::Absent
    }
}

/// The text column can look like more cells, so the cells end where the rest is their text.
fn read_cells(
    mut rest: &[u8],
    cell_size: usize,
    is_shouted: bool,
) -> Option<(Vec<u8>, TextColumn)> {
    let mut bytes = Vec::with_capacity(USUAL_WIDTH);
    let mut confirmed = None;
    while let Some(cell) = words(rest).next() {
        let is_hex = cell.iter().all(u8::is_ascii_hexdigit);
        if !is_hex || cell.len() % 2 != 0 || cell.len() > cell_size {
            break;
        }
        bytes.extend(hex_bytes(cell));
        rest = &rest.trim_ascii_start()[cell.len()..];
        let mut readings = agreements(&bytes, rest, is_shouted);
        if let Some(text) =
            readings.find(|text| matches!(text, TextColumn::Whole | TextColumn::Followed))
        {
            confirmed = Some((bytes.len(), text));
        }
        if cell.len() < cell_size {
            break;
        }
    }
    if let Some((size, text)) = confirmed
        && (!rest.is_empty() || bytes.len() % USUAL_WIDTH != 0)
    {
        bytes.truncate(size);
        return Some((bytes, text));
    }
    let text = match bytes.len() {
        0 => return None,
        _ if rest.is_empty() => TextColumn::Absent,
        USUAL_WIDTH => agreements(&bytes, rest, is_shouted).next()?,
        _ => return None,
    };
    Some((bytes, text))
}

/// Tries the text as it stands, and without the bar that `hexdump -C` or `od` puts before it.
fn agreements(bytes: &[u8], rest: &[u8], is_shouted: bool) -> impl Iterator<Item = TextColumn> {
    let unframed = match rest.trim_ascii_start() {
        [b'|' | b'>', text @ ..] => Some(text),
        _ => None,
    };
    let columns = [Some(rest), unframed].into_iter().flatten();
    columns.filter_map(move |text| agreement(bytes, text, is_shouted))
}

/// `None` if the text contradicts the bytes. Spaces are left out, since many copies collapse them.
fn agreement(bytes: &[u8], text: &[u8], is_shouted: bool) -> Option<TextColumn> {
    let mut shown = text.iter().filter(|&&character| character != b' ');
    let mut due = bytes.iter().filter(|&&byte| byte != b' ');
    while let Some(&byte) = due.next() {
        let expected = if byte.is_ascii_graphic() { byte } else { b'.' };
        match shown.next() {
            Some(&character) if character == expected => {}
            Some(&character) if is_shouted && character == expected.to_ascii_uppercase() => {}
            None | Some(0x80..) => {
                let lacks = 1 + due.count();
                return Some(TextColumn::Clipped { lacks });
            }
            Some(_) => return None,
        }
    }
    match [shown.next(), shown.next(), shown.next()] {
        [None, ..] | [Some(b'|' | b'<'), None, _] => Some(TextColumn::Whole),
        // One character too many is that of a cell which has turned into a space's.
        [_, None, _] | [_, Some(b'|' | b'<'), None] => None,
        // After a few cells, more is the rest of a garbled row.
        _ => (bytes.len() >= USUAL_WIDTH).then_some(TextColumn::Followed),
    }
}

/// The offset in the `PATH at XXXXXXXX:` that nsh prints above each block.
pub(super) fn heading_offset(line: &[u8]) -> Option<u64> {
    let mut words = words(line.strip_suffix(b":")?).rev();
    let (digits, at) = (words.next()?, words.next()?);
    (digits.len() == 8 && at.eq_ignore_ascii_case(b"at")).then(|| hex_number(digits))?
}

/// The words of a line that could be a row's cells.
pub(super) fn count_cells(line: &[u8]) -> usize {
    let is_cell = |word: &&[u8]| matches!(word.len(), 2 | 4) && hex_number(word).is_some();
    words(line).filter(is_cell).count()
}

/// Whether a line that does not parse has the looks of the row whose offset `is_due`.
pub(super) fn resembles_row(line: &[u8], is_due: impl Fn(u64) -> bool) -> bool {
    let is_offset = |word: &[u8]| {
        let digits = word.strip_suffix(b":").unwrap_or(word);
        digits.len() >= 4 && hex_number(digits).is_some_and(&is_due)
    };
    let has_text = memchr::memmem::find(line, b"..").is_some();
    let cells = count_cells(line);
    words(line).any(is_offset) && (cells > 0 || has_text) || has_text && cells > 1 || cells > 6
}

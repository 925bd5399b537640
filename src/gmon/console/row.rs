//! One row of a hex dump with offsets, behind whatever prefix a logger gave it.

use std::ops::RangeInclusive;

use super::text::{hex_bytes, hex_number, split_end, words};
use crate::gmon::DumpForm;

/// No tool prints a shorter or a longer row, so no other line is searched for one.
const LINE_LENGTHS: RangeInclusive<usize> = "0000 00".len()..=2048;

/// The bytes in a full row, unless the tool was told otherwise.
pub(super) const USUAL_WIDTH: usize = 16;

pub(super) struct Row {
    pub(super) form: DumpForm,
    pub(super) offset: u64,
    pub(super) bytes: Vec<u8>,
    /// The row shows its bytes as text too.
    pub(super) has_text: bool,
}

impl Row {
    /// Takes the first number in the line that is followed by cells and by nothing but their text.
    pub(super) fn parse(line: &[u8]) -> Option<Self> {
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
            let (mut bytes, has_text) = read_cells(cells, cell_size)?;
            // Without -C, hexdump prints 16-bit words, and nearly every host is little-endian.
            if form == DumpForm::Hexdump && cell_size == 4 && !has_text {
                bytes.chunks_mut(2).for_each(<[u8]>::reverse);
            }
            Some(Self {
                form,
                offset,
                bytes,
                has_text,
            })
        })
    }
}

/// The text column can look like more cells, so the cells end where the rest is their text.
fn read_cells(mut rest: &[u8], cell_size: usize) -> Option<(Vec<u8>, bool)> {
    let mut bytes = Vec::with_capacity(USUAL_WIDTH);
    let mut confirmed = None;
    while let Some(cell) = words(rest).next() {
        let is_hex = cell.iter().all(u8::is_ascii_hexdigit);
        if !is_hex || cell.len() % 2 != 0 || cell.len() > cell_size {
            break;
        }
        bytes.extend(hex_bytes(cell));
        rest = &rest.trim_ascii_start()[cell.len()..];
        if text_columns(rest).any(|text| agreement(&bytes, text) == Agreement::Whole) {
            confirmed = Some(bytes.len());
        }
        if cell.len() < cell_size {
            break;
        }
    }
    if let Some(size) = confirmed.filter(|_| !rest.is_empty() || bytes.len() % USUAL_WIDTH != 0) {
        bytes.truncate(size);
        return Some((bytes, true));
    }
    let is_clipped = |text| agreement(&bytes, text) == Agreement::Clipped;
    let is_row =
        rest.is_empty() || bytes.len() == USUAL_WIDTH && text_columns(rest).any(is_clipped);
    (is_row && !bytes.is_empty()).then_some((bytes, !rest.is_empty()))
}

/// The text as it stands, and without the bar that `hexdump -C` or `od` puts before it.
fn text_columns(rest: &[u8]) -> impl Iterator<Item = &[u8]> {
    let unframed = match rest.trim_ascii_start() {
        [b'|' | b'>', text @ ..] => Some(text),
        _ => None,
    };
    [Some(rest), unframed].into_iter().flatten()
}

#[derive(PartialEq, Eq)]
enum Agreement {
    /// The text shows every byte. Other output may follow that of a full row.
    Whole,
    /// The text ends early, as at a terminal's right edge, or an editor has retyped it.
    Clipped,
    None,
}

/// Spaces and letter case are left out of it: neither survives every copy.
fn agreement(bytes: &[u8], text: &[u8]) -> Agreement {
    let mut shown = text.iter().filter(|&&character| character != b' ');
    for &byte in bytes.iter().filter(|&&byte| byte != b' ') {
        let expected = if byte.is_ascii_graphic() { byte } else { b'.' };
        match shown.next() {
            Some(character) if character.eq_ignore_ascii_case(&expected) => {}
            None | Some(0x80..) => return Agreement::Clipped,
            Some(_) => return Agreement::None,
        }
    }
    // A closing bar may follow. More than that after a few cells is the rest of a garbled row.
    if bytes.len() < USUAL_WIDTH && shown.nth(1).is_some() {
        return Agreement::None;
    }
    Agreement::Whole
}

/// The offset in the `PATH at XXXXXXXX:` that nsh prints above each block.
pub(super) fn heading_offset(line: &[u8]) -> Option<u64> {
    let mut words = words(line.strip_suffix(b":")?).rev();
    let (digits, at) = (words.next()?, words.next()?);
    (digits.len() == 8 && at.eq_ignore_ascii_case(b"at")).then(|| hex_number(digits))?
}

/// Whether a line that does not parse has the looks of the row at `offset`.
pub(super) fn resembles_row(line: &[u8], offset: u64) -> bool {
    let is_cell = |word: &&[u8]| matches!(word.len(), 2 | 4) && hex_number(word).is_some();
    let is_offset = |word: &[u8]| {
        let digits = word.strip_suffix(b":").unwrap_or(word);
        digits.len() >= 4 && hex_number(digits) == Some(offset)
    };
    let has_text = memchr::memmem::find(line, b"..").is_some();
    let cells = words(line).filter(is_cell).count();
    words(line).any(is_offset) && (cells > 0 || has_text) || has_text && cells > 1 || cells > 6
}

//! The outermost fields of a protocol buffer, one at a time, so that samples need not all be held.

use std::io::{self, BufRead, Read};

use crate::base::contents;
use crate::import::budget::Budget;
use crate::import::fault::Fault;

const VARINT: u64 = 0;
const DELIMITED: u64 = 2;
/// A file may unpack to this, or to [`MOST_PACKED`] times its size if that is more.
const LONGEST_STREAM: u64 = 2 << 30;
const MOST_PACKED: u64 = 256;
/// What a byte of a field may come to while that is decoded.
const DECODED_BYTE: u64 = 32;
const PIECE: u64 = 1 << 20;

pub(super) struct Fields<'a> {
    stream: Box<dyn BufRead + 'a>,
    longest_stream: u64,
    /// Of the latest field, in the unpacked bytes.
    pub offset: u64,
    /// The latest field with its key: by itself a message of the same type.
    pub bytes: Vec<u8>,
    /// Where its contents start in [`Self::bytes`].
    contents: usize,
}

impl<'a> Fields<'a> {
    pub fn new(stored: &'a [u8]) -> Self {
        Self {
            stream: contents::stream(stored),
            longest_stream: LONGEST_STREAM.max(MOST_PACKED * stored.len() as u64),
            offset: 0,
            bytes: Vec::new(),
            contents: 0,
        }
    }

    /// The next field's number.
    pub fn next(&mut self, budget: &Budget) -> Result<Option<u64>, Fault> {
        self.offset += self.bytes.len() as u64;
        self.bytes.clear();
        if self.offset > self.longest_stream {
            return Err(Fault::too_large(format!(
                "{} GiB",
                self.longest_stream >> 30
            )));
        }
        let Some((number, length)) = self.read_key().map_err(|it| self.fault(&it))? else {
            return Ok(None);
        };
        // A length that the file does not bear out is damage, so the limit is met while reading.
        let end = length.saturating_add(self.contents as u64);
        while let left @ 1.. = end - self.bytes.len() as u64 {
            budget.admit(self.bytes.len() as u64 * DECODED_BYTE)?;
            (self.read_piece(left.min(PIECE))).map_err(|it| self.fault(&it))?;
        }
        Ok(Some(number))
    }

    /// `None` if the latest field is a number.
    pub fn contents(&self) -> Option<&[u8]> {
        let is_delimited = u64::from(*self.bytes.first()?) & 7 == DELIMITED;
        self.bytes.get(self.contents..).filter(|_| is_delimited)
    }

    fn fault(&self, error: &io::Error) -> Fault {
        match error.kind() {
            io::ErrorKind::UnexpectedEof => Fault::cut(self.offset + self.bytes.len() as u64),
            _ => Fault::reading(self.offset, error),
        }
    }

    /// The next field's number, and how many of its bytes are still to come.
    fn read_key(&mut self) -> io::Result<Option<(u64, u64)>> {
        if self.stream.fill_buf()?.is_empty() {
            return Ok(None);
        }
        let key = self.varint()?;
        let length = match (key & 7, self.varint()?) {
            (VARINT, _) => 0,
            (DELIMITED, length) => length,
            _ => return Err(io::Error::other("an invalid field tag")),
        };
        self.contents = self.bytes.len();
        Ok(Some((key >> 3, length)))
    }

    fn read_piece(&mut self, length: u64) -> io::Result<()> {
        let mut piece = (&mut self.stream).take(length);
        match piece.read_to_end(&mut self.bytes)? as u64 == length {
            true => Ok(()),
            false => Err(io::ErrorKind::UnexpectedEof.into()),
        }
    }

    fn varint(&mut self) -> io::Result<u64> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let mut byte = [0];
            self.stream.read_exact(&mut byte)?;
            self.bytes.extend(byte);
            value |= u64::from(byte[0] & 0x7f) << shift;
            if byte[0] < 0x80 {
                return Ok(value);
            }
        }
        Err(io::Error::other("an unterminated number"))
    }
}

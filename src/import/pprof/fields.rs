//! The outermost fields of a protocol buffer, one at a time, so that samples need not all be held.

use std::io::{self, BufRead, Read};

use crate::import::fault::Fault;

const VARINT: u64 = 0;
const DELIMITED: u64 = 2;
const LONGEST_FIELD: u64 = 64 << 20;
const LONGEST_STREAM: u64 = 2 << 30;

pub(super) struct Fields<R> {
    stream: R,
    /// Of the latest field, in the unpacked bytes.
    pub offset: u64,
    /// The latest field with its key: by itself a message of the same type.
    pub bytes: Vec<u8>,
    /// Where its contents start in [`Self::bytes`].
    contents: usize,
}

impl<R: BufRead> Fields<R> {
    pub fn new(stream: R) -> Self {
        Self {
            stream,
            offset: 0,
            bytes: Vec::new(),
            contents: 0,
        }
    }

    /// The next field's number.
    pub fn next(&mut self) -> Result<Option<u64>, Fault> {
        self.offset += self.bytes.len() as u64;
        self.bytes.clear();
        if self.offset > LONGEST_STREAM {
            return Err(Fault::too_large(format!("{} GiB", LONGEST_STREAM >> 30)));
        }
        self.read().map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => Fault::cut(self.offset + self.bytes.len() as u64),
            _ => Fault::reading(self.offset, &error),
        })
    }

    /// `None` if the latest field is a number.
    pub fn contents(&self) -> Option<&[u8]> {
        let is_delimited = u64::from(*self.bytes.first()?) & 7 == DELIMITED;
        self.bytes.get(self.contents..).filter(|_| is_delimited)
    }

    fn read(&mut self) -> io::Result<Option<u64>> {
        if self.stream.fill_buf()?.is_empty() {
            return Ok(None);
        }
        let key = self.varint()?;
        let length = match (key & 7, self.varint()?) {
            (VARINT, _) => 0,
            (DELIMITED, length @ ..=LONGEST_FIELD) => length,
            _ => return Err(io::Error::other("no field of a profile starts so")),
        };
        self.contents = self.bytes.len();
        let read = (&mut self.stream)
            .take(length)
            .read_to_end(&mut self.bytes)?;
        match read as u64 == length {
            true => Ok(Some(key >> 3)),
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
        Err(io::Error::other("a number has no end"))
    }
}

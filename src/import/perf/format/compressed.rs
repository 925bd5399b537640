//! The compressed records of `perf record -z`. They are pieces of one zstd stream, cut anywhere.

use zstd_safe::{DCtx, InBuffer, OutBuffer};

use super::cursor::Cursor;
use super::records::{HEADER_SIZE, Record, RecordHeader};
use crate::base::target::ByteOrder;
use crate::import::fault::Fault;

/// Copies of idle stacks shrink a few hundred times.
const MOST_COMPRESSION: u64 = 4000;
/// Twice the largest record.
const ROOM: usize = 128 << 10;

#[derive(Default)]
pub(super) struct Unpacker {
    context: Option<DCtx<'static>>,
    packed: Vec<u8>,
    packed_used: usize,
    plain: Vec<u8>,
    plain_used: usize,
    /// The context may hold more than there was room for.
    has_more: bool,
    offset: u64,
    total: u64,
}

impl Unpacker {
    pub fn feed(&mut self, packed: &[u8], offset: u64) {
        packed.clone_into(&mut self.packed);
        (self.packed_used, self.has_more, self.offset) = (0, true, offset);
    }

    /// `None` if it needs the next piece.
    pub fn next(&mut self, order: ByteOrder) -> Result<Option<Record>, Fault> {
        loop {
            let plain = &self.plain[self.plain_used..];
            if let Some((header, rest)) = plain.split_at_checked(HEADER_SIZE) {
                let header = RecordHeader::read(Cursor::new(header, order), self.offset)?;
                if let Some(body) = rest.get(..header.body_size) {
                    self.plain_used += HEADER_SIZE + body.len();
                    return Ok(Some(header.with_body(body.to_vec().into(), 0)));
                }
            }
            if !self.has_more {
                return Ok(None);
            }
            self.unpack()?;
        }
    }

    fn unpack(&mut self) -> Result<(), Fault> {
        self.plain.drain(..std::mem::take(&mut self.plain_used));
        let kept = self.plain.len();
        self.plain.reserve_exact(ROOM - kept);
        let room = self.plain.capacity();
        let mut from = InBuffer::around(&self.packed[self.packed_used..]);
        let mut to = OutBuffer::around_pos(&mut self.plain, kept);
        let context = self.context.get_or_insert_with(DCtx::create);
        let unpacked = context.decompress_stream(&mut to, &mut from);
        unpacked.map_err(|code| Fault::damaged(self.offset, zstd_safe::get_error_name(code)))?;
        self.packed_used += from.pos();
        self.has_more = self.plain.len() == room || self.packed_used < self.packed.len();
        self.total += (self.plain.len() - kept) as u64;
        match self.total / MOST_COMPRESSION > self.offset + self.packed.len() as u64 {
            true => Err(Fault::damaged(
                self.offset,
                "the compressed data expands too much",
            )),
            false => Ok(()),
        }
    }

    pub fn finish(&self) -> Result<(), Fault> {
        match self.plain_used < self.plain.len() {
            true => Err(Fault::damaged(
                self.offset,
                "the last compressed record is incomplete",
            )),
            false => Ok(()),
        }
    }
}

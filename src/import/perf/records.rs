//! Splits a perf.data into its records, and unpacks the compressed ones.

use std::io::{self, Read};
use std::ops::Range;

use linux_perf_data::Endianness;
use zstd_safe::{DCtx, InBuffer, OutBuffer};

use super::cursor::Cursor;
use crate::import::fault::Fault;

const HEADER_SIZE: usize = 8;
const TRACING_DATA: u32 = 66;
const AUXTRACE: u32 = 71;
const COMPRESSED: u32 = 81;
const COMPRESSED_WITH_LENGTH: u32 = 83;
/// Neither the kernel's nor perf's kinds come near this, so other bytes are soon noticed.
const LAST_PLAUSIBLE_KIND: u32 = 255;
/// simpleperf's own records, whose `misc` is the upper half of their size.
const SIMPLEPERF_KINDS: Range<u32> = 32768..33024;
/// Copies of idle stacks shrink a few hundred times.
const MOST_COMPRESSION: u64 = 4000;

#[derive(Default)]
pub(super) struct Record {
    pub kind: u32,
    pub misc: u16,
    pub body: Vec<u8>,
    /// In the file: its own place, or that of the compressed record that it ends in.
    pub offset: u64,
}

pub(super) struct Records<R> {
    stream: R,
    pub order: Endianness,
    /// The bytes still to be read.
    left: Range<u64>,
    unpacker: Unpacker,
}

impl<R: Read> Records<R> {
    /// `stream` stands at the start of `bytes`.
    pub fn new(stream: R, bytes: Range<u64>, order: Endianness) -> Self {
        Self {
            stream,
            order,
            left: bytes,
            unpacker: Unpacker::default(),
        }
    }

    /// Fills `record`, whose memory is used again. `false` at the end.
    pub fn next(&mut self, record: &mut Record) -> Result<bool, Fault> {
        loop {
            if self.unpacker.next(record, self.order)? {
                return Ok(true);
            } else if self.left.is_empty() {
                return self.unpacker.finish().map(|()| false);
            }
            self.read(record)?;
            let mut body = Cursor::new(&record.body, self.order);
            let packed = match record.kind {
                COMPRESSED => Some(body),
                COMPRESSED_WITH_LENGTH => body.u64().and_then(|length| body.take(length)),
                _ => return Ok(true),
            };
            self.unpacker.feed(
                packed.ok_or_else(|| misfit(record.offset))?.rest,
                record.offset,
            );
        }
    }

    fn read(&mut self, record: &mut Record) -> Result<(), Fault> {
        record.offset = self.left.start;
        let mut header = [0; HEADER_SIZE];
        self.fill(&mut header)?;
        let size = record.start(&header, self.order)?;
        record.body.resize(size, 0);
        self.fill(&mut record.body)?;
        let mut body = Cursor::new(&record.body, self.order);
        let beyond = match record.kind {
            TRACING_DATA => body.u32().map(u64::from),
            AUXTRACE => body.u64(),
            kind if SIMPLEPERF_KINDS.contains(&kind) => Some(u64::from(record.misc) << 16),
            _ => return Ok(()),
        };
        let beyond = beyond.ok_or_else(|| misfit(record.offset))?;
        self.advance(beyond)?;
        let skipped = io::copy(&mut (&mut self.stream).take(beyond), &mut io::sink());
        skipped
            .map(drop)
            .map_err(|it| Fault::reading(record.offset, &it))
    }

    fn fill(&mut self, bytes: &mut [u8]) -> Result<(), Fault> {
        self.advance(bytes.len() as u64)?;
        (self.stream.read_exact(bytes)).map_err(|error| Fault::reading(self.left.start, &error))
    }

    fn advance(&mut self, length: u64) -> Result<(), Fault> {
        let next = self.left.start.saturating_add(length);
        if next > self.left.end {
            return Err(Fault::cut(self.left.end));
        }
        self.left.start = next;
        Ok(())
    }
}

impl Record {
    /// Takes the header's fields, and gives the size of the body.
    fn start(&mut self, header: &[u8], order: Endianness) -> Result<usize, Fault> {
        let mut fields = Cursor::new(header, order);
        (self.kind, self.misc) = fields.u32().zip(fields.u16()).unwrap_or_default();
        if !(1..=LAST_PLAUSIBLE_KIND).contains(&self.kind) && !SIMPLEPERF_KINDS.contains(&self.kind)
        {
            return Err(Fault::damaged(self.offset, "no record starts there"));
        }
        let size = fields
            .u16()
            .and_then(|it| usize::from(it).checked_sub(HEADER_SIZE));
        size.ok_or_else(|| misfit(self.offset))
    }
}

pub(super) fn overrun(offset: u64) -> Fault {
    Fault::damaged(offset, "a record's parts do not fit in it")
}

fn misfit(offset: u64) -> Fault {
    Fault::damaged(offset, "a record has an impossible size")
}

/// The compressed records of a file are pieces of one zstd stream, cut anywhere.
#[derive(Default)]
struct Unpacker {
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
    /// Twice the largest record.
    const ROOM: usize = 128 << 10;

    fn feed(&mut self, packed: &[u8], offset: u64) {
        packed.clone_into(&mut self.packed);
        (self.packed_used, self.has_more, self.offset) = (0, true, offset);
    }

    /// `false` if it needs the next piece.
    fn next(&mut self, record: &mut Record, order: Endianness) -> Result<bool, Fault> {
        loop {
            if let Some((header, rest)) =
                self.plain[self.plain_used..].split_at_checked(HEADER_SIZE)
            {
                record.offset = self.offset;
                if let Some(body) = rest.get(..record.start(header, order)?) {
                    body.clone_into(&mut record.body);
                    self.plain_used += HEADER_SIZE + body.len();
                    return Ok(true);
                }
            }
            if !self.has_more {
                return Ok(false);
            }
            self.unpack()?;
        }
    }

    fn unpack(&mut self) -> Result<(), Fault> {
        self.plain.drain(..std::mem::take(&mut self.plain_used));
        let kept = self.plain.len();
        self.plain.resize(Self::ROOM, 0);
        let mut from = InBuffer::around(&self.packed[self.packed_used..]);
        let mut to = OutBuffer::around_pos(&mut self.plain[..], kept);
        let context = self.context.get_or_insert_with(DCtx::create);
        let unpacked = context.decompress_stream(&mut to, &mut from);
        unpacked.map_err(|code| Fault::damaged(self.offset, zstd_safe::get_error_name(code)))?;
        self.packed_used += from.pos();
        let filled = to.pos();
        self.has_more = filled == Self::ROOM || self.packed_used < self.packed.len();
        self.plain.truncate(filled);
        self.total += (self.plain.len() - kept) as u64;
        match self.total / MOST_COMPRESSION > self.offset + self.packed.len() as u64 {
            true => Err(Fault::damaged(self.offset, "it unpacks without end")),
            false => Ok(()),
        }
    }

    fn finish(&self) -> Result<(), Fault> {
        match self.plain_used < self.plain.len() {
            true => Err(Fault::damaged(
                self.offset,
                "the last compressed record is not whole",
            )),
            false => Ok(()),
        }
    }
}

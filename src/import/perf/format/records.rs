//! Splits a perf.data into its records. They share the pieces in which it is read.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::compressed::Unpacker;
use super::cursor::Cursor;
use super::pieces::Pieces;
use crate::base::target::ByteOrder;
use crate::import::fault::Fault;

pub(crate) mod kind {
    pub const MMAP: u32 = 1;
    pub const LOST: u32 = 2;
    pub const COMM: u32 = 3;
    pub const EXIT: u32 = 4;
    pub const THROTTLE: u32 = 5;
    pub const UNTHROTTLE: u32 = 6;
    pub const FORK: u32 = 7;
    pub const SAMPLE: u32 = 9;
    pub const MMAP2: u32 = 10;
    pub const LOST_SAMPLES: u32 = 13;
    pub const SWITCH: u32 = 14;
    pub const SWITCH_CPU_WIDE: u32 = 15;
    pub const CALLCHAIN_DEFERRED: u32 = 22;
    /// The kinds before it are the kernel's.
    pub const FIRST_OF_THE_TOOLS: u32 = 64;
    pub const ATTRIBUTE: u32 = 64;
    pub const TRACING_DATA: u32 = 66;
    pub const BUILD_ID: u32 = 67;
    pub const END_OF_ROUND: u32 = 68;
    pub const AUXTRACE_INFO: u32 = 70;
    pub const AUXTRACE: u32 = 71;
    /// The threads that perf was told to sample.
    pub const THREAD_MAP: u32 = 73;
    pub const FEATURE: u32 = 80;
    pub const COMPRESSED: u32 = 81;
    pub const COMPRESSED_WITH_LENGTH: u32 = 83;
    /// The ids that simpleperf got late, as when a processor woke up.
    pub const LATE_IDS: u32 = 32774;
}

pub(super) const HEADER_SIZE: usize = 8;
/// Neither the kernel's nor perf's kinds come near this, so other bytes are soon noticed.
const LAST_PLAUSIBLE_KIND: u32 = 255;
/// simpleperf's own records, whose `misc` is the upper half of their size.
const SIMPLEPERF_KINDS: Range<u32> = 32768..33024;

pub(crate) struct Record {
    pub kind: u32,
    pub misc: u16,
    /// In the file: its own place, or that of the compressed record that it ends in.
    pub offset: u64,
    order: ByteOrder,
    piece: Arc<Vec<u8>>,
    body: Range<u32>,
}

/// Whose code a record is about.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Mode {
    Kernel,
    User,
    /// A hypervisor's or a guest's.
    #[default]
    Other,
}

/// The eight bytes with which a record starts.
pub(super) struct RecordHeader {
    kind: u32,
    misc: u16,
    pub body_size: usize,
    offset: u64,
    order: ByteOrder,
}

pub(crate) struct Records<'s> {
    pieces: Pieces<'s>,
    order: ByteOrder,
    /// The bytes of the file that are still to be split. The first are `unread`, in `piece`.
    left: Range<u64>,
    piece: Arc<Vec<u8>>,
    unread: Range<usize>,
    unpacker: Unpacker,
}

impl Record {
    pub fn body(&self) -> Cursor<'_> {
        let body = self.body.start as usize..self.body.end as usize;
        Cursor::new(&self.piece[body], self.order)
    }

    /// The memory that it takes.
    pub fn size(&self) -> usize {
        size_of::<Self>() + self.body.len()
    }

    pub fn mode(&self) -> Mode {
        match self.misc & 7 {
            1 => Mode::Kernel,
            2 => Mode::User,
            _ => Mode::Other,
        }
    }

    /// The fault of a record that could not be read.
    pub fn overrun(&self) -> Fault {
        Fault::damaged(self.offset, "a record's parts do not fit in it")
    }
}

impl RecordHeader {
    /// `offset` is where the record is in the file.
    pub fn read(mut bytes: Cursor<'_>, offset: u64) -> Result<Self, Fault> {
        let (kind, misc) = bytes.u32().zip(bytes.u16()).unwrap_or_default();
        if !(1..=LAST_PLAUSIBLE_KIND).contains(&kind) && !SIMPLEPERF_KINDS.contains(&kind) {
            return Err(Fault::damaged(offset, "no record starts there"));
        }
        let body_size = (bytes.u16()).and_then(|it| usize::from(it).checked_sub(HEADER_SIZE));
        Ok(Self {
            kind,
            misc,
            body_size: body_size.ok_or_else(|| misfit(offset))?,
            offset,
            order: bytes.order,
        })
    }

    /// `piece` holds the whole body, from `start` on.
    pub fn with_body(self, piece: Arc<Vec<u8>>, start: usize) -> Record {
        Record {
            kind: self.kind,
            misc: self.misc,
            offset: self.offset,
            order: self.order,
            piece,
            body: start as u32..(start + self.body_size) as u32,
        }
    }
}

impl<'s> Records<'s> {
    /// Those at `place` in `file`, which can also be read at `path`.
    pub fn new(file: &'s [u8], place: Range<u64>, path: Option<&Path>, order: ByteOrder) -> Self {
        Self {
            pieces: Pieces::new(file, place.clone(), path),
            order,
            left: place,
            piece: Arc::default(),
            unread: 0..0,
            unpacker: Unpacker::default(),
        }
    }

    /// `None` at the end. A compressed record gives way to those that it holds.
    fn unpacked(&mut self) -> Result<Option<Record>, Fault> {
        loop {
            if let Some(record) = self.unpacker.next(self.order)? {
                return Ok(Some(record));
            } else if self.left.is_empty() {
                return self.unpacker.finish().map(|()| None);
            }
            let record = self.read()?;
            let mut body = record.body();
            let packed = match record.kind {
                kind::COMPRESSED => Some(body),
                kind::COMPRESSED_WITH_LENGTH => body.u64().and_then(|length| body.take(length)),
                _ => return Ok(Some(record)),
            };
            let packed = packed.ok_or_else(|| misfit(record.offset))?;
            self.unpacker.feed(packed.rest, record.offset);
        }
    }

    fn read(&mut self) -> Result<Record, Fault> {
        let offset = self.left.start;
        let start = self.take(HEADER_SIZE)?;
        let header = RecordHeader::read(Cursor::new(&self.piece[start..], self.order), offset)?;
        let start = self.take(header.body_size)?;
        let record = header.with_body(Arc::clone(&self.piece), start);
        let mut body = record.body();
        let beyond = match record.kind {
            // perf puts the formats of tracepoints after this record, and an old simpleperf inside it.
            kind::TRACING_DATA if body.rest.len() <= 8 => body.u32().map(u64::from),
            kind::AUXTRACE => body.u64(),
            kind if SIMPLEPERF_KINDS.contains(&kind) => Some(u64::from(record.misc) << 16),
            _ => return Ok(record),
        };
        self.skip(beyond.ok_or_else(|| misfit(offset))?)?;
        Ok(record)
    }

    /// Passes the next bytes, and says where in the piece they start.
    fn take(&mut self, length: usize) -> Result<usize, Fault> {
        if self.unread.len() < length {
            self.next_piece(length as u64)?;
        }
        self.left.start += length as u64;
        self.unread.start += length;
        Ok(self.unread.start - length)
    }

    fn skip(&mut self, mut length: u64) -> Result<(), Fault> {
        while length > self.unread.len() as u64 {
            length -= self.unread.len() as u64;
            self.take(self.unread.len())?;
            self.next_piece(length)?;
        }
        self.take(length as usize).map(drop)
    }

    /// The new piece starts with what is unread of the last. The file must have `needed` more bytes.
    fn next_piece(&mut self, needed: u64) -> Result<(), Fault> {
        if self.left.end - self.left.start < needed {
            return Err(Fault::cut(self.left.end));
        }
        let next = self.pieces.next(&self.piece[self.unread.clone()]);
        let (piece, start) = next.map_err(|it| Fault::reading(self.left.start, &it))?;
        (self.unread, self.piece) = (start..piece.len(), piece);
        Ok(())
    }
}

/// A fault is the last item.
impl Iterator for Records<'_> {
    type Item = Result<Record, Fault>;

    fn next(&mut self) -> Option<Self::Item> {
        let next = self.unpacked().transpose();
        if let Some(Err(_)) = next {
            (self.left.start, self.unpacker) = (self.left.end, Unpacker::default());
        }
        next
    }
}

fn misfit(offset: u64) -> Fault {
    Fault::damaged(offset, "a record has an impossible size")
}

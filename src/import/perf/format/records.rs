//! Splits a perf.data into its records, which borrow its bytes.

use std::borrow::Cow;
use std::ops::Range;

use super::compressed::Unpacker;
use super::cursor::Cursor;
use crate::base::input::Input;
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
/// A mapped file is passed through in steps of this size.
const STEP: usize = 2 << 20;
/// A record that is sorted late brings its page back, so each step gives back this much again.
const REACH: usize = 64 << 20;

pub(crate) struct Record<'f> {
    pub kind: u32,
    pub misc: u16,
    /// In the file: its own place, or that of the compressed record that it ends in.
    pub offset: u64,
    order: ByteOrder,
    body: Cow<'f, [u8]>,
}

/// Whose code a record is about.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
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

pub(crate) struct Records<'f> {
    /// The bytes that are still to be split, and where in the file they start.
    left: Cursor<'f>,
    offset: usize,
    /// The file, unless it had to be unpacked, and where the next step through it starts.
    stored: Option<&'f Input>,
    next_step: usize,
    unpacker: Unpacker,
}

impl Record<'_> {
    pub fn body(&self) -> Cursor<'_> {
        Cursor::new(&self.body, self.order)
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

    pub fn with_body(self, body: Cow<'_, [u8]>) -> Record<'_> {
        Record {
            kind: self.kind,
            misc: self.misc,
            offset: self.offset,
            order: self.order,
            body,
        }
    }
}

impl<'f> Records<'f> {
    /// Those at `place` in `file`. `stored` has the same bytes.
    pub fn new(file: Cursor<'f>, place: Range<u64>, stored: Option<&'f Input>) -> Self {
        let offset = place.start as usize;
        let rest = file
            .rest
            .get(offset..place.end as usize)
            .unwrap_or_default();
        Self {
            left: Cursor { rest, ..file },
            offset,
            stored,
            next_step: 0,
            unpacker: Unpacker::default(),
        }
    }

    /// `None` at the end. A compressed record gives way to those that it holds.
    fn unpacked(&mut self) -> Result<Option<Record<'f>>, Fault> {
        loop {
            if let Some(record) = self.unpacker.next(self.left.order)? {
                return Ok(Some(record));
            } else if self.left.rest.is_empty() {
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

    fn read(&mut self) -> Result<Record<'f>, Fault> {
        self.move_on();
        let offset = self.offset as u64;
        let header = RecordHeader::read(self.take(HEADER_SIZE as u64)?, offset)?;
        let body = self.take(header.body_size as u64)?;
        let record = header.with_body(body.rest.into());
        let mut body = record.body();
        let beyond = match record.kind {
            // perf puts the formats of tracepoints after this record, and an old simpleperf inside it.
            kind::TRACING_DATA if body.rest.len() <= 8 => body.u32().map(u64::from),
            kind::AUXTRACE => body.u64(),
            kind if SIMPLEPERF_KINDS.contains(&kind) => Some(u64::from(record.misc) << 16),
            _ => return Ok(record),
        };
        self.take(beyond.ok_or_else(|| misfit(offset))?)?;
        Ok(record)
    }

    fn take(&mut self, length: u64) -> Result<Cursor<'f>, Fault> {
        let end = self.offset + self.left.rest.len();
        let taken = self
            .left
            .take(length)
            .ok_or_else(|| Fault::cut(end as u64))?;
        self.offset += taken.rest.len();
        Ok(taken)
    }

    /// Otherwise each page that was touched would count as memory until the end.
    fn move_on(&mut self) {
        if let Some(stored) = self.stored.filter(|_| self.offset >= self.next_step) {
            let start = self.offset / STEP * STEP;
            let done = start.saturating_sub(STEP);
            self.next_step = start + STEP;
            stored.move_on(done.saturating_sub(REACH)..done, start..self.next_step);
        }
    }
}

/// A fault is the last item.
impl<'f> Iterator for Records<'f> {
    type Item = Result<Record<'f>, Fault>;

    fn next(&mut self) -> Option<Self::Item> {
        let next = self.unpacked().transpose();
        if let Some(Err(_)) = next {
            (self.left.rest, self.unpacker) = (&[], Unpacker::default());
        }
        next
    }
}

fn misfit(offset: u64) -> Fault {
    Fault::damaged(offset, "a record has an impossible size")
}

//! How an event was asked for, which decides what its records hold, and where.

use super::cursor::Cursor;
use crate::base::target::ByteOrder;

/// The parts that a sample can have, as bits of its event's `sample_type`.
pub(crate) mod field {
    pub const IP: u64 = 1 << 0;
    pub const TID: u64 = 1 << 1;
    pub const TIME: u64 = 1 << 2;
    pub const ADDR: u64 = 1 << 3;
    pub const READ: u64 = 1 << 4;
    pub const CALLCHAIN: u64 = 1 << 5;
    pub const ID: u64 = 1 << 6;
    pub const CPU: u64 = 1 << 7;
    pub const PERIOD: u64 = 1 << 8;
    pub const STREAM_ID: u64 = 1 << 9;
    pub const RAW: u64 = 1 << 10;
    pub const BRANCH_STACK: u64 = 1 << 11;
    pub const REGS_USER: u64 = 1 << 12;
    pub const STACK_USER: u64 = 1 << 13;
    pub const IDENTIFIER: u64 = 1 << 16;
}

/// The bits of an event's flags.
pub(crate) mod flag {
    pub const INHERIT: u64 = 1 << 1;
    pub const EXCLUDE_USER: u64 = 1 << 4;
    pub const EXCLUDE_KERNEL: u64 = 1 << 5;
    pub const EXCLUDE_HV: u64 = 1 << 6;
    pub const FREQ: u64 = 1 << 10;
    pub const SAMPLE_ID_ALL: u64 = 1 << 18;
    pub const EXCLUDE_CALLCHAIN_USER: u64 = 1 << 22;
    pub const CONTEXT_SWITCH: u64 = 1 << 26;
}

/// The bits of an event's `branch_sample_type`.
pub(crate) mod branch {
    pub const CALL_STACK: u64 = 1 << 11;
    pub const HW_INDEX: u64 = 1 << 17;
    pub const COUNTERS: u64 = 1 << 19;
}

/// The words with which a sample starts, as far as it has them.
const SAMPLE_WORDS: [u64; 9] = {
    use field::*;
    [IDENTIFIER, IP, TID, TIME, ADDR, ID, STREAM_ID, CPU, PERIOD]
};
/// Those with which any other record of the kernel's ends, from the last one back.
const CLOSING_WORDS: [u64; 6] = {
    use field::*;
    [IDENTIFIER, CPU, STREAM_ID, ID, TIME, TID]
};

/// An attribute's type and config, by which the kernel knows an event.
pub(crate) type EventCode = (u32, u64);

#[derive(Clone)]
pub(crate) struct Attribute {
    pub code: EventCode,
    /// The events between two samples. With [`flag::FREQ`], the samples in a second.
    pub interval: u64,
    fields: u64,
    pub read_format: u64,
    pub flags: u64,
    pub branches: u64,
    /// A bit for each of the program's registers that a sample holds.
    pub registers: u64,
    /// The most frames in a chain, or 0 for the kernel's own limit.
    pub max_stack: u16,
    pub in_sample: WordPlaces,
    pub from_end: WordPlaces,
}

/// How many words come before each of those that a record has.
#[derive(Clone, Copy)]
pub(crate) struct WordPlaces {
    pub id: Option<u8>,
    pub ip: Option<u8>,
    pub thread: Option<u8>,
    pub time: Option<u8>,
    pub cpu: Option<u8>,
    pub period: Option<u8>,
    pub count: u8,
}

impl Attribute {
    /// `None` if it is shorter than the first version. The later ones have added to its end.
    pub fn read(mut bytes: Cursor<'_>) -> Option<Self> {
        let whole = bytes;
        let (kind, _size) = (bytes.u32()?, bytes.u32()?);
        let (config, interval, fields) = (bytes.u64()?, bytes.u64()?, bytes.u64()?);
        let read_format = bytes.u64()?;
        let flags = match bytes.order {
            ByteOrder::Little => bytes.u64()?,
            // There a compiler lays out bit fields from the highest bit down.
            ByteOrder::Big => bytes.u64()?.reverse_bits(),
        };
        bytes.take_words(2)?;
        let word = |at| whole.after(at).and_then(|mut it| it.u64()).unwrap_or(0);
        let closing = match flags & flag::SAMPLE_ID_ALL {
            0 => 0,
            _ => fields,
        };
        Some(Self {
            code: (kind, config),
            interval,
            fields,
            read_format,
            flags,
            branches: word(72),
            registers: word(80),
            max_stack: whole.after(108).and_then(|mut it| it.u16()).unwrap_or(0),
            in_sample: WordPlaces::new(&SAMPLE_WORDS, fields),
            from_end: WordPlaces::new(&CLOSING_WORDS, closing),
        })
    }

    pub fn has(&self, flag: u64) -> bool {
        self.flags & flag != 0
    }

    /// Whether its samples have any of these fields.
    pub fn carries(&self, fields: u64) -> bool {
        self.fields & fields != 0
    }
}

impl WordPlaces {
    fn new(order: &[u64], fields: u64) -> Self {
        let present = order.iter().filter(|&it| it & fields != 0);
        let place = |wanted: u64| Some(present.clone().position(|it| it & wanted != 0)? as u8);
        Self {
            id: place(field::IDENTIFIER | field::ID),
            ip: place(field::IP),
            thread: place(field::TID),
            time: place(field::TIME),
            cpu: place(field::CPU),
            period: place(field::PERIOD),
            count: present.clone().count() as u8,
        }
    }
}

//! Checked reading of perf's numbers and strings.

use linux_perf_data::Endianness;
use linux_perf_data::linux_perf_event_reader::RawData;

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    pub rest: &'a [u8],
    pub order: Endianness,
}

impl<'a> Cursor<'a> {
    pub fn new(rest: &'a [u8], order: Endianness) -> Self {
        Self { rest, order }
    }

    pub fn take(&mut self, length: u64) -> Option<Self> {
        let rest = self.rest.split_off(..usize::try_from(length).ok()?)?;
        Some(Self { rest, ..*self })
    }

    pub fn after(mut self, length: u64) -> Option<Self> {
        self.take(length).map(|_| self)
    }

    pub fn u16(&mut self) -> Option<u16> {
        self.little_endian().map(u16::from_le_bytes)
    }

    pub fn u32(&mut self) -> Option<u32> {
        self.little_endian().map(u32::from_le_bytes)
    }

    pub fn u64(&mut self) -> Option<u64> {
        self.little_endian().map(u64::from_le_bytes)
    }

    /// What follows a length of 32 bits.
    pub fn counted(&mut self) -> Option<Self> {
        let length = self.u32()?;
        self.take(length.into())
    }

    /// Up to the first NUL.
    pub fn text(self) -> String {
        let text = self.rest.split(|&byte| byte == 0).next();
        String::from_utf8_lossy(text.unwrap_or_default()).into_owned()
    }

    fn little_endian<const N: usize>(&mut self) -> Option<[u8; N]> {
        let mut bytes = *self.take(N as u64)?.rest.first_chunk()?;
        if self.order == Endianness::BigEndian {
            bytes.reverse();
        }
        Some(bytes)
    }
}

/// A string that `linux-perf-data` has cut out of a record.
pub(super) fn text(bytes: RawData<'_>) -> String {
    String::from_utf8_lossy(&bytes.as_slice()).into_owned()
}

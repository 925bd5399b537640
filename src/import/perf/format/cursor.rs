//! Checked reading of perf's numbers and strings.

use crate::base::target::ByteOrder;

#[derive(Clone, Copy)]
pub(crate) struct Cursor<'a> {
    pub rest: &'a [u8],
    pub order: ByteOrder,
}

impl<'a> Cursor<'a> {
    pub fn new(rest: &'a [u8], order: ByteOrder) -> Self {
        Self { rest, order }
    }

    pub fn take(&mut self, length: u64) -> Option<Self> {
        let rest = self.rest.split_off(..usize::try_from(length).ok()?)?;
        Some(Self { rest, ..*self })
    }

    pub fn take_words(&mut self, count: u64) -> Option<Self> {
        self.take(count.checked_mul(8)?)
    }

    pub fn after(mut self, length: u64) -> Option<Self> {
        self.take(length).map(|_| self)
    }

    pub fn u16(&mut self) -> Option<u16> {
        self.number(u16::from_le_bytes, u16::from_be_bytes)
    }

    pub fn u32(&mut self) -> Option<u32> {
        self.number(u32::from_le_bytes, u32::from_be_bytes)
    }

    pub fn i32(&mut self) -> Option<i32> {
        self.u32().map(u32::cast_signed)
    }

    pub fn u64(&mut self) -> Option<u64> {
        self.number(u64::from_le_bytes, u64::from_be_bytes)
    }

    /// All that is left, as numbers of 64 bits.
    pub fn words(mut self) -> impl Iterator<Item = u64> + Clone {
        std::iter::from_fn(move || self.u64())
    }

    /// What follows a length of 32 bits.
    pub fn counted(&mut self) -> Option<Self> {
        let length = self.u32()?;
        self.take(length.into())
    }

    /// What comes before the next NUL, which is passed too.
    pub fn terminated(&mut self) -> Option<&'a [u8]> {
        let bytes = self.take(memchr::memchr(0, self.rest)? as u64)?.rest;
        self.take(1).and(Some(bytes))
    }

    /// Up to the first NUL, or else all.
    pub fn text(mut self) -> String {
        String::from_utf8_lossy(self.terminated().unwrap_or(self.rest)).into_owned()
    }

    fn number<T, const N: usize>(
        &mut self,
        little: impl Fn([u8; N]) -> T,
        big: impl Fn([u8; N]) -> T,
    ) -> Option<T> {
        let (&bytes, rest) = self.rest.split_first_chunk()?;
        self.rest = rest;
        Some(match self.order {
            ByteOrder::Little => little(bytes),
            ByteOrder::Big => big(bytes),
        })
    }
}

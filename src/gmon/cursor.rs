//! The one place that checks a profile's bounds.

use std::cell::OnceCell;

use super::fault::Fault;
use crate::base::input::padding_length;
use crate::base::target::{ByteOrder, Target, WordSize};

/// Reads a target's integers from the front of a profile's bytes.
#[derive(Clone)]
pub(super) struct Cursor<'a> {
    rest: &'a [u8],
    length: usize,
    /// Found on demand, since a look at a header must not cost a pass over megabytes of zeros.
    padding: OnceCell<usize>,
    part: &'static str,
    pub(super) target: Target,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(bytes: &'a [u8], target: Target) -> Self {
        Self {
            rest: bytes,
            length: bytes.len(),
            padding: OnceCell::new(),
            part: "the header",
            target,
        }
    }

    pub(super) fn offset(&self) -> usize {
        self.length - self.rest.len()
    }

    pub(super) fn rest(&self) -> &'a [u8] {
        self.rest
    }

    /// Starts a part of `words` addresses and `bytes` more bytes, and checks that it is all there.
    pub(super) fn begin(
        &mut self,
        part: &'static str,
        words: u64,
        bytes: u64,
    ) -> Result<(), Fault> {
        self.part = part;
        let size = words.saturating_mul(self.target.word.bytes() as u64);
        match size.saturating_add(bytes) {
            size if size > self.rest.len() as u64 => Err(self.cut(size)),
            _ => Ok(()),
        }
    }

    fn cut(&self, wanted: u64) -> Fault {
        Fault::Cut {
            part: self.part,
            length: self.length,
            missing: wanted - self.rest.len() as u64,
        }
    }

    /// Takes `size` bytes, or as many as there are.
    pub(super) fn up_to(&mut self, size: usize) -> &'a [u8] {
        let (taken, rest) = self.rest.split_at(size.min(self.rest.len()));
        self.rest = rest;
        taken
    }

    pub(super) fn array<const N: usize>(&mut self) -> Result<[u8; N], Fault> {
        let (taken, rest) = (self.rest.split_first_chunk()).ok_or_else(|| self.cut(N as u64))?;
        self.rest = rest;
        Ok(*taken)
    }

    pub(super) fn u32(&mut self) -> Result<u32, Fault> {
        Ok(match self.target.order {
            ByteOrder::Little => u32::from_le_bytes(self.array()?),
            ByteOrder::Big => u32::from_be_bytes(self.array()?),
        })
    }

    /// An integer the size of an address. It is never sign-extended.
    pub(super) fn word(&mut self) -> Result<u64, Fault> {
        Ok(match (self.target.word, self.target.order) {
            (WordSize::Bits32, _) => self.u32()?.into(),
            (WordSize::Bits64, ByteOrder::Little) => u64::from_le_bytes(self.array()?),
            (WordSize::Bits64, ByteOrder::Big) => u64::from_be_bytes(self.array()?),
        })
    }

    /// Whether all that is left is padding, or nothing.
    pub(super) fn is_at_padding(&self) -> bool {
        self.rest.len() <= *self.padding.get_or_init(|| padding_length(self.rest))
    }

    /// Skips a string and its NUL.
    pub(super) fn skip_string(&mut self) -> Result<(), Fault> {
        self.up_to(memchr::memchr(0, self.rest).unwrap_or(usize::MAX));
        self.array::<1>().map(drop)
    }
}

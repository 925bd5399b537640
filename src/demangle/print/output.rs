//! The text of one name, with the two marks that GNU's output buffer leaves on it.

use std::io::Write;

/// GNU hands over its text in blocks of at most this size, and cannot take back a comma that is
/// in an earlier block. That shows in lists that end with two empty packs.
const GNU_BLOCK_SIZE: usize = 255;
const COMMA: &str = ", ";

pub(super) struct Output<'a> {
    bytes: &'a mut Vec<u8>,
    start: usize,
    /// Where GNU's block began when the latest comma was written.
    block_start: usize,
    /// Where a comma was last taken back. GNU still sees its space there, and so writes
    /// `A<B<int>>` and not `A<B<int> >` if the last argument is an empty pack.
    phantom_space: Option<usize>,
}

impl<'a> Output<'a> {
    pub(super) fn new(bytes: &'a mut Vec<u8>) -> Self {
        Self {
            start: bytes.len(),
            bytes,
            block_start: 0,
            phantom_space: None,
        }
    }

    pub(super) fn len(&self) -> usize {
        self.bytes.len() - self.start
    }

    /// The byte that decides whether a space comes next.
    pub(super) fn last(&self) -> Option<u8> {
        if self.phantom_space == Some(self.len()) {
            return Some(b' ');
        }
        self.bytes[self.start..].last().copied()
    }

    pub(super) fn byte(&mut self, byte: u8) {
        self.bytes.push(byte);
    }

    pub(super) fn bytes(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    pub(super) fn text(&mut self, text: &str) {
        self.bytes(text.as_bytes());
    }

    pub(super) fn numbered(&mut self, before: &str, number: impl std::fmt::Display, after: &str) {
        // Writing to a `Vec` cannot fail.
        _ = write!(self.bytes, "{before}{number}{after}");
    }

    pub(super) fn comma(&mut self) {
        while self.len() - self.block_start > GNU_BLOCK_SIZE {
            self.block_start += GNU_BLOCK_SIZE;
        }
        if self.len() - self.block_start + COMMA.len() > GNU_BLOCK_SIZE {
            self.block_start = self.len();
        }
        self.text(COMMA);
    }

    /// Takes back the commas after the first `needed` bytes.
    pub(super) fn retract_commas(&mut self, needed: usize) {
        let end = needed.max(self.block_start);
        if end < self.len() {
            self.bytes.truncate(self.start + end);
            self.phantom_space = Some(end);
        }
    }
}

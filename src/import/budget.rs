//! How much memory a file may ask for. A few kilobytes of gzip can describe millions of frames, so
//! the limit grows with the size of the file as it is stored.

use super::fault::Fault;

/// What a frame or an entry of a table costs, from reading it to showing it.
pub(super) const ENTRY: u64 = 256;

const FOR_ANY_FILE: u64 = 256 << 20;
const FOR_EACH_BYTE: u64 = 1 << 10;
/// An unpacked byte is at most one entry, and an export is packed less than 256 to 1.
const FOR_EACH_BYTE_OF_OURS: u64 = 256 * ENTRY;

pub(super) struct Budget {
    file_size: u64,
    for_each_byte: u64,
    spent: u64,
}

impl Budget {
    pub fn of(stored: &[u8]) -> Self {
        Self {
            file_size: stored.len() as u64,
            for_each_byte: FOR_EACH_BYTE,
            spent: 0,
        }
    }

    /// Makes room for whatever rgprof can write into a file of this size.
    pub fn raise_for_our_own(&mut self) {
        self.for_each_byte = FOR_EACH_BYTE_OF_OURS;
    }

    /// Counts `count` things that are kept, of `each` bytes.
    pub fn spend(&mut self, count: usize, each: u64) -> Result<(), Fault> {
        self.spent = (self.spent).saturating_add(each.saturating_mul(count as u64));
        self.admit(self.spent)
    }

    /// Fails if so many bytes would pass the limit by themselves.
    pub fn admit(&self, bytes: u64) -> Result<(), Fault> {
        let limit =
            (self.file_size.saturating_mul(self.for_each_byte)).saturating_add(FOR_ANY_FILE);
        if bytes <= limit {
            return Ok(());
        }
        let cause = format!(
            "has frames and names that need more than the limit of {} MiB of memory for a file \
             of its size",
            limit >> 20
        );
        let cure = "if the file is not damaged, unpack it with gunzip, because the limit grows \
             with the file's size";
        Err(Fault::Unusable(cause, cure))
    }
}

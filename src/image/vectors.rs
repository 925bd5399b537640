//! A Cortex-M's table of the handlers of its exceptions.

use super::Image;
use super::arch::Family;

pub(crate) const RESET: usize = 1;
/// The entries that every core has. Those of the chip's interrupts follow.
const SYSTEM_VECTORS: usize = 16;
const MOST_VECTORS: u64 = 512;
/// Vendors keep checksums and the like in these entries.
const RESERVED: [usize; 5] = [7, 8, 9, 10, 13];

impl Image {
    /// By the number of the exception: where its handler starts. Empty for any other machine.
    pub(crate) fn vectors(&self) -> Vec<Option<u64>> {
        self.vector_table().map(|it| it.1).unwrap_or_default()
    }

    /// The top of the main stack, which is the table's first word.
    pub(crate) fn initial_stack_pointer(&self) -> Option<u64> {
        let (start, _) = self.vector_table()?;
        Some(self.target().order.number(self.bytes_at(start..start + 4)))
    }

    /// Its address and its entries. It begins a section, or has a symbol that says what it is.
    pub(crate) fn vector_table(&self) -> Option<(u64, Vec<Option<u64>>)> {
        (self.arch().family() == Family::Arm).then_some(())?;
        let sections = self.sections().iter().filter(|it| it.is_loaded);
        let is_named =
            |name: &[u8]| memchr::memmem::find(&name.to_ascii_lowercase(), b"vector").is_some();
        let named = self.symbols().filter(|it| is_named(it.name()));
        let mut starts = (sections.map(|it| it.addresses.start)).chain(named.map(|it| it.address));
        starts.find_map(|start| Some((start, self.vectors_at(start)?)))
    }

    /// `None` unless there is a stack pointer at `start`, and pointers to Thumb code after it.
    fn vectors_at(&self, start: u64) -> Option<Vec<Option<u64>>> {
        let bytes = self.bytes_at(start..start.saturating_add(4 * MOST_VECTORS));
        let words = bytes
            .chunks_exact(4)
            .map(|it| self.target().order.number(it));
        let entries = words.enumerate().map_while(|(number, word)| match word {
            _ if number == 0 => word.is_multiple_of(4).then_some(None),
            _ if word & 1 == 1 && self.is_code_at(word - 1) => Some(Some(word - 1)),
            _ => (word == 0 || RESERVED.contains(&number)).then_some(None),
        });
        let entries: Vec<_> = entries.collect();
        (entries.len() >= SYSTEM_VECTORS && entries[RESET].is_some()).then_some(entries)
    }
}

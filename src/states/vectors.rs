//! A Cortex-M's table of the handlers of its exceptions.

use super::Cause;
use crate::image::Image;
use crate::image::arch::Family;
use crate::modules::{Address, ModuleId};

pub(super) const PEND_SV: u16 = 14;
const RESET: usize = 1;
/// The entries that every core has. Those of the chip's interrupts follow.
const SYSTEM_VECTORS: usize = 16;
const MOST_VECTORS: u64 = 512;
/// Vendors keep checksums and the like in these entries.
const RESERVED: [usize; 5] = [7, 8, 9, 10, 13];

/// By the number of the exception: where its handler starts. Empty for any other machine.
#[derive(Default)]
pub(super) struct Vectors(Vec<Option<u64>>);

pub(crate) fn cause_of_number(number: u16) -> Cause {
    match number {
        0 | 1 => Cause::Thread,
        // The faults, `SVCall` and the debug monitor.
        3..=13 => Cause::Synchronous,
        _ => Cause::Interrupt(Some(number)),
    }
}

impl Vectors {
    /// The table begins a section, or has a symbol that says what it is.
    pub fn of(image: &Image) -> Self {
        if image.arch().family() != Family::Arm {
            return Self::default();
        }
        let sections = image.sections().iter().filter(|it| it.is_loaded);
        let is_named =
            |name: &[u8]| memchr::memmem::find(&name.to_ascii_lowercase(), b"vector").is_some();
        let named = image.symbols().filter(|it| is_named(it.name()));
        let mut starts = (sections.map(|it| it.addresses.start)).chain(named.map(|it| it.address));
        (starts.find_map(|start| Self::at(image, start))).unwrap_or_default()
    }

    /// `None` unless there is a stack pointer at `start`, and pointers to Thumb code after it.
    fn at(image: &Image, start: u64) -> Option<Self> {
        let bytes = image.bytes_at(start..start.saturating_add(4 * MOST_VECTORS));
        let words = bytes
            .chunks_exact(4)
            .map(|it| image.target().order.number(it));
        let entries = words.enumerate().map_while(|(number, word)| match word {
            _ if number == 0 => word.is_multiple_of(4).then_some(None),
            _ if word & 1 == 1 && image.is_code_at(word - 1) => Some(Some(word - 1)),
            _ => (word == 0 || RESERVED.contains(&number)).then_some(None),
        });
        let entries: Vec<_> = entries.collect();
        (entries.len() >= SYSTEM_VECTORS && entries[RESET].is_some()).then_some(Self(entries))
    }

    /// Why the function at `start` runs. `None` if it is no handler, or one of both kinds.
    pub fn cause_of(&self, start: u64) -> Option<Cause> {
        self.numbers_of(start)
            .map(|it| Some(cause_of_number(it)))
            .reduce(|a, b| match (a?, b?) {
                (Cause::Interrupt(_), Cause::Interrupt(_)) => Some(Cause::Interrupt(None)),
                (a, b) => (a == b).then_some(a),
            })?
    }

    /// `None` if other exceptions share it, as they do a default one that was replaced at run time.
    pub fn own_handler(&self, number: u16) -> Option<Address> {
        let offset = (*self.0.get(usize::from(number))?)?;
        (self.numbers_of(offset).count() == 1).then_some(Address {
            module: ModuleId::MAIN,
            offset,
        })
    }

    fn numbers_of(&self, start: u64) -> impl Iterator<Item = u16> {
        let numbered = (0..).zip(&self.0);
        numbered.filter_map(move |(number, &handler)| (handler == Some(start)).then_some(number))
    }
}

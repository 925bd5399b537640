//! What a Cortex-M's vector table says of why a function runs.

use super::Cause;
use crate::image::Image;
use crate::modules::{Address, ModuleId};

pub(super) const PEND_SV: u16 = 14;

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
    pub fn of(image: &Image) -> Self {
        Self(image.vectors())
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

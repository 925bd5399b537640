//! The way in for the fuzzer, whose bytes stand for an image and for all of a target's memory.

use super::{ShortStacks, Stopped, Unwinder};
use crate::base::input::Input;
use crate::image::Image;
use crate::modules::{Module, Modules};

pub(crate) fn modules_of(image: &[u8]) -> Option<Modules> {
    let image = Image::parse("image".as_ref(), Input::read(image).ok()?).ok()?;
    let mut modules = Modules::default();
    modules.add(Module::of(image));
    Some(modules)
}

/// Memory that repeats without end, and whose first words are also the registers.
struct Repeating<'a>(&'a [u8], crate::base::target::Target);

impl Stopped for Repeating<'_> {
    fn register(&mut self, number: u16) -> Option<u64> {
        let (word, order) = (self.1.word.bytes(), self.1.order);
        let bytes = self.memory((usize::from(number) + 1) as u64 * word as u64, word)?;
        Some(order.number(bytes))
    }

    fn memory(&mut self, address: u64, length: usize) -> Option<&[u8]> {
        let start = address.checked_rem(self.0.len() as u64)? as usize;
        self.0[start..].get(..length)
    }

    fn system_register(&mut self, name: &str) -> Option<u64> {
        self.register(name.len() as u16)
    }
}

/// Unwinds from each of the first words of `memory` as a program counter, and counts the entries.
pub fn unwinder(image: &[u8], memory: &[u8]) -> usize {
    let Some(modules) = modules_of(image) else {
        return 0;
    };
    let Some(image) = modules.main_image() else {
        return 0;
    };
    let target = image.target();
    let mut unwinder = Unwinder::new(image.machine(), target.order);
    let (mut short, mut entries, mut count) = (ShortStacks::default(), Vec::new(), 0);
    for pc in memory.chunks_exact(target.word.bytes()).take(8) {
        let (pc, locate) = (target.order.number(pc), |it| Some(modules.address_of(it)));
        let end = unwinder.unwind(
            pc,
            &mut Repeating(memory, target),
            &modules,
            locate,
            &mut entries,
        );
        short.count(end, &entries, 1.0);
        count += entries.len();
    }
    short.finding(&modules);
    count
}

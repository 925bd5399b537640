//! The stubs through which an ELF image calls functions that the dynamic linker binds.
//!
//! No symbol names a stub. Each one jumps through a slot, and the slot's relocation has the name.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{Image, elf};
use crate::base::ranges;

const SECTIONS: [&str; 5] = [".plt", ".plt.got", ".plt.sec", ".plt.bnd", ".iplt"];

/// What the dynamic linker puts in a slot.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Import<'a> {
    /// `definition` is its address, if the image has the function itself.
    Named {
        name: &'a [u8],
        definition: Option<u64>,
    },
    /// Whatever the indirect function's resolver at this address returns.
    Resolved(u64),
}

#[derive(Default)]
pub(crate) struct Plt<'a> {
    /// In address order.
    pub stubs: Vec<(Range<u64>, Import<'a>)>,
    pub slots: FxHashMap<u64, Import<'a>>,
}

impl<'a> Plt<'a> {
    /// Whether `address` is in a section of stubs, which is quick to tell.
    pub fn is_at(image: &Image, address: u64) -> bool {
        let number = ranges::holding(image.section_map(), address);
        let section = number.and_then(|&it| image.sections().get(it as usize));
        section.is_some_and(|it| SECTIONS.contains(&&*it.name))
    }

    pub fn of(image: &'a Image) -> Self {
        let Some(form) = &image.arch.stubs else {
            return Self::default();
        };
        // A debug file has no code or relocations, so it is only the last resort.
        let image = match image.has_section_table() {
            true => image,
            false => image.symbol_file(),
        };
        let slots = elf::imports(image, form.resolved);
        let got = (image.own_section(".got.plt").or(image.own_section(".got")))
            .map_or(0, |section| section.addresses.start);

        let mut stubs: Vec<(Range<u64>, Import<'a>)> = Vec::new();
        for section in SECTIONS.iter().filter_map(|name| image.own_section(name)) {
            let (code, first) = (image.contents(section), stubs.len());
            let mut previous_slot = None;
            let addresses = section.addresses.clone();
            for (offset, address) in (0..code.len()).zip(addresses).step_by(form.alignment) {
                let slot = (form.slot)(&code[offset..], address, got);
                // A stub that starts with an optional instruction is found again after it.
                let is_repeat = std::mem::replace(&mut previous_slot, slot) == slot;
                if let Some(&import) = slot.filter(|_| !is_repeat).and_then(|s| slots.get(&s)) {
                    if let Some((last, _)) = stubs[first..].last_mut() {
                        last.end = last.end.min(address);
                    }
                    let end = address
                        .saturating_add(form.longest)
                        .min(section.addresses.end);
                    stubs.push((address..end, import));
                }
            }
        }
        stubs.sort_by_key(|(range, _)| range.start);
        Self { stubs, slots }
    }
}

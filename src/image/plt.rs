//! The stubs through which an ELF image calls functions that the dynamic linker binds.
//!
//! No symbol names a stub. Each one jumps through a slot, and the slot's relocation has the name.

use std::ops::Range;

use object::Architecture;
use rustc_hash::FxHashMap;

use super::{Image, elf};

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

/// Finds the slot of the stub that starts with `code`, if one does.
type SlotFinder = fn(code: &[u8], address: u64, got: u64) -> Option<u64>;

impl<'a> Plt<'a> {
    pub fn of(image: &'a Image) -> Self {
        let (find_slot, alignment, longest): (SlotFinder, usize, u64) = match image.machine {
            Architecture::X86_64 | Architecture::X86_64_X32 => (x86_64, 8, 16),
            Architecture::I386 => (i386, 8, 16),
            Architecture::Arm => (arm, 4, 20),
            Architecture::Aarch64 => (aarch64, 4, 24),
            Architecture::Riscv32 | Architecture::Riscv64 => (riscv, 4, 16),
            _ => return Self::default(),
        };
        // A debug file has no code or relocations, so it is only the last resort.
        let image = match image.has_section_table() {
            true => image,
            false => image.symbol_file(),
        };
        let slots = elf::imports(image);
        let got = (image.own_section(".got.plt").or(image.own_section(".got")))
            .map_or(0, |section| section.addresses.start);

        let mut stubs: Vec<(Range<u64>, Import<'a>)> = Vec::new();
        let names = [".plt", ".plt.got", ".plt.sec", ".plt.bnd", ".iplt"];
        for section in names.iter().filter_map(|name| image.own_section(name)) {
            let (code, first) = (image.contents(section), stubs.len());
            let mut previous_slot = None;
            let addresses = section.addresses.clone();
            for (offset, address) in (0..code.len()).zip(addresses).step_by(alignment) {
                let slot = find_slot(&code[offset..], address, got);
                // A stub that starts with an optional instruction is found again after it.
                let is_repeat = std::mem::replace(&mut previous_slot, slot) == slot;
                if let Some(&import) = slot.filter(|_| !is_repeat).and_then(|s| slots.get(&s)) {
                    if let Some((last, _)) = stubs[first..].last_mut() {
                        last.end = last.end.min(address);
                    }
                    let end = address.saturating_add(longest).min(section.addresses.end);
                    stubs.push((address..end, import));
                }
            }
        }
        stubs.sort_by_key(|(range, _)| range.start);
        Self { stubs, slots }
    }
}

fn word(code: &[u8], index: usize) -> Option<u32> {
    Some(u32::from_le_bytes(
        *code.get(4 * index..)?.first_chunk::<4>()?,
    ))
}

/// The ModR/M byte and displacement of `jmp *…`, and the stub's length up to their end.
fn x86_jump(code: &[u8]) -> Option<(u8, i32, u64)> {
    let after_endbr = match code {
        [0xf3, 0x0f, 0x1e, 0xfa | 0xfb, rest @ ..] => rest,
        _ => code,
    };
    let after_bnd = after_endbr.strip_prefix(&[0xf2]).unwrap_or(after_endbr);
    let [0xff, mode, rest @ ..] = after_bnd else {
        return None;
    };
    let length = code.len() - rest.len() + 4;
    Some((*mode, word(rest, 0)? as i32, length as u64))
}

fn x86_64(code: &[u8], address: u64, _got: u64) -> Option<u64> {
    let (0x25, displacement, length) = x86_jump(code)? else {
        return None;
    };
    (address.checked_add(length)?).checked_add_signed(displacement.into())
}

fn i386(code: &[u8], _address: u64, got: u64) -> Option<u64> {
    match x86_jump(code)? {
        (0x25, absolute, _) => Some((absolute as u32).into()),
        // Position-independent code keeps the table's address in `ebx`.
        (0xa3, offset, _) => got.checked_add_signed(offset.into()),
        _ => None,
    }
}

fn arm(code: &[u8], address: u64, _got: u64) -> Option<u64> {
    const THUMB_BX_PC: [u8; 2] = [0x78, 0x47];
    const ADD_IP_PC: u32 = 0xe28f_c000;
    const ADD_IP_IP: u32 = 0xe28c_c000;
    const LDR_PC_IP: u32 = 0xe5bc_f000;
    /// lld's form for far slots: `ldr ip, [pc, #4]`, `add ip, ip, pc`, `ldr pc, [ip]`, the offset.
    const FAR_FORM: [Option<u32>; 3] = [Some(0xe59f_c004), Some(0xe08c_c00f), Some(0xe59c_f000)];

    let skipped = usize::from(code.starts_with(&THUMB_BX_PC));
    let instruction = |index| word(code, skipped + index);
    let pc = (address as u32).wrapping_add(4 * skipped as u32 + 8);
    if [0, 1, 2].map(instruction) == FAR_FORM {
        return Some(pc.wrapping_add(4).wrapping_add(instruction(3)?).into());
    }
    let mut slot = pc;
    for index in 0..4 {
        let instruction = instruction(index)?;
        let rotated = (instruction & 0xff).rotate_right(2 * (instruction >> 8 & 15));
        match (index, instruction & !0xfff) {
            (0, ADD_IP_PC) | (1.., ADD_IP_IP) => slot = slot.wrapping_add(rotated),
            (1.., LDR_PC_IP) => return Some(slot.wrapping_add(instruction & 0xfff).into()),
            _ => break,
        }
    }
    None
}

/// `adrp x16, page`, then `ldr x17, [x16, #offset]`.
fn aarch64(code: &[u8], address: u64, _got: u64) -> Option<u64> {
    const BTI_C: u32 = 0xd503_245f;
    let skipped = usize::from(word(code, 0)? == BTI_C);
    let (adrp, ldr) = (word(code, skipped)?, word(code, skipped + 1)?);
    if adrp & 0x9f00_001f != 0x9000_0010 || ldr & 0xffc0_03ff != 0xf940_0211 {
        return None;
    }
    let pages = ((adrp << 8) as i32 >> 13 << 2) | (adrp >> 29 & 3) as i32;
    let offset = (i64::from(pages) << 12) + i64::from(ldr >> 10 & 0xfff) * 8;
    (address.checked_add(4 * skipped as u64)? & !0xfff).checked_add_signed(offset)
}

/// `auipc t3, upper`, then a load of `t3` from `lower(t3)`.
fn riscv(code: &[u8], address: u64, _got: u64) -> Option<u64> {
    let (auipc, load) = (word(code, 0)?, word(code, 1)?);
    if auipc & 0xfff != 0xe17 || load & 0xf_8fff != 0xe_0e03 {
        return None;
    }
    address.checked_add_signed(i64::from((auipc & !0xfff) as i32) + i64::from(load as i32 >> 20))
}

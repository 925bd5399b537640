//! 32-bit ARM, and the older of its two instruction sets.

use capstone::{Capstone, ExtraMode, Mode};
use object::read::elf::AttributesSection;
use object::{Endianness, FileFlags, elf};

use super::thumb::{self, Thumb};
use super::{
    Arch, Family, FarCall, Flow, InstructionSet, StubForm, Variant, arm_operations, bits, engine,
    relative, word, word_in, wrapped,
};
use crate::base::target::ByteOrder;
use crate::image::operation::Operation;

const WFI: u32 = 0xe320_f003;
const WFE: u32 = 0xe320_f002;

const TAG_ARCHITECTURE: u64 = 6;
const TAG_PROFILE: u64 = 7;
/// ARMv6-M, ARMv6S-M and the baseline of ARMv8-M.
const SMALL_M: [u64; 3] = [11, 12, 16];
const V8_1_M: u64 = 21;

pub(super) fn arch(flags: FileFlags, data: ByteOrder, attributes: &[u8]) -> Arch {
    // BE-8 keeps its instructions little-endian. BE-32, which came before it, does not.
    let order = match flags {
        FileFlags::Elf { e_flags, .. } if e_flags.contains(elf::EF_ARM_BE8) => ByteOrder::Little,
        _ => data,
    };
    let attribute = |tag| attribute(attributes, data, tag);
    let is_cortex_m = attribute(TAG_PROFILE) == Some(b'M'.into());
    let thumb = || Box::new(Thumb { order, is_cortex_m });
    let (code, thumb): (Box<dyn InstructionSet>, Option<Box<dyn InstructionSet>>) =
        match is_cortex_m {
            true => (thumb(), None),
            false => (Box::new(Arm { order }), Some(thumb())),
        };
    Arch {
        family: Family::Arm,
        variant: match attribute(TAG_ARCHITECTURE) {
            Some(it) if SMALL_M.contains(&it) => Variant::SmallCortexM,
            _ if is_cortex_m => Variant::CortexM,
            _ => Variant::Usual,
        },
        mode_bit: 1,
        order,
        unmasks: |word| unmasks(word) || thumb::unmasks(word),
        waits: |code| matches!(word(code, 0), Some(WFI | WFE)) || thumb::waits(code),
        // `svc` in ARM, and `svc #0` in Thumb, whose other numbers look like much ARM code.
        calls_system: |code| matches!(code, [_, _, 0, 0xef, ..] | [0, 0xdf, ..]),
        far_call: FarCall::Veneer {
            bytes: 16,
            padding: 4,
        },
        code: Some(code),
        thumb,
        gnu_objdump_option: (attribute(TAG_ARCHITECTURE) == Some(V8_1_M))
            .then_some("-marmv8.1-m.main"),
        has_thumb_symbols: true,
        has_mapping_symbols: true,
        stubs: Some(StubForm {
            slot: |code, address, _| stub_slot(code, address).or(thumb::stub_slot(code, address)),
            alignment: 4,
            longest: 20,
            resolved: elf::R_ARM_IRELATIVE,
        }),
        ..Arch::aligned(2)
    }
}

/// One of the first few, which are numbers.
fn attribute(attributes: &[u8], order: ByteOrder, sought_tag: u64) -> Option<u64> {
    let endian = match order {
        ByteOrder::Little => Endianness::Little,
        ByteOrder::Big => Endianness::Big,
    };
    let section = AttributesSection::<elf::FileHeader32<_>>::new(endian, attributes).ok()?;
    let mut vendors = section.subsections().ok()?.flatten();
    let standard = vendors.find(|part| part.vendor() == b"aeabi")?;
    let mut tags = standard.subsubsections().next().ok()??.attributes();
    loop {
        match tags.read_tag().ok()?? {
            tag if tag == sought_tag => return tags.read_integer().ok(),
            // The processor's two names, and the version of the standard.
            4 | 5 | 67 => _ = tags.read_string().ok()?,
            _ => _ = tags.read_integer().ok()?,
        }
    }
}

fn unmasks(word: u32) -> bool {
    const CPSIE: u32 = 0xf108_0000;
    const MSR_CPSR_C: u32 = 0x0121_f000;
    word & !0x1c0 == CPSIE
        || word & 0x0df1_f000 == MSR_CPSR_C && (word & 1 << 25 != 0 || word & 0xff0 == 0)
}

pub(super) struct Arm {
    pub order: ByteOrder,
}

impl InstructionSet for Arm {
    fn length(&self, _code: &[u8]) -> Option<usize> {
        Some(4)
    }

    fn flow(&self, instruction: &[u8], address: u64, previous: &[u8]) -> Flow {
        const MOV_LR_PC: u32 = 0x01a0_e00f;
        let word = word_in(self.order, instruction).unwrap_or(0);
        let target = |half: u32| {
            let offset = bits(word, 0, 24) << 2 | half << 1;
            let target = relative(address.wrapping_add(8), offset, 26);
            Some(wrapped(target, false))
        };
        // Before ARMv5 a call through a register takes two instructions.
        let has_linked = word_in(self.order, previous).is_some_and(|it| it << 4 == MOV_LR_PC << 4);
        let is_bx = word & 0x0fff_fff0 == 0x012f_ff10;
        match (word >> 28, bits(word, 24, 4)) {
            (15, 0xa | 0xb) => Flow::Call(target(bits(word, 24, 1))),
            (15, _) => Flow::Plain,
            (_, 0xb) => Flow::Call(target(0)),
            (_, 0xa) => Flow::Jump(target(0)),
            _ if word & 0x0fff_fff0 == 0x012f_ff30 => Flow::Call(None),
            _ if has_linked && (is_bx || bits(word, 12, 4) == 15) => Flow::Call(None),
            _ if is_bx && word & 15 != 14 => Flow::Jump(None),
            _ => Flow::Plain,
        }
    }

    fn operation(&self, instruction: &[u8], address: u64, flow: Flow) -> Option<Operation> {
        Some(arm_operations::operation(
            word_in(self.order, instruction)?,
            address,
            flow,
        ))
    }

    fn engines(&self) -> Vec<Capstone> {
        let engine = |dialect| engine(capstone::Arch::ARM, Mode::Arm, dialect, self.order);
        let dialects: [&[_]; 2] = [&[], &[ExtraMode::V8]];
        dialects.into_iter().filter_map(engine).collect()
    }

    fn raw(&self, instruction: &[u8]) -> (&'static str, String) {
        let word = word_in(self.order, instruction).unwrap_or(0);
        (".inst", format!("{word:#010x}"))
    }
}

fn stub_slot(code: &[u8], address: u64) -> Option<u64> {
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

//! ARM's instructions of one or two halfwords.

use capstone::{Capstone, ExtraMode, Mode};

use super::{Flow, InstructionSet, bits, engine, relative, thumb_operations, word, wrapped};
use crate::base::target::ByteOrder;
use crate::image::operation::Operation;

/// `wfe` or `wfi`, narrow or wide.
pub(super) fn waits(instruction: &[u8]) -> bool {
    matches!(
        instruction,
        [0x20 | 0x30, 0xbf] | [0xaf, 0xf3, 0x02 | 0x03, 0x80]
    )
}

pub(super) struct Thumb {
    pub order: ByteOrder,
    pub is_cortex_m: bool,
}

impl Thumb {
    fn halves(&self, code: &[u8]) -> (u32, Option<u32>) {
        let mut halves = code.as_chunks().0.iter().map(|&half| match self.order {
            ByteOrder::Little => u32::from(u16::from_le_bytes(half)),
            ByteOrder::Big => u32::from(u16::from_be_bytes(half)),
        });
        (halves.next().unwrap_or(0), halves.next())
    }
}

impl InstructionSet for Thumb {
    fn length(&self, code: &[u8]) -> Option<usize> {
        Some(if self.halves(code).0 < 0xe800 { 2 } else { 4 })
    }

    fn flow(&self, instruction: &[u8], address: u64, _previous: &[u8]) -> Flow {
        let pc = address.wrapping_add(4);
        match self.halves(instruction) {
            (only, None) => narrow_flow(only, pc),
            (first, Some(second)) => wide_flow(first, second, pc),
        }
    }

    fn operation(&self, instruction: &[u8], address: u64, flow: Flow) -> Option<Operation> {
        Some(thumb_operations::operation(
            self.halves(instruction),
            address,
            flow,
        ))
    }

    fn call_lengths(&self) -> &'static [usize] {
        &[4, 2]
    }

    fn engines(&self) -> Vec<Capstone> {
        use ExtraMode::{MClass, V8};
        let engine = |dialect| engine(capstone::Arch::ARM, Mode::Thumb, dialect, self.order);
        // Cortex-M has its own registers and no `blx LABEL`; ARMv8 dropped coprocessors.
        let dialects: [&[_]; 3] = [&[MClass, V8], &[V8], &[]];
        dialects.into_iter().filter_map(engine).collect()
    }

    /// ARMv8.1-M gives new meanings to encodings that were unpredictable, or Neon's.
    fn is_misread(&self, instruction: &[u8]) -> bool {
        let (first, Some(second)) = self.halves(instruction) else {
            return false;
        };
        let names_sp_or_pc = |low| matches!(bits(second, low, 4), 13 | 15);
        let is_loop = first & 0xf800 == 0xf000 && second & 0xd001 == 0xc001;
        let is_long_shift_or_select =
            first & 0xfff0 == 0xea50 && (names_sp_or_pc(0) || second & 0x8000 != 0);
        let clears_registers = first == 0xe89f || first & 0xffbf == 0xec9f;
        let signs_pointer = matches!(first & 0xfff0, 0xfb50 | 0xfb60)
            && (bits(second, 8, 4) == 15 || first & 0xfff0 == 0xfb60 && second >> 12 == 15);
        let is_vector = first & 0xef00 == 0xef00
            || first & 0xec00 == 0xec00 && matches!(bits(second, 8, 4), 8 | 9 | 14 | 15);
        is_loop
            || is_long_shift_or_select
            || self.is_cortex_m && (is_vector || clears_registers || signs_pointer)
    }

    /// `it` gives its condition to up to four instructions.
    fn governs(&self, instruction: &[u8]) -> Vec<u8> {
        match self.halves(instruction) {
            (it, None) if it >> 8 == 0xbf => thumb_operations::conditions(it),
            _ => Vec::new(),
        }
    }

    fn raw(&self, instruction: &[u8]) -> (&'static str, String) {
        match self.halves(instruction) {
            (only, None) => (".inst.n", format!("{only:#06x}")),
            (first, Some(second)) => (".inst.w", format!("{first:#06x}{second:04x}")),
        }
    }
}

/// The later halfword is the high one.
pub(super) fn unmasks(word: u32) -> bool {
    const CPSIE: u32 = 0xb660;
    /// To `primask`, `basepri` or `faultmask`.
    const MSR_MASK: u32 = 0x8810_f380;
    const MSR_CPSR_C: u32 = 0x8100_f380;
    word >> 16 & !7 == CPSIE || word & 0xfffc_fff0 == MSR_MASK || word & 0xf1ff_fff0 == MSR_CPSR_C
}

fn target(pc: u64, offset: u32, length: u32) -> Option<u64> {
    Some(wrapped(relative(pc, offset, length), false))
}

fn narrow_flow(half: u32, pc: u64) -> Flow {
    const BX_LR: u32 = 0x4770;
    match half >> 8 {
        0xd0..=0xdd => Flow::Jump(target(pc, bits(half, 0, 8) << 1, 9)),
        0xe0..=0xe7 => Flow::Jump(target(pc, bits(half, 0, 11) << 1, 12)),
        // `cbz` and `cbnz`, which only go forwards.
        0xb1 | 0xb3 | 0xb9 | 0xbb => {
            Flow::Jump(target(pc, bits(half, 9, 1) << 6 | bits(half, 3, 5) << 1, 8))
        }
        0x47 if half & 0x83 == 0x80 => Flow::Call(None),
        0x47 if half & 3 == 0 && half & !4 != BX_LR => Flow::Jump(None),
        _ => Flow::Plain,
    }
}

fn wide_flow(first: u32, second: u32, pc: u64) -> Flow {
    if first & 0xf800 != 0xf000 {
        return Flow::Plain;
    }
    let (sign, low) = (bits(first, 10, 1), bits(second, 0, 11) << 1);
    let (j1, j2) = (bits(second, 13, 1), bits(second, 11, 1));
    let far = sign << 24 | (j1 ^ sign ^ 1) << 23 | (j2 ^ sign ^ 1) << 22 | bits(first, 0, 10) << 12;
    match second & 0xd000 {
        0xd000 => Flow::Call(target(pc, far | low, 25)),
        0xc000 if second & 1 == 0 => Flow::Call(target(pc & !3, far | low, 25)),
        // A loop's end goes backwards, and `wls` skips the loop.
        0xc000 if first & 0xff80 == 0xf000 && j1 == 0 => {
            let distance = bits(second, 1, 10) << 2 | j2 << 1;
            match first & 15 {
                15 => Flow::Jump(target(pc, distance.wrapping_neg(), 32)),
                _ => Flow::Jump(target(pc, distance, 32)),
            }
        }
        0x9000 => Flow::Jump(target(pc, far | low, 25)),
        0x8000 if bits(first, 6, 4) < 14 => {
            let offset = sign << 20 | j2 << 19 | j1 << 18 | bits(first, 0, 6) << 12 | low;
            Flow::Jump(target(pc, offset, 21))
        }
        _ => Flow::Plain,
    }
}

/// For processors without the ARM set: `movw ip`, `movt ip`, `add ip, pc`, `ldr.w pc, [ip]`.
pub(super) fn stub_slot(code: &[u8], address: u64) -> Option<u64> {
    const MOVW_IP: u32 = 0x0c00_f240;
    const MOVT_IP: u32 = 0x0c00_f2c0;
    const ADD_THEN_LDR: u32 = 0xf8dc_44fc;
    let moved = |index, opcode| {
        let word = word(code, index).filter(|word| word & 0x8f00_fbf0 == opcode)?;
        let high = bits(word, 0, 4) << 12 | bits(word, 10, 1) << 11;
        Some(high | bits(word, 28, 3) << 8 | bits(word, 16, 8))
    };
    let offset = moved(0, MOVW_IP)? | moved(1, MOVT_IP)? << 16;
    target(address.wrapping_add(12), offset, 32).filter(|_| word(code, 2) == Some(ADD_THEN_LDR))
}

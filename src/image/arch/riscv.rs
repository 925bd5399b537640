//! RISC-V, 32-bit and 64-bit.

use capstone::{Capstone, ExtraMode, Mode};
use object::{FileFlags, elf};

use super::{
    Arch, Family, FarCall, Flow, InstructionSet, StubForm, Variant, bits, engine, relative, word,
    wrapped,
};
use crate::base::target::ByteOrder;
use crate::image::operation::Operation;

const WFI: u32 = 0x1050_0073;
const ECALL: u32 = 0x73;

const RA: u32 = 1;
const AUIPC: u32 = 0x17;

/// The bits of the ELF header's flags that are clear for soft floats.
const FLOAT_ABI: u32 = 0b110;

pub(super) fn arch(is_64: bool, flags: FileFlags, attributes: &[u8]) -> Arch {
    // The attributes spell out the extensions, as in `rv32i2p1_m2p0_zcmp1p0`.
    let has = |names: &[&str]| {
        (names.iter()).any(|name| memchr::memmem::find(attributes, name.as_bytes()).is_some())
    };
    let code = Riscv {
        is_64,
        reuses_short_floats: has(&["_zcmp", "_zcmt", "_zclsd", "_xw", "_xqc"]),
        has_floats_in_integer_registers: has(&["_zfinx"]),
    };
    Arch {
        family: Family::Riscv,
        variant: match flags {
            FileFlags::Elf { e_flags, .. } if e_flags.0 & FLOAT_ABI != 0 => Variant::HardFloat,
            _ => Variant::Usual,
        },
        unmasks,
        waits: |code| word(code, 0) == Some(WFI),
        calls_system: |code| word(code, 0) == Some(ECALL),
        far_call: FarCall::Unrelaxed { bytes: 8 },
        code: Some(Box::new(code)),
        has_mapping_symbols: true,
        stubs: Some(StubForm {
            slot: stub_slot,
            alignment: 4,
            longest: 16,
            resolved: elf::R_RISCV_IRELATIVE,
        }),
        ..Arch::aligned(2)
    }
}

/// A write of the machine's or the supervisor's status, or a setting of bits in it.
fn unmasks(word: u32) -> bool {
    const SYSTEM: u32 = 0x73;
    let (operation, source) = (bits(word, 12, 2), bits(word, 15, 5));
    let is_status = word & 0x7f == SYSTEM && matches!(word >> 20, 0x300 | 0x100);
    is_status && matches!(operation, 1 | 2) && source != 0
}

pub(super) struct Riscv {
    pub is_64: bool,
    /// An extension has taken the encodings of the compressed loads and stores of floats.
    pub reuses_short_floats: bool,
    pub has_floats_in_integer_registers: bool,
}

impl Riscv {
    fn target(&self, base: u64, offset: u32, length: u32) -> Option<u64> {
        Some(wrapped(relative(base, offset, length), self.is_64))
    }

    fn short_flow(&self, half: u32, address: u64) -> Flow {
        let jump = || {
            let offset = gather(half, 12, &[11, 4, 9, 8, 10, 6, 7, 3, 2, 1, 5]);
            self.target(address, offset, 12)
        };
        let register = bits(half, 7, 5);
        match half & 0xe003 {
            0x2001 if !self.is_64 => Flow::Call(jump()),
            0xa001 => Flow::Jump(jump()),
            0xc001 | 0xe001 => {
                let offset = gather(half, 12, &[8, 4, 3]) | gather(half, 6, &[7, 6, 2, 1, 5]);
                Flow::Jump(self.target(address, offset, 9))
            }
            _ if half & 0xf07f == 0x9002 && register != 0 => Flow::Call(None),
            _ if half & 0xf07f == 0x8002 && register > RA => Flow::Jump(None),
            _ => Flow::Plain,
        }
    }

    fn long_flow(&self, word: u32, address: u64, previous: Option<u32>) -> Flow {
        const BRANCH: u32 = 0x63;
        const JALR: u32 = 0x67;
        const JAL: u32 = 0x6f;
        let (link, base, sign) = (bits(word, 7, 5), bits(word, 15, 5), word >> 31);
        let target = match word & 0x7f {
            BRANCH => {
                let high = sign << 12 | bits(word, 7, 1) << 11 | bits(word, 25, 6) << 5;
                return Flow::Jump(self.target(address, high | bits(word, 8, 4) << 1, 13));
            }
            JAL => {
                let high = sign << 20 | bits(word, 12, 8) << 12 | bits(word, 20, 1) << 11;
                self.target(address, high | bits(word, 21, 10) << 1, 21)
            }
            JALR if bits(word, 12, 3) != 0 || (link, base) == (0, RA) => return Flow::Plain,
            // A far target is split over `auipc` and `jalr`.
            JALR => previous
                .filter(|auipc| auipc & 0xfff == base << 7 | AUIPC)
                .and_then(|auipc| {
                    let upper = relative(address.wrapping_sub(4), auipc & !0xfff, 32);
                    self.target(upper, word >> 20, 12)
                }),
            _ => return Flow::Plain,
        };
        match link {
            0 => Flow::Jump(target),
            _ => Flow::Call(target),
        }
    }
}

impl InstructionSet for Riscv {
    fn length(&self, code: &[u8]) -> Option<usize> {
        Some(match code.first()?.trailing_ones() {
            2..=4 => 4,
            5 => 6,
            6 => 8,
            _ => 2,
        })
    }

    fn flow(&self, instruction: &[u8], address: u64, previous: &[u8]) -> Flow {
        match *instruction {
            [a, b] => self.short_flow(u16::from_le_bytes([a, b]).into(), address),
            [a, b, c, d] => {
                self.long_flow(u32::from_le_bytes([a, b, c, d]), address, word(previous, 0))
            }
            _ => Flow::Plain,
        }
    }

    fn operation(&self, instruction: &[u8], address: u64, flow: Flow) -> Option<Operation> {
        match *instruction {
            [a, b] => Some(self.short_operation(u16::from_le_bytes([a, b]).into(), flow)),
            [a, b, c, d] => {
                Some(self.long_operation(u32::from_le_bytes([a, b, c, d]), address, flow))
            }
            _ => None,
        }
    }

    fn call_lengths(&self) -> &'static [usize] {
        &[4, 2]
    }

    fn engines(&self) -> Vec<Capstone> {
        let mode = match self.is_64 {
            true => Mode::RiscV64,
            false => Mode::RiscV32,
        };
        let (arch, dialect) = (capstone::Arch::RISCV, [ExtraMode::RiscVC]);
        Vec::from_iter(engine(arch, mode, &dialect, ByteOrder::Little))
    }

    fn is_misread(&self, instruction: &[u8]) -> bool {
        match *instruction {
            [low, high] => {
                let is_float =
                    low & 1 == 0 && high & 0x20 != 0 && (high & 0x40 == 0 || !self.is_64);
                is_float && self.reuses_short_floats
            }
            [low, ..] => {
                let is_float = matches!(low & 0x7f, 0x43 | 0x47 | 0x4b | 0x4f | 0x53);
                is_float && self.has_floats_in_integer_registers
            }
            [] => false,
        }
    }

    fn raw(&self, instruction: &[u8]) -> (&'static str, String) {
        let digits = instruction.iter().rev().map(|byte| format!("{byte:02x}"));
        (".insn", format!("0x{}", digits.collect::<String>()))
    }
}

/// Unscrambles an offset: the bits of `half` from `top` down go to these places.
pub(super) fn gather(half: u32, top: u32, places: &[u32]) -> u32 {
    let moved = places.iter().zip((0..=top).rev());
    moved.map(|(to, from)| bits(half, from, 1) << to).sum()
}

/// `auipc t3, upper`, then a load of `t3` from `lower(t3)`.
fn stub_slot(code: &[u8], address: u64, _got: u64) -> Option<u64> {
    let (auipc, load) = (word(code, 0)?, word(code, 1)?);
    (auipc & 0xfff == 0xe17 && load & 0xf_8fff == 0xe_0e03)
        .then(|| relative(relative(address, auipc & !0xfff, 32), load >> 20, 12))
}

//! Machine code to instructions, for ARM, Thumb, AArch64, RISC-V and x86.

use std::ops::Range;

use capstone::{Arch, Capstone, Endian, ExtraMode, Mode};
use object::Architecture;

use super::{Image, SymbolKind, flow};
use crate::ByteOrder;

/// Decoded a piece at a time, so that a huge function needs no huge buffer.
const INSTRUCTIONS_AT_ONCE: usize = 1024;

pub(crate) struct Decoder<'a> {
    image: &'a Image,
    /// Each later one is asked for an instruction that those before it do not know.
    engines: Vec<Capstone>,
    thumb_engines: Vec<Capstone>,
    /// Ascending: where each kind of content begins.
    regions: Vec<(u64, Content)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Content {
    Code,
    Thumb,
    Data,
}

/// An instruction, or a word of data among the instructions.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Instruction<'a> {
    pub address: u64,
    pub bytes: &'a [u8],
    pub mnemonic: String,
    pub operands: String,
    pub flow: Flow,
}

/// Where control goes. A target is `None` when it is in a register or in memory.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Flow {
    /// On to the next instruction, or back to the caller.
    Plain,
    Call(Option<u64>),
    Jump(Option<u64>),
    /// A literal pool, or bytes that do not decode.
    Data,
}

impl Instruction<'_> {
    pub fn end(&self) -> u64 {
        self.address.saturating_add(self.bytes.len() as u64)
    }
}

impl<'a> Decoder<'a> {
    pub fn knows(machine: Architecture) -> bool {
        use Architecture::*;
        is_x86(machine) || matches!(machine, Aarch64 | Aarch64_Ilp32 | Arm | Riscv32 | Riscv64)
    }

    /// `None` for a machine that has no decoder.
    pub fn new(image: &'a Image) -> Option<Self> {
        use ExtraMode::{MClass, RiscVC, V8};
        // Big-endian ARM keeps its instructions little-endian since ARMv6, as the others always do.
        let engines = |arch, mode, dialects: &[&[ExtraMode]]| -> Option<Vec<Capstone>> {
            let engines = dialects.iter().map(|extra| {
                Capstone::new_raw(arch, mode, extra.iter().copied(), Some(Endian::Little)).ok()
            });
            engines.collect()
        };
        let mut thumb_engines = Vec::new();
        let mut engines = match image.machine() {
            Architecture::I386 => engines(Arch::X86, Mode::Mode32, &[&[]]),
            Architecture::X86_64 | Architecture::X86_64_X32 => {
                engines(Arch::X86, Mode::Mode64, &[&[]])
            }
            Architecture::Aarch64 | Architecture::Aarch64_Ilp32 => {
                engines(Arch::ARM64, Mode::Arm, &[&[]])
            }
            Architecture::Riscv32 => engines(Arch::RISCV, Mode::RiscV32, &[&[RiscVC]]),
            Architecture::Riscv64 => engines(Arch::RISCV, Mode::RiscV64, &[&[RiscVC]]),
            Architecture::Arm => {
                // Cortex-M has its own registers and no `blx LABEL`; ARMv8 dropped coprocessors.
                thumb_engines = engines(Arch::ARM, Mode::Thumb, &[&[MClass, V8], &[V8], &[]])?;
                engines(Arch::ARM, Mode::Arm, &[&[], &[V8]])
            }
            _ => None,
        }?;
        for engine in engines.iter_mut().filter(|_| is_x86(image.machine())) {
            engine.set_syntax(capstone::Syntax::Att).ok()?;
        }
        Some(Self {
            image,
            engines,
            thumb_engines,
            regions: regions(image),
        })
    }

    /// Everything in `addresses`, which must start at an instruction and lie in one section.
    pub fn decode(&self, addresses: Range<u64>) -> Vec<Instruction<'a>> {
        let mut decoded = Vec::new();
        let (mut address, mut rest) = (addresses.start, self.image.bytes_at(addresses));
        while !rest.is_empty() {
            let next = self.regions.partition_point(|&(start, _)| start <= address);
            let content = self.regions[..next]
                .last()
                .map_or(Content::Code, |region| region.1);
            let room = self
                .regions
                .get(next)
                .map_or(u64::MAX, |(start, _)| start - address);
            let piece = &rest[..room.min(rest.len() as u64) as usize];
            let count = decoded.len();
            self.decode_code(content, address, piece, &mut decoded);
            if decoded.len() == count {
                decoded.push(self.data(content, address, piece));
            }
            let used: usize = decoded[count..].iter().map(|new| new.bytes.len()).sum();
            (address, rest) = (address.saturating_add(used as u64), &rest[used..]);
        }
        decoded
    }

    /// Appends instructions until one does not decode.
    fn decode_code(
        &self,
        content: Content,
        address: u64,
        mut rest: &'a [u8],
        decoded: &mut Vec<Instruction<'a>>,
    ) {
        let engines = match content {
            Content::Code => self.engines.as_slice(),
            Content::Thumb => &self.thumb_engines,
            Content::Data => &[],
        };
        let mut attempts = engines.iter().enumerate().filter_map(|(rank, engine)| {
            let most = if rank == 0 { INSTRUCTIONS_AT_ONCE } else { 1 };
            engine.disasm_count(rest, address, most).ok()
        });
        let Some(found) = attempts.find(|found| !found.is_empty()) else {
            return;
        };
        for raw in found.iter() {
            let Some((bytes, after)) = rest.split_at_checked(raw.len()) else {
                return;
            };
            rest = after;
            let mut instruction = Instruction {
                address: raw.address(),
                bytes,
                mnemonic: raw.mnemonic().unwrap_or_default().to_owned(),
                operands: raw.op_str().unwrap_or_default().to_owned(),
                flow: Flow::Plain,
            };
            instruction.flow = flow::of(self.image.machine(), &instruction, decoded.last());
            decoded.push(instruction);
        }
    }

    fn data(&self, content: Content, address: u64, piece: &'a [u8]) -> Instruction<'a> {
        let widest = match (content, self.image.machine()) {
            (_, machine) if is_x86(machine) => 1,
            (Content::Thumb, _) => match piece {
                [_, 0xe8..=0xff, ..] => 4,
                _ => 2,
            },
            (Content::Code, Architecture::Riscv32 | Architecture::Riscv64) => match piece {
                [low, ..] if low & 3 == 3 => 4,
                _ => 2,
            },
            _ if address.is_multiple_of(4) => 4,
            _ => 2,
        };
        let (mnemonic, bytes) = match piece.len().min(widest) {
            4 => (".word", &piece[..4]),
            2 | 3 => (".short", &piece[..2]),
            _ => (".byte", &piece[..1]),
        };
        let shift_in = |value: u32, byte: &u8| value << 8 | u32::from(*byte);
        let value = match self.image.target().order {
            ByteOrder::Little => bytes.iter().rev().fold(0, shift_in),
            ByteOrder::Big => bytes.iter().fold(0, shift_in),
        };
        Instruction {
            address,
            bytes,
            mnemonic: mnemonic.to_owned(),
            operands: format!("{value:#0width$x}", width = 2 + 2 * bytes.len()),
            flow: Flow::Data,
        }
    }
}

/// On a machine without a decoder, an instruction may start at any multiple of this.
pub(crate) fn alignment(machine: Architecture) -> u64 {
    use Architecture::*;
    match machine {
        PowerPc | PowerPc64 | Sparc | Sparc32Plus | Sparc64 | LoongArch64 => 4,
        Avr | Csky | M68k | Mips | Mips64 | Msp430 | S390x | SuperH => 2,
        _ => 1,
    }
}

pub(crate) fn is_x86(machine: Architecture) -> bool {
    matches!(
        machine,
        Architecture::I386 | Architecture::X86_64 | Architecture::X86_64_X32
    )
}

/// Mapping symbols say what is where. The Thumb bits of functions do where those were stripped.
fn regions(image: &Image) -> Vec<(u64, Content)> {
    if is_x86(image.machine()) {
        return Vec::new();
    }
    let in_code = image
        .symbols()
        .filter(|s| image.section_of(s).is_some_and(|section| section.is_code));
    let mut regions: Vec<_> = in_code
        .filter_map(|symbol| {
            let content = match symbol.mapping() {
                Some(b't') => Content::Thumb,
                Some(b'd') => Content::Data,
                Some(_) => Content::Code,
                None if symbol.is_thumb => Content::Thumb,
                None if symbol.kind == SymbolKind::Function => Content::Code,
                None => return None,
            };
            Some((symbol.address, symbol.mapping().is_some(), content))
        })
        .collect();
    regions.sort_by_key(|&(address, is_mapping, _)| (address, is_mapping));
    regions
        .into_iter()
        .map(|(address, _, content)| (address, content))
        .collect()
}

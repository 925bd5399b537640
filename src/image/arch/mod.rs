//! All that depends on the machine, with a file for each.

mod aarch64;
mod arm;
mod arm_operations;
mod mips;
#[cfg(test)]
mod operation_tests;
mod powerpc;
mod riscv;
mod riscv_operations;
mod thumb;
mod thumb_operations;
mod x86;
mod x86_lengths;
mod xtensa;

use std::ops::{Range, RangeInclusive};
use std::panic::{RefUnwindSafe, UnwindSafe};

use capstone::Capstone;
use object::{Architecture, Object, ObjectSection, elf};

use super::Image;
use super::operation::Operation;
use crate::base::target::ByteOrder;

/// The machine that an image was built for.
pub(crate) struct Arch {
    family: Family,
    variant: Variant,
    alignment: u64,
    /// The bit of a code pointer that chooses an instruction set.
    mode_bit: u64,
    /// Of its instructions.
    order: ByteOrder,
    /// Whether the instruction that ends in these four bytes may unmask interrupts.
    unmasks: fn(u32) -> bool,
    /// Whether this instruction, in little-endian order, sleeps until an interrupt or an event.
    waits: fn(&[u8]) -> bool,
    /// Whether this code begins by calling the operating system.
    calls_system: fn(&[u8]) -> bool,
    /// Compilers align a function to at most this, unless they are told to.
    function_alignment: u64,
    far_call: FarCall,
    /// Where constants have sections of their own: at most how many bytes of those, and of longer
    /// calls, this code needs once it is moved.
    literal_bytes: Option<fn(&[u8]) -> u64>,
    /// `None` if the machine's instructions are not known here.
    pub(super) code: Option<Box<dyn InstructionSet>>,
    /// For code that its symbols mark as Thumb, unless all code is.
    pub(super) thumb: Option<Box<dyn InstructionSet>>,
    /// An odd value marks a function's symbol as Thumb.
    pub(super) has_thumb_symbols: bool,
    /// Symbols mark the data among the code.
    pub(super) has_mapping_symbols: bool,
    /// A function's symbol may name a descriptor in `.opd`, and not the code.
    pub(super) has_descriptors: bool,
    /// Windows and DOS compilers put `_` before every name.
    pub(super) has_windows_underscore: bool,
    pub(super) stubs: Option<StubForm>,
    /// Without it, GNU's objdump takes some of the image's instructions for others.
    pub(super) gnu_objdump_option: Option<&'static str>,
}

/// For those who copy what another program does on each machine.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Family {
    X86,
    Arm,
    Aarch64,
    Riscv,
    PowerPc,
    Other,
}

/// What sets a machine apart within its family, where that decides how a kernel saves its registers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Variant {
    Usual,
    CortexM,
    /// A Cortex-M0, M0+, M1 or M23, whose instructions reach only the low registers in a row.
    SmallCortexM,
    /// A RISC-V that passes floating-point numbers in registers.
    HardFloat,
}

/// Where control goes. A target is `None` when it is in a register or in memory.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Flow {
    /// On to the next instruction, or back to the caller.
    Plain,
    Call(Option<u64>),
    Jump(Option<u64>),
    /// A literal pool, or the stump of an instruction.
    Data,
}

/// What the linker does about a call whose target is out of its reach. The sizes are the largest
/// that GNU ld or LLD makes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum FarCall {
    /// Nothing, or nothing that is known here.
    Unchanged,
    /// It puts a veneer of `bytes` for each target beside the callers, and `padding` around them all.
    Veneer { bytes: u64, padding: u64 },
    /// It leaves the call at the `bytes` that the compiler wrote, which it shortens for a near target.
    /// Assembly code may have written the short form, which then does not link.
    Unrelaxed { bytes: u64 },
}

/// The form of a machine's PLT stubs.
pub(super) struct StubForm {
    /// The slot of the stub that starts with `code`, if one does.
    pub slot: fn(code: &[u8], address: u64, got: u64) -> Option<u64>,
    pub alignment: usize,
    pub longest: u64,
    /// The relocation of a slot that an indirect function's resolver fills.
    pub resolved: elf::RelocationType,
}

/// One encoding of instructions. Their lengths and their branches are worked out here, which is
/// fast and holds for extensions that no disassembler knows yet. Capstone only spells them.
pub(super) trait InstructionSet: Send + Sync + UnwindSafe + RefUnwindSafe {
    /// Of the instruction that `code` starts with. It may be more than `code` has.
    fn length(&self, code: &[u8]) -> Option<usize>;

    /// `previous` is the instruction before, as some calls take two.
    fn flow(&self, instruction: &[u8], address: u64, previous: &[u8]) -> Flow;

    /// What an instruction does, if this set is read so closely. Its end is left to the caller.
    fn operation(&self, _instruction: &[u8], _address: u64, _flow: Flow) -> Option<Operation> {
        None
    }

    /// The lengths that a call can have, in the order in which to try them when reading backwards.
    fn call_lengths(&self) -> &'static [usize] {
        &[4]
    }

    /// Where a call that goes through a fixed place in memory finds its target.
    fn slot(&self, _call: &[u8], _end: u64) -> Option<u64> {
        None
    }

    /// Each later one is asked for an instruction that those before it do not know.
    fn engines(&self) -> Vec<Capstone> {
        Vec::new()
    }

    /// Capstone would take it for another instruction.
    fn is_misread(&self, _instruction: &[u8]) -> bool {
        false
    }

    /// The conditions that this instruction gives to the next ones.
    fn governs(&self, _instruction: &[u8]) -> Vec<u8> {
        Vec::new()
    }

    /// The directive and operands that assemble to these bytes.
    fn raw(&self, instruction: &[u8]) -> (&'static str, String) {
        (".byte", byte_list(instruction))
    }
}

impl Arch {
    pub(super) fn of(file: &object::File<'_>, order: ByteOrder) -> Self {
        let contents = |name| {
            file.section_by_name(name)
                .and_then(|it| it.data().ok())
                .unwrap_or_default()
        };
        use Architecture::*;
        match file.architecture() {
            I386 => x86::arch(false),
            X86_64 | X86_64_X32 => x86::arch(true),
            Arm => arm::arch(file.flags(), order, contents(".ARM.attributes")),
            Aarch64 | Aarch64_Ilp32 => aarch64::arch(),
            Riscv32 | Riscv64 => {
                riscv::arch(file.is_64(), file.flags(), contents(".riscv.attributes"))
            }
            PowerPc | PowerPc64 => powerpc::arch(file.is_64(), order),
            Mips | Mips64 | Mips64_N32 => mips::arch(order),
            Xtensa => xtensa::arch(),
            Sparc | Sparc32Plus | Sparc64 | LoongArch32 | LoongArch64 => Self::aligned(4),
            Avr | Csky | M68k | Msp430 | S390x | SuperH => Self::aligned(2),
            _ => Self::aligned(1),
        }
    }

    /// A machine of which nothing else is known.
    fn aligned(alignment: u64) -> Self {
        Self {
            family: Family::Other,
            variant: Variant::Usual,
            alignment,
            mode_bit: 0,
            order: ByteOrder::Little,
            unmasks: |_| false,
            waits: |_| false,
            calls_system: |_| false,
            function_alignment: 4,
            far_call: FarCall::Unchanged,
            literal_bytes: None,
            code: None,
            thumb: None,
            has_thumb_symbols: false,
            has_mapping_symbols: false,
            has_descriptors: false,
            has_windows_underscore: false,
            stubs: None,
            gnu_objdump_option: None,
        }
    }

    pub fn family(&self) -> Family {
        self.family
    }

    pub fn variant(&self) -> Variant {
        self.variant
    }

    /// An instruction starts at a multiple of this.
    pub fn alignment(&self) -> u64 {
        self.alignment
    }

    pub fn far_call(&self) -> FarCall {
        self.far_call
    }

    /// Whether a function's constants are in a section `.literal.NAME`.
    pub fn has_literal_sections(&self) -> bool {
        self.literal_bytes.is_some()
    }

    /// At most how many bytes `code` needs beyond its own, for the constants in such a section.
    pub fn literal_bytes(&self, code: &[u8]) -> u64 {
        self.literal_bytes.map_or(0, |count| count(code))
    }

    /// Whether a gap in the code is short enough only to align the function after it.
    pub fn could_be_padding(&self, gap: &Range<u64>) -> bool {
        gap.end - gap.start < 1 << (gap.end | self.function_alignment).trailing_zeros()
    }

    /// Whether `code` begins with a system call.
    pub fn begins_with_system_call(&self, code: &[u8]) -> bool {
        (self.calls_system)(code)
    }

    /// Whether `code` may end with a system call.
    pub fn ends_with_system_call(&self, code: &[u8]) -> bool {
        endings(code).any(self.calls_system)
    }

    pub(super) fn sleeps(&self, instruction: &[u8]) -> bool {
        let mut bytes = instruction.to_vec();
        if self.order == ByteOrder::Big {
            bytes.reverse();
        }
        (self.waits)(&bytes)
    }

    /// Where a code pointer points: without the Thumb bit.
    pub fn code_address(&self, pointer: u64) -> u64 {
        pointer & !self.mode_bit
    }
}

impl Image {
    /// Whether the instruction that ends at `address` may unmask interrupts.
    pub(crate) fn unmasks_before(&self, address: u64) -> bool {
        self.word_before(address).is_some_and(self.arch.unmasks)
    }

    /// Whether an instruction that sleeps may end at one of these addresses.
    pub(crate) fn waits_by(&self, ends: RangeInclusive<u64>) -> bool {
        ends.flat_map(|end| endings(self.bytes_before(end, 4)))
            .any(|it| self.arch.sleeps(it))
    }

    /// Whether an idle loop that unmasks interrupts at `address` may have slept on its way there.
    /// `function` is where its code starts.
    pub(crate) fn waits_shortly_before(&self, address: u64, function: u64) -> bool {
        const IDLE_SEQUENCE: u64 = 32;
        self.waits_by(address.saturating_sub(IDLE_SEQUENCE).max(function)..=address)
    }

    fn word_before(&self, address: u64) -> Option<u32> {
        let (bytes, mut word) = (self.bytes_before(address, 4), [0; 4]);
        word[4 - bytes.len()..].copy_from_slice(bytes);
        word_in(self.arch.order, &word)
    }
}

/// The last two, three and four bytes of `code`. A single byte would match too much by chance.
fn endings(code: &[u8]) -> impl Iterator<Item = &[u8]> {
    (2..=4).filter_map(|length| code.get(code.len().checked_sub(length)?..))
}

fn byte_list(bytes: &[u8]) -> String {
    let each = bytes.iter().map(|byte| format!("{byte:#04x}"));
    each.collect::<Vec<_>>().join(", ")
}

/// The little-endian word with this index.
fn word(code: &[u8], index: usize) -> Option<u32> {
    Some(u32::from_le_bytes(*code.get(4 * index..)?.first_chunk()?))
}

fn word_in(order: ByteOrder, code: &[u8]) -> Option<u32> {
    word(code, 0).map(|little| match order {
        ByteOrder::Little => little,
        ByteOrder::Big => little.swap_bytes(),
    })
}

/// `length` bits of `word`, from bit `low` up.
fn bits(word: u32, low: u32, length: u32) -> u32 {
    word >> low & ((1 << length) - 1)
}

/// `base` plus a signed `offset` that is `length` bits long.
fn relative(base: u64, offset: u32, length: u32) -> u64 {
    let offset = (offset << (32 - length)).cast_signed() >> (32 - length);
    base.wrapping_add_signed(offset.into())
}

/// Addresses wrap around on a 32-bit machine.
fn wrapped(address: u64, is_64: bool) -> u64 {
    if is_64 {
        address
    } else {
        address & 0xffff_ffff
    }
}

fn engine(
    arch: capstone::Arch,
    mode: capstone::Mode,
    dialect: &[capstone::ExtraMode],
    order: ByteOrder,
) -> Option<Capstone> {
    let endian = match order {
        ByteOrder::Little => capstone::Endian::Little,
        ByteOrder::Big => capstone::Endian::Big,
    };
    Capstone::new_raw(arch, mode, dialect.iter().copied(), Some(endian)).ok()
}

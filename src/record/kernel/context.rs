//! The registers that a kernel has saved for a task, and what the kernels' ports have in common.

use crate::image::Image;
use crate::image::arch::{Family, Variant};
use crate::record::memory::Memory;
use crate::unwind::cortex_m::{WITHOUT_FPU, has_floats};

/// The stack pointer's number on each machine.
pub(super) const ARM_SP: u16 = 13;
pub(super) const RISCV_SP: u16 = 2;
pub(super) const AARCH64_SP: u16 = 31;
/// `s0` to `s11`, which a function on RISC-V preserves.
pub(super) const RISCV_PRESERVED: [u16; 12] = [8, 9, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27];

/// The `EXC_RETURN` of a task that has no floating-point registers to restore.
pub(super) const PLAIN_RETURN: u64 = 0xffff_fffd;
/// Of a Cortex-M's `xPSR`: the Thumb bit, the bits that are reserved, and the exception's number.
const STATUS_BITS: u64 = 0x01e0_01ff;
const STATUS_OF_TASK: u64 = 0x0100_0000;

/// The machines on which saved registers can be read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Cpu {
    CortexM,
    Arm,
    RiscV,
    Aarch64,
    Other,
}

#[derive(Debug)]
pub(in crate::record) struct SavedRegisters {
    pub pc: u64,
    /// `pc` is a return address or a Cortex-M's `EXC_RETURN`, and not the next instruction.
    pub is_returning: bool,
    pub sp: u64,
    /// By their numbers in DWARF, with the stack pointer.
    pub registers: Vec<(u16, u64)>,
    /// Where the saved registers begin, which may be on the stack.
    pub address: u64,
}

impl Cpu {
    pub fn of(image: &Image) -> Self {
        match (image.arch().family(), image.arch().variant()) {
            (_, Variant::CortexM | Variant::SmallCortexM) => Self::CortexM,
            (Family::Arm, _) => Self::Arm,
            (Family::Riscv, _) => Self::RiscV,
            (Family::Aarch64, _) => Self::Aarch64,
            _ => Self::Other,
        }
    }
}

impl SavedRegisters {
    /// `stack` is the number and the value of the stack pointer.
    pub(super) fn new(
        address: u64,
        pc: u64,
        stack: (u16, u64),
        others: impl IntoIterator<Item = (u16, u64)>,
    ) -> Self {
        Self {
            pc,
            is_returning: false,
            sp: stack.1,
            registers: [stack].into_iter().chain(others).collect(),
            address,
        }
    }

    /// For a task that called its kernel to be switched out, and goes on where that call returns.
    pub(super) fn returning(self) -> Self {
        Self {
            is_returning: true,
            ..self
        }
    }

    /// A Cortex-M's: `preserved` is `r4` to `r11`, and `frame` is where the core pushed the others.
    /// `None` if no task's frame is there, or `code` is no `EXC_RETURN`.
    pub(super) fn of_cortex_m(
        address: u64,
        preserved: &[u64],
        code: u64,
        frame: u64,
        memory: &mut Memory,
    ) -> Option<Self> {
        (is_return_to_task(code) && super::is_pointer(frame)).then_some(())?;
        let pushed = memory.words(frame, 8)?;
        (pushed.last()? & STATUS_BITS == STATUS_OF_TASK).then_some(())?;
        // The other bits are about TrustZone, and the frame has just been found without them.
        let code = PLAIN_RETURN & (code | !WITHOUT_FPU);
        let preserved = (4..12).zip(preserved.iter().copied());
        Some(Self::new(address, code, (ARM_SP, frame), preserved).returning())
    }
}

/// Whether this is an `EXC_RETURN` that leads to thread mode.
pub(super) fn is_return_to_task(code: u64) -> bool {
    code & 0xffff_ffaa == 0xffff_ffa8
}

/// The bytes that a kernel takes for `s16` to `s31` in a context with this `EXC_RETURN`.
pub(super) fn size_of_floats(code: u64) -> u64 {
    if has_floats(code) { 64 } else { 0 }
}

//! The frames that a Cortex-M pushes when it takes an exception.

use super::arm::{LR, SP};
use crate::unwind::End;
use crate::unwind::frame::{Activation, Slot};
use crate::unwind::rule::Entered;

// The bits of `EXC_RETURN`. Before ARMv8-M, those about security are always set.
const HANDLER_IS_SECURE: u64 = 1 << 0;
const ON_PROCESS_STACK: u64 = 1 << 2;
const WITHOUT_FPU: u64 = 1 << 4;
const WITHOUT_CALLEE_SAVED: u64 = 1 << 5;
const STACK_IS_SECURE: u64 = 1 << 6;

// The bits of the saved `xPSR`.
const WAS_REALIGNED: u64 = 1 << 9;
const THUMB: u64 = 1 << 24;

/// A handler has such a value for its return address.
pub(in crate::unwind) fn is_exception_return(address: u64) -> bool {
    address >> 7 == 0x1ff_ffff
}

/// Does what a return to `frame.pc` would.
pub(in crate::unwind) fn leave_exception(frame: &mut Activation<'_>) -> Result<(), End> {
    let code = frame.pc;
    let has = |bit: u64| code & bit != 0;
    let crosses_states = has(STACK_IS_SECURE) != has(HANDLER_IS_SECURE);
    let mut start = match (crosses_states, has(STACK_IS_SECURE), has(ON_PROCESS_STACK)) {
        (false, _, false) => frame.register(SP),
        (false, _, true) => frame.system_register("psp"),
        (true, true, false) => frame.system_register("msp_s"),
        (true, true, true) => frame.system_register("psp_s"),
        (true, false, false) => frame.system_register("msp_ns"),
        (true, false, true) => frame.system_register("psp_ns"),
    }? & 0xffff_ffff;
    if has(STACK_IS_SECURE) && (crosses_states || !has(WITHOUT_CALLEE_SAVED)) {
        // After a signature and a spare word.
        for (number, index) in (4..12).zip(2..) {
            frame.set(number, Slot::At(start + 4 * index));
        }
        start += 40;
    }
    for (number, index) in [0, 1, 2, 3, 12, LR].into_iter().zip(0..) {
        frame.set(number, Slot::At(start + 4 * index));
    }
    let (pc, status) = (frame.word_at(start + 24)?, frame.word_at(start + 28)?);
    if status & THUMB == 0 {
        return Err(End::Astray);
    }
    let size = if has(WITHOUT_FPU) { 0x20 } else { 0x68 };
    let padding = if status & WAS_REALIGNED == 0 { 0 } else { 4 };
    frame.set(SP, Slot::Is(start + size + padding));
    (frame.pc, frame.entered) = (pc, Entered::Interrupted);
    Ok(())
}

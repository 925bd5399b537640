//! The frames that a Cortex-M pushes when it takes an exception.
//!
//! When a handler interrupts TrustZone's other security state, the frame is on a stack of that state.
//! If the server does not provide that state's `CONTROL`, the stack that appears to hold a frame is
//! used. `FPCCR.TS` adds 64 bytes to a secure frame with FPU registers, and is assumed clear if it
//! cannot be read.

use std::cmp::Ordering;

use super::arm::{LR, SP};
use crate::image::operation::PSP;
use crate::unwind::End;
use crate::unwind::frame::{Activation, Slot};
use crate::unwind::rule::Entered;

// The bits of `EXC_RETURN`. Before ARMv8-M, those about security are always set.
const HANDLER_IS_SECURE: u64 = 1 << 0;
/// It is of the handler's security state.
const ON_PROCESS_STACK: u64 = 1 << 2;
const IN_THREAD: u64 = 1 << 3;
pub(crate) const WITHOUT_FPU: u64 = 1 << 4;
const WITHOUT_CALLEE_SAVED: u64 = 1 << 5;
const STACK_IS_SECURE: u64 = 1 << 6;

// The bits of the saved `xPSR`.
pub(crate) const EXCEPTION_NUMBER: u64 = 0x1ff;
const WAS_REALIGNED: u64 = 1 << 9;
const THUMB: u64 = 1 << 24;

/// `SPSEL` in `CONTROL`.
const USES_PROCESS_STACK: u64 = 1 << 1;
/// `TS` in `FPCCR`: secure frames also have `s16` to `s31`.
const FLOATS_ARE_SECURE: u64 = 1 << 26;

/// A secure frame that another state's handler could see begins with this, give or take bit 0.
const SIGNATURE: u64 = 0xfefa_125a;
/// The signature, a spare word, and `r4` to `r11`.
const CALLEE_SAVED_SIZE: u64 = 40;

/// What servers call `MSP`, `PSP` and `CONTROL` of each security state.
const SECURE: [&str; 3] = ["msp_s", "psp_s", "control_s"];
const NON_SECURE: [&str; 3] = ["msp_ns", "psp_ns", "control_ns"];

/// A handler has such a value for its return address.
pub(in crate::unwind) fn is_exception_return(address: u64) -> bool {
    address >> 7 == 0x1ff_ffff
}

/// Does what a return to `frame.pc` would.
pub(in crate::unwind) fn leave_exception(frame: &mut Activation<'_>) -> Result<(), End> {
    let code = frame.pc;
    let has = |bit: u64| code & bit != 0;
    let crosses_states = has(STACK_IS_SECURE) != has(HANDLER_IS_SECURE);
    let mut start = match (crosses_states, has(ON_PROCESS_STACK)) {
        (true, _) => stack_of_other_state(frame, has(STACK_IS_SECURE), has(IN_THREAD)),
        (false, true) => frame.register(PSP),
        (false, false) => frame.register(SP),
    }? & 0xffff_ffff;
    if has(STACK_IS_SECURE) && (crosses_states || !has(WITHOUT_CALLEE_SAVED)) {
        // After a signature and a spare word.
        for (number, index) in (4..12).zip(2..) {
            frame.set(number, Slot::At(start + 4 * index));
        }
        start += CALLEE_SAVED_SIZE;
    }
    for (number, index) in [0, 1, 2, 3, 12, LR].into_iter().zip(0..) {
        frame.set(number, Slot::At(start + 4 * index));
    }
    let (pc, status) = (frame.word_at(start + 24)?, frame.word_at(start + 28)?);
    if status & THUMB == 0 {
        return Err(End::Astray);
    }
    let mut has_all_floats = || {
        frame
            .system_register("fpccr_s")
            .is_ok_and(|it| it & FLOATS_ARE_SECURE != 0)
    };
    let size = match has_floats(code) && has(STACK_IS_SECURE) && has_all_floats() {
        true => 0xa8,
        false => frame_size(code),
    };
    let padding = if status & WAS_REALIGNED == 0 { 0 } else { 4 };
    frame.set(SP, Slot::Is(start + size + padding));
    (frame.pc, frame.entered) = (pc, Entered::Interrupted);
    Ok(())
}

/// Where the frame is, for a handler that interrupted TrustZone's other state.
fn stack_of_other_state(
    frame: &mut Activation<'_>,
    is_secure: bool,
    is_thread: bool,
) -> Result<u64, End> {
    let [main, process, control] = if is_secure { SECURE } else { NON_SECURE };
    let left = frame.register(SP)?;
    let walked = frame.other_main_stack.replace(left);
    let main = walked.map_or(Slot::Named(main), Slot::Is);
    frame.set(SP, main);
    frame.set(PSP, Slot::Named(process));
    if !is_thread {
        return frame.register(SP);
    }
    if let Ok(control) = frame.system_register(control) {
        return frame.register(if control & USES_PROCESS_STACK == 0 {
            SP
        } else {
            PSP
        });
    }
    // One of the two stacks has the frame, so it is known if the other has nothing as like one.
    let (main, process) = (frame.register(SP)?, frame.register(PSP)?);
    match likeness(frame, main, is_secure).cmp(&likeness(frame, process, is_secure)) {
        Ordering::Greater => Ok(main),
        Ordering::Less => Ok(process),
        Ordering::Equal => Err(End::NoRegister(control)),
    }
}

/// How many marks of an interrupted thread's frame there are at `start`.
fn likeness(frame: &mut Activation<'_>, start: u64, is_secure: bool) -> u8 {
    let skipped = if is_secure { CALLEE_SAVED_SIZE } else { 0 };
    let status = frame.word_at(start.wrapping_add(skipped + 28));
    match status.is_ok_and(|it| it & (THUMB | EXCEPTION_NUMBER) == THUMB) {
        true => {
            1 + u8::from(is_secure && frame.word_at(start).is_ok_and(|it| it & !1 == SIGNATURE))
        }
        false => 0,
    }
}

/// Whether the frame that goes with this `EXC_RETURN` has floating-point registers.
pub(crate) fn has_floats(code: u64) -> bool {
    code & WITHOUT_FPU == 0
}

/// The bytes that the core pushes for this `EXC_RETURN`, without TrustZone's additions.
pub(crate) fn frame_size(code: u64) -> u64 {
    if has_floats(code) { 0x68 } else { 0x20 }
}

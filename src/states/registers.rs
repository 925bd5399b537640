//! Which exception a stopped core is handling, as its registers say.
//!
//! On RISC-V, `mcause` or `scause` is used once the stack reaches the trap's entry. If the stack ends
//! earlier, `mstatus` identifies a handler, but only on a core that has user mode.

use super::Cause;
use super::vectors::cause_of_number;
use crate::recording::StackEntry;
use crate::unwind::Stopped;
use crate::unwind::cortex_m::EXCEPTION_NUMBER;

/// `None` if they do not say. `entries` is the core's stack. Reading a register can cost a round trip,
/// so none is read for a whole stack that has no exception in it.
pub(crate) fn cause_in_registers(core: &mut impl Stopped, entries: &[StackEntry]) -> Option<Cause> {
    if entries.iter().all(|step| step.address().is_some()) {
        return None;
    }
    let is_in_handler = entries.contains(&StackEntry::Exception);
    (on_cortex_m(core).or_else(|| on_riscv(core, is_in_handler))).or_else(|| on_other_arm(core))
}

fn on_cortex_m(core: &mut impl Stopped) -> Option<Cause> {
    let number = core.system_register("xpsr")? & EXCEPTION_NUMBER;
    Some(cause_of_number(number as u16))
}

/// The register of the cause keeps its value after a trap, so it counts only within one.
fn on_riscv(core: &mut impl Stopped, is_in_handler: bool) -> Option<Cause> {
    const SUPERVISOR: u64 = 1;
    if !is_in_handler && !is_in_machine_trap(core)? {
        return None;
    }
    let cause = match core.system_register("priv") {
        Some(SUPERVISOR) => core.system_register("scause")?,
        _ => core.system_register("mcause")?,
    };
    // The highest bit, of 32 or of 64, marks an interrupt.
    Some(match cause >> 31 {
        0 => Cause::Synchronous,
        _ => Cause::Interrupt(None),
    })
}

/// A trap masks interrupts and notes the mode that it came from, which `mret` sets back to user mode.
/// On a core without that mode, any code that masks interrupts looks the same.
fn is_in_machine_trap(core: &mut impl Stopped) -> Option<bool> {
    const ENABLED: u64 = 1 << 3;
    const WAS_ENABLED: u64 = 1 << 7;
    const WAS_IN_MACHINE_MODE: u64 = 3 << 11;
    const HAS_USER_MODE: u64 = 1 << 20;
    let status = core.system_register("mstatus")? & (ENABLED | WAS_ENABLED | WAS_IN_MACHINE_MODE);
    Some(
        status == WAS_ENABLED | WAS_IN_MACHINE_MODE
            && core.system_register("misa")? & HAS_USER_MODE != 0,
    )
}

/// Other modes say nothing, since a handler may leave its own.
fn on_other_arm(core: &mut impl Stopped) -> Option<Cause> {
    const FIQ: u64 = 0x11;
    const IRQ: u64 = 0x12;
    matches!(core.system_register("cpsr")? & 0x1f, FIQ | IRQ).then_some(Cause::Interrupt(None))
}

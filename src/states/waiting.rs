//! Whether a thread of a Linux process was blocked when a debugger stopped it.
//!
//! The stop breaks off a system call that is blocked, and lets any other finish. So a thread waited
//! if its call ended with the error for that, or if the kernel has set it back to make the call again.

use crate::image::arch::Arch;
use crate::modules::{Address, Modules};
use crate::unwind::Stopped;

const LONGEST_SYSTEM_CALL: u64 = 4;
/// What servers call the register that holds a system call's result. RISC-V has an `x0` too,
/// so its `a0` comes first.
const RESULT_REGISTERS: [&str; 5] = ["rax", "eax", "a0", "x0", "r0"];
/// `EINTR`, and the kernel's own codes for a call that is to be restarted.
const BROKEN_OFF: [i32; 5] = [-4, -512, -513, -514, -516];

/// Where a program counter is, in relation to a system call.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum SystemCall {
    Ahead,
    Behind,
    Elsewhere,
}

/// `thread` stands at `pc`, which is `at` in its module.
pub(crate) fn is_blocked(
    thread: &mut impl Stopped,
    pc: u64,
    at: Option<Address>,
    modules: &Modules,
) -> bool {
    let in_image = at.and_then(|at| place_in_image(at, modules));
    match in_image.or_else(|| place_in_memory(thread, pc, modules.main_image()?.arch())) {
        Some(SystemCall::Ahead) => true,
        Some(SystemCall::Behind) => is_broken_off(thread),
        Some(SystemCall::Elsewhere) | None => false,
    }
}

fn is_broken_off(thread: &mut impl Stopped) -> bool {
    let result = RESULT_REGISTERS
        .iter()
        .find_map(|name| thread.system_register(name));
    result.is_some_and(|result| BROKEN_OFF.contains(&(result as i32)))
}

/// `None` if the module's code is not at hand.
pub(super) fn place_in_image(at: Address, modules: &Modules) -> Option<SystemCall> {
    let image = modules[at.module].image.as_ref()?;
    let before = image.bytes_before(at.offset, LONGEST_SYSTEM_CALL);
    let after = image.bytes_at(at.offset..at.offset.saturating_add(LONGEST_SYSTEM_CALL));
    (!after.is_empty()).then(|| place(before, after, image.arch()))
}

fn place_in_memory(thread: &mut impl Stopped, pc: u64, arch: &Arch) -> Option<SystemCall> {
    let length = LONGEST_SYSTEM_CALL as usize;
    let code = thread.memory(pc.checked_sub(LONGEST_SYSTEM_CALL)?, 2 * length)?;
    let (before, after) = code.split_at(length);
    Some(place(before, after, arch))
}

fn place(before: &[u8], after: &[u8], arch: &Arch) -> SystemCall {
    if arch.begins_with_system_call(after) {
        SystemCall::Ahead
    } else if arch.ends_with_system_call(before) {
        SystemCall::Behind
    } else {
        SystemCall::Elsewhere
    }
}

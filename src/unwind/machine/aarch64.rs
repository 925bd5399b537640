//! AArch64.

use super::{Entered, Exit, FramePointer, Machine, Rule, words};
use crate::unwind::End;
use crate::unwind::frame::{Activation, Slot};

const SP: u16 = 31;
const ERET: u32 = 0xd69f_03e0;

pub(in crate::unwind) const MACHINE: Machine = Machine {
    word: 8,
    registers: 32,
    sp: SP,
    pc: 32,
    link: Some(30),
    other_link: None,
    preserved: 0,
    system_registers: &[],
    has_pc_column: true,
    has_exception_returns: false,
    has_exidx: false,
    mend: mend_handler,
    vector_spacing: Some(128),
    address_mask: u64::MAX,
    address_widths: &[52, 48, 47, 42, 39, 36],
    names: |number| match number {
        29 => vec!["x29".into(), "fp".into()],
        30 => vec!["x30".into(), "lr".into()],
        SP => vec!["sp".into()],
        _ => vec![format!("x{number}")],
    },
    signal_frame,
    keeps_stack: |code| !words(code).any(may_move_stack),
    frame_pointer: Some(FramePointer {
        register: 29,
        // `add x29, sp, #N`, which is also `mov x29, sp`.
        set_after: |code| Some(4 + 4 * words(code).position(|it| it & 0xffc0_03ff == 0x9100_03fd)?),
        // perf records the link register here, which says more.
        addresses_taken: |_, _| Vec::new(),
    }),
};

fn signal_frame(code: &[u8]) -> Option<Rule> {
    /// `mov x8, #139; svc #0`
    const RT_SIGRETURN: [u32; 2] = [0xd280_1168, 0xd400_0001];
    /// Past a `siginfo_t`, the head of a `ucontext_t` and the address of the fault.
    const REGISTERS: i64 = 128 + 176 + 8;
    let saved = (0..=SP).zip((0..).step_by(8));
    (words(code).take(2).eq(RT_SIGRETURN)).then(|| Rule::of_signal(SP, REGISTERS, saved, 32 * 8))
}

/// Tables describe a handler as if it had been called.
fn mend_handler(rule: &mut Rule, code: &[u8]) {
    if matches!(rule.exit, Exit::To(_, Entered::Called)) && words(code).any(|it| it == ERET) {
        rule.exit = Exit::ExceptionLink;
    }
}

/// A load or store relative to the stack pointer, or an addition into it.
fn may_move_stack(word: u32) -> bool {
    let is_transfer = word & 0x0a00_0000 == 0x0800_0000;
    let is_addition = matches!(word >> 24 & 0x3f, 0x11 | 0x0b);
    is_transfer && word >> 5 & 31 == 31 || is_addition && word & 31 == 31
}

/// Does what `eret` would.
pub(in crate::unwind) fn leave_exception(frame: &mut Activation<'_>) -> Result<(), End> {
    let (link, status) = match frame.system_register("cpsr")? >> 2 & 3 {
        3 => ("elr_el3", "spsr_el3"),
        2 => ("elr_el2", "spsr_el2"),
        _ => ("elr_el1", "spsr_el1"),
    };
    frame.pc = frame.system_register(link)?;
    let had_own_stack = frame.system_register(status)? & 1 == 1;
    if !had_own_stack {
        let sp = frame.system_register("sp_el0")?;
        frame.set(SP, Slot::Is(sp));
    }
    Ok(())
}

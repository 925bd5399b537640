//! ARM and Thumb.

use super::{Entered, Exit, Machine, Origin, Rule, halfwords};
use crate::image::operation::PSP;

pub(in crate::unwind) const SP: u16 = 13;
pub(in crate::unwind) const LR: u16 = 14;
pub(in crate::unwind) const PC: u16 = 15;

pub(super) const MACHINE: Machine = Machine {
    word: 4,
    registers: 15,
    sp: SP,
    pc: PC,
    link: Some(LR),
    other_link: None,
    preserved: 0x0ff0 | 1 << PSP,
    system_registers: &["psp"],
    has_pc_column: true,
    has_exception_returns: true,
    has_exidx: true,
    mend: mend_nuttx_exception,
    vector_spacing: None,
    address_mask: !1,
    address_widths: &[],
    names: |number| match number {
        SP => vec!["sp".into(), "r13".into()],
        LR => vec!["lr".into(), "r14".into()],
        _ => vec![format!("r{number}")],
    },
    signal_frame,
    keeps_stack: |_| false,
    frame_pointer: None,
};

fn signal_frame(code: &[u8]) -> Option<Rule> {
    const SIGRETURN: u8 = 119;
    const RT_SIGRETURN: u8 = 173;
    // `mov r7, #N; svc #0` in ARM, and with both of Thumb's moves.
    let ([call, 0x70, 0xa0, 0xe3, _, _, _, 0xef, ..]
    | [call, 0x27, 0, 0xdf, ..]
    | [0x4f, 0xf0, call, 0x07, 0, 0xdf, ..]) = *code
    else {
        return None;
    };
    // The registers start at byte 32 of a `ucontext_t`, which may follow a `siginfo_t`.
    let registers = match call {
        SIGRETURN => 32,
        RT_SIGRETURN => 128 + 32,
        _ => return None,
    };
    let saved = (0..PC).zip((0..).step_by(4));
    Some(Rule::of_signal(SP, registers, saved, 15 * 4))
}

/// NuttX's `exception_common` for Cortex-M keeps the saved context's address in `fp`, and says that
/// it is in `r4`.
fn mend_nuttx_exception(rule: &mut Rule, code: &[u8]) {
    const MOV_FP_R1: u16 = 0x468b;
    let is_context = matches!(rule.exit, Exit::To(_, Entered::Interrupted));
    if is_context
        && rule.base == Origin::Register(4, 0)
        && halfwords(code).any(|half| half == MOV_FP_R1)
    {
        rule.base = Origin::Register(11, 0);
    }
}

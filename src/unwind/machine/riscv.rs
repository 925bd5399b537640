//! RISC-V.

use super::{Machine, Rule, words};

const SP: u16 = 2;
const NAMES: [&str; 32] = [
    "zero", "ra", "sp", "gp", "tp", "t0", "t1", "t2", "s0", "s1", "a0", "a1", "a2", "a3", "a4",
    "a5", "a6", "a7", "s2", "s3", "s4", "s5", "s6", "s7", "s8", "s9", "s10", "s11", "t3", "t4",
    "t5", "t6",
];

pub(super) const RV64: Machine = Machine {
    word: 8,
    registers: 32,
    sp: SP,
    // DWARF has no number for it.
    pc: u16::MAX,
    link: Some(1),
    other_link: Some(5),
    // `gp`, `tp` and `s0` to `s11`.
    preserved: 0x0ffc_0318,
    system_registers: &["mepc", "sepc", "mscratch", "sscratch"],
    has_pc_column: false,
    has_exception_returns: false,
    has_exidx: false,
    mend: |_, _| {},
    vector_spacing: None,
    address_mask: u64::MAX,
    address_widths: &[],
    names: |number| {
        let usual = NAMES.get(usize::from(number)).copied();
        let others = usual.into_iter().chain((number == 8).then_some("fp"));
        others
            .map(str::to_owned)
            .chain([format!("x{number}")])
            .collect()
    },
    signal_frame: |code| signal_frame(code, 8, 176),
    keeps_stack: |_| false,
    frame_pointer: None,
};

pub(super) const RV32: Machine = Machine {
    word: 4,
    signal_frame: |code| signal_frame(code, 4, 160),
    ..RV64
};

/// The registers follow a `siginfo_t` and the `head` of a `ucontext_t`. The program counter takes
/// the place of `x0`.
fn signal_frame(code: &[u8], word: usize, head: i64) -> Option<Rule> {
    /// `li a7, 139; ecall`
    const RT_SIGRETURN: [u32; 2] = [0x08b0_0893, 0x0000_0073];
    let saved = (0..32).zip((0..).step_by(word)).skip(1);
    (words(code).take(2).eq(RT_SIGRETURN)).then(|| Rule::of_signal(SP, 128 + head, saved, 0))
}

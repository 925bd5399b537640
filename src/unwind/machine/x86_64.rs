//! x86-64.

use super::{FramePointer, Machine, Rule};

const SP: u16 = 7;
const NAMES: [&str; 8] = ["rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp"];

pub(super) const MACHINE: Machine = Machine {
    word: 8,
    registers: 16,
    sp: SP,
    pc: 16,
    link: None,
    other_link: None,
    preserved: 0,
    system_registers: &[],
    has_pc_column: false,
    has_exception_returns: false,
    has_exidx: false,
    mend: |_, _| {},
    vector_spacing: None,
    address_mask: u64::MAX,
    address_widths: &[],
    names: |number| match NAMES.get(usize::from(number)) {
        Some(&name) => vec![name.to_owned()],
        None => vec![format!("r{number}")],
    },
    signal_frame,
    keeps_stack: |_| false,
    frame_pointer: Some(FramePointer {
        register: 6,
        set_after: |_| None,
        addresses_taken,
    }),
};

fn signal_frame(code: &[u8]) -> Option<Rule> {
    /// `mov $15, %rax; syscall`
    const RT_SIGRETURN: [u8; 9] = [0x48, 0xc7, 0xc0, 15, 0, 0, 0, 0x0f, 0x05];
    /// The order of the registers in a `ucontext_t`, from its byte 40 on.
    const SAVED: [u16; 16] = [8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, SP];
    let saved = SAVED.into_iter().zip((0..).step_by(8));
    (code.starts_with(&RT_SIGRETURN)).then(|| Rule::of_signal(SP, 40, saved, 16 * 8))
}

/// Those of each `lea OFFSET(%rip), REGISTER`.
fn addresses_taken(code: &[u8], start: u64) -> Vec<u64> {
    let instructions = code.windows(7).zip(start.saturating_add(7)..u64::MAX);
    let taken = instructions.filter_map(|(bytes, end)| match *bytes {
        [0x48 | 0x4c, 0x8d, mode, a, b, c, d] if mode & 0xc7 == 5 => {
            Some(end.wrapping_add_signed(i32::from_le_bytes([a, b, c, d]).into()))
        }
        _ => None,
    });
    taken.collect()
}

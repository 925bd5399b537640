//! Runs a line program for address, file and line alone. This is most of a report's time, and
//! takes about half as long as gimli's rows, which keep every register.

use gimli::{LineInstruction, LineProgramHeader};

use super::Slice;

#[derive(Clone, Copy)]
pub(super) struct State {
    pub address: u64,
    pub file: u32,
    pub line: u32,
    pub is_statement: bool,
}

/// Hands each row to `emit`, with whether it ends a sequence. Within one, addresses never fall.
pub(super) fn run(header: &LineProgramHeader<Slice<'_>>, mut emit: impl FnMut(&State, bool)) {
    let initial = State {
        address: 0,
        file: 1,
        line: 1,
        is_statement: header.default_is_stmt(),
    };
    let step = u64::from(header.minimum_instruction_length());
    // What each special opcode adds to the address and to the line.
    let special: [(u16, i16); 256] = std::array::from_fn(|opcode| {
        let (adjusted, range) = (
            (opcode as u8).wrapping_sub(header.opcode_base()),
            header.line_range().max(1),
        );
        (
            u16::from(adjusted / range) * step as u16,
            i16::from(adjusted % range) + i16::from(header.line_base()),
        )
    });
    // Linkers move discarded code to a lower address, or to one of the two highest.
    let tombstones = (u64::MAX >> (64 - 8 * header.address_size().clamp(1, 8))) - 1;

    let (mut state, mut is_discarded) = (initial, false);
    let mut instructions = header.instructions();
    while let Ok(Some(instruction)) = instructions.next_instruction(header) {
        let mut advance = |by: u64| {
            state.address = state
                .address
                .saturating_add(if is_discarded { 0 } else { by })
        };
        match instruction {
            LineInstruction::Special(opcode) => {
                let (address, line) = special[usize::from(opcode)];
                advance(address.into());
                state.line = state.line.wrapping_add_signed(line.into());
                if !is_discarded {
                    emit(&state, false);
                }
            }
            LineInstruction::Copy if !is_discarded => emit(&state, false),
            LineInstruction::EndSequence => {
                emit(&state, true);
                (state, is_discarded) = (initial, false);
            }
            LineInstruction::AdvancePc(steps) => advance(steps.saturating_mul(step)),
            LineInstruction::ConstAddPc => advance(special[255].0.into()),
            LineInstruction::FixedAddPc(bytes) => advance(bytes.into()),
            LineInstruction::SetAddress(address) => {
                is_discarded = address < state.address || address >= tombstones;
                state.address = if is_discarded { state.address } else { address };
            }
            LineInstruction::AdvanceLine(by) => state.line = state.line.wrapping_add(by as u32),
            LineInstruction::SetFile(file) => state.file = file as u32,
            LineInstruction::NegateStatement => state.is_statement ^= true,
            _ => {}
        }
    }
}

//! Runs a line program for address, file and line alone. That is the largest part of a report's
//! time, and gimli's rows, which keep every register, make the whole run a quarter slower.

use gimli::{LineProgramHeader, Reader};

use super::Slice;

const EXTENDED: gimli::DwLns = gimli::DwLns(0);

#[derive(Clone, Copy)]
pub(super) struct State {
    pub address: u64,
    pub file: u32,
    pub line: u32,
}

/// Hands each row to `emit`, with whether it ends a sequence. Within one, addresses never fall.
pub(super) fn run(
    header: &LineProgramHeader<Slice<'_>>,
    mut emit: impl FnMut(&State, bool),
) -> gimli::Result<()> {
    let initial = State {
        address: 0,
        file: 1,
        line: 1,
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
    let mut program = header.raw_program_buf();
    while let Ok(opcode) = program.read_u8() {
        let mut advance = |by: u64| {
            state.address = state
                .address
                .saturating_add(if is_discarded { 0 } else { by });
        };
        match gimli::DwLns(opcode) {
            _ if opcode >= header.opcode_base() => {
                let (address, line) = special[usize::from(opcode)];
                advance(address.into());
                state.line = state.line.wrapping_add_signed(line.into());
                if !is_discarded {
                    emit(&state, false);
                }
            }
            gimli::DW_LNS_copy if !is_discarded => emit(&state, false),
            gimli::DW_LNS_set_column => program.skip_leb128()?,
            gimli::DW_LNS_advance_pc => advance(program.read_uleb128()?.saturating_mul(step)),
            gimli::DW_LNS_const_add_pc => advance(special[255].0.into()),
            gimli::DW_LNS_fixed_advance_pc => advance(program.read_u16()?.into()),
            gimli::DW_LNS_advance_line => {
                state.line = state.line.wrapping_add(program.read_sleb128()? as u32)
            }
            gimli::DW_LNS_set_file => state.file = program.read_uleb128()? as u32,
            gimli::DW_LNS_negate_stmt => {}
            EXTENDED => {
                let length = program.read_uleb128()? as usize;
                let mut operands = program.split(length)?;
                match gimli::DwLne(operands.read_u8()?) {
                    gimli::DW_LNE_end_sequence => {
                        emit(&state, true);
                        (state, is_discarded) = (initial, false);
                    }
                    gimli::DW_LNE_set_address => {
                        let address = operands.read_address(header.address_size())?;
                        is_discarded = address < state.address || address >= tombstones;
                        state.address = if is_discarded { state.address } else { address };
                    }
                    _ => {}
                }
            }
            _ => {
                let operands = header
                    .standard_opcode_lengths()
                    .get(usize::from(opcode) - 1);
                (0..operands.copied().unwrap_or(0)).try_for_each(|_| program.skip_leb128())?;
            }
        }
    }
    Ok(())
}

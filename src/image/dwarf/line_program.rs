//! Runs a line program for the four registers that are needed.
//!
//! That is the largest part of a report's time, so it is not left to gimli's rows, which keep every
//! register. A test holds the two to the same rows.

use gimli::{LineProgramHeader, Reader};

use super::{Position, Slice};

const EXTENDED: gimli::DwLns = gimli::DwLns(0);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct LineRegisters {
    pub address: u64,
    pub position: Position,
    pub is_statement: bool,
}

/// Hands each row to `emit`, with whether it ends a sequence. Within one, addresses never fall.
/// The rows of code that the linker marked as discarded are left out, but not their sequence's end.
pub(super) fn run(
    header: &LineProgramHeader<Slice<'_>>,
    mut emit: impl FnMut(&LineRegisters, bool),
) -> gimli::Result<()> {
    let initial = LineRegisters {
        address: 0,
        position: Position { file: 1, line: 1 },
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
                state.position.line = state.position.line.wrapping_add_signed(line.into());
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
                state.position.line = state
                    .position
                    .line
                    .wrapping_add(program.read_sleb128()? as u32)
            }
            gimli::DW_LNS_set_file => state.position.file = program.read_uleb128()? as u32,
            gimli::DW_LNS_negate_stmt => state.is_statement = !state.is_statement,
            EXTENDED => {
                let length = program.read_uleb128()? as usize;
                let mut operands = program.split(length)?;
                match gimli::DwLne(operands.read_u8()?) {
                    gimli::DW_LNE_end_sequence => {
                        // Where discarded code ends a sequence, the last row keeps one instruction.
                        if is_discarded {
                            state.address = state.address.saturating_add(step);
                        }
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

#[cfg(test)]
mod tests {
    use super::super::{CompilationUnit, CompilationUnits, SharedFileSearch, fixtures};
    use super::*;

    /// Asserts that the two agree on a unit, and counts its rows.
    fn compare_with_gimli(unit: CompilationUnit<'_, '_>, image: &std::path::Path) -> usize {
        let Some(program) = unit.skeleton().line_program.clone() else {
            return 0;
        };
        let mut ours: Vec<(LineRegisters, bool)> = Vec::new();
        let collect = |registers: &LineRegisters, is_end: bool| {
            // Gimli gives no end for a sequence that was discarded whole.
            let is_open = ours.last().is_some_and(|&(_, was_end)| !was_end);
            ours.extend((is_open || !is_end).then_some((*registers, is_end)));
        };
        run(program.header(), collect).unwrap();

        let (mut rows, mut theirs) = (program.rows(), Vec::new());
        while let Some((_, row)) = rows.next_row().unwrap() {
            let registers = LineRegisters {
                address: row.address(),
                position: Position {
                    file: row.file_index() as u32,
                    line: row.line().map_or(0, |line| line.get() as u32),
                },
                is_statement: row.is_stmt(),
            };
            theirs.push((registers, row.end_sequence()));
        }
        assert_eq!(ours, theirs, "{image:?}");
        ours.len()
    }

    #[test]
    fn rows_are_those_of_gimli() {
        let mut rows = 0;
        for (path, image) in fixtures::with_dwarf() {
            let units = CompilationUnits::new(&image, SharedFileSearch::AsLinked);
            for number in 0..units.len() {
                rows += compare_with_gimli(units.get(number).unwrap(), &path);
            }
        }
        assert!(rows > 5_000, "{rows}");
    }
}

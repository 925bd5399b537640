//! The registers of a Cortex-M that a debugger can read as memory, even while the core runs.

use super::Client;
use crate::record::fault::Fault;

/// The address of an instruction that ran just now. It is zero on a core that lacks the register.
pub(in crate::record) const DWT_PCSR: u64 = 0xe000_101c;
/// What [`DWT_PCSR`] reads while the core is halted, and wherever else it has no address to give.
pub(in crate::record) const NO_ADDRESS: u32 = u32::MAX;
/// Its low nine bits are the number of the exception that is being handled.
pub(in crate::record) const ICSR: u64 = 0xe000_ed04;

const DFSR: u64 = 0xe000_ed30;
const DHCSR: u64 = 0xe000_edf0;
const DEMCR: u64 = 0xe000_edfc;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::record) enum CoreStatus {
    Running,
    Asleep,
    Halted,
}

/// These registers are little-endian on any core.
pub(in crate::record) fn read(client: &mut Client, address: u64) -> Result<Option<u32>, Fault> {
    let word = client.words(&[address])?.pop().flatten();
    Ok(word.map(u32::from_le_bytes))
}

/// `None` if the debug port does not answer. OpenOCD then gives zeros, as an emulator always does.
pub(in crate::record) fn status(client: &mut Client) -> Result<Option<CoreStatus>, Fault> {
    const C_DEBUGEN: u32 = 1 << 0;
    const S_HALT: u32 = 1 << 17;
    const S_SLEEP: u32 = 1 << 18;
    let bits = read(client, DHCSR)?.filter(|bits| bits & C_DEBUGEN != 0);
    Ok(bits.map(|bits| match bits {
        _ if bits & S_HALT != 0 => CoreStatus::Halted,
        _ if bits & S_SLEEP != 0 => CoreStatus::Asleep,
        _ => CoreStatus::Running,
    }))
}

/// Whether the unit that has [`DWT_PCSR`] is switched on.
pub(in crate::record) fn is_trace_enabled(client: &mut Client) -> Result<bool, Fault> {
    const TRCENA: u32 = 1 << 24;
    Ok(read(client, DEMCR)?.is_some_and(|bits| bits & TRCENA != 0))
}

pub(super) fn has_met_breakpoint(client: &mut Client) -> Result<bool, Fault> {
    const BKPT: u32 = 1 << 1;
    Ok(read(client, DFSR)?.is_some_and(|bits| bits & BKPT != 0))
}

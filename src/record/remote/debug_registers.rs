//! The registers of a Cortex-M that a debugger can read as memory, even while the core runs.

use std::time::{Duration, Instant};

use super::{Client, Description, Server};
use crate::record::fault::Fault;

/// The address of an instruction that ran just now. It is zero on a core that lacks the register.
pub(in crate::record) const DWT_PCSR: u64 = 0xe000_101c;
/// What [`DWT_PCSR`] reads while the core is halted, and wherever else it has no address to give.
pub(in crate::record) const NO_ADDRESS: u32 = u32::MAX;
/// Its low nine bits are the number of the exception that is being handled.
pub(in crate::record) const ICSR: u64 = 0xe000_ed04;
/// It says how large the frames with the FPU's registers are.
pub(in crate::record) const FPCCR: u64 = 0xe000_ef34;

const DFSR: u64 = 0xe000_ed30;
const DHCSR: u64 = 0xe000_edf0;
const DEMCR: u64 = 0xe000_edfc;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::record) enum CoreStatus {
    Running,
    Asleep,
    Halted,
}

/// Looks for the registers in a core that is halted. On another kind of core their addresses might
/// be a peripheral's, so they are not read there.
pub(in crate::record) fn find(client: &mut Client, core: &Description) -> Result<(), Fault> {
    client.has_debug_registers = core.is_cortex_m()
        && !client.has_process()
        && client.server != Server::Qemu
        && status(client)? == Some(CoreStatus::Halted);
    // A reset before the recording does not matter.
    client.link.saw_reset = false;
    Ok(())
}

/// Notices a reset that nobody else has read of.
pub(in crate::record) fn look_for_reset(client: &mut Client) -> Result<(), Fault> {
    if client.has_debug_registers {
        status(client)?;
    }
    Ok(())
}

/// How long the server takes to get one command to the core, over and above answering us.
pub(in crate::record) fn transfer_time(client: &mut Client) -> Result<Duration, Fault> {
    if !client.has_debug_registers {
        return Ok(Duration::ZERO);
    }
    // A busy host only adds to either time, so the shortest of a few is the truest.
    let [mut answer, mut read] = [Duration::MAX; 2];
    for _ in 0..3 {
        let start = Instant::now();
        client.ask("vCont?")?;
        let answered = Instant::now();
        status(client)?;
        (answer, read) = (answer.min(answered - start), read.min(answered.elapsed()));
    }
    Ok(read.saturating_sub(answer))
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
    const S_RESET_ST: u32 = 1 << 25;
    let bits = read(client, DHCSR)?.filter(|bits| bits & C_DEBUGEN != 0);
    // Reading clears this bit, so the server will not see it.
    client.link.saw_reset |= bits.is_some_and(|bits| bits & S_RESET_ST != 0);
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

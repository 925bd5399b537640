//! Which server stands before a board. They differ in what they answer while it runs, and in what
//! they do when they are left.

use super::Client;
use crate::record::fault::Fault;

/// st-util has no name for itself, but no other server states this size.
const PACKET_OF_ST_UTIL: usize = 0x3fff;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Server {
    Qemu,
    OpenOcd,
    PyOcd,
    StUtil,
    ProbeRs,
    BlackMagic,
    Other,
}

/// A way to let a target run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Resuming {
    /// The protocol's own. The server then watches the target, and an interrupt stops it.
    Packet,
    /// This monitor command. The server then takes the target for halted, and goes on answering.
    Monitor(&'static str),
}

impl Server {
    pub fn identify(client: &mut Client) -> Result<Self, Fault> {
        if client.packet_size() == Some(PACKET_OF_ST_UTIL) && client.link.acknowledges() {
            return Ok(Self::StUtil);
        }
        if client.ask("qqemu.sstepbits")?.starts_with(b"ENABLE=") {
            return Ok(Self::Qemu);
        }
        // A server that lacks this command is known by how it says so.
        let version = client.monitor("version")?.unwrap_or_default();
        Ok(match version {
            _ if version.contains("Open On-Chip Debugger") => Self::OpenOcd,
            _ if version.contains("Black Magic") => Self::BlackMagic,
            _ if version.contains("print session information") => Self::ProbeRs,
            _ if version.contains("unrecognized command 'version'") => Self::PyOcd,
            _ if client.supports("QNonStop") => Self::PyOcd,
            _ => Self::Other,
        })
    }

    /// The ways of resuming after which it may still read memory, in the order to try them.
    pub fn ways_to_watch(self) -> &'static [Resuming] {
        match self {
            Self::OpenOcd | Self::ProbeRs => &[Resuming::Packet],
            Self::PyOcd => &[Resuming::Monitor("continue")],
            Self::StUtil => &[Resuming::Monitor("resume")],
            Self::Qemu | Self::BlackMagic => &[],
            // J-Link has `go`.
            Self::Other => &[Resuming::Monitor("go"), Resuming::Packet],
        }
    }

    /// Whether it is known to read memory after it has been told to resume in the protocol's way.
    /// These servers also take several requests at once.
    pub fn answers_while_running(self) -> bool {
        self.ways_to_watch().first() == Some(&Resuming::Packet)
    }
}

//! What can end a recording early.

use std::io;

use object::Architecture;

use super::remote::PATIENCE;
use crate::base::error::{Error, ErrorKind};

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Fault {
    Closed,
    Silent,
    /// With what the server sent.
    Nonsense(&'static str),
    OtherMachine {
        /// As the server calls it.
        target: String,
        image: Architecture,
    },
    NoProgramCounter,
    WillNotStop,
    StoppedByItself,
    Semihosting,
    Reset,
    WorkWentBack,
    /// With the status.
    Exited(u8),
    /// With the signal.
    Killed(u8),
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut => Self::Silent,
            _ => Self::Closed,
        }
    }
}

impl Fault {
    /// Nothing more can be asked of the server.
    pub fn is_final(&self) -> bool {
        matches!(self, Self::Closed | Self::Exited(_) | Self::Killed(_))
    }

    pub fn into_error(self, address: &str) -> Error {
        let seconds = PATIENCE.as_secs();
        let shorter = "give a shorter --duration, or a longer run";
        let (cause, cure) = match self {
            Self::Closed => (
                "the server closed the connection".into(),
                "see what it printed; most servers take one client at a time",
            ),
            Self::Silent => (
                format!("the server did not answer in {seconds} s"),
                "check that this is its port for GDB, and that no debugger is connected",
            ),
            Self::Nonsense(what) => (
                format!("the server sent {what}"),
                "check that this is its port for GDB, and not for telnet or a console",
            ),
            Self::OtherMachine { target, image } => (
                format!("the target is {target:.40}, but the image is for {image:?}"),
                "name the image that the target runs",
            ),
            Self::NoProgramCounter => (
                "the server gives no program counter".into(),
                "check that GDB can show it, and that the target is powered and awake",
            ),
            Self::WillNotStop => (
                format!("the target did not stop in {seconds} s"),
                "keep its debug port awake during sleep, and use a server that can interrupt",
            ),
            Self::StoppedByItself => (
                "the target stopped by itself, as at a breakpoint, a fault or an exec".into(),
                "look at it with GDB; a semihosting call needs the server's semihosting enabled",
            ),
            Self::Semihosting => (
                "the target asked its debugger for a semihosting call, which was refused".into(),
                "let the server answer those; for QEMU, -semihosting-config enable=on,target=native",
            ),
            Self::Reset => (
                "the target was reset".into(),
                "if its watchdog did that, freeze it during halts, or lower --frequency",
            ),
            Self::WorkWentBack => (
                "the counter of --work went back, or wraps around too fast to follow".into(),
                "name one of 32 bits that only goes up; a reset of the target also sets it back",
            ),
            Self::Exited(status) => (format!("the target exited with status {status}"), shorter),
            Self::Killed(signal) => (format!("the target was ended by signal {signal}"), shorter),
        };
        Error::new(ErrorKind::Target, address, cause, cure)
    }
}

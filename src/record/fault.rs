//! What can end a recording early.

use std::io;
use std::time::Duration;

use object::Architecture;

use super::remote::PATIENCE;
use crate::base::error::{Error, ErrorKind};

/// A debug port may stay deaf for so long, as it does while some chips sleep.
pub(super) const LONGEST_DEAFNESS: Duration = Duration::from_secs(10);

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
    /// The server is attached to no chip, and finds none.
    NoChip,
    /// The debug port does not answer. That ends a recording only if it lasts.
    Deaf,
    /// The server has given the chip up.
    Lost,
    CannotWatch(Obstacle),
    NoKernel,
    /// With the cure.
    NoTaskList(&'static str),
    WillNotStop,
    WillNotRun,
    /// The user has asked to end, and the server is too slow to finish what it began.
    Cancelled,
    StoppedByItself,
    Semihosting,
    Reset,
    WorkWentBack,
    /// With the status.
    Exited(u8),
    /// With the signal.
    Killed(u8),
}

/// Why a target cannot be sampled without halting it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Obstacle {
    Process,
    Emulator,
    Server,
    NoRegister,
    TraceIsOff,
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
        use Fault::*;
        matches!(self, Closed | NoChip | Lost | Exited(_) | Killed(_))
    }

    pub fn into_error(self, address: &str) -> Error {
        let (cause, cure) = self.cause_and_cure();
        Error::new(ErrorKind::Target, address, cause, cure)
    }

    /// For a fault after which the target is not known to run.
    pub fn into_error_of_halted(self, address: &str) -> Error {
        let (cause, cure) = self.cause_and_cure();
        let cure = format!(
            "{cure}. The target may be halted: to resume it, record it again, or connect GDB and \
             give `continue`"
        );
        Error::new(ErrorKind::Target, address, cause, cure)
    }

    fn cause_and_cure(self) -> (String, &'static str) {
        let seconds = PATIENCE.as_secs();
        let shorter = "give a shorter --duration, or a longer run";
        let awake = "check the cable, and keep the debug port awake during sleep";
        match self {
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
            Self::NoChip => (
                "the server is attached to no chip, and a scan found none".into(),
                "check the cable and the power; in GDB, `monitor swd_scan` and `attach 1` must work",
            ),
            Self::Deaf => {
                let seconds = LONGEST_DEAFNESS.as_secs();
                (
                    format!("the debug port did not answer for {seconds} s"),
                    awake,
                )
            }
            Self::Lost => ("the server lost its connection to the chip".into(), awake),
            Self::CannotWatch(obstacle) => obstacle.cause_and_cure(),
            Self::NoKernel => (
                "--all-tasks needs FreeRTOS, NuttX, ThreadX or Zephyr, and the image has the symbols \
                 of none of them"
                    .into(),
                "name an image that is not stripped, or leave --all-tasks out",
            ),
            Self::NoTaskList(cure) => (
                "--all-tasks needs the kernel's list of tasks, and the image does not say where that is"
                    .into(),
                cure,
            ),
            Self::WillNotRun => (
                "the target could not be seen to run again".into(),
                "check the cable, and look for a breakpoint or a fault with GDB",
            ),
            Self::Cancelled => (
                "the server was too slow to answer after the recording was stopped".into(),
                "see what it printed",
            ),
            Self::WillNotStop => (
                format!("the target did not stop in {seconds} s"),
                "keep its debug port awake during sleep, and use a server that can interrupt",
            ),
            Self::StoppedByItself => (
                "the target stopped by itself, as at a breakpoint, a fault or an exec, or another \
                 debugger stopped it"
                    .into(),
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
        }
    }
}

impl Obstacle {
    fn cause_and_cure(self) -> (String, &'static str) {
        let halt = "to record it by halting, leave --no-halt out";
        let (cause, cure) = match self {
            Self::Process => (
                "this target is a process",
                "use perf, or leave --no-halt out",
            ),
            Self::Emulator => ("QEMU does not emulate that register", halt),
            Self::Server => (
                "this server reads no memory while its target runs",
                "use OpenOCD, pyOCD, probe-rs or st-util, or leave --no-halt out",
            ),
            Self::NoRegister => ("this core does not have it", halt),
            Self::TraceIsOff => (
                "the unit that holds it is switched off",
                "rgprof writes nothing, so let the firmware set TRCENA, which is bit 24 of DEMCR",
            ),
        };
        let cause = format!("--no-halt reads a Cortex-M's register DWT_PCSR, but {cause}");
        (cause, cure)
    }
}

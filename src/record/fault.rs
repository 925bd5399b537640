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
            "{cure}. The target may be halted: to resume it, run --record again, or connect GDB \
             and type `continue`"
        );
        Error::new(ErrorKind::Target, address, cause, cure)
    }

    fn cause_and_cure(self) -> (String, &'static str) {
        let seconds = PATIENCE.as_secs();
        let shorter = "use a shorter --duration, or make the program run for longer";
        let awake = "check the cable, and keep the debug port awake during sleep";
        match self {
            Self::Closed => (
                "the GDB server closed the connection".into(),
                "check the server's output; most servers accept only one client at a time",
            ),
            Self::Silent => (
                format!("the GDB server did not answer in {seconds} s"),
                "check that this is the server's GDB port, and that no other debugger is connected",
            ),
            Self::Nonsense(what) => (
                format!("the GDB server sent {what}"),
                "check that this is the server's GDB port, not its telnet or console port",
            ),
            Self::OtherMachine { target, image } => (
                format!("the target is {target:.40}, but the image is for {image:?}"),
                "pass the image that the target runs",
            ),
            Self::NoProgramCounter => (
                "the GDB server does not report the program counter".into(),
                "check that GDB can show it, and that the target is powered and awake",
            ),
            Self::NoChip => (
                "the GDB server is not attached to a chip, and a scan found none".into(),
                "check the cable and the power; in GDB, `monitor swd_scan` and `attach 1` must work",
            ),
            Self::Deaf => {
                let seconds = LONGEST_DEAFNESS.as_secs();
                (
                    format!("the debug port did not answer for {seconds} s"),
                    awake,
                )
            }
            Self::Lost => ("the GDB server lost its connection to the chip".into(), awake),
            Self::CannotWatch(obstacle) => obstacle.cause_and_cure(),
            Self::NoKernel => (
                "--all-tasks needs FreeRTOS, NuttX, ThreadX or Zephyr, and the image has the symbols \
                 of none of them"
                    .into(),
                "pass an unstripped image, or leave out --all-tasks",
            ),
            Self::NoTaskList(cure) => (
                "--all-tasks needs the kernel's task list, and rgprof cannot locate it in the \
                 image"
                    .into(),
                cure,
            ),
            Self::WillNotRun => (
                "rgprof could not confirm that the target resumed".into(),
                "check the cable, and look for a breakpoint or a fault with GDB",
            ),
            Self::Cancelled => (
                "the GDB server was too slow to answer after the recording was stopped".into(),
                "check the server's output",
            ),
            Self::WillNotStop => (
                format!("the target did not stop in {seconds} s"),
                "keep its debug port awake during sleep, and use a GDB server that can interrupt \
                 a running target",
            ),
            Self::StoppedByItself => (
                "the target stopped by itself (at a breakpoint, a fault or an exec, for example), \
                 or another debugger stopped it"
                    .into(),
                "inspect it with GDB; if the firmware uses semihosting, enable semihosting in the \
                 server",
            ),
            Self::Semihosting => (
                "the target made a semihosting call, which rgprof does not serve".into(),
                "enable semihosting in the GDB server; for QEMU, use -semihosting-config \
                 enable=on,target=native",
            ),
            Self::Reset => (
                "the target was reset".into(),
                "if the watchdog reset it, configure the watchdog to stop while the core is \
                 halted, or lower --frequency",
            ),
            Self::WorkWentBack => (
                "the --work counter decreased, or wraps around too fast to follow".into(),
                "use a 32-bit counter that only increases, and check that the target was not reset",
            ),
            Self::Exited(status) => (format!("the target exited with status {status}"), shorter),
            Self::Killed(signal) => (format!("the target was ended by signal {signal}"), shorter),
        }
    }
}

impl Obstacle {
    fn cause_and_cure(self) -> (String, &'static str) {
        let halt = "leave out --no-halt, so that rgprof halts the target for each sample";
        let (cause, cure) = match self {
            Self::Process => (
                "this target is a process",
                "use perf, or leave out --no-halt",
            ),
            Self::Emulator => ("QEMU does not emulate that register", halt),
            Self::Server => (
                "this GDB server cannot read memory while the target runs",
                "use OpenOCD, pyOCD, probe-rs or st-util, or leave out --no-halt",
            ),
            Self::NoRegister => ("this core does not have that register", halt),
            Self::TraceIsOff => (
                "the DWT unit is disabled",
                "make the firmware set TRCENA (bit 24 of DEMCR), because rgprof does not write to \
                 the target",
            ),
        };
        let cause = format!("--no-halt reads a Cortex-M's register DWT_PCSR, but {cause}");
        (cause, cure)
    }
}

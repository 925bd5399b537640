//! Stops and resumes the cores behind a probe or in an emulator.

mod attach;
mod release;
mod watch;

use std::thread;
use std::time::{Duration, Instant};

use super::control::{STRAGGLING, refuse_call};
use super::debug_registers::{self, CoreStatus};
use super::server::Resuming;
use super::stop::SIGINT;
use super::{ALERTNESS, Client, Control, Halt, Server, Stop, ThreadId};
use crate::record::fault::Fault;

/// An interrupt that has had no effect for so long is sent again. One is lost if it meets a deaf
/// debug port, or overtakes pyOCD's resuming.
const RETRY: Duration = Duration::from_millis(250);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum RunState {
    Halted,
    Running,
    /// It has been asked to stop, and has not said that it did.
    Interrupted,
}

pub(in crate::record) struct Board {
    /// Empty if there is only one.
    cores: Vec<ThreadId>,
    first_core: u16,
    /// `c` resumes only one of Renode's cores, and is fatal to some stubs that have several.
    resume_packet: &'static str,
    resuming: Resuming,
    state: RunState,
    /// The interrupts that the server may have kept, and may act on after the next resume.
    spare_interrupts: u32,
    latest: Option<StopShape>,
}

/// A server also reports a stop when it has lost touch with the core, and then gives old registers.
/// Asking the core costs a packet, so it is asked only about a stop that is unlike the one before.
#[derive(Clone, Copy)]
struct StopShape {
    signal: u8,
    registers: usize,
    delay: Duration,
}

impl StopShape {
    fn is_like(&self, other: &Self) -> bool {
        (self.signal, self.registers) == (other.signal, other.registers)
            && self.delay.abs_diff(other.delay) < self.delay.min(other.delay)
    }
}

impl Board {
    pub fn new() -> Self {
        Self {
            cores: Vec::new(),
            first_core: 0,
            resume_packet: "c",
            resuming: Resuming::Packet,
            state: RunState::Halted,
            spare_interrupts: 0,
            latest: None,
        }
    }

    /// The chip's number for the first core that is sampled.
    pub fn first_core(&self) -> u16 {
        self.first_core
    }

    /// Tries to halt a target whose debug port was deaf, and fails with [`Fault::Deaf`] if it still is.
    pub fn recover(&mut self, client: &mut Client) -> Result<(), Fault> {
        thread::sleep(ALERTNESS);
        (self.state, self.latest) = (RunState::Interrupted, None);
        self.spare_interrupts = 1;
        client.monitor("halt")?;
        self.confirm_halt(client)
    }

    fn confirm_halt(&mut self, client: &mut Client) -> Result<(), Fault> {
        self.is_halted(client)?.then_some(()).ok_or(Fault::Deaf)
    }

    /// Asks the core where it can, and notes the answer.
    fn is_halted(&mut self, client: &mut Client) -> Result<bool, Fault> {
        let is_halted = if client.has_debug_registers {
            debug_registers::status(client)? == Some(CoreStatus::Halted)
        } else if client.server == Server::OpenOcd {
            let state = client.monitor("[target current] curstate")?;
            state.is_none_or(|it| it.contains("halted"))
        } else {
            true
        };
        self.state = if is_halted {
            RunState::Halted
        } else {
            RunState::Running
        };
        Ok(is_halted)
    }

    /// Resumes the target and stops it at once. Tells how long that took, unless it went wrong.
    pub fn run_empty(&mut self, client: &mut Client) -> Result<Option<Duration>, Fault> {
        let (start, spare) = (Instant::now(), self.spare_interrupts);
        let reported = match self.resuming {
            Resuming::Packet => {
                client.link.send_and_interrupt(self.resume_packet)?;
                self.await_stop(client)?;
                let reported = Instant::now();
                self.confirm_halt(client).map(|()| reported)?
            }
            Resuming::Monitor(_) => {
                self.resume(client)?;
                self.halt(client)?.reported
            }
        };
        Ok((self.spare_interrupts == spare).then_some(reported - start))
    }

    fn interrupt(&mut self, client: &mut Client) -> Result<Stop, Fault> {
        client.link.interrupt()?;
        self.await_stop(client)
    }

    fn await_stop(&mut self, client: &mut Client) -> Result<Stop, Fault> {
        self.state = RunState::Interrupted;
        let deadline = Instant::now() + client.patience;
        let retry = (self.latest).map_or(RETRY, |it| RETRY.max(3 * it.delay));
        loop {
            if let Some(stop) = self.next_stop(client, deadline.min(Instant::now() + retry))? {
                return Ok(stop);
            }
            if Instant::now() >= deadline {
                return Err(Fault::WillNotStop);
            }
            client.link.interrupt()?;
            self.spare_interrupts += 1;
        }
    }

    fn next_stop(&mut self, client: &mut Client, deadline: Instant) -> Result<Option<Stop>, Fault> {
        let mut event = client.link.event(deadline);
        // NuttX's stub confirms a request to resume.
        if matches!(&event, Ok(Some(reply)) if reply == b"OK") {
            event = client.link.event(deadline);
        }
        // A board says little but that it has stopped, so that is the safe reading of nonsense.
        if matches!(event, Err(Fault::Nonsense(_))) {
            self.state = RunState::Halted;
            client.link.skip_until(Instant::now() + STRAGGLING)?;
        }
        let Some(reply) = event? else {
            return Ok(None);
        };
        self.state = RunState::Halted;
        match reply.first() {
            Some(b'E') if client.has_debug_registers => return Err(Fault::Deaf),
            Some(b'X') if client.server == Server::BlackMagic => return Err(Fault::Lost),
            Some(b'F') => {
                refuse_call(client)?;
                self.state = RunState::Running;
            }
            _ => {}
        }
        Stop::parse(&reply).map(Some)
    }
}

impl Control for Board {
    fn attach(&mut self, client: &mut Client) -> Result<(), Fault> {
        attach::attach(self, client)
    }

    fn as_board(&mut self) -> Option<&mut Board> {
        Some(self)
    }

    fn has_threads(&self) -> bool {
        !self.cores.is_empty()
    }

    fn is_running(&self) -> bool {
        self.state == RunState::Running
    }

    fn resume(&mut self, client: &mut Client) -> Result<(), Fault> {
        self.state = RunState::Running;
        match self.resuming {
            Resuming::Packet => client.link.send(self.resume_packet),
            Resuming::Monitor(command) => client.monitor(command).map(drop),
        }
    }

    fn poll(&mut self, client: &mut Client) -> Result<(), Fault> {
        match self.next_stop(client, Instant::now())? {
            None => Ok(()),
            Some(stop) if stop.signal == SIGINT && self.spare_interrupts > 0 => {
                self.spare_interrupts -= 1;
                self.resume(client)
            }
            Some(_) => self.confirm_halt(client).and(Err(Fault::StoppedByItself)),
        }
    }

    fn halt(&mut self, client: &mut Client) -> Result<Halt, Fault> {
        let asked = Instant::now();
        self.state = RunState::Interrupted;
        let stop = match self.resuming {
            Resuming::Packet => self.interrupt(client)?,
            Resuming::Monitor(_) => {
                client.monitor("halt")?.ok_or(Fault::Deaf)?;
                self.state = RunState::Halted;
                Stop::default()
            }
        };
        let reported = Instant::now();
        let shape = StopShape {
            signal: stop.signal,
            registers: stop.registers.len(),
            delay: reported - asked,
        };
        if !self
            .latest
            .replace(shape)
            .is_some_and(|it| it.is_like(&shape))
        {
            self.confirm_halt(client)?;
        }
        // Only a server that watches the target answers its semihosting calls.
        if self.resuming != Resuming::Packet && debug_registers::has_met_breakpoint(client)? {
            self.resuming = Resuming::Packet;
        }
        let stops = match self.cores.is_empty() {
            true => vec![stop],
            false => self.cores.iter().copied().map(Stop::of).collect(),
        };
        Ok(Halt { stops, reported })
    }

    fn release(&mut self, client: &mut Client) -> Result<(), Fault> {
        release::release(self, client)
    }
}

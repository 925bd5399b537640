//! Stops and resumes the threads of a process.

use std::fmt::Write;
use std::time::Instant;

use super::control::{MOST_THREADS, STRAGGLING, list_threads, refuse_call};
use super::stop::SIGINT;
use super::{Board, Client, Control, Halt, Stop, ThreadId};
use crate::record::fault::Fault;

const SIGTRAP: u8 = 5;
/// lldb-server numbers signals as Linux does, and not as GDB does.
const LINUX_SIGSTOP: u8 = 19;
const LAST_SIGNAL: u8 = 0x96;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    /// gdbserver. It would stop all threads by sending SIGINT to the whole process group, which
    /// kills the program's children, so the threads are stopped in its non-stop mode.
    NonStop,
    /// Any other server, and the signal with which it stops a process.
    AllStop { interrupt: u8 },
}

pub(in crate::record) struct Process {
    mode: Mode,
    is_running: bool,
    /// The signals that threads stopped with, and are to get when they go on.
    owed: Vec<(ThreadId, u8)>,
    /// The server's number for the process, if it uses one.
    number: Option<u64>,
}

impl Process {
    pub fn new(client: &Client) -> Self {
        let mode = if client.supports("QNonStop") && client.supports("QProgramSignals") {
            Mode::NonStop
        } else if client.supports("QListThreadsInStopReply") {
            Mode::AllStop {
                interrupt: LINUX_SIGSTOP,
            }
        } else {
            Mode::AllStop { interrupt: SIGINT }
        };
        Self {
            mode,
            is_running: false,
            owed: Vec::new(),
            number: None,
        }
    }

    /// What a broken exchange comes to, if the server had announced the end of its program.
    pub fn explain(client: &mut Client, fault: Fault) -> Fault {
        match client.link.notice.take().as_deref().map(Stop::parse) {
            Some(Err(end @ (Fault::Exited(_) | Fault::Killed(_)))) => end,
            _ => fault,
        }
    }

    fn is_for_program(&self, signal: u8) -> bool {
        self.mode != Mode::AllStop { interrupt: signal } && signal != 0 && signal != SIGTRAP
    }

    fn halt_all(&mut self, client: &mut Client) -> Result<Vec<Stop>, Fault> {
        client.link.interrupt()?;
        let mut stops = self.next_stops(client, Instant::now() + client.patience)?;
        let first = stops.pop().ok_or(Fault::WillNotStop)?;
        let threads = match first.others.is_empty() {
            true => list_threads(client)?,
            false => first.others.clone(),
        };
        for thread in threads.into_iter().take(MOST_THREADS) {
            if Some(thread) != first.thread {
                // lldb-server gives a thread's name and registers at once.
                let reply = client.ask_for_stop(&format!("qThreadStopInfo{thread}"))?;
                let stop = Stop::parse(&reply).unwrap_or_else(|_| Stop::of(thread));
                self.note_signal(&stop)?;
                stops.push(stop);
            }
        }
        stops.insert(0, first);
        Ok(stops)
    }

    fn halt_each(&mut self, client: &mut Client) -> Result<Vec<Stop>, Fault> {
        client.ask("vCont;t")?;
        let mut stops = self.next_stops(client, Instant::now() + client.patience)?;
        if stops.is_empty() {
            return Err(Fault::WillNotStop);
        }
        self.is_running = false;
        let listed = client.table("threads", "thread", ["id", "name"])?;
        // A thread is slow to stop while it is in a disk's driver.
        let deadline = Instant::now() + STRAGGLING;
        while stops.len() < listed.len().min(MOST_THREADS) && Instant::now() < deadline {
            stops.extend(self.next_stops(client, deadline)?);
        }
        for [id, name] in listed.into_iter().take(MOST_THREADS) {
            let thread = ThreadId::parse(&id);
            if let Some(stop) = stops.iter_mut().find(|stop| stop.thread == thread) {
                stop.name = Some(name);
            }
        }
        Ok(stops)
    }

    /// The stops that are reported by `deadline`, as soon as there is one.
    fn next_stops(&mut self, client: &mut Client, deadline: Instant) -> Result<Vec<Stop>, Fault> {
        let mut stops = Vec::new();
        if let Some(reply) = client.link.event(deadline)? {
            match reply.starts_with(b"F") {
                true => refuse_call(client)?,
                false => self.is_running = false,
            }
            stops.push(Stop::parse(&reply)?);
        } else if let Some(mut reply) = client.link.notice.take() {
            while reply != b"OK" && stops.len() < MOST_THREADS {
                stops.push(Stop::parse(&reply)?);
                reply = client.ask_for_stop("vStopped")?;
            }
        }
        stops.iter().try_for_each(|stop| self.note_signal(stop))?;
        Ok(stops)
    }

    fn note_signal(&mut self, stop: &Stop) -> Result<(), Fault> {
        if stop.signal == SIGTRAP {
            return Err(Fault::StoppedByItself);
        }
        if self.is_for_program(stop.signal) {
            self.owed.extend(stop.thread.map(|it| (it, stop.signal)));
        }
        Ok(())
    }

    /// A server detaches only from a process that stands still.
    fn halt_to_detach(&mut self, client: &mut Client) -> Result<(), Fault> {
        client.catch_up()?;
        match self.is_running.then(|| self.halt(client)) {
            Some(Err(Fault::StoppedByItself | Fault::WillNotStop) | Ok(_)) | None => Ok(()),
            Some(Err(fault)) => Err(fault),
        }
    }
}

impl Control for Process {
    fn attach(&mut self, client: &mut Client) -> Result<(), Fault> {
        let stop = Stop::parse(&client.ask_for_stop("?")?)?;
        self.number = stop.thread.and_then(|it| it.process);
        match self.mode {
            Mode::NonStop => expect_ok(client, "QNonStop:1")?,
            Mode::AllStop { .. } => drop(client.ask("QListThreadsInStopReply")?),
        }
        // The program gets these without waiting for us.
        let signals = (1..=LAST_SIGNAL).filter(|&signal| self.is_for_program(signal));
        let signals: Vec<_> = signals.map(|signal| format!("{signal:02x}")).collect();
        client.ask(&format!("QPassSignals:{}", signals.join(";")))?;
        Ok(())
    }

    fn as_board(&mut self) -> Option<&mut Board> {
        None
    }

    fn has_threads(&self) -> bool {
        true
    }

    fn is_running(&self) -> bool {
        self.is_running
    }

    fn resume(&mut self, client: &mut Client) -> Result<(), Fault> {
        let mut request = "vCont".to_owned();
        for (thread, signal) in self.owed.drain(..) {
            let _ = write!(request, ";C{signal:02x}:{thread}");
        }
        request += ";c";
        self.is_running = true;
        match self.mode {
            Mode::NonStop => expect_ok(client, &request),
            Mode::AllStop { .. } => client.link.send(&request),
        }
    }

    fn poll(&mut self, client: &mut Client) -> Result<(), Fault> {
        match self.next_stops(client, Instant::now())?.is_empty() {
            true => Ok(()),
            false => self.resume(client),
        }
    }

    fn halt(&mut self, client: &mut Client) -> Result<Halt, Fault> {
        let stops = match self.mode {
            Mode::NonStop => self.halt_each(client)?,
            Mode::AllStop { .. } => self.halt_all(client)?,
        };
        let reported = Instant::now();
        Ok(Halt { stops, reported })
    }

    /// Hanging up would not do: gdbserver then kills its program.
    fn release(&mut self, client: &mut Client) -> Result<(), Fault> {
        let halted = self.halt_to_detach(client);
        match self.number {
            Some(number) => client.request(&format!("D;{number:x}"))?,
            None => client.request("D")?,
        }
        halted.and_then(|()| client.catch_up())
    }
}

fn expect_ok(client: &mut Client, request: &str) -> Result<(), Fault> {
    match &client.ask(request)?[..] {
        b"OK" => Ok(()),
        _ => Err(Fault::Nonsense("a refusal to run its program")),
    }
}

//! Stopping and resuming, which each kind of server does in its own way.

use std::fmt::Write;
use std::time::{Duration, Instant};

use super::stop::is_stop;
use super::{Client, Stop, ThreadId};
use crate::record::fault::Fault;

const SIGINT: u8 = 2;
const SIGTRAP: u8 = 5;
/// lldb-server numbers signals as Linux does, and not as GDB does.
const LINUX_SIGSTOP: u8 = 19;
const LAST_SIGNAL: u8 = 0x96;

const MOST_THREADS: usize = 4096;
/// Cores are numbered from one. A server that knows an RTOS lists tasks instead, by address.
const LAST_CORE: u64 = 1024;
/// How long the other threads wait for one that is slow to stop, as it is in a disk's driver.
const STRAGGLING: Duration = Duration::from_millis(200);

enum TargetKind {
    /// A probe or an emulator. With one core, the list is empty.
    Board { cores: Vec<ThreadId> },
    /// gdbserver. It would stop all threads by sending SIGINT to the whole process group, which
    /// kills the program's children, so the threads are stopped in its non-stop mode.
    NonStop,
    /// Any other server of processes, and the signal with which it stops them.
    AllStop { interrupt: u8 },
}

pub(in crate::record) struct Control {
    kind: TargetKind,
    is_running: bool,
    /// The signals that threads stopped with, and are to get when they go on.
    owed: Vec<(ThreadId, u8)>,
    /// The server's number for the process, if it uses one.
    process: Option<u64>,
}

impl Control {
    pub fn new(client: &Client) -> Self {
        let kind = if !client.has_process() {
            TargetKind::Board { cores: Vec::new() }
        } else if client.supports("QNonStop") && client.supports("QProgramSignals") {
            TargetKind::NonStop
        } else if client.supports("QListThreadsInStopReply") {
            TargetKind::AllStop {
                interrupt: LINUX_SIGSTOP,
            }
        } else {
            TargetKind::AllStop { interrupt: SIGINT }
        };
        Self {
            kind,
            is_running: false,
            owed: Vec::new(),
            process: None,
        }
    }

    /// Takes over a target that connecting has stopped.
    pub fn attach(&mut self, client: &mut Client) -> Result<(), Fault> {
        self.process = (Stop::parse(&client.ask("?")?)?.thread).and_then(|it| it.process);
        match &mut self.kind {
            TargetKind::Board { cores } => {
                *cores = list_threads(client)?;
                if cores.len() == 1 || cores.iter().any(|core| core.number > LAST_CORE) {
                    cores.clear();
                }
                return Ok(());
            }
            TargetKind::NonStop => expect_ok(client, "QNonStop:1")?,
            TargetKind::AllStop { .. } => drop(client.ask("QListThreadsInStopReply")?),
        }
        // The program gets these without waiting for us.
        let signals = (1..=LAST_SIGNAL).filter(|&signal| self.is_for_program(signal));
        let signals: Vec<_> = signals.map(|signal| format!("{signal:02x}")).collect();
        client.ask(&format!("QPassSignals:{}", signals.join(";")))?;
        Ok(())
    }

    /// Whether a thread must be selected before its registers are read.
    pub fn has_threads(&self) -> bool {
        !matches!(&self.kind, TargetKind::Board { cores } if cores.is_empty())
    }

    fn is_for_program(&self, signal: u8) -> bool {
        let is_ours = matches!(self.kind, TargetKind::AllStop { interrupt } if interrupt == signal);
        !is_ours && signal != 0 && signal != SIGTRAP
    }

    pub fn resume(&mut self, client: &mut Client) -> Result<(), Fault> {
        let mut request = "vCont".to_owned();
        for (thread, signal) in self.owed.drain(..) {
            let _ = write!(request, ";C{signal:02x}:{thread}");
        }
        request += ";c";
        self.is_running = true;
        match self.kind {
            TargetKind::Board { .. } => client.link.send("c"),
            TargetKind::NonStop => expect_ok(client, &request),
            TargetKind::AllStop { .. } => client.link.send(&request),
        }
    }

    /// Deals with whatever the running target has said, and does not wait.
    pub fn poll(&mut self, client: &mut Client) -> Result<(), Fault> {
        let stops = self.next_stops(client, Instant::now())?;
        match self.kind {
            _ if client.link.saw_reset => Err(Fault::Reset),
            _ if stops.is_empty() => Ok(()),
            TargetKind::Board { .. } => Err(Fault::StoppedByItself),
            _ => self.resume(client),
        }
    }

    /// Stops every thread.
    pub fn halt(&mut self, client: &mut Client) -> Result<Vec<Stop>, Fault> {
        if matches!(self.kind, TargetKind::NonStop) {
            return self.halt_each(client);
        }
        client.link.interrupt()?;
        let mut stops = self.next_stops(client, Instant::now() + client.patience / 2)?;
        // pyOCD drops an interrupt that overtakes the request to resume.
        if stops.is_empty() && matches!(self.kind, TargetKind::Board { .. }) {
            client.link.interrupt()?;
        }
        if stops.is_empty() {
            stops = self.next_stops(client, Instant::now() + client.patience / 2)?;
        }
        let first = stops.pop().ok_or(Fault::WillNotStop)?;
        let threads = match &self.kind {
            TargetKind::Board { cores } if cores.is_empty() => return Ok(vec![first]),
            TargetKind::Board { cores } => {
                return Ok(cores.iter().copied().map(Stop::of).collect());
            }
            _ if first.others.is_empty() => list_threads(client)?,
            _ => first.others.clone(),
        };
        for thread in threads.into_iter().take(MOST_THREADS) {
            if Some(thread) != first.thread {
                // lldb-server gives a thread's name and registers at once.
                let reply = client.ask(&format!("qThreadStopInfo{thread}"))?;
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
        let event = client.link.event(deadline);
        // A board says little but that it has stopped, so that is the safe reading of nonsense.
        if let (Err(Fault::Nonsense(_)), TargetKind::Board { .. }) = (&event, &self.kind) {
            self.is_running = false;
            client.link.skip_until(Instant::now() + STRAGGLING)?;
        }
        if let Some(reply) = event? {
            if reply.starts_with(b"F") {
                // The call fails with EPERM, and the target goes on.
                client.link.send("F-1,1")?;
            } else {
                self.is_running = false;
            }
            stops.push(Stop::parse(&reply)?);
        } else if let Some(mut reply) = client.link.notice.take() {
            while reply != b"OK" && stops.len() < MOST_THREADS {
                stops.push(Stop::parse(&reply)?);
                reply = client.ask("vStopped")?;
            }
        }
        stops.iter().try_for_each(|stop| self.note_signal(stop))?;
        Ok(stops)
    }

    fn note_signal(&mut self, stop: &Stop) -> Result<(), Fault> {
        match self.kind {
            // J-Link calls any stop a trap.
            TargetKind::Board { .. } => {}
            _ if stop.signal == SIGTRAP => return Err(Fault::StoppedByItself),
            _ if !self.is_for_program(stop.signal) => {}
            _ => self.owed.extend(stop.thread.map(|it| (it, stop.signal))),
        }
        Ok(())
    }

    /// Leaves the target running, and the server ready for its next client.
    pub fn release(&mut self, client: &mut Client) -> Result<(), Fault> {
        // OpenOCD and probe-rs leave a target halted when it is detached from, so those are hung up
        // on. gdbserver would then kill its program, and pyOCD would wait for it to stop.
        if !client.has_process() && !client.supports("QNonStop") {
            if !self.is_running {
                self.resume(client)?;
            }
            // Closing a socket with an acknowledgement unread resets it, and may lose the request.
            // An interrupt that was given up on may also take effect only now.
            let late_stop = client.link.event(Instant::now() + STRAGGLING)?;
            if late_stop.is_some_and(|reply| is_stop(&reply)) {
                self.resume(client)?;
                client.link.event(Instant::now() + STRAGGLING)?;
            }
            return Ok(());
        }
        if self.is_running {
            match self.halt(client) {
                Ok(_) | Err(Fault::StoppedByItself | Fault::WillNotStop) => {}
                Err(fault) => return Err(fault),
            }
        }
        match self.process {
            Some(process) => client.ask(&format!("D;{process:x}")),
            None => client.ask("D"),
        }
        .map(drop)
    }

    /// What a broken exchange comes to, if the server had announced the end of its program.
    pub fn explain(client: &mut Client, fault: Fault) -> Fault {
        match client.link.notice.take().as_deref().map(Stop::parse) {
            Some(Err(end @ (Fault::Exited(_) | Fault::Killed(_)))) => end,
            _ => fault,
        }
    }
}

fn expect_ok(client: &mut Client, request: &str) -> Result<(), Fault> {
    match &client.ask(request)?[..] {
        b"OK" => Ok(()),
        _ => Err(Fault::Nonsense("a refusal to run its program")),
    }
}

fn list_threads(client: &mut Client) -> Result<Vec<ThreadId>, Fault> {
    let mut threads = Vec::new();
    let mut reply = client.ask("qfThreadInfo")?;
    while let Some(list) = reply.strip_prefix(b"m") {
        let before = threads.len();
        threads.extend(ThreadId::list(&String::from_utf8_lossy(list)));
        if threads.len() == before || threads.len() > MOST_THREADS {
            return Err(Fault::Nonsense("a list of threads without an end"));
        }
        reply = client.ask("qsThreadInfo")?;
    }
    Ok(threads)
}

//! Stopping and resuming, which the servers of boards and of processes each do in their own way.

use std::time::{Duration, Instant};

use super::{Board, Client, Stop, ThreadId};
use crate::record::fault::Fault;

pub(super) const MOST_THREADS: usize = 4096;
/// How long a stop that is still on its way is waited for.
pub(super) const STRAGGLING: Duration = Duration::from_millis(200);

pub(in crate::record) struct Halt {
    /// One for each thread or core.
    pub stops: Vec<Stop>,
    /// When the server said that the target stands still.
    pub reported: Instant,
}

/// `poll` and `halt` fail with [`Fault::Deaf`] while a debug port does not answer.
pub(in crate::record) trait Control {
    /// Takes over a target that connecting has stopped.
    fn attach(&mut self, client: &mut Client) -> Result<(), Fault>;

    /// For what only a board can do.
    fn as_board(&mut self) -> Option<&mut Board>;

    /// Whether a thread must be selected before its registers are read.
    fn has_threads(&self) -> bool;

    /// Whether the target was last told to run.
    fn is_running(&self) -> bool;

    fn resume(&mut self, client: &mut Client) -> Result<(), Fault>;

    /// Deals with whatever the running target has said, and does not wait.
    fn poll(&mut self, client: &mut Client) -> Result<(), Fault>;

    /// Stops every thread.
    fn halt(&mut self, client: &mut Client) -> Result<Halt, Fault>;

    /// Leaves the target running, and the server ready for its next client. If this fails, the
    /// target may be halted.
    fn release(&mut self, client: &mut Client) -> Result<(), Fault>;
}

/// The answer to a semihosting call. The call fails with `EPERM`, and the target goes on.
pub(super) fn refuse_call(client: &mut Client) -> Result<(), Fault> {
    client.link.send("F-1,1")
}

pub(super) fn list_threads(client: &mut Client) -> Result<Vec<ThreadId>, Fault> {
    let mut threads = Vec::new();
    let mut reply = client.ask("qfThreadInfo")?;
    while let Some(list) = reply.strip_prefix(b"m") {
        let before = threads.len();
        threads.extend(ThreadId::list(&String::from_utf8_lossy(list)));
        if threads.len() == before || threads.len() > MOST_THREADS {
            return Err(Fault::Nonsense("an endless list of threads"));
        }
        reply = client.ask("qsThreadInfo")?;
    }
    Ok(threads)
}

//! Leaves a board running, and its server ready for another client.
//!
//! A connection that is abandoned because the server is busy with another client still carries a
//! request to resume.

use std::time::Instant;

use super::{Board, Resuming, RunState};
use crate::record::fault::Fault;
use crate::record::remote::control::STRAGGLING;
use crate::record::remote::debug_registers::{self, CoreStatus};
use crate::record::remote::stop::is_stop;
use crate::record::remote::{Client, Control, Server};

const MOST_RESUMES: usize = 3;

pub(super) fn release(board: &mut Board, client: &mut Client) -> Result<(), Fault> {
    let released = settle(board, client).and_then(|()| match client.server {
        Server::PyOcd | Server::BlackMagic => detach(board, client),
        // It stops serving if it is hung up on, and leaves the target as it is if it is detached from.
        Server::ProbeRs => resume(board, client).and_then(|()| client.ask("D;1").map(drop)),
        // OpenOCD does not resume on detaching, and the others do not mind being hung up on.
        _ => resume(board, client),
    });
    if released.is_err() {
        // A server that is only slow will still get to this.
        let _ = client.link.send(board.resume_packet);
    }
    released
}

/// Waits for whatever the server still owes.
fn settle(board: &mut Board, client: &mut Client) -> Result<(), Fault> {
    client.catch_up()?;
    if board.state == RunState::Interrupted && board.resuming == Resuming::Packet {
        let stop = client.link.event(Instant::now() + client.patience)?;
        stop.ok_or(Fault::WillNotStop)?;
        board.state = RunState::Halted;
    }
    Ok(())
}

/// These servers resume their target then, but take no request while they watch it run.
fn detach(board: &mut Board, client: &mut Client) -> Result<(), Fault> {
    if board.state == RunState::Running && board.resuming == Resuming::Packet {
        board.interrupt(client)?;
    }
    client.ask("D").map(drop)
}

fn resume(board: &mut Board, client: &mut Client) -> Result<(), Fault> {
    for _ in 0..MOST_RESUMES {
        if board.state != RunState::Running {
            board.resume(client)?;
        }
        if is_running(board, client)? {
            return Ok(());
        }
        board.state = RunState::Halted;
    }
    Err(Fault::WillNotRun)
}

fn is_running(board: &Board, client: &mut Client) -> Result<bool, Fault> {
    // Closing a socket with an acknowledgement unread resets it, and may lose the request. A spare
    // interrupt may also take effect only now.
    let deadline = Instant::now() + STRAGGLING;
    while let Some(reply) = client
        .link
        .event(deadline)?
        .filter(|_| Instant::now() < deadline)
    {
        if is_stop(&reply) {
            return Ok(false);
        }
    }
    let can_ask = board.resuming != Resuming::Packet || client.server.answers_while_running();
    Ok(!(can_ask && client.has_debug_registers)
        || debug_registers::status(client)?.is_some_and(|it| it != CoreStatus::Halted))
}

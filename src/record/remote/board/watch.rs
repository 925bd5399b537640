//! Lets a Cortex-M run in such a way that its server goes on reading memory.

use std::time::{Duration, Instant};

use super::{Board, Resuming, RunState};
use crate::record::fault::{Fault, Obstacle};
use crate::record::remote::control::STRAGGLING;
use crate::record::remote::debug_registers::{self, DWT_PCSR};
use crate::record::remote::stop::is_stop;
use crate::record::remote::{Client, Control, Server};

/// How long an unknown server gets to show that it answers while its target runs.
const TRIAL: Duration = Duration::from_secs(1);

impl Board {
    /// What stands in the way of [`Self::watch`], as far as a halted core shows it.
    pub fn obstacle(&self, client: &mut Client) -> Result<Option<Obstacle>, Fault> {
        Ok(if client.server == Server::Qemu {
            Some(Obstacle::Emulator)
        } else if client.server.ways_to_watch().is_empty() {
            Some(Obstacle::Server)
        } else if !client.has_debug_registers {
            Some(Obstacle::NoRegister)
        } else if !debug_registers::is_trace_enabled(client)? {
            Some(Obstacle::TraceIsOff)
        } else {
            let sample = debug_registers::read(client, DWT_PCSR)?;
            matches!(sample, None | Some(0)).then_some(Obstacle::NoRegister)
        })
    }

    /// Resumes the target for good.
    pub fn watch(&mut self, client: &mut Client) -> Result<(), Fault> {
        if let Some(obstacle) = self.obstacle(client)? {
            return Err(Fault::CannotWatch(obstacle));
        }
        client.doubts_zeros = true;
        let usual = self.resuming;
        for &way in client.server.ways_to_watch() {
            self.resuming = way;
            self.resume(client)?;
            if self.is_watched(client)? {
                return Ok(());
            }
        }
        self.resuming = usual;
        Err(Fault::CannotWatch(Obstacle::Server))
    }

    /// If not, the target is halted again.
    fn is_watched(&mut self, client: &mut Client) -> Result<bool, Fault> {
        if self.resuming != Resuming::Packet {
            return Ok(!self.is_halted(client)?);
        }
        if client.server.answers_while_running() {
            return Ok(true);
        }
        client.link.send(&format!("m{DWT_PCSR:x},4"))?;
        match client.link.event(Instant::now() + TRIAL)? {
            Some(reply) if is_stop(&reply) => self.state = RunState::Halted,
            Some(reply) if reply.len() == 8 => return Ok(true),
            _ => drop(self.interrupt(client)?),
        }
        // The server may answer now, or may have dropped the request.
        client.link.skip_until(Instant::now() + STRAGGLING)?;
        Ok(false)
    }
}

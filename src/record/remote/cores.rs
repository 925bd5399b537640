//! Which of the threads that a board's server lists are cores.

use super::control::list_threads;
use super::{Client, Server, ThreadId};
use crate::record::fault::Fault;

const MOST_CORES: usize = 1024;

/// Empty unless there are several. A server that knows an RTOS lists its tasks in the same way, and
/// each would add time if it were taken for a core. So a list counts only if the server says what it is.
pub(super) fn list(client: &mut Client) -> Result<Vec<ThreadId>, Fault> {
    let mut cores = list_threads(client)?;
    if cores.is_empty() && client.server == Server::Other {
        cores = in_document(client)?;
    } else if cores.len() > 1 && !are_cores(&cores, client)? {
        cores.clear();
    }
    if !(2..=MOST_CORES).contains(&cores.len()) {
        cores.clear();
    }
    Ok(cores)
}

fn are_cores(threads: &[ThreadId], client: &mut Client) -> Result<bool, Fault> {
    if matches!(client.server, Server::Qemu | Server::ProbeRs) || is_built_on_gdbstub(client) {
        return Ok(true);
    }
    // OpenOCD's `hwthread` alone describes a thread so.
    let about = client.ask(&format!("qThreadExtraInfo,{}", threads[0]))?;
    let about = hex::decode(about).unwrap_or_default();
    Ok(String::from_utf8_lossy(&about).contains("state: ") || in_document(client)? == threads)
}

/// That library serves emulators and probes, whose threads are cores.
fn is_built_on_gdbstub(client: &Client) -> bool {
    client.supports("multiprocess") && client.supports("vContSupported")
}

/// Renode lists its cores only here, each with a number of its own.
fn in_document(client: &mut Client) -> Result<Vec<ThreadId>, Fault> {
    let rows = client.table("threads", "thread", ["id", "core"])?;
    let mut numbers: Vec<_> = rows.iter().map(|[_, core]| core).collect();
    numbers.sort();
    numbers.dedup();
    let threads = rows.iter().filter_map(|[id, _]| ThreadId::parse(id));
    Ok(threads.filter(|_| numbers.len() == rows.len()).collect())
}

/// The chip's number for the core, where a server has a port for each.
pub(super) fn number_of_only_core(client: &mut Client) -> Result<u16, Fault> {
    let command = match client.server {
        Server::PyOcd => "core",
        Server::OpenOcd => "[target current] cget -coreid",
        _ => return Ok(0),
    };
    let text = client.monitor(command)?.unwrap_or_default();
    let number = text.split_whitespace().find_map(|it| it.parse::<u8>().ok());
    Ok(number.unwrap_or(0).into())
}

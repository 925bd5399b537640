//! Finds out what stands behind a board's server, and how to drive it.

use super::{Board, Resuming};
use crate::record::fault::Fault;
use crate::record::remote::{Client, Server, Stop, cores};

/// Black Magic's commands that look for a chip. Before version 1.10 the first had the second's name.
const SCANS: [&str; 3] = ["swd_scan", "swdp_scan", "jtag_scan"];

pub(super) fn attach(board: &mut Board, client: &mut Client) -> Result<(), Fault> {
    client.server = Server::identify(client)?;
    client.link.needs_nudges = client.server == Server::StUtil;
    let reply = client.ask_for_stop("?")?;
    match Stop::parse(&reply) {
        Err(Fault::Exited(_)) => attach_to_first_chip(client)?,
        stop => drop(stop?),
    }
    let actions = client.ask("vCont?")?;
    if actions.split(|&it| it == b';').any(|it| it == b"c") {
        board.resume_packet = "vCont;c";
    }
    // st-util looks for an interrupt only every 100 ms, but acts on its own commands at once.
    if client.server == Server::StUtil && client.monitor("halt")?.is_some() {
        board.resuming = Resuming::Monitor("resume");
    }
    board.cores = cores::list(client)?;
    if board.cores.is_empty() {
        board.first_core = cores::number_of_only_core(client)?;
    }
    Ok(())
}

/// Black Magic says that its target has exited until it is attached to one.
fn attach_to_first_chip(client: &mut Client) -> Result<(), Fault> {
    for scan in SCANS {
        client.monitor(scan)?;
        if Stop::parse(&client.ask_for_stop("vAttach;1")?).is_ok() {
            client.server = Server::BlackMagic;
            return Ok(());
        }
    }
    Err(Fault::NoChip)
}

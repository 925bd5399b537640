//! The files of Linux's perf and Android's simpleperf.

mod chains;
mod choice;
mod clock;
mod copied;
mod cores;
mod counters;
mod cursor;
mod event;
mod events;
mod feed;
mod files;
mod guard;
mod header;
mod host;
mod kallsyms;
mod kernel;
mod losses;
mod mappings;
mod names;
mod off_cpu;
mod queue;
mod records;
mod replay;
mod samples;
mod stacks;
mod tasks;
mod unproven;
mod waits;

use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom};

use super::fault::Fault;
use super::{ImportOptions, fault};
use crate::base::contents::Contents;
use crate::modules::Modules;
use crate::recording::Recording;
use events::Events;
use header::Header;
use host::ThisMachine;
use records::Records;
use replay::Replay;

pub(super) fn read(
    contents: &Contents,
    modules: &mut Modules,
    options: ImportOptions<'_>,
) -> Result<Recording, Fault> {
    let salvage = options.salvage;
    let (bytes, gzip_flaw) = fault::whole(contents)?;
    let mut header = Header::read(bytes).map_err(Fault::beyond_salvage)?;
    let mut warning = match gzip_flaw.or(header.flaw.take()) {
        Some(flaw) => Some(flaw.salvaged(salvage)?),
        None => None,
    };
    let (place, order) = (header.records.clone(), header.order);
    let records = || {
        let stream: Box<dyn Read + Send> = match reopened(contents, place.start) {
            Some(file) => Box::new(BufReader::with_capacity(256 << 10, file)),
            None => Box::new(&bytes[place.start as usize..]),
        };
        Records::new(stream, place.clone(), order)
    };
    let mut events = Events::new(std::mem::take(&mut header.events));
    choice::choose(&mut events, options, records)?;
    // simpleperf sorts as it records, and gives the mappings that it makes up no true time.
    let timed_by = (!header.is_simpleperf).then(|| events.clone());
    let host = ThisMachine::new(&header, contents.path());
    let mut replay = Replay::new(header, events, host, modules);
    if let Err(fault) = feed::in_order(records(), timed_by.as_ref(), |it| replay.play(it)) {
        warning = Some(fault.salvaged(salvage)?);
    }
    let mut recording = replay.finish();
    recording.findings.extend(warning);
    Ok(recording)
}

/// Pages of a map count as memory once they are touched, and those of `read` do not.
fn reopened(contents: &Contents, start: u64) -> Option<File> {
    let path = contents
        .path()
        .filter(|it| !contents.is_packed() && it.is_file())?;
    let mut file = File::open(path).ok()?;
    file.seek(SeekFrom::Start(start)).ok().and(Some(file))
}

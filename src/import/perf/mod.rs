//! The files of Linux's perf and Android's simpleperf.
//!
//! A recording starts at its first sample or switch of any event. It ends at the last one, or when its
//! last thread exits. With `-a` or `-C`, the highest core with a sample gives the number of cores.

mod clock;
mod code;
mod cores;
mod events;
mod format;
mod glitches;
mod losses;
mod off_cpu;
mod replay;
mod samples;
mod stacks;
mod tasks;
mod throttles;
mod trace;
mod waits;

use super::fault::Fault;
use super::{ImportOptions, fault};
use crate::base::contents::Contents;
use crate::modules::Modules;
use crate::recording::Recording;
use code::Code;
use events::{Events, choice};
use format::ahead;
use format::attribute::field;
use format::header::Header;
use format::queue;
use format::records::{Record, Records};
use replay::Replay;
use stacks::StackReader;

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
    let path = contents.path().filter(|_| !contents.is_packed());
    let records = || Records::new(bytes, place.clone(), path, order);
    let mut events = Events::new(std::mem::take(&mut header.events));
    choice::choose(&mut events, options, records)?;
    let known = events.clone();
    let timer = |record: &Record| record.moment(&known.of(record).attribute);
    let code = Code::new(&mut header, contents.path(), modules);
    let stacks = StackReader::new(&header, &events, code, &records);
    let mut replay = Replay::new(&header, events, stacks);
    let play = |record: Result<Record, _>| replay.play(&record?);
    let mut in_order: Box<dyn Iterator<Item = _> + Send> = match header.is_simpleperf {
        // It sorts as it records, and gives the mappings that it makes up no true time.
        true => Box::new(records()),
        false => Box::new(queue::by_time(records(), timer)),
    };
    let played = match known.shown().attribute.carries(field::STACK_USER) {
        // Reading their copies keeps two threads busy already.
        true => in_order.try_for_each(play),
        false => ahead::play(in_order, play),
    };
    if let Err(fault) = played {
        warning = Some(fault.salvaged(salvage)?);
    }
    let mut recording = replay.finish()?;
    recording.findings.extend(warning);
    Ok(recording)
}

//! The files of Linux's perf and Android's simpleperf.

mod copied;
mod cursor;
mod events;
mod feed;
mod files;
mod guard;
mod header;
mod kallsyms;
mod kernel;
mod queue;
mod records;
mod replay;
mod stacks;
mod tasks;

use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use super::Source;
use super::fault::Fault;
use crate::findings::{Finding, Severity};
use crate::program::modules::Modules;
use crate::recording::Recording;
use events::Events;
use header::Header;
use records::Records;
use replay::Replay;

pub(super) fn starts(start: &[u8]) -> bool {
    header::order_of(start).is_some()
}

pub(super) fn read(
    source: Source<'_>,
    modules: &mut Modules,
    salvage: bool,
) -> Result<Recording, Fault> {
    let (bytes, gzip_flaw) = source.whole()?;
    let mut header = Header::read(&bytes).map_err(Fault::beyond_salvage)?;
    let mut warning = match gzip_flaw.or(header.flaw.take()) {
        Some(flaw) => Some(flaw.salvaged(salvage)?),
        None => None,
    };
    let start = header.records.start;
    let stream: Box<dyn Read + Send> = match reopened(source, start) {
        Some(file) => Box::new(BufReader::with_capacity(256 << 10, file)),
        None => Box::new(&bytes[start as usize..]),
    };
    let records = Records::new(stream, header.records.clone(), header.order);
    // simpleperf sorts as it records, and gives the mappings that it makes up no true time.
    let timed_by = (!header.is_simpleperf).then(|| Events::new(header.events.clone()));
    let mut replay = Replay::new(header, modules);
    if let Err(fault) = feed::in_order(records, timed_by.as_ref(), |it| replay.play(it)) {
        warning = Some(fault.salvaged(salvage)?);
    }
    let mut recording = replay.finish();
    recording.findings.extend(warning);
    recording.findings.extend(rebuilt(source, modules));
    Ok(recording)
}

/// `image-mismatch`. Without a build id, only its date shows that a file is not the one that ran.
fn rebuilt(source: Source<'_>, modules: &Modules) -> Option<Finding> {
    let date = |path: &Path| path.metadata().and_then(|it| it.modified()).ok();
    let recorded = date(source.path.filter(|it| it.is_file())?)?;
    let unproven = modules
        .iter()
        .filter(|&(id, module)| !modules.was_given(id) && module.build_id.is_none());
    let paths = unproven.filter_map(|(_, it)| Some((it.image.as_ref()?.path(), &it.path)));
    // One from a folder of `--module` is a copy, with a date of its own.
    let mut paths = paths
        .filter(|(found, recorded)| found == recorded)
        .map(|it| it.0);
    let message = format!(
        "{} changed after the recording, which has no build id for it, so its names may be wrong. \
         Record again with --buildid-mmap, or name the file that ran with --module",
        paths.find(|path| date(path) > Some(recorded))?.display()
    );
    Some(Severity::Warning.of("image-mismatch", message))
}

/// Pages of a map count as memory once they are touched, and those of `read` do not.
fn reopened(source: Source<'_>, start: u64) -> Option<File> {
    let path = source
        .path
        .filter(|it| !source.is_packed() && it.is_file())?;
    let mut file = File::open(path).ok()?;
    file.seek(SeekFrom::Start(start)).ok().and(Some(file))
}

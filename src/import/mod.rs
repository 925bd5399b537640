//! Recordings and other tools' files, read as recordings. `docs/imports.md` describes them.

mod fault;
mod list;
mod perf;
mod pprof;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use flate2::bufread::MultiGzDecoder;

use crate::base::error::Error;
use crate::base::finding::{FindingCode, Severity};
use crate::base::input::{Input, STREAM_LIMIT, read_bounded};
use crate::gmon::gzip;
use crate::modules::{Identity, Modules};
use crate::recording::Recording;
use fault::Fault;

/// The unpacked bytes that decide what a file is.
const START_LENGTH: u64 = 4096;

/// A profile operand.
#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    pub bytes: &'a [u8],
    /// Where they were mapped from. Reading that in turn keeps a large file out of the memory.
    pub path: Option<&'a Path>,
}

/// The recording in `source`, whose files join `modules`; `None` if it is for the gmon reader.
pub(crate) fn read(
    name: &str,
    source: Source<'_>,
    modules: &mut Modules,
    salvage: bool,
) -> Result<Option<Recording>, Error> {
    let start = source.start();
    let (is_perf, is_pprof) = (perf::starts(&start), pprof::starts(&start));
    let found = if is_perf {
        perf::read(source, modules, salvage).map(Some)
    } else if is_pprof {
        pprof::read(source, modules, salvage).map(Some)
    } else if list::may_start(&start) {
        list::read(source, modules, salvage)
    } else {
        Ok(None)
    };
    let Some(mut recording) = found.map_err(|fault| fault.error(name))? else {
        return Ok(None);
    };
    if is_perf || is_pprof {
        recording
            .findings
            .extend(recording.other_build(name, modules));
        recording.findings.extend(recording.unnamed_time(modules));
    }
    if modules.is_empty() {
        modules.locate(&Identity::nowhere());
    }
    if recording.samples.is_empty()
        && recording
            .findings
            .iter()
            .all(|it| it.code != FindingCode::NoSamples)
    {
        let message = format!("{name} has no samples. Record for longer, or at a higher rate");
        recording
            .findings
            .push(Severity::Warning.of(FindingCode::NoSamples, message));
    }
    recording.name = name.to_owned();
    Ok(Some(recording))
}

/// Whether the file names its own images, and so needs none before it.
pub(crate) fn stands_alone(path: &Path) -> bool {
    let Some(Ok(bytes)) = path.is_file().then(|| Input::open(path)) else {
        return false;
    };
    let start = Source {
        bytes: &bytes,
        path: None,
    }
    .start();
    perf::starts(&start) || pprof::starts(&start)
}

/// Whether [`read`] would take these bytes, given an image.
pub(crate) fn is_recording(bytes: &[u8]) -> bool {
    let source = Source { bytes, path: None };
    let start = source.start();
    perf::starts(&start)
        || pprof::starts(&start)
        || list::may_start(&start) && list::is_list(source)
}

/// Whether `--export pprof` wrote these bytes.
pub(crate) fn is_pprof_export(bytes: &[u8]) -> bool {
    let source = Source { bytes, path: None };
    pprof::starts(&source.start()) && pprof::is_export(source)
}

impl<'a> Source<'a> {
    fn is_packed(self) -> bool {
        self.bytes.starts_with(gzip::MAGIC)
    }

    fn unpacked(self) -> Box<dyn BufRead + 'a> {
        match self.is_packed() {
            true => Box::new(BufReader::new(MultiGzDecoder::new(self.bytes))),
            false => Box::new(self.bytes),
        }
    }

    /// All the unpacked bytes, and the cut that ended them early, if one did.
    fn whole(self) -> Result<(Cow<'a, [u8]>, Option<Fault>), Fault> {
        if !self.is_packed() {
            return Ok((self.bytes.into(), None));
        }
        let mut bytes = Vec::new();
        let cut = match read_bounded(self.unpacked(), &mut bytes).map_err(|error| error.kind()) {
            Ok(()) => None,
            Err(io::ErrorKind::UnexpectedEof) => Some(Fault::cut(self.bytes.len() as u64)),
            Err(io::ErrorKind::FileTooLarge | io::ErrorKind::OutOfMemory) => {
                let cause = format!("unpacks to the limit of {} MiB or more", STREAM_LIMIT >> 20);
                return Err(Fault::Unusable(cause, "unpack it with gunzip first"));
            }
            Err(_) => {
                let cause = "is a damaged gzip file".to_owned();
                return Err(Fault::Broken(cause).beyond_salvage());
            }
        };
        Ok((bytes.into(), cut))
    }

    fn start(self) -> Vec<u8> {
        let mut start = Vec::new();
        // What came before an error is kept, and the reader that it leads to meets the error again.
        let _ = self.unpacked().take(START_LENGTH).read_to_end(&mut start);
        start
    }
}

/// Stacks share their outer frames, and this many that differ take about a gigabyte.
const MOST_FRAMES: usize = 10_000_000;

fn check_size(recording: &Recording) -> Result<(), Fault> {
    match recording.stacks.nodes().len() {
        ..=MOST_FRAMES => Ok(()),
        _ => Err(Fault::too_large(format!("{MOST_FRAMES} distinct frames"))),
    }
}

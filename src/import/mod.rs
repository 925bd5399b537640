//! Recordings and other tools' files, read as recordings. `docs/imports.md` describes them.

mod addresses;
mod budget;
mod builds;
mod fault;
mod gperftools;
mod list;
mod perf;
mod pprof;
#[cfg(test)]
mod tests;
mod zephyr;

use crate::base::contents::{self, Contents};
use crate::base::error::Error;
use crate::base::finding::{FindingCode, Severity};
use crate::base::other_tools;
use crate::base::signature::Signature;
use crate::modules::{Identity, Modules};
use crate::recording::Recording;
use crate::states;
use fault::Fault;

/// A format that is read as a recording.
pub(crate) enum ImportFormat {
    Perf,
    Pprof,
    Gperftools,
    Zephyr,
    /// A list has no signature, so knowing one takes the first half of reading it.
    List(Box<list::Survey>),
}

impl ImportFormat {
    /// `None` for any other file, such as a `gmon.out` or a console log.
    pub fn of(contents: &Contents) -> Option<Self> {
        let start = contents::start(&contents.stored);
        match Signature::of(&start) {
            Some(Signature::Perf) => Some(Self::Perf),
            Some(Signature::Elf) => None,
            _ if pprof::starts(&contents.stored) => Some(Self::Pprof),
            _ if gperftools::starts(&start) => Some(Self::Gperftools),
            _ if !list::may_start(&start) => None,
            _ if zephyr::is_in(contents) => Some(Self::Zephyr),
            // Another tool's text may be full of addresses too.
            _ => list::survey(contents)
                .filter(|_| !other_tools::wrote(&start))
                .map(|it| Self::List(it.into())),
        }
    }

    /// Whether such a file names its own images, and so needs none before it.
    fn names_images(&self) -> bool {
        matches!(self, Self::Perf | Self::Pprof | Self::Gperftools)
    }
}

/// What the user asks of a file.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct ImportOptions<'o> {
    /// Use what is whole in a damaged file.
    pub salvage: bool,
    /// The event to read, in place of the first that has samples.
    pub event: Option<&'o str>,
}

/// The recording in `contents`, whose files join `modules`.
pub(crate) fn read(
    name: &str,
    format: ImportFormat,
    contents: &Contents,
    modules: &mut Modules,
    options: ImportOptions<'_>,
) -> Result<Recording, Error> {
    let names_images = format.names_images();
    let found = with_states(format, contents, modules, options);
    let mut recording = found.map_err(|fault| fault.error(name))?;
    if names_images {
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
    Ok(recording)
}

/// Reads a file, and finds the states that its format leaves unsaid.
fn with_states(
    format: ImportFormat,
    contents: &Contents,
    modules: &mut Modules,
    options: ImportOptions<'_>,
) -> Result<Recording, Fault> {
    match format {
        ImportFormat::Perf => {
            let mut recording = perf::read(contents, modules, options)?;
            states::find_kernel_interrupts(&mut recording, modules);
            Ok(recording)
        }
        ImportFormat::Pprof => pprof::read(&contents.stored, modules, options),
        ImportFormat::Gperftools => gperftools::read(contents, modules, options.salvage),
        ImportFormat::Zephyr => zephyr::read(contents, modules, options.salvage),
        ImportFormat::List(survey) => list::read(*survey, modules, options.salvage),
    }
}

/// Whether `--export pprof` wrote these bytes.
pub(crate) fn is_pprof_export(stored: &[u8]) -> bool {
    pprof::starts(stored) && pprof::is_export(stored)
}

/// Stacks share their outer frames, and this many that differ take about a gigabyte.
const MOST_FRAMES: usize = 10_000_000;

fn check_size(recording: &Recording) -> Result<(), Fault> {
    match recording.stacks.nodes().len() {
        ..=MOST_FRAMES => Ok(()),
        _ => Err(Fault::too_large(format!("{MOST_FRAMES} distinct frames"))),
    }
}

//! pprof's `profile.proto`: our own recordings, and the profiles of other tools.

mod fields;
mod places;
mod samples;
mod values;

use prost::Message;

use super::ImportOptions;
use super::fault::Fault;
use crate::base::contents;
use crate::base::finding::{Finding, FindingCode, Severity};
use crate::base::unit::Unit;
use crate::modules::Modules;
use crate::recording::file::{self, Header};
use crate::recording::{Measure, Paths, Recording, ThreadNumbers, Wait, proto};
use crate::states;
use fields::Fields;
use samples::SampleReader;
use values::Columns;

const SAMPLE: u64 = 2;
const HEADER: u64 = 1001;
/// Of all that is no sample. Decoding can take thirty times as much memory.
const LARGEST_TABLES: usize = 48 << 20;

/// The format has no magic number, so its first fields must each look like one of a profile.
pub(super) fn starts(start: &[u8]) -> bool {
    if start.starts_with(file::MAGIC) {
        return true;
    }
    let mut fields = Fields::new(start);
    let (mut count, mut has_evidence) = (0, false);
    while let Ok(Some(number)) = fields.next() {
        match (number, fields.contents()) {
            (1 | 3..=5 | 11, Some([0x08, ..])) | (6, Some([])) => has_evidence = true,
            (1..=5 | 11, Some([] | [0x08 | 0x0a | 0x10 | 0x12, ..])) => {}
            (6 | 13, Some(_)) | (7..=10 | 12..=15, None) => {}
            _ => return false,
        }
        count += 1;
    }
    has_evidence && count >= 3
}

/// All of a profile but its samples.
#[derive(Default)]
struct Tables {
    profile: proto::Profile,
    /// Only our own recordings have one.
    header: Option<Header>,
}

/// Samples may come before the tables that they refer to, so the file is read twice.
pub(super) fn read(
    stored: &[u8],
    modules: &mut Modules,
    options: ImportOptions<'_>,
) -> Result<Recording, Fault> {
    let mut tables = Tables::default();
    let mut has_samples = false;
    let outcome = tables.read(stored, &mut has_samples);
    // Only our own order of fields leaves the names whole when the end is lost.
    if !(has_samples && tables.header.is_some()) {
        outcome.map_err(Fault::beyond_salvage)?;
    }
    if let Some(header) = tables
        .header
        .as_ref()
        .filter(|it| it.version > file::VERSION)
    {
        let cause = format!("is a recording of version {}", header.version);
        return Err(Fault::Unusable(cause, "read it with a newer rgprof"));
    }
    let columns = Columns::choose(&tables, options.event)?;
    let steps = places::steps(&tables, modules);
    let version = tables.header.as_ref().map(|it| it.version);
    let is_ours = version.is_some() || tables.is_export();
    let mut recording = Recording {
        origin: format!("pprof, {}", columns.name),
        unit: columns.unit.clone(),
        measure: tables.measure(&columns),
        resolution: columns.resolution(),
        paths: tables.paths(),
        findings: Vec::from_iter(tables.estimate()),
        length: tables.profile.duration_nanos.max(0) as f64 / 1e9,
        ..Recording::default()
    };
    let (mut promised, mut is_journal, mut stack_use) = (None, false, Vec::new());
    if let Some(header) = tables.header.take() {
        is_journal = header.is_journal;
        promised = Some(header.samples);
        recording.origin = header.origin;
        recording.work = header.work.map(Into::into);
        let gaps = header.gaps.as_chunks().0.iter();
        recording.gaps = gaps.map(|&[start, end]| start..end).collect();
        recording.threads = header.threads.into_iter().map(Into::into).collect();
        let known = |thread: u32| recording.threads.get(thread as usize).map(|_| thread);
        let waits = header.waits.into_iter().map(Wait::from);
        recording.waits = waits.map(|it| it.with_threads(known)).collect();
        stack_use = header.stack_use;
        // Which files are missing may have changed since.
        let findings = header.findings.into_iter().map(Finding::from);
        recording.findings = findings
            .filter(|it| it.code != FindingCode::TimeElsewhere)
            .collect();
    }
    let mut reader = SampleReader {
        tables,
        columns,
        steps,
        promised,
        is_ours,
        threads: ThreadNumbers::default(),
        first_stacks: Default::default(),
        recording,
    };
    let finding = match reader.read(stored) {
        // A journal may end anywhere.
        Ok(()) | Err(Fault::Broken(_)) if is_journal => Some(Severity::Warning.of(
            FindingCode::Truncated,
            "the recorder has not finished this file, so its last second or so is missing",
        )),
        Ok(()) => None,
        Err(fault) => Some(fault.salvaged(options.salvage)?),
    };
    stack_use
        .into_iter()
        .for_each(|it| reader.add_stack_use(it));
    let mut recording = reader.recording;
    recording.findings.extend(finding);
    recording.events = reader.columns.events();
    if version.is_some() && recording.measure == Measure::TargetTime {
        // A journal states no length, and a file that was cut no longer has the one that it states.
        recording.length = end_of_samples(&recording);
        if version < Some(file::WITH_STATES) {
            states::infer_all(&mut recording, modules);
        }
    }
    Ok(recording)
}

/// The recorder puts a sample in the middle of the time that it stands for.
fn end_of_samples(recording: &Recording) -> f64 {
    let samples = recording.samples.iter();
    let ends = samples.map(|it| it.time + it.weight / f64::from(it.count.max(1)) / 2.0);
    ends.fold(0.0, f64::max)
}

/// Whether `--export pprof` wrote the file.
pub(super) fn is_export(stored: &[u8]) -> bool {
    let mut tables = Tables::default();
    tables.read(stored, &mut false).is_ok() && tables.is_export()
}

impl Tables {
    fn read(&mut self, stored: &[u8], has_samples: &mut bool) -> Result<(), Fault> {
        let mut fields = Fields::new(contents::stream(stored));
        let mut size = 0;
        while let Some(number) = fields.next()? {
            if number == SAMPLE {
                *has_samples = true;
                match &self.header {
                    Some(header) if !header.is_journal => break,
                    _ => continue,
                }
            }
            size += fields.bytes.len();
            if size > LARGEST_TABLES {
                let limit = format!("{} MiB of names and addresses", LARGEST_TABLES >> 20);
                return Err(Fault::too_large(limit));
            }
            let decoded = match number {
                HEADER => (self.header.get_or_insert_default())
                    .merge(fields.contents().unwrap_or_default()),
                _ => self.profile.merge(&*fields.bytes),
            };
            decoded.map_err(|error| Fault::damaged(fields.offset, error))?;
        }
        Ok(())
    }

    fn text(&self, index: i64) -> &str {
        let strings = &self.profile.string_table;
        let text = usize::try_from(index).ok().and_then(|it| strings.get(it));
        text.map_or("", String::as_str)
    }

    fn has_comment(&self, comment: &str) -> bool {
        self.profile
            .comment
            .iter()
            .any(|&it| self.text(it) == comment)
    }

    fn measure(&self, columns: &Columns) -> Measure {
        let is_recorded = (self.header.as_ref()).is_some_and(|it| it.origin == file::RECORDER);
        if is_recorded || self.has_comment(file::OF_A_TARGET) {
            Measure::TargetTime
        } else if self.has_comment(file::ESTIMATED) {
            Measure::Histogram
        } else if columns.unit == Unit::Samples {
            Measure::Named(columns.unit.to_string())
        } else {
            Measure::from_pprof(&columns.name)
        }
    }

    fn paths(&self) -> Paths {
        if self.has_comment(file::ESTIMATED) {
            Paths::Estimated
        } else if self.has_comment(file::KERNEL_ONLY) {
            Paths::KernelOnly
        } else {
            Paths::Measured
        }
    }

    /// Whether `--export pprof` wrote the file.
    fn is_export(&self) -> bool {
        let comments = [
            file::ESTIMATED,
            file::MEASURED,
            file::KERNEL_ONLY,
            file::NO_STACKS,
        ];
        comments.iter().any(|it| self.has_comment(it))
    }

    /// Our export of a `gmon.out` says in a comment that its stacks were never seen.
    fn estimate(&self) -> Option<Finding> {
        let message = "this is an export of a gmon.out, so its call paths and totals are \
                       estimates. Name the image and the gmon.out to see their bounds";
        (self.has_comment(file::ESTIMATED))
            .then(|| Severity::Warning.of(FindingCode::DoubtfulPaths, message))
    }
}

//! pprof's `profile.proto`: our own recordings, and the profiles of other tools.

mod fields;
mod places;
mod values;

use prost::Message;
use rustc_hash::FxHashMap;

use super::fault::Fault;
use super::{ImportOptions, check_size};
use crate::base::contents;
use crate::base::finding::{Finding, FindingCode, Severity};
use crate::base::state::State;
use crate::base::unit::Unit;
use crate::modules::Modules;
use crate::recording::file::{self, Header};
use crate::recording::{Measure, Paths, Recording, Sample, StackEntry, Thread, proto};
use fields::Fields;
use values::Columns;

const SAMPLE: u64 = 2;
const HEADER: u64 = 1001;
/// Of all that is no sample. Decoding can take thirty times as much memory.
const LARGEST_TABLES: usize = 48 << 20;
const MOST_THREADS: usize = 1 << 20;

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
    let columns = Columns::choose(&tables)?;
    let steps = places::steps(&tables, modules);
    let estimate = tables.estimate();
    let mut recording = Recording {
        origin: format!("pprof, {}", columns.name),
        unit: columns.unit.clone(),
        measure: tables.measure(&columns),
        resolution: columns.resolution(),
        paths: tables.paths(),
        findings: Vec::from_iter(estimate),
        ..Recording::default()
    };
    let (mut promised, mut is_journal) = (None, false);
    if let Some(header) = tables.header.take() {
        is_journal = header.is_journal;
        promised = Some(header.samples);
        recording.origin = header.origin;
        recording.work = header.work.map(Into::into);
        recording.threads = header.threads.into_iter().map(Into::into).collect();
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
        threads: FxHashMap::default(),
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
    reader.recording.findings.extend(finding);
    Ok(reader.recording)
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
        let comments = [file::ESTIMATED, file::MEASURED, file::KERNEL_ONLY];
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

struct SampleReader {
    tables: Tables,
    columns: Columns,
    /// By the id of the location.
    steps: FxHashMap<u64, StackEntry>,
    /// How many samples a recording of ours has.
    promised: Option<u64>,
    threads: FxHashMap<Thread, u32>,
    recording: Recording,
}

impl SampleReader {
    fn read(&mut self, stored: &[u8]) -> Result<(), Fault> {
        let mut fields = Fields::new(contents::stream(stored));
        let (mut sample, mut count) = (proto::Sample::default(), 0);
        while let Some(number) = fields.next()? {
            if let (SAMPLE, Some(bytes)) = (number, fields.contents()) {
                sample.clear();
                (sample.merge(bytes)).map_err(|error| Fault::damaged(fields.offset, error))?;
                self.add(&sample, fields.offset)?;
                count += 1;
            }
        }
        match self.promised {
            Some(promised) if count < promised => Err(Fault::cut(fields.offset)),
            _ => Ok(()),
        }
    }

    fn add(&mut self, sample: &proto::Sample, offset: u64) -> Result<(), Fault> {
        let damaged = |what| Fault::damaged(offset, what);
        let values = self.columns.of(&sample.value);
        let (count, weight) = values.ok_or_else(|| damaged("a sample lacks a value"))?;
        if weight < 0.0 {
            let cause = "has negative values, as the difference of two profiles does";
            return Err(Fault::Unusable(cause.into(), "compare the two with --diff"));
        } else if count == 0 && weight == 0.0 {
            return Ok(());
        }
        if !sample
            .location_id
            .iter()
            .all(|id| self.steps.contains_key(id))
        {
            return Err(damaged("a sample names a location that the file lacks"));
        }
        let thread =
            (self.thread(sample)).ok_or_else(|| damaged("a sample's thread is unknown"))?;
        let time = self.promised.and(self.label(sample, &[file::TIME]));
        let time = time.map_or(0.0, |label| label.number.max(0) as f64 / 1e9);
        let steps = sample.location_id.iter().rev().map(|id| self.steps[id]);
        let steps = steps.chain(
            sample
                .location_id
                .is_empty()
                .then_some(StackEntry::Unfinished),
        );
        if let Some(stack) = self.recording.stacks.add(steps) {
            self.recording.add(Sample {
                stack,
                thread,
                count,
                weight,
                time,
                ..Sample::default()
            });
        }
        check_size(&self.recording)
    }

    fn thread(&mut self, sample: &proto::Sample) -> Option<u32> {
        if self.promised.is_some() {
            let number = self.label(sample, &[file::THREAD_NUMBER])?.number;
            let index = u32::try_from(number).ok()?.checked_sub(1)?;
            return self.recording.threads.get(index as usize).map(|_| index);
        }
        let text = |keys| Some(self.tables.text(self.label(sample, keys)?.text).to_owned());
        let number = |keys| {
            let label = self.label(sample, keys)?;
            let spelled = self.tables.text(label.text).parse().ok();
            spelled.or(label.number.try_into().ok())
        };
        let process = text(&["process", "comm"]).unwrap_or_default();
        let thread = Thread {
            name: text(&[file::THREAD, "thread_name", "thread name"]).unwrap_or_default(),
            id: number(&["tid", "thread_id", "thread id"]),
            process: number(&["pid"]).map(|id| (process, id)),
            state: State::Running,
        };
        let all = &mut self.recording.threads;
        let index = self.threads.entry(thread).or_insert_with_key(|thread| {
            all.push(thread.clone());
            all.len() as u32 - 1
        });
        (all.len() <= MOST_THREADS).then_some(*index)
    }

    fn label(&self, sample: &proto::Sample, keys: &[&str]) -> Option<proto::Label> {
        let mut labels = sample.label.iter().copied();
        labels.find(|label| keys.contains(&self.tables.text(label.key)))
    }
}

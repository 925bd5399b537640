//! pprof's `profile.proto`: our own recordings, and the profiles of other tools.
//!
//! Control characters in names, and bytes that are not UTF-8, become U+FFFD.

mod fields;
mod journal;
mod places;
mod samples;
mod values;

use prost::Message;
use rustc_hash::FxHashSet;

use super::ImportOptions;
use super::budget::{Budget, ENTRY};
use super::fault::Fault;
use crate::base::finding::{Finding, FindingCode, Response, Severity};
use crate::base::unit::Unit;
use crate::modules::Modules;
use crate::recording::file::{self, Header};
use crate::recording::{Measure, Paths, Recording, ThreadNumbers, Wait, proto};
use crate::states;
use fields::Fields;
use samples::SampleReader;
use values::Columns;

const SAMPLE: u64 = 2;
const STRING: u64 = 6;
const HEADER: u64 = 1001;
/// What a byte of text costs, with its copies.
const TEXT_BYTE: u64 = 4;
/// What a byte costs of a list within an entry, such as a location's lines.
const LIST_BYTE: u64 = 16;
/// So many fields decide whether a file is a profile.
const FIRST_FIELDS: usize = 64;

/// The format has no magic number, so its first fields must each look like one of a profile.
pub(super) fn starts(stored: &[u8]) -> bool {
    let (mut fields, budget) = (Fields::new(stored), Budget::of(stored));
    let (mut count, mut has_evidence) = (0, false);
    while count < FIRST_FIELDS {
        let number = match fields.next(&budget) {
            Ok(Some(number)) => number,
            // The reader names the limit that this field has passed.
            Err(Fault::Unusable(..)) => {
                return has_evidence || fields.contents().is_some_and(starts_message);
            }
            _ => break,
        };
        match (number, fields.contents()) {
            _ if fields.bytes == file::MAGIC => return true,
            (1 | 3..=5 | 11, Some([0x08, ..])) | (STRING, Some([])) => has_evidence = true,
            (SAMPLE, Some(sample)) if !has_evidence && has_values(sample) => has_evidence = true,
            (1..=5 | 11, Some(message)) if starts_message(message) => {}
            (STRING | 13, Some(_)) | (7..=10 | 12..=15, None) => {}
            _ => return false,
        }
        count += 1;
    }
    has_evidence && count >= 3
}

/// Whether the bytes start with one of the first fields of a message of the format.
fn starts_message(bytes: &[u8]) -> bool {
    matches!(bytes, [] | [0x08 | 0x0a | 0x10 | 0x12 | 0x1a, ..])
}

fn has_values(sample: &[u8]) -> bool {
    proto::Sample::decode(sample).is_ok_and(|it| !it.value.is_empty())
}

/// All of a profile but its samples.
#[derive(Default)]
struct Tables {
    profile: proto::Profile,
    /// Only our own recordings have one.
    header: Option<Header>,
    /// Whether it is our recording or our export. Another tool's labels and names may mean anything.
    is_ours: bool,
}

/// Samples may come before the tables that they refer to, so the file is read twice.
pub(super) fn read(
    stored: &[u8],
    modules: &mut Modules,
    options: ImportOptions<'_>,
) -> Result<Recording, Fault> {
    let (stored, damage) = journal::whole_parts(stored);
    let (mut tables, mut budget) = (Tables::default(), Budget::of(stored));
    let mut has_samples = false;
    let outcome = tables.read(stored, &mut budget, &mut has_samples);
    // Only our own order of fields leaves the names whole when the end is lost.
    if !(has_samples && tables.header.is_some() && matches!(outcome, Err(Fault::Broken(_)))) {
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
    let columns = Columns::choose(&tables, options.event, &mut budget)?;
    let entries = places::entries(&tables, modules, &mut budget)?;
    let version = tables.header.as_ref().map(|it| it.version);
    let mut recording = Recording {
        origin: format!("pprof, {}", columns.name),
        unit: columns.unit.clone(),
        measure: tables.measure(&columns),
        resolution: columns.resolution(),
        paths: tables.paths(),
        is_filtered: tables.has_comment(file::FILTERED),
        findings: tables.findings_of_export(),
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
        // Older recordings have no comment to say that they lack stacks.
        if (recording.findings.iter()).any(|it| it.code == FindingCode::NoArcs) {
            recording.paths = Paths::Absent;
        }
    }
    let mut reader = SampleReader {
        tables,
        columns,
        entries,
        promised,
        budget,
        threads: ThreadNumbers::default(),
        labelled_threads: Default::default(),
        first_stacks: Default::default(),
        recording,
    };
    let finding = match reader.read(stored).err().or(damage) {
        Some(fault) => Some(fault.salvaged(options.salvage)?),
        None => is_journal.then(journal::unfinished),
    };
    (stack_use.into_iter()).try_for_each(|it| reader.add_stack_use(it))?;
    let mut recording = reader.recording;
    recording.findings.extend(finding);
    recording.events = reader.columns.events();
    if version.is_some() && recording.measure == Measure::TargetTime {
        // A journal states no length, and a file that was cut no longer has the one that it states.
        recording.end_at(end_of_samples(&recording));
        if is_journal {
            // The recorder says this only when it finishes.
            recording.findings.extend(recording.time_without_samples());
        }
        if version < Some(file::WITH_STATES) {
            states::infer_all(&mut recording, modules);
        }
    }
    Ok(recording)
}

/// The recorder puts a sample in the middle of the time that it stands for.
fn end_of_samples(recording: &Recording) -> f64 {
    let samples = recording.samples.iter();
    let ends = samples.map(|it| it.time + it.weight / it.count.max(1) as f64 / 2.0);
    ends.fold(0.0, f64::max)
}

/// Whether `--export pprof` wrote the file.
pub(super) fn is_export(stored: &[u8]) -> bool {
    let mut tables = Tables::default();
    let outcome = tables.read(stored, &mut Budget::of(stored), &mut false);
    outcome.is_ok() && tables.is_ours && tables.header.is_none()
}

/// Every export has one of these comments, and no other tool writes them.
fn is_comment_of_export(text: &[u8]) -> bool {
    matches!(
        str::from_utf8(text),
        Ok(file::ESTIMATED | file::MEASURED | file::KERNEL_ONLY | file::NO_STACKS)
    )
}

impl Tables {
    fn read(
        &mut self,
        stored: &[u8],
        budget: &mut Budget,
        has_samples: &mut bool,
    ) -> Result<(), Fault> {
        let mut fields = Fields::new(stored);
        while let Some(number) = fields.next(budget)? {
            if number == SAMPLE {
                *has_samples = true;
                match &self.header {
                    Some(header) if !header.is_journal => break,
                    _ => continue,
                }
            }
            let byte = match number {
                STRING => TEXT_BYTE,
                // The header is one field, in which two bytes make an entry.
                HEADER => ENTRY / 2,
                _ => LIST_BYTE,
            };
            budget.spend(1, ENTRY + byte * fields.bytes.len() as u64)?;
            match (number, fields.contents()) {
                // Paths and symbols are in whatever encoding their system has.
                (STRING, Some(text)) => {
                    let text = String::from_utf8_lossy(text).into_owned();
                    self.profile.string_table.push(text);
                    Ok(())
                }
                (HEADER, Some(header)) => self.header.get_or_insert_default().merge(header),
                _ => self.profile.merge(&*fields.bytes),
            }
            .map_err(|error| Fault::damaged(fields.offset, error))?;
            self.is_ours |= fields.bytes == file::MAGIC
                || number == STRING && fields.contents().is_some_and(is_comment_of_export);
            if self.is_ours {
                budget.raise_for_our_own();
            }
        }
        Ok(())
    }

    fn text(&self, index: i64) -> &str {
        let strings = &self.profile.string_table;
        let text = usize::try_from(index).ok().and_then(|it| strings.get(it));
        text.map_or("", String::as_str)
    }

    fn comments(&self) -> impl Iterator<Item = &str> {
        self.profile.comment.iter().map(|&it| self.text(it))
    }

    fn has_comment(&self, comment: &str) -> bool {
        self.comments().any(|it| it == comment)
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
        } else if self.has_comment(file::NO_STACKS) {
            Paths::Absent
        } else {
            Paths::Measured
        }
    }

    /// What the comments of our export give cause to doubt. A recording has its findings in its header.
    fn findings_of_export(&self) -> Vec<Finding> {
        if !self.is_ours || self.header.is_some() {
            return Vec::new();
        }
        // A file can repeat one long comment very often, so each is read only once.
        let mut seen = FxHashSet::default();
        let comments = self.profile.comment.iter().filter(|&it| seen.insert(it));
        comments
            .filter_map(|&it| finding_of_comment(self.text(it)))
            .collect()
    }
}

fn finding_of_comment(comment: &str) -> Option<Finding> {
    Some(match comment {
        file::ESTIMATED => Severity::Warning.of(
            FindingCode::DoubtfulPaths,
            "this file was exported from a gmon.out, so its call paths and totals are estimates. \
             Pass the image and the gmon.out to see the range of each estimate",
        ),
        file::NO_STACKS => Severity::Note.of(
            FindingCode::NoArcs,
            "this file was exported from a recording without call stacks, so each function's \
             total equals its self time. To see callers, record with stacks",
        ),
        file::FILTERED => Severity::Note.of(
            FindingCode::LostSamples,
            "this file was exported with filters, so it may lack samples and shows no load. Pass \
             the original profile to see all of them",
        ),
        // The only findings that an export spells out are those that `--force` overruled.
        _ => {
            let (code, message) = file::finding_in(comment)?;
            Finding {
                response: Response::Forced,
                ..Severity::Warning.of(code, message)
            }
        }
    })
}

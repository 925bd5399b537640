//! Writes a recording as a gzipped pprof profile.

pub(crate) mod names;

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use prost::Message;
use rustc_hash::FxHashMap;

use super::file::{self, Extension, Header, StoredStackUse};
use super::pprof::{PprofFunction, PprofTables, PprofWriter};
use super::{Paths, Recording, Sample, StackEntry, StackId, StackOwner, StackUse, Thread, proto};
use crate::base::finding::Finding;
use crate::base::state::State;
use crate::demangle::{Demangler, Style};
use crate::modules::{Address, ModuleId, Modules, StatedFrame};
use names::ModuleNames;

/// A recording is kept, so it is packed tighter than an export.
const GZIP_LEVEL: u32 = 3;

pub(crate) fn save(recording: &Recording, modules: &Modules, out: impl Write) -> io::Result<()> {
    let mut writer = RecordingWriter::new(false);
    writer.tables.set_duration(recording.length);
    let part = RecordingPart {
        recording,
        samples: &recording.samples,
        findings: &recording.findings,
    };
    writer.write(
        &part,
        modules,
        |id, offsets| names::of(&modules[id], offsets),
        out,
    )
}

/// Some samples of a recording. Its stacks and threads are all that there have been so far.
pub(crate) struct RecordingPart<'a> {
    pub recording: &'a Recording,
    pub samples: &'a [Sample],
    pub findings: &'a [Finding],
}

/// Writes a recording in one part or in many. Each part has only what is new.
pub(crate) struct RecordingWriter {
    is_journal: bool,
    /// A function is known by its symbol and its file.
    tables: PprofTables<(String, String)>,
    locations: FxHashMap<StackEntry, u64>,
    /// For each stack: its caller's, and its innermost location.
    stacks: Vec<(Option<StackId>, u64)>,
    /// For each thread.
    labels: Vec<Vec<proto::Label>>,
    samples: u64,
    gaps: usize,
    waits: usize,
    stack_use: BTreeMap<StackOwner, StackUse>,
    /// The value that stands for a weight of one. The first part sets it.
    weight_scale: f64,
    has_started: bool,
    demangler: Demangler,
}

impl RecordingWriter {
    pub fn new(is_journal: bool) -> Self {
        Self {
            is_journal,
            tables: PprofTables::new(),
            locations: FxHashMap::default(),
            stacks: Vec::new(),
            labels: Vec::new(),
            samples: 0,
            gaps: 0,
            waits: 0,
            stack_use: BTreeMap::new(),
            weight_scale: 1.0,
            has_started: false,
            demangler: Demangler::new(Style::Auto),
        }
    }

    /// The samples come last and one by one, so that a file that was cut keeps its names.
    pub fn write(
        &mut self,
        part: &RecordingPart<'_>,
        modules: &Modules,
        names: impl FnMut(ModuleId, &[u64]) -> ModuleNames,
        out: impl Write,
    ) -> io::Result<()> {
        let mut writer = PprofWriter::new(out, GZIP_LEVEL);
        if !self.has_started {
            let Recording { measure, unit, .. } = part.recording;
            writer.write_fields(file::MAGIC)?;
            self.tables.add_count_type("samples");
            self.weight_scale = self.tables.add_amount_type(measure.pprof_name(), unit);
            if part.recording.paths == Paths::Absent {
                self.tables.add_comment(file::NO_STACKS);
            }
        }
        let header = Some(self.add_tables(part, modules, names));
        let time = self.tables.number_label(file::TIME, 0, "nanoseconds");
        let core = self.tables.number_label(file::CORE_NUMBER, 0, "");
        let wait = self.tables.number_label(file::WAIT_NUMBER, 0, "");
        let states = State::ALL.map(|it| self.tables.text_label(file::STATE, it.into()));
        writer.write_fields(&Extension { header }.encode_to_vec())?;
        writer.write_tables(&mut self.tables)?;
        for sample in part.samples {
            let weight = (sample.weight * self.weight_scale).round() as i64;
            let values = vec![sample.count.try_into().unwrap_or(i64::MAX), weight];
            let mut labels = self.labels[sample.thread as usize].clone();
            labels.push(states[part.recording.state_of(sample) as usize]);
            labels.push(time.holding((sample.time * 1e9).round() as i64));
            if part.recording.cores > 0 {
                labels.push(core.holding(i64::from(sample.core) + 1));
            }
            labels.extend(sample.wait.map(|it| wait.holding(it.index() as i64 + 1)));
            writer.write_sample(self.stack(sample.stack), values, labels)?;
        }
        self.has_started = true;
        writer.finish()
    }

    fn add_tables(
        &mut self,
        part: &RecordingPart<'_>,
        modules: &Modules,
        names: impl FnMut(ModuleId, &[u64]) -> ModuleNames,
    ) -> Header {
        for finding in part.findings {
            self.tables.add_comment(&file::comment_of(finding));
        }
        let nodes = &part.recording.stacks.nodes()[self.stacks.len()..];
        let entries = nodes.iter().map(|it| it.1);
        let entries = entries
            .filter(|it| !self.locations.contains_key(it))
            .collect();
        let stored = self.add_modules(entries, modules, names);
        (self.stacks).extend(
            nodes
                .iter()
                .map(|(caller, entry)| (*caller, self.locations[entry])),
        );
        let threads = &part.recording.threads[self.labels.len()..];
        for thread in threads {
            let labels = self.thread_labels(thread, self.labels.len() as i64 + 1);
            self.labels.push(labels);
        }
        self.samples += part.samples.len() as u64;
        let waits = &part.recording.waits[self.waits..];
        self.waits += waits.len();
        Header {
            version: file::VERSION,
            origin: part.recording.origin.clone(),
            threads: threads.iter().map(Into::into).collect(),
            modules: stored,
            findings: part.findings.iter().map(Into::into).collect(),
            samples: self.samples,
            is_journal: self.is_journal,
            work: part.recording.work.as_ref().map(Into::into),
            gaps: self.new_gaps(part.recording),
            waits: waits.iter().map(Into::into).collect(),
            stack_use: self.changed_stack_use(part.recording),
        }
    }

    /// The start and the end of each. A gap at the end of a journal may still grow, so it waits for
    /// a later part.
    fn new_gaps(&mut self, recording: &Recording) -> Vec<f64> {
        let unwritten = recording.gaps.iter().skip(self.gaps);
        let closed = unwritten.take_while(|it| !self.is_journal || it.end < recording.length);
        let bounds: Vec<_> = closed.flat_map(|it| [it.start, it.end]).collect();
        self.gaps += bounds.len() / 2;
        bounds
    }

    fn changed_stack_use(&mut self, recording: &Recording) -> Vec<StoredStackUse> {
        let written = std::mem::replace(&mut self.stack_use, recording.stack_use.clone());
        let all = recording.stack_use.iter();
        let changed = all.filter(|(owner, used)| written.get(owner) != Some(used));
        let stored = changed.map(|(&owner, used)| {
            let (thread, core) = match owner {
                StackOwner::Thread(thread) => (Some(thread), 0),
                StackOwner::Core(core) => (None, core.into()),
            };
            let deepest = used.deepest.as_ref();
            StoredStackUse {
                thread,
                core,
                size: used.size,
                marked: used.marked,
                sampled: used.sampled(),
                locations: deepest.map_or(Vec::new(), |it| self.stack(it.stack)),
                frames: deepest.map_or(Vec::new(), |it| it.frames.clone()),
            }
        });
        stored.collect()
    }

    /// The locations of a stack, innermost first.
    fn stack(&self, stack: StackId) -> Vec<u64> {
        let node = |id: StackId| self.stacks[id];
        let nodes = std::iter::successors(Some(node(stack)), |(caller, _)| caller.map(node));
        nodes.map(|(_, location)| location).collect()
    }

    /// A mapping for each module that has one of `entries`. The first of all is the main module's.
    fn add_modules(
        &mut self,
        entries: BTreeSet<StackEntry>,
        modules: &Modules,
        mut names: impl FnMut(ModuleId, &[u64]) -> ModuleNames,
    ) -> Vec<file::StoredModule> {
        let mut offsets = vec![Vec::new(); modules.iter().count()];
        for entry in entries {
            let function = match entry {
                StackEntry::Code(at) => {
                    offsets[at.module].push(at.offset);
                    continue;
                }
                StackEntry::Exception | StackEntry::Interrupt => file::EXCEPTION.to_owned(),
                StackEntry::Unfinished | StackEntry::Gap => file::UNFINISHED.to_owned(),
            };
            let line = None;
            self.add_location(entry, 0, &[StatedFrame { function, line }]);
        }
        let needs_main = !self.has_started;
        let all = modules.iter().zip(offsets);
        let used = all.filter(|((id, _), offsets)| {
            *id == ModuleId::MAIN && needs_main || !offsets.is_empty()
        });
        let stored = used.map(|((id, module), offsets)| {
            let build_id = module.build_id.as_deref().unwrap_or_default();
            let mapping = self
                .tables
                .add_mapping(&module.path, build_id, module.has_names());
            let names = names(id, &offsets);
            for (&offset, frames) in offsets.iter().zip(&names.frames) {
                let entry = StackEntry::Code(Address { module: id, offset });
                self.add_location(entry, mapping, frames);
            }
            names.stored
        });
        stored.collect()
    }

    fn add_location(&mut self, entry: StackEntry, mapping: u64, outermost_first: &[StatedFrame]) {
        let lines = outermost_first
            .iter()
            .rev()
            .map(|it| self.line(it))
            .collect();
        let address = match entry {
            StackEntry::Code(at) => at.offset,
            StackEntry::Interrupt => file::INTERRUPT_ADDRESS,
            _ => 0,
        };
        self.locations
            .insert(entry, self.tables.add_location(mapping, address, lines));
    }

    fn line(&mut self, frame: &StatedFrame) -> proto::Line {
        let (path, line) = (frame.line.as_ref()).map_or(("", 0), |(path, n)| (&**path, *n));
        let symbol = &frame.function;
        let key = (symbol.clone(), path.to_owned());
        self.tables.line(key, line, || {
            let mut name = Vec::new();
            self.demangler.write_full(symbol.as_bytes(), &mut name);
            PprofFunction {
                name: String::from_utf8_lossy(&name).into_owned(),
                symbol: symbol.clone(),
                path: path.to_owned(),
                start_line: 0,
            }
        })
    }

    fn thread_labels(&mut self, thread: &Thread, number: i64) -> Vec<proto::Label> {
        let tables = &mut self.tables;
        let mut labels = vec![tables.text_label(file::THREAD, &thread.name)];
        labels.extend((thread.process.iter()).map(|(name, _)| tables.text_label("process", name)));
        labels.push(tables.number_label(file::THREAD_NUMBER, number, ""));
        labels
    }
}

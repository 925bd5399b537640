//! Writes a recording as a gzipped pprof profile.

pub(crate) mod names;

use std::collections::BTreeSet;
use std::io::{self, BufWriter, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use prost::Message;
use rustc_hash::FxHashMap;

use super::builder::Builder;
use super::file::{self, Extension, Header};
use super::{Recording, Sample, StackEntry, StackId, Thread, proto};
use crate::base::finding::Finding;
use crate::base::unit::Unit;
use crate::demangle::{Demangler, Style};
use crate::modules::{Address, ModuleId, Modules, StatedFrame};
use names::ModuleNames;

pub(crate) fn save(recording: &Recording, modules: &Modules, out: impl Write) -> io::Result<()> {
    let mut writer = Writer::new(false);
    let last = (recording.samples.iter()).fold(0.0, |last, it| it.time.max(last));
    writer.builder.profile.duration_nanos = (last * 1e9) as i64;
    let part = Part {
        recording,
        threads: &recording.threads,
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
pub(crate) struct Part<'a> {
    pub recording: &'a Recording,
    pub threads: &'a [Thread],
    pub samples: &'a [Sample],
    pub findings: &'a [Finding],
}

/// Writes a recording in one part or in many. Protocol buffers that follow each other add up, so
/// each part has only what is new.
pub(super) struct Writer {
    is_journal: bool,
    builder: Builder,
    /// By symbol and file.
    functions: FxHashMap<(i64, i64), u64>,
    locations: FxHashMap<StackEntry, u64>,
    /// For each stack: its caller's, and its innermost location.
    stacks: Vec<(Option<StackId>, u64)>,
    /// For each thread.
    labels: Vec<Vec<proto::Label>>,
    samples: u64,
    has_started: bool,
    demangler: Demangler,
}

impl Writer {
    pub fn new(is_journal: bool) -> Self {
        Self {
            is_journal,
            builder: Builder::new(),
            functions: FxHashMap::default(),
            locations: FxHashMap::default(),
            stacks: Vec::new(),
            labels: Vec::new(),
            samples: 0,
            has_started: false,
            demangler: Demangler::new(Style::Auto),
        }
    }

    /// The samples come last and one by one, so that a file that was cut keeps its names.
    pub fn write(
        &mut self,
        part: &Part<'_>,
        modules: &Modules,
        names: impl FnMut(ModuleId, &[u64]) -> ModuleNames,
        out: impl Write,
    ) -> io::Result<()> {
        let mut gzip = BufWriter::new(GzEncoder::new(out, Compression::new(3)));
        if !self.has_started {
            gzip.write_all(file::MAGIC)?;
            self.add_sample_types(&part.recording.unit);
        }
        let header = Some(self.add_tables(part, modules, names));
        let time = self.builder.number_label(file::TIME, 0, "nanoseconds");
        gzip.write_all(&Extension { header }.encode_to_vec())?;
        gzip.write_all(&std::mem::take(&mut self.builder.profile).encode_to_vec())?;
        let scale = if part.recording.unit == Unit::Seconds {
            1e9
        } else {
            1.0
        };
        for sample in part.samples {
            let part = proto::Profile {
                sample: vec![self.sample(sample, scale, time)],
                ..Default::default()
            };
            gzip.write_all(&part.encode_to_vec())?;
        }
        self.has_started = true;
        gzip.into_inner()?.finish()?.flush()
    }

    fn add_sample_types(&mut self, unit: &Unit) {
        self.builder.add_sample_type(("samples", "count"));
        self.builder.add_sample_type(match unit {
            Unit::Seconds => ("cpu", "nanoseconds"),
            Unit::Samples => ("weight", "samples"),
            event => (event.name(), "count"),
        });
    }

    fn add_tables(
        &mut self,
        part: &Part<'_>,
        modules: &Modules,
        names: impl FnMut(ModuleId, &[u64]) -> ModuleNames,
    ) -> Header {
        for finding in part.findings {
            let comment = (self.builder).string(&format!("{}: {}", finding.code, finding.message));
            self.builder.profile.comment.push(comment);
        }
        let nodes = &part.recording.stacks.nodes()[self.stacks.len()..];
        let steps = nodes.iter().map(|it| it.1);
        let steps = steps
            .filter(|it| !self.locations.contains_key(it))
            .collect();
        let stored = self.add_modules(steps, modules, names);
        (self.stacks).extend(
            nodes
                .iter()
                .map(|(caller, step)| (*caller, self.locations[step])),
        );
        let threads = &part.threads[self.labels.len()..];
        for thread in threads {
            let labels = self.labels(thread, self.labels.len() as i64 + 1);
            self.labels.push(labels);
        }
        self.samples += part.samples.len() as u64;
        Header {
            version: file::VERSION,
            origin: part.recording.origin.clone(),
            threads: threads.iter().map(Into::into).collect(),
            modules: stored,
            findings: part.findings.iter().map(Into::into).collect(),
            samples: self.samples,
            is_journal: self.is_journal,
        }
    }

    fn sample(&self, sample: &Sample, scale: f64, time: proto::Label) -> proto::Sample {
        let mut label = (self.labels.get(sample.thread as usize).cloned()).unwrap_or_default();
        let number = (sample.time * 1e9).round() as i64;
        label.push(proto::Label { number, ..time });
        let node = |id: StackId| self.stacks[id];
        let stack = std::iter::successors(Some(node(sample.stack)), |it| it.0.map(node));
        proto::Sample {
            location_id: stack.map(|it| it.1).collect(),
            value: vec![sample.count.into(), (sample.weight * scale).round() as i64],
            label,
        }
    }

    /// A mapping for each module that has one of `steps`. The first of all is the main module's.
    fn add_modules(
        &mut self,
        steps: BTreeSet<StackEntry>,
        modules: &Modules,
        mut names: impl FnMut(ModuleId, &[u64]) -> ModuleNames,
    ) -> Vec<file::StoredModule> {
        let mut offsets = vec![Vec::new(); modules.iter().count()];
        for step in steps {
            let function = match step {
                StackEntry::Code(at) => {
                    offsets[at.module].push(at.offset);
                    continue;
                }
                StackEntry::Exception => file::EXCEPTION.to_owned(),
                StackEntry::Unfinished => file::UNFINISHED.to_owned(),
            };
            let line = None;
            self.add_location(step, 0, &[StatedFrame { function, line }]);
        }
        let needs_main = !self.has_started;
        let all = modules.iter().zip(offsets);
        let used = all.filter(|((id, _), offsets)| {
            *id == ModuleId::MAIN && needs_main || !offsets.is_empty()
        });
        let stored = used.map(|((id, module), offsets)| {
            let build_id = module.build_id.as_deref().unwrap_or_default();
            let mapping = self
                .builder
                .add_mapping(&module.path, build_id, module.has_names());
            let names = names(id, &offsets);
            for (&offset, frames) in offsets.iter().zip(&names.frames) {
                let step = StackEntry::Code(Address { module: id, offset });
                self.add_location(step, mapping, frames);
            }
            names.stored
        });
        stored.collect()
    }

    fn add_location(&mut self, step: StackEntry, mapping: u64, outermost_first: &[StatedFrame]) {
        let lines = outermost_first
            .iter()
            .rev()
            .map(|it| self.line(it))
            .collect();
        let address = match step {
            StackEntry::Code(at) => at.offset,
            StackEntry::Exception | StackEntry::Unfinished => 0,
        };
        self.locations
            .insert(step, self.builder.add_location(mapping, address, lines));
    }

    fn line(&mut self, frame: &StatedFrame) -> proto::Line {
        let (path, line) = (frame.line.as_ref()).map_or(("", 0), |(path, n)| (&**path, *n));
        let (builder, symbol) = (&mut self.builder, &frame.function);
        let key = (builder.string(symbol), builder.string(path));
        let function_id = *self.functions.entry(key).or_insert_with(|| {
            let mut name = Vec::new();
            self.demangler.write_full(symbol.as_bytes(), &mut name);
            builder.add_function(&String::from_utf8_lossy(&name), symbol, path, 0)
        });
        proto::Line {
            function_id,
            line: line.into(),
        }
    }

    fn labels(&mut self, thread: &Thread, number: i64) -> Vec<proto::Label> {
        let builder = &mut self.builder;
        let mut labels = vec![builder.text_label(file::THREAD, &thread.name)];
        labels.extend((thread.process.iter()).map(|(name, _)| builder.text_label("process", name)));
        labels.push(builder.number_label(file::THREAD_NUMBER, number, ""));
        labels
    }
}

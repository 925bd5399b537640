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
use super::{Recording, Step, Thread, proto};
use crate::demangle::{Demangler, Style};
use crate::program::modules::{Address, ModuleId, Modules, StatedFrame};

/// The samples come last and one by one, so that a file that was cut keeps its names.
pub(crate) fn save(recording: &Recording, modules: &Modules, out: impl Write) -> io::Result<()> {
    let mut tables = Tables::new(recording);
    let header = Header {
        version: file::VERSION,
        origin: recording.origin.clone(),
        threads: recording.threads.iter().map(Into::into).collect(),
        modules: tables.add_modules(recording, modules),
        findings: recording.findings.iter().map(Into::into).collect(),
        samples: recording.samples.len() as u64,
    };
    let numbered = recording.threads.iter().zip(1..);
    let labels: Vec<_> = numbered.map(|(it, n)| tables.labels(it, n)).collect();
    let time = tables.builder.number_label(file::TIME, 0, "nanoseconds");
    let locations: Vec<_> = (recording.stacks.nodes().iter())
        .map(|(caller, step)| (*caller, tables.locations[step]))
        .collect();
    let scale = if recording.unit == "seconds" {
        1e9
    } else {
        1.0
    };

    let mut gzip = BufWriter::new(GzEncoder::new(out, Compression::new(3)));
    gzip.write_all(file::MAGIC)?;
    let header = Some(header);
    gzip.write_all(&Extension { header }.encode_to_vec())?;
    gzip.write_all(&tables.builder.profile.encode_to_vec())?;
    for sample in &recording.samples {
        let mut label = labels
            .get(sample.thread as usize)
            .cloned()
            .unwrap_or_default();
        let number = (sample.time * 1e9).round() as i64;
        label.push(proto::Label { number, ..time });
        let node = |id: super::StackId| locations[id];
        let stack = std::iter::successors(Some(node(sample.stack)), |it| it.0.map(node));
        let sample = vec![proto::Sample {
            location_id: stack.map(|it| it.1).collect(),
            value: vec![sample.count.into(), (sample.weight * scale).round() as i64],
            label,
        }];
        let part = proto::Profile {
            sample,
            ..Default::default()
        };
        gzip.write_all(&part.encode_to_vec())?;
    }
    gzip.into_inner()?.finish()?.flush()
}

/// All of the profile but its samples.
struct Tables {
    builder: Builder,
    /// By symbol and file.
    functions: FxHashMap<(i64, i64), u64>,
    locations: FxHashMap<Step, u64>,
    demangler: Demangler,
}

impl Tables {
    fn new(recording: &Recording) -> Self {
        let mut builder = Builder::new();
        let weight = match &*recording.unit {
            "seconds" => ("cpu", "nanoseconds"),
            "samples" => ("weight", "samples"),
            event => (event, "count"),
        };
        builder.add_sample_type(("samples", "count"));
        builder.add_sample_type(weight);
        let last = (recording.samples.iter()).fold(0.0, |last, it| it.time.max(last));
        builder.profile.duration_nanos = (last * 1e9) as i64;
        for finding in &recording.findings {
            let comment = builder.string(&format!("{}: {}", finding.code, finding.message));
            builder.profile.comment.push(comment);
        }
        Self {
            builder,
            functions: FxHashMap::default(),
            locations: FxHashMap::default(),
            demangler: Demangler::new(Style::Auto),
        }
    }

    /// The main module, and each other that a stack passes through.
    fn add_modules(&mut self, recording: &Recording, modules: &Modules) -> Vec<file::StoredModule> {
        let steps: BTreeSet<_> = recording.stacks.nodes().iter().map(|it| it.1).collect();
        let mut offsets = vec![Vec::new(); modules.iter().count()];
        for step in steps {
            let function = match step {
                Step::Code(at) => {
                    offsets[at.module].push(at.offset);
                    continue;
                }
                Step::Exception => file::EXCEPTION.to_owned(),
                Step::Unfinished => file::UNFINISHED.to_owned(),
            };
            let line = None;
            self.add_location(step, 0, &[StatedFrame { function, line }]);
        }
        let all = modules.iter().zip(offsets);
        let used = all.filter(|((id, _), offsets)| *id == ModuleId::MAIN || !offsets.is_empty());
        let stored = used.map(|((id, module), offsets)| {
            let build_id = module.build_id.as_deref().unwrap_or_default();
            let mapping = self
                .builder
                .add_mapping(&module.path, build_id, module.has_names());
            let names = names::of(module, &offsets);
            for (&offset, frames) in offsets.iter().zip(&names.frames) {
                let step = Step::Code(Address { module: id, offset });
                self.add_location(step, mapping, frames);
            }
            names.stored
        });
        stored.collect()
    }

    fn add_location(&mut self, step: Step, mapping: u64, outermost_first: &[StatedFrame]) {
        let lines = outermost_first
            .iter()
            .rev()
            .map(|it| self.line(it))
            .collect();
        let address = match step {
            Step::Code(at) => at.offset,
            Step::Exception | Step::Unfinished => 0,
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

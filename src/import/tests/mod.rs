mod builder;
mod chains;
mod cores;
mod events;
mod generated;
mod gperftools;
mod journals;
mod lists;
mod modules;
mod perf;
mod pprof;
#[cfg(target_os = "linux")]
mod rebuilds;
mod simpleperf;
mod skipped;
mod sleep;
mod waiting;
mod weights;
mod zephyr;

use std::collections::BTreeMap;
use std::io::Write;

use super::{ImportFormat, ImportOptions};
use crate::base::contents::Contents;
use crate::base::error::Error;
use crate::base::finding::{FindingCode, refuse_unless};
use crate::image::Image;
use crate::image::code::{Before, Code};
use crate::modules::{Address, Module, Modules};
use crate::recording::save::names;
use crate::recording::{Recording, StackEntry};
use crate::unwind::Functions;

const MILL: &str = "testdata/perf/mill";
const SQUASH: &str = "testdata/perf/libsquash.so";

/// A main image, if `main` is not empty, and the arguments of `--module`.
fn modules(main: &str, more: &[&str]) -> Modules {
    let mut modules = Modules::default();
    if !main.is_empty() {
        modules.add(Module::of(Image::open(main).unwrap()));
    }
    for argument in more {
        modules.add_given(argument.as_ref()).unwrap();
    }
    modules
}

fn address(image: &str, function: &str) -> u64 {
    let image = Image::open(image).unwrap();
    let mut symbols = image.symbols();
    let symbol = symbols.find(|it| it.name() == function.as_bytes());
    symbol.unwrap().address
}

/// The addresses to which the direct calls of a function return.
fn returns_in(image: &str, function: &str) -> Vec<u64> {
    let (start, image) = (address(image, function), Image::open(image).unwrap());
    let extent = Functions::new(&image).extent(start).unwrap();
    let starts = Code::new(&image)
        .unwrap()
        .starts(extent)
        .into_iter()
        .skip(1);
    (starts.filter(|&it| matches!(image.call_before(it), Before::Call(_)))).collect()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    packed.write_all(bytes).unwrap();
    packed.finish().unwrap()
}

struct Read {
    recording: Recording,
    modules: Modules,
}

fn try_read(bytes: &[u8], modules: Modules, salvage: bool) -> Result<Option<Read>, Error> {
    let event = None;
    read_with(bytes, modules, ImportOptions { salvage, event })
}

/// As with `--event`.
fn read_event(bytes: &[u8], event: &str) -> Result<Read, Error> {
    let (salvage, event) = (false, Some(event));
    read_with(bytes, Modules::default(), ImportOptions { salvage, event }).map(Option::unwrap)
}

fn read_with(
    bytes: &[u8],
    mut modules: Modules,
    options: ImportOptions<'_>,
) -> Result<Option<Read>, Error> {
    let contents = Contents::from(bytes);
    let Some(format) = ImportFormat::of(&contents) else {
        return Ok(None);
    };
    let recording = super::read("file", format, &contents, &mut modules, options)?;
    Ok(Some(Read { recording, modules }))
}

fn read(bytes: &[u8], modules: Modules) -> Read {
    try_read(bytes, modules, false).unwrap().unwrap()
}

fn refusal(bytes: &[u8], modules: Modules) -> String {
    let refused = try_read(bytes, modules, false)
        .and_then(|found| refuse_unless(false, &mut found.unwrap().recording.findings));
    refused.unwrap_err().to_string()
}

impl Read {
    /// The weight of each stack, whose names are joined by `;`. Code without one has its module's.
    fn folded(&self) -> BTreeMap<String, f64> {
        let Recording {
            stacks, samples, ..
        } = &self.recording;
        let mut names = BTreeMap::new();
        for (id, module) in self.modules.iter() {
            let offsets = stacks.nodes().iter().filter_map(|(_, step)| match step {
                StackEntry::Code(at) if at.module == id => Some(at.offset),
                _ => None,
            });
            let offsets: Vec<_> = offsets.collect();
            for (&offset, frames) in offsets.iter().zip(names::of(module, &offsets).frames) {
                let functions: Vec<_> = frames.iter().map(|it| &*it.function).collect();
                let name = Some(functions.join(";")).filter(|it| !it.is_empty());
                let step = StackEntry::Code(Address { module: id, offset });
                names.insert(step, name.unwrap_or(module.name().to_owned()));
            }
        }
        let mut folded = BTreeMap::new();
        for sample in samples {
            let name = |step| names.get(&step).cloned().unwrap_or(format!("{step:?}"));
            let mut stack: Vec<_> = stacks.entries(sample.stack).map(name).collect();
            stack.reverse();
            *folded.entry(stack.join(";")).or_default() += sample.weight;
        }
        folded
    }

    #[track_caller]
    fn assert_stacks(&self, expected: &[(&str, f64)]) {
        let expected = expected.iter().map(|&(it, weight)| (it.to_owned(), weight));
        assert_eq!(self.folded(), expected.collect());
    }

    #[track_caller]
    fn message(&self, code: FindingCode) -> &str {
        let mut findings = self.recording.findings.iter();
        &findings.find(|it| it.code == code).unwrap().message
    }
}

#[test]
fn profiles_and_their_logs_are_left_to_the_gmon_reader() {
    for name in ["gmon.out", "console.log", "image"] {
        let path = std::path::Path::new("testdata/firmware").join(name);
        let bytes = std::fs::read(path).unwrap();
        for bytes in [gzip(&bytes), bytes] {
            let found = try_read(&bytes, modules("testdata/firmware/image", &[]), false);
            assert!(found.unwrap().is_none(), "{name}");
        }
    }
}

#[test]
fn padding_after_a_packed_recording_is_passed_over() {
    let stored = std::fs::read("testdata/recorded/rgprof.pb.gz").unwrap();
    let samples = |bytes: &[u8]| read(bytes, Modules::default()).recording.samples;
    for fill in [0, 0x1a] {
        assert_eq!(
            samples(&[&stored[..], &[fill; 100]].concat()),
            samples(&stored)
        );
    }
}

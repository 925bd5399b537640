//! Each stage of a run, on generated input: `cargo bench`.

#[allow(dead_code, reason = "shared with the tests")]
#[path = "../tests/support/gmon/mod.rs"]
mod gmon;
#[allow(dead_code, reason = "shared with the tests")]
#[path = "../tests/support/synthetic.rs"]
mod synthetic;

use std::path::Path;
use std::{fs, io};

use divan::Bencher;
use rgprof::demangle::{Demangler, Style};
use rgprof::gmon::{Profile, ReadOptions, Reader};
use rgprof::report::{self, ReportOptions};
use rgprof::{Analysis, AnalysisOptions, Image};

const FUNCTIONS: [u64; 2] = [10_000, 100_000];

fn main() {
    divan::main();
}

fn read(image: &Image, profile: &Path, copies: usize) -> Profile {
    let mut reader = Reader::new(image.target(), ReadOptions::default());
    (0..copies).for_each(|_| reader.add_file(profile).unwrap());
    reader.finish()
}

/// Calls `bench` with an image of so many functions, and the path of its profile.
fn with_input(functions: u64, bench: impl FnOnce(&Image, &Path)) {
    let folder = tempfile::tempdir().unwrap();
    let [image, profile] = ["image", "gmon.out"].map(|name| folder.path().join(name));
    fs::write(&image, synthetic::image(functions)).unwrap();
    fs::write(&profile, synthetic::busy_profile(functions)).unwrap();
    bench(&Image::open(image).unwrap(), &profile);
}

#[divan::bench(args = FUNCTIONS)]
fn parse(bencher: Bencher<'_, '_>, functions: u64) {
    with_input(functions, |image, path| {
        bencher.bench_local(|| read(image, path, 1))
    });
}

#[divan::bench(sample_count = 20)]
fn sum_100_profiles(bencher: Bencher<'_, '_>) {
    with_input(FUNCTIONS[0], |image, path| {
        bencher.bench_local(|| read(image, path, 100))
    });
}

#[divan::bench(args = FUNCTIONS, sample_count = 20)]
fn analyze_as_gnu(bencher: Bencher<'_, '_>, functions: u64) {
    with_input(functions, |image, path| {
        let (profile, options) = (read(image, path, 1), AnalysisOptions::default());
        bencher.bench_local(|| Analysis::new(image, &profile, &options).unwrap())
    });
}

#[divan::bench(args = FUNCTIONS, sample_count = 20)]
fn write_reports(bencher: Bencher<'_, '_>, functions: u64) {
    with_input(functions, |image, path| {
        let (profile, options) = (read(image, path, 1), AnalysisOptions::default());
        let analysis = Analysis::new(image, &profile, &options).unwrap();
        bencher.bench_local(|| {
            report::write(&analysis, &ReportOptions::default(), &mut io::sink()).unwrap()
        });
    });
}

#[divan::bench]
fn demangle_the_golden_names(bencher: Bencher<'_, '_>) {
    let rows = include_str!("../testdata/demangle/golden.tsv").lines();
    let names: Vec<_> = rows.filter_map(|row| row.split('\t').next()).collect();
    let (mut demangler, mut out) = (Demangler::new(Style::Auto), Vec::new());
    bencher.counter(names.len()).bench_local(|| {
        out.clear();
        names
            .iter()
            .for_each(|name| demangler.write_full(name.as_bytes(), &mut out));
    });
}

//! Each stage of a run, on generated input: `cargo bench`.

#[allow(dead_code, reason = "shared with the tests")]
#[path = "../tests/support/synthetic.rs"]
mod synthetic;

use std::{fs, io};

use divan::Bencher;
use rgprof::demangle::Demangler;
use rgprof::gmon::{Profile, ReadOptions, Reader};
use rgprof::report::{self, ReportOptions};
use rgprof::{Analysis, AnalysisOptions, Attribution, Image};

const FUNCTIONS: [u64; 2] = [10_000, 100_000];

fn main() {
    divan::main();
}

fn read(profile: &[u8], copies: usize) -> Profile {
    let mut reader = Reader::new(synthetic::TARGET, ReadOptions::default());
    (0..copies).for_each(|_| reader.add_bytes("gmon.out", profile).unwrap());
    reader.finish()
}

fn with_input(functions: u64, bench: impl FnOnce(&Image, &Profile)) {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, synthetic::image(functions)).unwrap();
    bench(
        &Image::open(&file).unwrap(),
        &read(&synthetic::busy_profile(functions), 1),
    );
}

#[divan::bench(args = FUNCTIONS)]
fn parse(bencher: Bencher<'_, '_>, functions: u64) {
    let profile = synthetic::busy_profile(functions);
    bencher.bench(|| read(&profile, 1));
}

#[divan::bench(sample_count = 20)]
fn sum_100_profiles(bencher: Bencher<'_, '_>) {
    let profile = synthetic::busy_profile(FUNCTIONS[0]);
    bencher.bench(|| read(&profile, 100));
}

fn analyze(bencher: Bencher<'_, '_>, functions: u64, attribution: Attribution) {
    let mut options = AnalysisOptions::default();
    options.attribution = attribution;
    with_input(functions, |image, profile| {
        bencher.bench_local(|| Analysis::new(image, profile, &options).unwrap())
    });
}

#[divan::bench(args = FUNCTIONS, sample_count = 20)]
fn analyze_as_gnu(bencher: Bencher<'_, '_>, functions: u64) {
    analyze(bencher, functions, Attribution::Gnu);
}

#[divan::bench(args = FUNCTIONS, sample_count = 20)]
fn analyze_precisely(bencher: Bencher<'_, '_>, functions: u64) {
    analyze(bencher, functions, Attribution::Precise);
}

#[divan::bench(args = FUNCTIONS, sample_count = 20)]
fn write_reports(bencher: Bencher<'_, '_>, functions: u64) {
    with_input(functions, |image, profile| {
        let options = AnalysisOptions::default();
        let analysis = Analysis::new(image, profile, &options).unwrap();
        bencher.bench_local(|| {
            report::write(&analysis, &ReportOptions::default(), &mut io::sink()).unwrap()
        });
    });
}

#[divan::bench]
fn demangle_the_golden_names(bencher: Bencher<'_, '_>) {
    let rows = include_str!("../testdata/demangle/golden.tsv").lines();
    let names: Vec<_> = rows.filter_map(|row| row.split('\t').next()).collect();
    let (mut demangler, mut out) = (Demangler::default(), Vec::new());
    bencher.counter(names.len()).bench_local(|| {
        out.clear();
        names
            .iter()
            .for_each(|name| demangler.write_full(name.as_bytes(), &mut out));
    });
}

//! Symspecs, one to a line after a byte that gives its scope, applied to the reports.

#![no_main]

use std::sync::LazyLock;

use rgprof::gmon::Profile;
use rgprof::report::{self, ReportOptions};
use rgprof::{Analysis, AnalysisOptions, Attribution, Image, Scope, Symspec};

static FIXTURE: LazyLock<(Image, Profile)> = LazyLock::new(|| rgprof_fuzz::fixture("cycles"));

const SCOPES: [Scope; 6] = [
    Scope::Flat,
    Scope::Graph,
    Scope::Calls,
    Scope::Time,
    Scope::Source,
    Scope::Counts,
];

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let mut options = AnalysisOptions::default();
    let lines = data.split(|&byte| byte == b'\n');
    options.symspecs = lines.filter_map(symspec).collect();
    options.by_line = data.len() & 1 != 0;
    if data.len() & 2 != 0 {
        options.attribution = Attribution::Precise;
    }
    let mut reports = ReportOptions::default();
    reports.flat_profile = Some(true);
    reports.call_graph = Some(true);
    reports.execution_counts = Some(true);

    let (image, profile) = &*FIXTURE;
    let analysis = Analysis::new(image, profile, &options).unwrap();
    report::write(&analysis, &reports, &mut std::io::sink()).unwrap();
});

fn symspec(line: &[u8]) -> Option<Symspec> {
    let (&choice, text) = line.split_first()?;
    let scope = SCOPES[usize::from(choice >> 1) % SCOPES.len()];
    let text = String::from_utf8_lossy(text);
    Some(if choice & 1 == 0 {
        Symspec::include(scope, text)
    } else {
        Symspec::exclude(scope, text)
    })
}

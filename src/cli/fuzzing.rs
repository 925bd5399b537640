//! The way in for the targets in `fuzz/`.

use std::io;

use super::console::Console;
use crate::base::target::{ByteOrder, Target, WordSize};
use crate::gmon::{Format, Profile, ReadOptions, Reader};
use crate::gnu::report::{self, ReportOptions};
use crate::gnu::{Analysis, AnalysisOptions, Scope, Symspec};
use crate::image::Image;
use crate::precise::Attribution;
pub use crate::record::fuzzing::client;
pub use crate::unwind::fuzzing::unwinder;

const FORMATS: [Format; 4] = [Format::Auto, Format::Magic, Format::Bsd, Format::Bsd44];

const SCOPES: [Scope; 6] = [
    Scope::Flat,
    Scope::Graph,
    Scope::Calls,
    Scope::Time,
    Scope::Source,
    Scope::Counts,
];

/// Runs the command with `arguments`, and tells whether it met no error.
pub fn run<'a>(arguments: impl IntoIterator<Item = &'a str>) -> bool {
    let arguments = arguments.into_iter().map(Into::into).collect();
    super::run(arguments, &mut Console::new(None)).is_ok()
}

/// Takes a compiler's clone suffixes off `name`.
pub fn clone_origin(name: &[u8]) -> &[u8] {
    crate::demangle::clone_origin(name)
}

/// Reads `log` for the machine that `choice` selects, with or without `--salvage`.
pub fn console_log(log: &[u8], choice: u8) {
    read(log, target(choice), Format::Auto, choice & 4 != 0);
}

/// Reads `bytes` for the machine and the options that `choice` selects.
///
/// # Panics
///
/// If what was read loses a sample or a count when it is written and read again.
pub fn profile(bytes: &[u8], choice: u8) {
    let [read_as, write_as] = [choice, choice >> 3].map(|it| FORMATS[usize::from(it & 3)]);
    let target = target(choice);
    let Some(profile) = read(bytes, target, read_as, choice & 4 != 0) else {
        return;
    };
    profile.minus(&profile);

    // A full buffer ends the writing of a count that takes many thousands of records.
    let mut written = io::Cursor::new([0; 1 << 16]);
    if profile.write(target, write_as, &mut written).is_err() {
        return;
    }
    let written = &written.get_ref()[..written.position() as usize];
    let is_tagged = written.starts_with(b"gmon");
    // Without tags, nonsense that is rich in `0d 0a` cannot be told from a copy in text mode.
    if !is_tagged && written.windows(2).filter(|it| it == b"\r\n").count() >= 3 {
        return;
    }
    let format = if is_tagged { Format::Auto } else { write_as };
    let again = read(written, target, format, false);
    assert_eq!(again.as_ref().map(totals), Some(totals(&profile)));
}

/// Writes the reports under the symspecs in `text`. Each is a line whose first byte gives its scope.
///
/// # Panics
///
/// If a symspec causes an error.
pub fn symspecs(image: &Image, profile: &Profile, text: &[u8]) {
    let lines = text.split(|&byte| byte == b'\n');
    let mut options = AnalysisOptions {
        symspecs: lines.filter_map(symspec).collect(),
        by_line: text.len() & 1 != 0,
        ..AnalysisOptions::default()
    };
    if text.len() & 2 != 0 {
        options.attribution = Attribution::Precise;
    }
    let reports = ReportOptions {
        flat_profile: Some(true),
        call_graph: Some(true),
        execution_counts: Some(true),
        ..ReportOptions::default()
    };
    let analysis = Analysis::new(image, profile, &options).unwrap();
    report::write(&analysis, &reports, &mut io::sink()).unwrap();
}

/// The upper three bits of `choice` select one of the machines that a profile can come from.
fn target(choice: u8) -> Target {
    let number = choice >> 5;
    let word = [WordSize::Bits32, WordSize::Bits64][usize::from(number / 3 % 2)];
    let order = match number % 3 {
        1 => ByteOrder::Big,
        _ => ByteOrder::Little,
    };
    Target {
        windows: number % 3 == 2,
        ..Target::new(word, order)
    }
}

/// The sum of the profiles in `bytes`, unless they are refused.
fn read(bytes: &[u8], target: Target, format: Format, salvage: bool) -> Option<Profile> {
    let options = ReadOptions {
        format,
        salvage,
        ..ReadOptions::default()
    };
    let mut reader = Reader::new(target, options);
    for dump in Profile::parse_each("input", bytes, target, options).ok()? {
        reader.add(dump).ok()?;
    }
    Some(reader.finish())
}

fn totals(profile: &Profile) -> (u64, u128, u128) {
    let calls = profile.arcs.iter().map(|arc| u128::from(arc.count));
    let runs = profile.blocks.iter().map(|block| u128::from(block.count));
    (profile.total_samples(), calls.sum(), runs.sum())
}

fn symspec(line: &[u8]) -> Option<Symspec> {
    let (&choice, text) = line.split_first()?;
    let scope = SCOPES[usize::from(choice >> 1) % SCOPES.len()];
    Some(Symspec {
        scope,
        includes: choice & 1 == 0,
        text: String::from_utf8_lossy(text).into_owned(),
    })
}

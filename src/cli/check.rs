//! Tells the user of findings.

use std::collections::BTreeSet;
use std::io::{self, Write};

use super::Status;
use super::args::Args;
use super::console::Console;
use crate::Error;
use crate::analysis::Analysis;
use crate::analysis::findings::{Finding, Severity, plural, span};
use crate::analysis::producer::Producer;
use crate::analysis::shift::sampled_span;
use crate::gmon::{Container, Profile, Source};
use crate::inert::inert;

const LINE_WIDTH: usize = 80;

/// Warnings go to standard error. With `--check`, the facts and all findings go to standard output.
pub(super) fn tell(
    args: &Args,
    analysis: &Analysis<'_>,
    findings: &[Finding],
    console: &Console,
) -> Result<Status, Error> {
    if let Some(lost) = analysis.image.lost_lines() {
        console.warn(lost);
    }
    let mut warnings = (findings.iter()).filter(|finding| finding.severity == Severity::Warning);
    if !args.input.check {
        warnings.for_each(|w| console.warn(format_args!("{}: {}", w.code, w.message)));
        return Ok(Status::Done);
    }
    let status = match warnings.next() {
        Some(_) => Status::Flagged,
        None => Status::Done,
    };
    match write(analysis, findings, &mut console.stdout()) {
        // A script that reads only the first lines still wants the verdict.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(status),
    }
}

fn write(analysis: &Analysis<'_>, findings: &[Finding], out: &mut impl Write) -> io::Result<()> {
    for (label, fact) in facts(analysis) {
        writeln!(out, "{label:<10}{}", inert(&fact))?;
    }
    if findings.is_empty() {
        writeln!(out, "\nNo findings.")?;
    }
    for finding in findings {
        let severity = match finding.severity {
            Severity::Warning => "warning",
            Severity::Note => "note",
        };
        writeln!(out, "\n{severity}: {}", finding.code)?;
        write_indented(&inert(&finding.message), out)?;
    }
    out.flush()
}

fn write_indented(text: &str, out: &mut impl Write) -> io::Result<()> {
    let mut line = String::from(" ");
    for word in text.split(' ') {
        if line.len() > 1 && line.len() + 1 + word.len() > LINE_WIDTH {
            writeln!(out, "{line}")?;
            line.truncate(1);
        }
        line.extend([" ", word]);
    }
    writeln!(out, "{line}")
}

fn facts(analysis: &Analysis<'_>) -> Vec<(&'static str, String)> {
    let (image, profile) = (analysis.image, analysis.profile);
    let producer = match Producer::of(image, profile) {
        Producer::Unknown => "unknown".to_owned(),
        likely => format!("probably {likely}"),
    };
    let calls = (profile.arcs.iter()).fold(0, |calls: u64, arc| calls.saturating_add(arc.count));
    let mut facts = vec![
        ("image", image.path().display().to_string()),
        ("profile", origin(&profile.sources)),
        ("layout", layouts(&profile.sources)),
        ("producer", producer),
        ("rate", rate(analysis)),
        ("range", range(profile)),
        ("bin size", bin_size(profile)),
        ("samples", samples(analysis)),
        (
            "arcs",
            format!("{}, with {}", profile.arcs.len(), plural(calls, "call")),
        ),
    ];
    if profile.has_blocks {
        facts.push(("blocks", profile.blocks.len().to_string()));
    }
    facts
}

fn origin(sources: &[Source]) -> String {
    let Some((first, rest)) = sources.split_first() else {
        return "none".to_owned();
    };
    let container = match first.container {
        Container::Plain => String::new(),
        Container::Gzip => " (gzip)".to_owned(),
        Container::ConsoleLog { form, line, .. } => format!(" ({form} at line {line})"),
    };
    match rest.len() {
        0 => format!("{}{container}", first.name),
        more => format!("{}{container} and {more} more", first.name),
    }
}

fn layouts(sources: &[Source]) -> String {
    let layout = |s: &Source| format!("{}, {}-bit", s.layout, 8 * s.word.bytes());
    Vec::from_iter(sources.iter().map(layout).collect::<BTreeSet<_>>()).join("; ")
}

fn rate(analysis: &Analysis<'_>) -> String {
    let stated = analysis.profile.rate;
    match (analysis.options.rate, analysis.unit()) {
        (Some(given), _) => format!("{given} Hz, from --rate; the header says {stated}"),
        _ if stated == 0 => "unknown".to_owned(),
        (None, "seconds") => format!("{stated} Hz"),
        (None, unit) => format!("{stated} samples to a unit of {unit}"),
    }
}

fn range(profile: &Profile) -> String {
    match (sampled_span(profile), profile.histograms.len()) {
        (None, _) => "none".to_owned(),
        (Some(range), 1) => span(&range),
        (Some(range), count) => format!("{}, in {count} histograms", span(&range)),
    }
}

fn bin_size(profile: &Profile) -> String {
    let sizes = (profile.histograms.iter().filter(|h| h.bin_count > 0))
        .map(|h| h.high.saturating_sub(h.low) as f64 / f64::from(h.bin_count))
        .map(|size| (size * 10.0).round() / 10.0);
    match (sizes.clone().reduce(f64::min), sizes.reduce(f64::max)) {
        (Some(least), Some(most)) if least < most => format!("{least} to {most} bytes"),
        (Some(size), _) => format!("{size} bytes"),
        _ => "none".to_owned(),
    }
}

fn samples(analysis: &Analysis<'_>) -> String {
    let samples = analysis.profile.total_samples();
    match analysis.known_rate() {
        Some(rate) => format!(
            "{samples}, or {:.2} {}",
            samples as f64 / rate,
            analysis.unit()
        ),
        None => samples.to_string(),
    }
}

//! The CPU profiles of gperftools, which its library writes to the file that `CPUPROFILE` names.

mod maps;
mod returns;
mod words;

use std::ops::RangeInclusive;

use super::budget::{Budget, ENTRY};
use super::builds;
use super::fault::{self, Fault};
use crate::base::contents::Contents;
use crate::base::finding::{Finding, FindingCode, Severity};
use crate::base::input::padding_length;
use crate::base::wording::percent;
use crate::modules::Modules;
use crate::recording::{Recording, Sample, StackEntry, Thread};
use maps::Maps;
use words::Words;

/// The depths at which the library stops, with and without a repeated program counter.
const CUT_DEPTHS: RangeInclusive<usize> = 253..=254;
/// The slowest and the fastest tick of Linux, in microseconds.
const SLOWEST_TICK: u64 = 10_000;
const FASTEST_TICK: u64 = 1000;
const MATERIAL_SHARE: f64 = 0.1;

pub(super) fn starts(start: &[u8]) -> bool {
    Words::after_header(start).is_some()
}

pub(super) fn read(
    contents: &Contents,
    modules: &mut Modules,
    salvage: bool,
) -> Result<Recording, Fault> {
    let (bytes, gzip_cut) = fault::whole(contents)?;
    let cut = || Fault::cut(bytes.len() as u64);
    let (words, period) = Words::after_header(bytes).ok_or_else(cut)?;
    let (text, damage) = match words.text_at_end() {
        Ok(text) => (&text[..text.len() - padding_length(text)], None),
        Err(fault) => (&[][..], Some(fault)),
    };
    let mut budget = Budget::of(&contents.stored);
    let mut maps = Maps::parse(
        &String::from_utf8_lossy(text),
        words.target.word,
        &mut budget,
    )?;
    maps.find_program(modules);
    let mut recording = Recording {
        origin: "gperftools".to_owned(),
        threads: vec![Thread::default()],
        ..Recording::default()
    };
    let signal_frames = returns::signal_frames(&words, &mut maps, modules);
    let mut short = 0.0;
    for record in words.records() {
        let entries = entries(&record.stack, signal_frames, &mut maps, modules);
        let weight = record.count as f64 * period as f64 / 1e6;
        if entries.last() == Some(&StackEntry::Unfinished) {
            short += weight;
        }
        let before = recording.stacks.nodes().len();
        if let Some(stack) = recording.stacks.add(entries.into_iter().rev()) {
            recording.add(Sample {
                stack,
                count: record.count,
                weight,
                ..Sample::default()
            });
        }
        budget.spend(recording.stacks.nodes().len() - before, ENTRY)?;
    }
    // The text has no mark at its end, so a cut shows only by the mappings that it took.
    let lost_maps = (maps.has_missed && !text.ends_with(b"\n")).then(cut);
    let flaw = gzip_cut.or(damage).or(lost_maps);
    let findings = [
        flaw.map(|it| it.salvaged(salvage)).transpose()?,
        builds::check(&recording, modules),
        short_stacks(short, &recording),
        doubtful_rate(period),
    ];
    recording.findings.extend(findings.into_iter().flatten());
    Ok(recording)
}

/// The entries of a record's stack, innermost first.
fn entries(
    stack: &[u64],
    signal_frames: usize,
    maps: &mut Maps,
    modules: &mut Modules,
) -> Vec<StackEntry> {
    let Some((&running, callers)) = stack.split_first() else {
        return Vec::new();
    };
    let pc = (maps.locate(running, modules)).unwrap_or_else(|| modules.nowhere());
    let mut callers = callers.iter().copied().skip(signal_frames).peekable();
    // An unwinder that passes through the signal meets the program counter once more.
    callers
        .next_if(|&it| it == running && (signal_frames > 0 || !returns::follows_call(pc, modules)));
    let mut entries = vec![StackEntry::Code(pc)];
    let mut is_whole = !CUT_DEPTHS.contains(&stack.len());
    for address in callers.take_while(|&it| it != 0) {
        let Some(call) = returns::call(address, maps, modules) else {
            is_whole = false;
            break;
        };
        entries.push(StackEntry::Code(call));
    }
    entries.extend((!is_whole).then_some(StackEntry::Unfinished));
    entries
}

/// `short` is the time of the stacks that stop before their root.
fn short_stacks(short: f64, recording: &Recording) -> Option<Finding> {
    let total = recording.weight_on_core();
    let message = format!(
        "{} of the stacks end at gperftools' limit of {} frames, or at an address outside all \
         code. For complete stacks, use perf record --call-graph dwarf",
        percent(short, total),
        CUT_DEPTHS.end()
    );
    let severity = Severity::warning_if(short >= total * MATERIAL_SHARE);
    (short > total * MATERIAL_SHARE / 10.0).then(|| severity.of(FindingCode::ShortStacks, message))
}

/// The header has the period that was asked for, but the timer fires only with the kernel's tick.
fn doubtful_rate(period: u64) -> Option<Finding> {
    let message = format!(
        "the file states {} Hz, but the profiler samples no faster than the kernel ticks, often \
         250 Hz. The percentages are still right; if the times are too short, give the true rate \
         with --rate",
        1_000_000 / period
    );
    let severity = Severity::warning_if(period < FASTEST_TICK);
    (period < SLOWEST_TICK).then(|| severity.of(FindingCode::BadRate, message))
}

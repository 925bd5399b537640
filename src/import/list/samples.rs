//! Turns a list's rows into a recording.

use std::cell::OnceCell;

use super::ListRow;
use crate::base::finding::{Finding, FindingCode, Severity};
use crate::base::unit::Unit;
use crate::base::wording::{percent, plural};
use crate::image::Image;
use crate::image::code::Before;
use crate::modules::Modules;
use crate::recording::{Measure, Recording, Sample, StackEntry, Thread};
use crate::unwind::Functions;

const MATERIAL_SHARE: f64 = 0.05;

pub(super) struct RecordingBuilder<'a> {
    pub recording: Recording,
    modules: &'a Modules,
    image: &'a Image,
    functions: OnceCell<Functions>,
    pub rows: u64,
    pub rows_in_code: u64,
    has_counts: bool,
    /// The samples in no image's code, and the first of their addresses.
    elsewhere: (f64, Option<u64>),
    /// The numbers of the lines that were left out, and how many of those came before a row.
    skipped: Vec<usize>,
    among_rows: usize,
}

impl<'a> RecordingBuilder<'a> {
    pub fn new(modules: &'a Modules, image: &'a Image) -> Self {
        Self {
            recording: Recording {
                origin: "a list of addresses".into(),
                unit: Unit::Samples,
                measure: Measure::Named("samples".into()),
                threads: vec![Thread::default()],
                ..Recording::default()
            },
            modules,
            image,
            functions: OnceCell::new(),
            rows: 0,
            rows_in_code: 0,
            has_counts: false,
            elsewhere: (0.0, None),
            skipped: Vec::new(),
            among_rows: 0,
        }
    }

    pub fn add(&mut self, row: &ListRow) {
        let code = |address: u64| self.image.arch().code_address(address);
        let pc = code(row.address);
        let link = row
            .link_register
            .map(code)
            .filter(|&it| self.returns_from(pc, it));
        // A list with a link register may give the same caller again.
        let callers = row.callers.iter().copied().map(code);
        let link = link.filter(|&it| callers.clone().next() != Some(it));
        let calls = link
            .into_iter()
            .chain(callers)
            .filter_map(|it| it.checked_sub(1));
        let steps =
            (calls.rev().chain([pc])).map(|it| StackEntry::Code(self.modules.address_of(it)));
        if let Some(stack) = (row.count > 0)
            .then(|| self.recording.stacks.add(steps))
            .flatten()
        {
            self.recording.add(Sample {
                stack,
                count: row.count.try_into().unwrap_or(u32::MAX),
                weight: row.count as f64,
                ..Sample::default()
            });
        }
        let is_in_code = self.modules.has_code_at(pc);
        if !is_in_code {
            self.elsewhere.0 += row.count as f64;
            self.elsewhere.1.get_or_insert(row.address);
        }
        // Zeros are what a dump has most of, and firmware often has code there.
        self.rows_in_code += u64::from(is_in_code && pc != 0);
        self.rows += 1;
        self.has_counts |= row.count != 1;
        self.among_rows = self.skipped.len();
    }

    /// Text before the first row is a title, and text after the last a closing word.
    pub fn skip_text(&mut self, line: usize) {
        self.skipped.extend((self.rows > 0).then_some(line));
    }

    pub fn skip_row(&mut self, line: usize) {
        self.skipped.push(line);
        self.among_rows = self.skipped.len();
    }

    /// Whether the function at `pc` can have been called by the instruction before `link`. Once a
    /// function has made a call of its own, the link register no longer holds its caller.
    fn returns_from(&self, pc: u64, link: u64) -> bool {
        let bias = self.modules.main().map_or(0, |main| main.bias);
        let functions = self.functions.get_or_init(|| Functions::new(self.image));
        let [pc, link] = [pc, link].map(|it| it.wrapping_sub(bias));
        match self.image.call_before(link) {
            Before::Call(target) => functions.extent(target) == functions.extent(pc),
            Before::IndirectCall | Before::Unreadable => {
                self.image.is_code_at(link) && functions.extent(link) != functions.extent(pc)
            }
            Before::NoCall => false,
        }
    }

    pub fn finish(mut self) -> Recording {
        let findings = [self.elsewhere(), self.skipped(), self.no_stacks()];
        self.recording
            .findings
            .extend(findings.into_iter().flatten());
        self.recording
    }

    fn elsewhere(&self) -> Option<Finding> {
        let total: f64 = self.recording.samples.iter().map(|it| it.weight).sum();
        let (weight, example) = (self.elsewhere.0, self.elsewhere.1?);
        let message = format!(
            "{} of the samples lie outside the code of {}, such as {example:#x}. Add the ROM or \
             library that is there with --module FILE[@ADDRESS]",
            percent(weight, total),
            self.image.path().display()
        );
        let severity = Severity::warning_if(weight >= total * MATERIAL_SHARE);
        (weight > 0.0).then(|| severity.of(FindingCode::TimeElsewhere, message))
    }

    fn skipped(&self) -> Option<Finding> {
        let skipped = &self.skipped[..self.among_rows];
        let message = format!(
            "left out {} that the list's other lines do not resemble, from line {} on. If they \
             are samples, mend them or print the list again",
            plural(skipped.len() as u64, "line"),
            skipped.first()?
        );
        // A line with a count may have stood for any number of samples.
        let is_material =
            self.has_counts || skipped.len() as f64 >= self.rows as f64 * MATERIAL_SHARE;
        Some(Severity::warning_if(is_material).of(FindingCode::LostSamples, message))
    }

    fn no_stacks(&self) -> Option<Finding> {
        let message = "the list has no call stacks, so each total is the function's own time. \
                       Put the return addresses after each address, or use --record";
        let mut nodes = self.recording.stacks.nodes().iter();
        (nodes.all(|(caller, _)| caller.is_none()))
            .then(|| Severity::Note.of(FindingCode::NoArcs, message))
    }
}

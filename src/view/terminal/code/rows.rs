//! The rows of a listing: source lines, instructions, callees, and what stands for those that are folded.

use super::NEIGHBOURS;
use crate::base::numbers::ratio;
use crate::model::sites::{Outgoing, Through};
use crate::stacks::bounds::Bounds;
use crate::view::code::{AnnotatedCode, AnnotatedInstruction, SourceLine};
use crate::view::format::{count, counted, percent};
use crate::view::terminal::Terminal;
use crate::view::terminal::table::{Cell, Tone};
use crate::view::terminal::text::{BAR_WIDTH, bar, calls, printable};

const DEEPEST_INDENT: usize = 8;
const MOST_CALLEES: usize = 4;

/// Total, range, share, bar, calls, line number and code.
pub(super) type CodeRow = [Cell; 7];

pub(super) struct CodeRows<'p, 'a> {
    page: &'p Terminal<'p, 'a>,
    /// The function's own samples.
    own: f64,
    /// Those with all that goes through its calls.
    total: f64,
    address_digits: usize,
    pub rows: Vec<CodeRow>,
    /// The lines that were folded since the last row, their own samples, and their calls.
    folded: (u64, f64, Through),
    pub has_folds: bool,
    pub has_shared_bins: bool,
    pub has_estimates: bool,
}

impl<'p, 'a> CodeRows<'p, 'a> {
    pub fn new(page: &'p Terminal<'p, 'a>, code: &AnnotatedCode) -> Self {
        let instructions = code.lines.iter().flat_map(|line| &line.instructions);
        let end = page.model.rows[code.row].routine.addresses.end;
        let last = instructions.map(|it| it.address).fold(end, u64::max);
        Self {
            page,
            own: code.samples,
            total: code.samples + code.through().samples,
            address_digits: format!("{last:x}").len(),
            rows: Vec::new(),
            folded: Default::default(),
            has_folds: false,
            has_shared_bins: false,
            has_estimates: false,
        }
    }

    pub fn has_time_in_calls(&self) -> bool {
        self.total > self.own
    }

    pub fn line(&mut self, line: &SourceLine, text: Cell) {
        self.close_fold();
        let [total, range] = self.total(line.samples, line.through, Tone::Strong);
        let number = line.location.as_ref().map(|at| at.number.to_string());
        self.rows.push([
            total,
            range,
            Tone::Strong.of(percent(line.samples, self.own)),
            Tone::Heat.of(bar(line.samples + line.through.samples, self.total)),
            calls(line.through).into(),
            number.unwrap_or_default().into(),
            text.after(indent(line.depth)),
        ]);
    }

    pub fn remark(&mut self, lead: String, text: Cell) {
        self.close_fold();
        self.detail(Through::default(), Cell::default(), text.after(lead));
    }

    pub fn fold(&mut self, line: &SourceLine) {
        let (lines, samples, through) = self.folded;
        self.folded = (
            lines + 1,
            samples + line.samples,
            through.plus(line.through),
        );
    }

    pub fn close_fold(&mut self) {
        let (lines, samples, through) = std::mem::take(&mut self.folded);
        if lines > 0 {
            self.has_folds = true;
            let [total, range] = self.total(samples, through, Tone::Faint);
            self.rows.push([
                total,
                range,
                Tone::Faint.of(percent(samples, self.own)),
                Cell::default(),
                calls(through).into(),
                Tone::Faint.of("⋮"),
                Tone::Faint.of(counted(lines, "line")),
            ]);
        }
    }

    /// Those of `line` that are hot or near a hot one. The others are folded.
    pub fn instructions(
        &mut self,
        line: &SourceLine,
        is_hot: impl Fn(&AnnotatedInstruction) -> bool,
    ) {
        let all = &line.instructions;
        let is_kept = |at: usize| {
            let near = &all[at.saturating_sub(NEIGHBOURS)..(at + NEIGHBOURS + 1).min(all.len())];
            all.len() <= 2 * NEIGHBOURS + 1 || near.iter().any(&is_hot)
        };
        let marked: Vec<_> = all
            .iter()
            .enumerate()
            .map(|(at, it)| (is_kept(at), it))
            .collect();
        for run in marked.chunk_by(|a, b| a.0 == b.0) {
            if run[0].0 || run.len() == 1 {
                run.iter()
                    .for_each(|(_, it)| self.instruction(line.depth, it));
            } else {
                let share = percent(run.iter().map(|(_, it)| it.samples).sum(), self.own);
                let text = format!("{share:>7}  ⋮ {}", counted(run.len() as u64, "instruction"));
                let through = run.iter().map(|(_, it)| it.through()).sum();
                self.detail(
                    through,
                    Cell::default(),
                    Tone::Faint.of(text).after(indent(line.depth)),
                );
                self.has_folds = true;
            }
        }
    }

    fn instruction(&mut self, depth: usize, instruction: &AnnotatedInstruction) {
        let AnnotatedInstruction {
            address,
            size,
            mnemonic,
            operands,
            samples,
            ..
        } = instruction;
        let mark = if instruction.shares_bin { "~" } else { "" };
        self.has_shared_bins |= instruction.shares_bin;
        let share = format!("{mark}{}", percent(*samples, self.own));
        let address = format!("{address:digits$x}", digits = self.address_digits);
        let text = match mnemonic.as_str() {
            "" => format!("{share:>7}  {address}  ({})", counted(*size, "byte")),
            _ => format!("{share:>7}  {address}  {mnemonic:<7} {operands}"),
        };
        let through = instruction.through();
        let total = samples + through.samples;
        let tone = if total > 0.0 {
            Tone::Plain
        } else {
            Tone::Faint
        };
        let length = (ratio(total, self.total) * BAR_WIDTH as f64).round() as usize;
        let text = match text
            .split_once(" <")
            .filter(|_| instruction.target.is_some())
        {
            Some((head, target)) => {
                tone.of(target)
                    .mention()
                    .after(format!("{}{} <", indent(depth), printable(head)))
            }
            None => tone.of(text.trim_end()).after(indent(depth)),
        };
        self.detail(through, Tone::Heat.of("░".repeat(length)), text);
        self.callees(depth, instruction);
    }

    /// Names what an instruction calls, unless it does so itself.
    fn callees(&mut self, depth: usize, instruction: &AnnotatedInstruction) {
        let row = |call: &Outgoing| &self.page.model.rows[call.callee];
        if let [only] = &instruction.calls[..]
            && instruction.target == Some(row(only).routine.addresses.start)
        {
            return;
        }
        let most = self
            .page
            .model
            .options
            .min_percent
            .map_or(MOST_CALLEES, |_| usize::MAX);
        let (named, rest) = instruction
            .calls
            .split_at(instruction.calls.len().min(most));
        let mut rows: Vec<_> = named
            .iter()
            .map(|it| (row(it).label(), it.through))
            .collect();
        if !rest.is_empty() {
            let through = rest.iter().map(|it| it.through).sum();
            rows.push((format!("({} more)", count(rest.len() as u64)), through));
            self.has_folds = true;
        }
        let lead = indent(depth) + &" ".repeat(11 + self.address_digits) + "→ ";
        for (name, through) in rows {
            self.detail(
                through,
                Cell::default(),
                Tone::Faint.of(name).mention().after(lead.clone()),
            );
        }
    }

    /// A row under a line. Its total is only what goes through its calls.
    fn detail(&mut self, through: Through, bar: Cell, text: Cell) {
        let [total, range] = self.total(0.0, through, Tone::Faint);
        let blank = Cell::default;
        self.rows.push([
            total,
            range,
            blank(),
            bar,
            calls(through).into(),
            blank(),
            text,
        ]);
    }

    /// The cells for `own` samples with what goes `through` calls: their share of all, and its range.
    fn total(&mut self, own: f64, through: Through, tone: Tone) -> [Cell; 2] {
        if !self.has_time_in_calls() {
            return Default::default();
        }
        let (total, bounds) = (
            own + through.samples,
            [Bounds::exactly(own), through.bounds],
        );
        let range = self.page.range(bounds.into_iter().sum(), total);
        let mark = if range.is_empty() || total == 0.0 {
            ""
        } else {
            "~"
        };
        self.has_estimates |= !range.is_empty();
        [
            tone.of(format!("{mark}{}", self.page.share(total))),
            Tone::Faint.of(range),
        ]
    }
}

pub(super) fn indent(depth: usize) -> String {
    "│ ".repeat(depth.min(DEEPEST_INDENT))
}

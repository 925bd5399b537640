//! `--code`.

use super::Page;
use super::table::ColumnKind::{Number, Source, Text};
use super::table::{Cell, Tone};
use super::text::{BAR_WIDTH, bar, counted, percent};
use crate::base::numbers::ratio;
use crate::view::code::{AnnotatedCode, AnnotatedInstruction, Caveat, SourceLine};

/// A listing up to this long is shown whole, unless `--min-percent` is given.
const LONGEST_UNFOLDED: usize = 120;
/// Otherwise, what has less of the function than this is folded, and all but so many hot spots.
const DEFAULT_MIN_PERCENT: f64 = 1.0;
const MOST_HOT_SPOTS: usize = 30;
/// The lines around a hot line, and the instructions around a hot one, that stay.
const NEIGHBOURS: usize = 2;
const DEEPEST_INDENT: usize = 8;
const MOST_MISSING_FILES: usize = 3;

/// The rows of a listing, and what was folded since the last of them.
struct CodeRows {
    whole: f64,
    address_digits: usize,
    rows: Vec<[Cell; 4]>,
    folded_lines: u64,
    folded_samples: f64,
    has_folds: bool,
    has_shared_bins: bool,
}

impl Page<'_, '_> {
    pub fn code(&mut self, code: &AnnotatedCode) {
        let row = &self.model.rows[code.row];
        let place = row.start().map(|at| format!(" at {}", self.place(at)));
        let mut title = format!("Code of {}{}: ", row.label(), place.unwrap_or_default());
        title += &match code.samples {
            0.0 => "no samples".to_owned(),
            own => format!(
                "{} of all, {}",
                self.share(own),
                counted(own.round().max(1.0) as u64, "sample")
            ),
        };
        title.extend(
            row.calls
                .map(|calls| format!(", {}", counted(calls, "call"))),
        );
        if code.samples > row.self_samples * (1.0 + 1e-9) {
            title += &format!(
                ", with {} in code inlined into it",
                self.share(code.samples - row.self_samples)
            );
        }
        self.title(&title);

        let last_address = code
            .lines
            .iter()
            .flat_map(|line| &line.instructions)
            .map(|it| it.address)
            .max();
        let mut listing = CodeRows {
            whole: code.samples,
            address_digits: format!(
                "{:x}",
                last_address.unwrap_or(0).max(row.routine.addresses.end)
            )
            .len(),
            rows: Vec::new(),
            folded_lines: 0,
            folded_samples: 0.0,
            has_folds: false,
            has_shared_bins: false,
        };
        self.list(code, &mut listing);
        let columns = [
            ("Share", Number, 0),
            ("", Text, 1),
            ("Line", Number, 0),
            ("Code", Source, 0),
        ];
        if !listing.rows.is_empty() {
            self.table(columns, listing.rows);
        }

        let mut notes = Vec::new();
        if listing.has_shared_bins {
            notes.push(
                "~ One counter covers several instructions, which share its samples evenly."
                    .to_owned(),
            );
        }
        if listing.has_folds {
            notes.push("--min-percent 0 unfolds all.".to_owned());
        }
        let mut missing_files = 0;
        for caveat in &code.caveats {
            missing_files += usize::from(matches!(caveat, Caveat::SourceNotFound(_)));
            match caveat {
                Caveat::SourceIsNewer(_) => {}
                Caveat::SourceNotFound(_) if missing_files > MOST_MISSING_FILES => {}
                _ => notes.push(caveat.to_string()),
            }
        }
        if let more @ 1.. = missing_files.saturating_sub(MOST_MISSING_FILES) {
            notes.push(format!(
                "The same goes for {}.",
                counted(more as u64, "more file")
            ));
        }
        self.notes(&notes);
    }

    fn list(&self, code: &AnnotatedCode, listing: &mut CodeRows) {
        let least = self.least_shown(code, listing.whole);
        let is_hot = |samples: f64| samples >= least;
        let hot_lines: Vec<_> = code.lines.iter().map(|line| is_hot(line.samples)).collect();
        // The latest line at each depth, and whether it is hot.
        let mut way: Vec<(&SourceLine, bool)> = Vec::new();
        let mut open_files = vec![self.model.rows[code.row].start().map(|line| &line.path)];
        for (at, line) in code.lines.iter().enumerate() {
            way.truncate(line.depth);
            let call = way.last().copied();
            way.push((line, hot_lines[at]));
            let path = line.location.as_ref().map(|line| &line.path);
            // A cold line's share stands for all that was inlined at it.
            if call.is_some_and(|(_, is_hot)| !is_hot) {
                continue;
            }
            if let Some(name) = &line.starts_inlined {
                let file = line
                    .location
                    .as_ref()
                    .map(|at| format!(" from {}", self.path(at)));
                let site = call.and_then(|(call, _)| call.location.as_ref());
                let site = site.map(|at| format!(" at {}", self.place(at)));
                let heading = format!(
                    "{name}{}, inlined{}",
                    file.unwrap_or_default(),
                    site.unwrap_or_default()
                );
                listing.remark(indent(line.depth - 1) + "┌ ", Tone::Plain.of(heading));
                open_files.truncate(line.depth);
            }
            open_files.resize(open_files.len().max(line.depth + 1), path);
            let near = at.saturating_sub(NEIGHBOURS)..(at + NEIGHBOURS + 1).min(hot_lines.len());
            if !near
                .into_iter()
                .any(|at| hot_lines[at] && code.lines[at].depth == line.depth)
                && at > 0
            {
                listing.folded_lines += 1;
                listing.folded_samples += line.samples;
                continue;
            }
            let is_other_file = path.is_some() && open_files[line.depth] != path;
            if let Some(at) = line.location.as_ref().filter(|_| is_other_file) {
                open_files[line.depth] = path;
                listing.remark(
                    indent(line.depth),
                    Tone::Faint.of(format!("in {}:", self.path(at))),
                );
            }
            match (&line.text, &line.location) {
                (Some(text), _) => listing.line(line, Tone::Plain.of(text)),
                (None, Some(at)) => listing.line(line, Tone::Plain.of(self.place(at))),
                (None, None) if code.lines.len() > 1 => {
                    listing.line(line, Tone::Faint.of("(no line)"))
                }
                (None, None) => {}
            }
            if hot_lines[at] || code.lines.len() == 1 {
                listing.instructions(line, least);
            }
        }
        listing.close_fold();
    }

    /// The fewest samples that keep a line or an instruction from being folded.
    fn least_shown(&self, code: &AnnotatedCode, whole: f64) -> f64 {
        if let Some(percent) = self.model.options.min_percent {
            return whole * percent / 100.0;
        }
        let instructions = code.lines.iter().flat_map(|line| &line.instructions);
        if whole == 0.0 || code.lines.len() + instructions.clone().count() <= LONGEST_UNFOLDED {
            return 0.0;
        }
        let mut samples: Vec<_> = instructions.map(|it| it.samples).collect();
        samples.sort_by(|a, b| b.total_cmp(a));
        let too_many = samples.get(MOST_HOT_SPOTS).map_or(0.0, |it| it.next_up());
        let hottest = samples.first().copied().unwrap_or(0.0);
        (too_many.max(whole * DEFAULT_MIN_PERCENT / 100.0)).min(hottest)
    }
}

impl CodeRows {
    fn line(&mut self, line: &SourceLine, text: Cell) {
        self.close_fold();
        let number = line.location.as_ref().map(|at| at.number.to_string());
        self.rows.push([
            Tone::Strong.of(percent(line.samples, self.whole)),
            Tone::Heat.of(bar(line.samples, self.whole)),
            number.unwrap_or_default().into(),
            text.after(indent(line.depth)),
        ]);
    }

    fn remark(&mut self, lead: String, text: Cell) {
        self.close_fold();
        let blank = Cell::default;
        self.rows
            .push([blank(), blank(), blank(), text.after(lead)]);
    }

    fn close_fold(&mut self) {
        let lines = std::mem::take(&mut self.folded_lines);
        let samples = std::mem::take(&mut self.folded_samples);
        if lines > 0 {
            self.has_folds = true;
            self.rows.push([
                Tone::Faint.of(percent(samples, self.whole)),
                Cell::default(),
                Tone::Faint.of("⋮"),
                Tone::Faint.of(counted(lines, "line")),
            ]);
        }
    }

    fn instructions(&mut self, line: &SourceLine, least: f64) {
        let all = &line.instructions;
        let is_kept = |at: usize| {
            let near = &all[at.saturating_sub(NEIGHBOURS)..(at + NEIGHBOURS + 1).min(all.len())];
            all.len() <= 2 * NEIGHBOURS + 1 || near.iter().any(|it| it.samples >= least)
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
                let share = percent(run.iter().map(|(_, it)| it.samples).sum(), self.whole);
                let text = format!("{share:>7}  ⋮ {}", counted(run.len() as u64, "instruction"));
                self.remark(indent(line.depth), Tone::Faint.of(text));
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
        let share = format!("{mark}{}", percent(*samples, self.whole));
        let address = format!("{address:digits$x}", digits = self.address_digits);
        let text = match mnemonic.as_str() {
            "" => format!("{share:>7}  {address}  ({})", counted(*size, "byte")),
            _ => format!("{share:>7}  {address}  {mnemonic:<7} {operands}"),
        };
        let tone = if *samples > 0.0 {
            Tone::Plain
        } else {
            Tone::Faint
        };
        let length = (ratio(*samples, self.whole) * BAR_WIDTH as f64).round() as usize;
        self.rows.push([
            Cell::default(),
            Tone::Heat.of("░".repeat(length)),
            Cell::default(),
            tone.of(text.trim_end()).after(indent(depth)),
        ]);
    }
}

fn indent(depth: usize) -> String {
    "│ ".repeat(depth.min(DEEPEST_INDENT))
}

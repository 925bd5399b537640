//! `--code`.

mod rows;

use super::Terminal;
use super::table::ColumnKind::{Number, Source, Text};
use super::table::Tone;
use super::text::SHARED_COUNTER;
use crate::view::code::{AnnotatedCode, Caveat, SourceLine};
use crate::view::format::counted;
use rows::{CodeRows, indent};

/// A listing up to this long is shown whole, unless `--min-percent` is given.
const LONGEST_UNFOLDED: usize = 120;
/// Otherwise, what has less of the function than this is folded, and all but so many hot spots.
const DEFAULT_MIN_PERCENT: f64 = 1.0;
const MOST_HOT_SPOTS: usize = 30;
/// The lines around a hot line, and the instructions around a hot one, that stay.
const NEIGHBOURS: usize = 2;
const MOST_MISSING_FILES: usize = 3;

/// The fewest samples that keep a line or an instruction from being folded.
struct Thresholds {
    own: f64,
    /// Through its calls.
    called: f64,
}

impl Terminal<'_, '_> {
    pub fn code(&mut self, code: &AnnotatedCode) {
        let row = &self.model.rows[code.row];
        let place = row.start().map(|at| format!(" at {}", self.place(at)));
        let mut title = format!("Code of {}{}: ", row.label(), place.unwrap_or_default());
        let through = code.through().samples;
        title += &match code.samples {
            0.0 if through > 0.0 => "no samples of its own".to_owned(),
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
        if through > 0.0 {
            let total = code.samples + through;
            title += &format!("; {} with what it calls", self.share(total));
            let range = self.range(row.bounds, total);
            if !range.is_empty() {
                title += &format!(" ({range})");
            }
        }
        self.title(&title);

        let mut listing = CodeRows::new(self, code);
        self.list(code, &mut listing);
        let notes = self.code_notes(code, &listing);
        let columns = [
            ("Total", Number, 0),
            ("Range", Number, 0),
            ("Share", Number, 0),
            ("", Text, 1),
            ("Calls", Number, 2),
            ("Line", Number, 0),
            ("Code", Source, 0),
        ];
        let rows = listing.rows;
        if !rows.is_empty() {
            self.table(columns, rows);
        }
        self.notes(&notes);
    }

    fn code_notes(&self, code: &AnnotatedCode, listing: &CodeRows<'_, '_>) -> Vec<String> {
        let mut notes = Vec::new();
        if listing.has_time_in_calls() {
            let share = if code.samples > 0.0 {
                " Share is a percentage of this function's own samples."
            } else {
                ""
            };
            notes.push(format!(
                "Total is a percentage of the whole profile, and includes the functions called \
                 there.{share}"
            ));
        }
        if listing.has_estimates {
            notes.push(
                "A total with a range is an estimate: a function's time is split among its \
                 call sites by call count. The true value lies in the range; --record measures \
                 it."
                .to_owned(),
            );
        }
        if code.through().shares_counter {
            notes.push(SHARED_COUNTER.to_owned());
        }
        if listing.has_shared_bins {
            notes.push(
                "~ One histogram bin covers several instructions, so its samples are split evenly \
                 among them."
                    .to_owned(),
            );
        }
        if listing.has_folds {
            notes.push("--min-percent 0 shows everything.".to_owned());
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
        notes
    }

    fn list(&self, code: &AnnotatedCode, listing: &mut CodeRows<'_, '_>) {
        let least = self.thresholds(code);
        let is_hot = |own: f64, called: f64| own >= least.own || called >= least.called;
        let lines = code.lines.iter();
        let hot_lines: Vec<_> = lines
            .map(|it| is_hot(it.samples, it.through.samples))
            .collect();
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
                listing.remark(
                    indent(line.depth - 1) + "┌ ",
                    Tone::Plain.of(heading).mention(),
                );
                open_files.truncate(line.depth);
            }
            open_files.resize(open_files.len().max(line.depth + 1), path);
            let near = at.saturating_sub(NEIGHBOURS)..(at + NEIGHBOURS + 1).min(hot_lines.len());
            if !near
                .into_iter()
                .any(|at| hot_lines[at] && code.lines[at].depth == line.depth)
                && at > 0
            {
                listing.fold(line);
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
                listing.instructions(line, |it| is_hot(it.samples, it.through().samples));
            }
        }
        listing.close_fold();
    }

    fn thresholds(&self, code: &AnnotatedCode) -> Thresholds {
        let instructions = code.lines.iter().flat_map(|line| &line.instructions);
        let called = code.through().samples;
        let is_short = code.lines.len() + instructions.clone().count() <= LONGEST_UNFOLDED;
        let least = |whole: f64, mut samples: Vec<f64>| match self.model.options.min_percent {
            Some(0.0) => 0.0,
            None if is_short => 0.0,
            _ if code.samples + called == 0.0 => 0.0,
            _ if whole == 0.0 => f64::INFINITY,
            Some(percent) => whole * percent / 100.0,
            None => {
                samples.sort_by(|a, b| b.total_cmp(a));
                let too_many = samples.get(MOST_HOT_SPOTS).map_or(0.0, |it| it.next_up());
                let hottest = samples.first().copied().unwrap_or(0.0);
                (too_many.max(whole * DEFAULT_MIN_PERCENT / 100.0)).min(hottest)
            }
        };
        Thresholds {
            own: least(
                code.samples,
                instructions.clone().map(|it| it.samples).collect(),
            ),
            called: least(
                called,
                instructions.map(|it| it.through().samples).collect(),
            ),
        }
    }
}

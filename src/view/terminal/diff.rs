//! `--diff`.

use super::Terminal;
use super::table::ColumnKind::{Name, Number, Text};
use super::table::{Cell, LAST, Tone};
use super::text::bar;
use crate::base::numbers::{percent, tidy};
use crate::model::diff::{Basis, Change, Diff};
use crate::view::format::{amount, count, counted};

const MOST_ROWS: usize = 20;
/// Those within noise only fill the table up to this many.
const FEWEST_ROWS: usize = 8;
const MOST_TOTALS: usize = 8;

impl Terminal<'_, '_> {
    pub fn diff(&mut self, diff: &Diff) {
        self.title(&diff.title());
        self.changes_in_time(diff);
        self.notes(&diff.notes());
        if !diff.totals.is_empty() {
            self.changes_in_totals(diff);
        }
        let (grown, shrunk) = diff
            .paths
            .split_at(diff.paths.partition_point(|it| it.growth() > 0.0));
        for (paths, verb) in [(grown, "grew"), (shrunk, "shrank")] {
            if !paths.is_empty() {
                self.title(&format!("The paths whose total {} {verb}", diff.quantity));
                self.totals_table(diff, paths, "Path");
            }
        }
        if diff.judges_calls || !diff.by_calls().is_empty() {
            self.changes_in_calls(diff);
        }
    }

    fn changes_in_time(&mut self, diff: &Diff) {
        let has_changed = |it: &&Change| it.growth() != 0.0 || it.has_other_calls();
        let changed = diff.functions.iter().filter(has_changed);
        let least = self.model.options.min_percent;
        let mut shown: Vec<_> = changed
            .filter(|it| it.has_time() || least == Some(0.0))
            .collect();
        let with_time = shown.len();
        let telling = shown.iter().filter(|it| it.is_beyond_noise()).count();
        match least {
            Some(least) => shown.retain(|change| diff.percent(change).abs() >= least),
            None => shown.truncate(telling.clamp(FEWEST_ROWS, MOST_ROWS)),
        }

        let growths = shown.iter().copied().chain([&diff.whole]);
        let largest = growths.map(|it| it.growth().abs()).fold(0.0, f64::max);
        let row = |change, name| self.time_row(diff, change, largest, name);
        let mut rows = vec![row(&diff.whole, Tone::Strong.of("(all)"))];
        for change in &shown {
            rows.push(row(change, label(change).into()));
            for (part, number) in change.inlined.iter().zip(1..) {
                let branch = if number == change.inlined.len() {
                    "└ "
                } else {
                    "├ "
                };
                let name = Cell::from(format!("{} (inlined)", part.name));
                rows.push(row(part, name.after(branch.into())));
            }
        }
        rows.extend(folded(with_time - shown.len(), "more"));
        let columns = [
            ("Change", Number, 0),
            ("", Text, 2),
            ("Verdict", Text, 0),
            ("Base", Number, LAST),
            ("Now", Number, LAST),
            ("Noise", Number, 1),
            ("Calls", Number, 3),
            ("Function", Name, 0),
        ];
        self.table(columns, rows);
    }

    fn time_row(&self, diff: &Diff, change: &Change, largest: f64, name: Cell) -> [Cell; 8] {
        let is_time = self.model.unit().is_time();
        let (tone, verdict) = match change.growth() {
            0.0 => (Tone::Faint, "same"),
            _ if !change.is_beyond_noise() => (Tone::Faint, "noise"),
            0.0.. => (Tone::Bad, if is_time { "slower" } else { "more" }),
            _ => (Tone::Good, if is_time { "faster" } else { "less" }),
        };
        let time = |time| self.cost(diff, time);
        let noise = (change.noise > 0.0).then(|| format!("±{}", time(change.noise)));
        [
            tone.of(signed_percent(diff.percent(change))),
            tone.of(bar(change.growth().abs(), largest)),
            tone.of(verdict),
            time(change.base.time).into(),
            time(change.new.time).into(),
            Tone::Faint.of(noise.unwrap_or_default()),
            more_calls(change).into(),
            name,
        ]
    }

    /// A load is a share of the time, and any other cost an amount.
    fn cost(&self, diff: &Diff, cost: f64) -> String {
        match diff.basis {
            Basis::Load => format!("{:.1}%", 100.0 * cost),
            _ => amount(cost, self.model.unit()),
        }
    }

    fn changes_in_totals(&mut self, diff: &Diff) {
        self.title(&format!(
            "Changes in total {}, including callees",
            diff.quantity
        ));
        let shown = match self.model.options.min_percent {
            Some(least) => diff
                .totals
                .partition_point(|it| diff.percent(it).abs() >= least),
            None => diff.totals.len().min(MOST_TOTALS),
        };
        let totals = &diff.totals[..shown];
        self.totals_table(diff, totals, "Function");
        let estimate = totals.iter().any(|it| !growth_range(diff, it).is_empty());
        let estimate = estimate.then(|| {
            "A change with a range is an estimate. The true value lies in the range.".to_owned()
        });
        let more = (shown < diff.totals.len()).then(|| {
            format!(
                "--min-percent 0 shows {} more.",
                count((diff.totals.len() - shown) as u64)
            )
        });
        self.notes(&Vec::from_iter(estimate.into_iter().chain(more)));
    }

    fn totals_table(&mut self, diff: &Diff, changes: &[Change], heading: &str) {
        let rows = changes.iter().map(|change| {
            let tone = if change.growth() > 0.0 {
                Tone::Bad
            } else {
                Tone::Good
            };
            [
                tone.of(signed_percent(diff.percent(change))),
                Tone::Faint.of(growth_range(diff, change)),
                self.cost(diff, change.base.time).into(),
                self.cost(diff, change.new.time).into(),
                change.name.clone().into(),
            ]
        });
        let columns = [
            ("Change", Number, 0),
            ("Range", Number, 0),
            ("Base", Number, LAST),
            ("Now", Number, LAST),
            (heading, Name, 0),
        ];
        self.table(columns, rows.collect());
    }

    fn changes_in_calls(&mut self, diff: &Diff) {
        let changed = diff.by_calls();
        let functions = counted(changed.len() as u64, "function");
        self.title(&format!("Changes in calls, to {functions}"));
        let row = |change: &Change, name| {
            let [base, new] = [change.base, change.new].map(|side| side.calls.unwrap_or(0));
            let tone = if new > base { Tone::Bad } else { Tone::Good };
            let share = percent(new as f64 - base as f64, base as f64);
            let noise = change.calls_noise.ceil() as u64;
            let noise = (noise > 0).then(|| format!("±{}", count(noise)));
            [
                tone.of(more_calls(change)),
                signed_percent(share).into(),
                count(base).into(),
                count(new).into(),
                Tone::Faint.of(noise.unwrap_or_default()),
                name,
            ]
        };
        let mut rows = vec![row(&diff.whole, Tone::Strong.of("(all)"))];
        let shown = changed.iter().take(MOST_ROWS);
        rows.extend(shown.map(|it| row(it, label(it).into())));
        rows.extend(folded(changed.len().saturating_sub(MOST_ROWS), "more"));
        let columns = [
            ("Change", Number, 0),
            ("Of own", Number, 2),
            ("Base", Number, LAST),
            ("Now", Number, LAST),
            ("Noise", Number, 1),
            ("Function", Name, 0),
        ];
        self.table(columns, rows);
    }
}

fn label(change: &Change) -> String {
    let mark = change.mark().map(|mark| format!(" ({mark})"));
    change.name.clone() + &mark.unwrap_or_default()
}

/// Rounded outward. Blank where the change is certain.
fn growth_range(diff: &Diff, change: &Change) -> String {
    let [least, most] =
        (change.growth_bounds()).map(|it| tidy(10.0 * percent(it, diff.whole.base.time)));
    match most - least < 0.5 {
        true => String::new(),
        false => format!(
            "{:+.1} to {:+.1}%",
            least.floor() / 10.0,
            most.ceil() / 10.0
        ),
    }
}

/// The row that stands for so many others, if there are any.
fn folded<const N: usize>(rows: usize, what: &str) -> Option<[Cell; N]> {
    let mut row = std::array::from_fn(|_| Cell::default());
    row[N - 1] = Tone::Faint.of(format!("({} {what})", count(rows as u64)));
    (rows > 0).then_some(row)
}

fn signed_percent(percent: f64) -> String {
    match percent {
        0.0 => String::new(),
        _ => format!("{percent:+.1}%"),
    }
}

/// Blank within noise.
fn more_calls(change: &Change) -> String {
    let more = change.more_calls().filter(|_| change.has_other_calls());
    more.map_or(String::new(), |more| {
        let sign = if more > 0 { '+' } else { '-' };
        format!("{sign}{}", count(more.unsigned_abs() as u64))
    })
}

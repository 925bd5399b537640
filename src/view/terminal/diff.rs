//! `--diff`.

use super::Page;
use super::table::Content::{Name, Number, Text};
use super::table::{Cell, Tone};
use super::text::{amount, bar, count};
use crate::view::diff::{Change, Diff};

const MOST_ROWS: usize = 20;

impl Page<'_> {
    pub fn diff(&mut self, diff: &Diff, base: &str) {
        self.title(&format!("Changes in self time since {base}"));
        let options = self.model.options;
        let has_changed =
            |it: &&Change| it.growth() != 0.0 || it.more_calls().is_some_and(|n| n != 0);
        let mut changes: Vec<_> = diff.functions.iter().filter(has_changed).collect();
        // Calls are counted, not sampled, so a change in them is never noise.
        changes.sort_by_key(|it| (!it.is_beyond_noise(), it.more_calls().unwrap_or(0) == 0));
        let all = changes.len();
        match options.min_percent {
            Some(least) => changes.retain(|change| diff.percent(change).abs() >= least),
            None => changes.truncate(MOST_ROWS),
        }
        changes.sort_by(|a, b| {
            let key = |it: &Change| (it.is_beyond_noise(), it.growth().abs().to_bits());
            key(b).cmp(&key(a))
        });

        let growths = changes.iter().copied().chain([&diff.whole]);
        let largest = growths.map(|it| it.growth().abs()).fold(0.0, f64::max);
        let mut rows = vec![self.diff_row(diff, &diff.whole, Tone::Strong.of("(all)"), largest)];
        for change in &changes {
            let mark = match (change.base.is_present, change.new.is_present) {
                (false, _) => " (new)",
                (_, false) => " (gone)",
                _ => "",
            };
            rows.push(self.diff_row(
                diff,
                change,
                format!("{}{mark}", change.name).into(),
                largest,
            ));
        }
        if let more @ 1.. = all - changes.len() {
            let mut row: [Cell; 8] = Default::default();
            row[7] = Tone::Faint.of(format!("({} more)", count(more as u64)));
            rows.push(row);
        }
        let columns = [
            ("Change", Number, 0),
            ("", Text, 2),
            ("Verdict", Text, 0),
            ("Base", Number, 4),
            ("Now", Number, 5),
            ("Noise", Number, 1),
            ("Calls", Number, 3),
            ("Function", Name, 0),
        ];
        self.table(columns, rows);
        self.notes(&[format!(
            "Change is a share of the base's total. Noise is {:.1} standard errors of sampling.",
            diff.sigmas
        )]);
    }

    fn diff_row(&self, diff: &Diff, change: &Change, name: Cell, largest: f64) -> [Cell; 8] {
        let (tone, verdict) = match change.growth() {
            0.0 => (Tone::Faint, "same"),
            _ if !change.is_beyond_noise() => (Tone::Faint, "noise"),
            0.0.. => (Tone::Bad, "slower"),
            _ => (Tone::Good, "faster"),
        };
        let time = |time| amount(time, self.model.unit());
        let calls = change.more_calls().filter(|&more| more != 0).map(|more| {
            let sign = if more > 0 { '+' } else { '-' };
            format!("{sign}{}", count(more.unsigned_abs() as u64))
        });
        let percent = diff.percent(change);
        [
            tone.of(if percent == 0.0 {
                String::new()
            } else {
                format!("{percent:+.1}%")
            }),
            tone.of(bar(change.growth().abs(), largest)),
            tone.of(verdict),
            time(change.base.time).into(),
            time(change.new.time).into(),
            Tone::Faint.of(if change.noise > 0.0 {
                format!("±{}", time(change.noise))
            } else {
                String::new()
            }),
            calls.unwrap_or_default().into(),
            name,
        ]
    }
}

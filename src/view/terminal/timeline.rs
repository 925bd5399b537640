//! `--timeline`.

use unicode_width::UnicodeWidthStr;

use super::Terminal;
use super::table::ColumnKind::{Name, Number, Text};
use super::table::{Cell, Tone};
use crate::base::numbers::{ratio, tidy};
use crate::base::unit::Unit;
use crate::view::format::{amount, count, counted};
use crate::view::timeline::{Axis, Timeline};

/// Finer spans of time are no easier to read.
const MOST_SPANS: usize = 100;
/// What the share and the name keep of the screen's width.
const MARGIN: usize = 34;
const WIDEST_CELL: usize = 9;

/// Glyphs from least to most, and the power of a fraction that picks one.
type GlyphScale = (&'static [&'static str], f64);

/// By the square root, so that one hot function does not bleach all others.
const SHADES: GlyphScale = (&["·", "░", "▒", "▓", "█"], 0.5);
const HEIGHTS: GlyphScale = (&["▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"], 1.0);

impl Terminal<'_, '_> {
    pub fn timeline(&mut self) {
        let room = self.screen.width.saturating_sub(MARGIN).max(WIDEST_CELL);
        let timeline = Timeline::new(self.model, room.min(MOST_SPANS));
        let columns = timeline.all.len();
        let what = match timeline.axis {
            Axis::Dumps(_) => format!(" of {}", counted(columns as u64, "profile")),
            Axis::Processes(_) => format!(
                " of {}, one for each process",
                counted(columns as u64, "profile")
            ),
            Axis::Seconds { .. } => String::new(),
        };
        self.title(&format!("Timeline{what}: {}", self.whole()));
        if self.model.total_samples == 0.0 {
            return self.nothing_to("map");
        }
        let per_cell = columns.div_ceil(room).max(1);
        let width = (room / columns.div_ceil(per_cell).max(1)).clamp(1, WIDEST_CELL);
        // The mean, since the last group may be short.
        let cells = |samples: &[f64]| -> Vec<f64> {
            samples
                .chunks(per_cell)
                .map(|group| group.iter().sum::<f64>() / group.len() as f64)
                .collect()
        };

        let mut heat: Vec<_> = timeline
            .series
            .iter()
            .map(|it| (Tone::Plain.of(&it.name), &it.samples))
            .collect();
        if let (more @ 1.., samples) = &timeline.rest {
            heat.push((
                Tone::Faint.of(format!("({} more)", count(*more as u64))),
                samples,
            ));
        }
        let activity = cells(&timeline.all);
        let busiest = activity.iter().copied().fold(0.0, f64::max);
        let digits = format!("{busiest:.0}").len();
        let scaled = heat.iter().take(timeline.series.len().max(1));
        let hottest = scaled
            .flat_map(|(_, samples)| cells(samples))
            .fold(0.0, f64::max);
        let mut rows: Vec<[Cell; 3]> = vec![[
            self.share(self.model.total_samples).into(),
            Tone::Strong.of("(all)"),
            strip(&activity, busiest, HEIGHTS, width, digits).into(),
        ]];
        rows.extend(heat.into_iter().map(|(name, samples)| {
            let strip = strip(&cells(samples), hottest, SHADES, width, digits);
            [
                self.share(samples.iter().sum()).into(),
                name,
                Tone::Heat.of(strip),
            ]
        }));
        let ruler = ruler(&timeline.axis, per_cell, width);
        let heading = if timeline.is_by_thread {
            "Thread"
        } else {
            "Function"
        };
        self.table(
            [("Self", Number, 0), (heading, Name, 0), (&ruler, Text, 0)],
            rows,
        );

        let each = match per_cell {
            1 => "a column".to_owned(),
            _ => format!("a column, which is the mean of {per_cell} profiles"),
        };
        let most = counted(tidy(hottest).ceil() as u64, "sample");
        self.notes(&[
            legend(&timeline),
            format!("{} show up to {most} in {each}.", SHADES.0.concat()),
        ]);
    }
}

fn legend(timeline: &Timeline) -> String {
    match &timeline.axis {
        Axis::Dumps(labels) | Axis::Processes(labels) => match &labels[..] {
            [first, .., last] => {
                format!("Columns run from {first} to {last}, and are not to scale in time.")
            }
            _ => "A gmon.out has no timestamps. Pass several profiles to get a column for each."
                .to_owned(),
        },
        Axis::Seconds {
            first: 0.0,
            count: 1,
            ..
        } => {
            "These samples have no timestamps, or too few different ones for a timeline.".to_owned()
        }
        Axis::Seconds { step, .. } => {
            let narrower = if timeline.is_by_thread {
                ", and --thread shows the functions of one thread"
            } else {
                ""
            };
            format!(
                "A column is {}. --between FROM,TO keeps only those seconds{narrower}.",
                amount(*step, &Unit::Seconds)
            )
        }
    }
}

/// A cell for each value, with the number too if there is room.
fn strip(
    values: &[f64],
    largest: f64,
    (glyphs, gamma): GlyphScale,
    width: usize,
    digits: usize,
) -> String {
    let cell = |&value: &f64| {
        let level = (ratio(value, largest).powf(gamma) * glyphs.len() as f64).ceil() as usize;
        let Some(glyph) = level
            .checked_sub(1)
            .map(|at| glyphs[at.min(glyphs.len() - 1)])
        else {
            return " ".repeat(width);
        };
        match width.checked_sub(digits + 2) {
            Some(room @ 2..) if value < 0.5 => format!("{} {:<digits$} ", glyph.repeat(room), "<1"),
            Some(room @ 2..) => format!("{} {value:<digits$.0} ", glyph.repeat(room)),
            _ if width > 2 => glyph.repeat(width - 1) + " ",
            _ => glyph.repeat(width),
        }
    };
    values.iter().map(cell).collect()
}

/// Seconds, or the files' names if they fit, or else the numbers of as many columns as do.
fn ruler(axis: &Axis, per_cell: usize, width: usize) -> String {
    let labels: Vec<String> = match axis {
        Axis::Seconds { first, step, count } => {
            let decimals = (-step.log10().floor()).max(0.0) as usize;
            (0..*count)
                .map(|at| format!("{:.decimals$} s", (first + at as f64) * step))
                .collect()
        }
        Axis::Dumps(names) | Axis::Processes(names) => {
            match per_cell == 1 && names.iter().all(|name| name.width() < width) {
                true => names.clone(),
                false => (1..=names.len())
                    .step_by(per_cell)
                    .map(|number| number.to_string())
                    .collect(),
            }
        }
    };
    let step =
        match (labels.iter().map(|label| label.width()).max().unwrap_or(0) + 1).div_ceil(width) {
            1 => 1,
            step => step.next_multiple_of(5),
        };
    let mut ruler = String::new();
    for (at, label) in labels.iter().enumerate().step_by(step) {
        if at * width + label.width() <= labels.len() * width {
            ruler += &" ".repeat((at * width).saturating_sub(ruler.width()));
            ruler += label;
        }
    }
    ruler
}

//! `--timeline`.

use unicode_width::UnicodeWidthStr;

use super::Page;
use super::table::Content::{Name, Number, Text};
use super::table::{Cell, Tone};
use super::text::{count, counted};
use crate::view::timeline::{Axis, Column, Timeline};
use crate::view::{RowId, ratio};

const MOST_ROWS: usize = 15;
/// What the share and the name keep of the screen's width.
const MARGIN: usize = 34;
const WIDEST_CELL: usize = 9;

/// Glyphs from least to most, and the power of a fraction that picks one.
type Scale = (&'static [&'static str], f64);

/// By the square root, so that one hot function does not bleach all others.
const SHADES: Scale = (&["·", "░", "▒", "▓", "█"], 0.5);
const HEIGHTS: Scale = (&["▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"], 1.0);

impl Page<'_> {
    pub fn timeline(&mut self, timeline: &Timeline) {
        let (model, columns) = (self.model, &timeline.columns);
        let what = match timeline.axis {
            Axis::Dumps => counted(columns.len() as u64, "profile"),
            Axis::Processes => counted(columns.len() as u64, "profile") + ", one for each process",
        };
        self.title(&format!("Timeline of {what}: {}", self.whole()));
        if model.total_samples == 0.0 {
            return self.notes(&["There is nothing to map; --check looks for the cause.".into()]);
        }
        let room = self.screen.width.saturating_sub(MARGIN).max(WIDEST_CELL);
        let per_cell = columns.len().div_ceil(room).max(1);
        let groups: Vec<_> = columns.chunks(per_cell).collect();
        let width = (room / groups.len().max(1)).clamp(1, WIDEST_CELL);
        // The mean, since the last group may be short.
        let series = |samples: &dyn Fn(&Column) -> f64| -> Vec<f64> {
            let mean =
                |group: &&[Column]| group.iter().map(samples).sum::<f64>() / group.len() as f64;
            groups.iter().map(mean).collect()
        };

        let sampled = model
            .ids()
            .take_while(|&id| model.rows[id].self_samples > 0.0);
        let sampled: Vec<RowId> = sampled.collect();
        let most = model.options.min_percent.map_or(MOST_ROWS, |_| usize::MAX);
        let large =
            sampled.partition_point(|&id| model.rows[id].self_samples >= model.min_samples(0.0));
        let (shown, rest) = sampled.split_at(large.min(most));
        let mut heat = Vec::new();
        for &id in shown {
            let row = &model.rows[id];
            heat.push((
                row.self_samples,
                Tone::Plain.of(&row.name),
                series(&|it| it.samples_of(id)),
            ));
        }
        if let Some(&first) = rest.first() {
            let of_rest = |column: &Column| {
                let cells = column.cells.iter().filter(|&&(id, _)| id >= first);
                cells.map(|&(_, samples)| samples).sum()
            };
            heat.push((
                rest.iter().map(|&id| model.rows[id].self_samples).sum(),
                Tone::Faint.of(format!("({} more)", count(rest.len() as u64))),
                series(&of_rest),
            ));
        }

        let activity = series(&|column| column.samples);
        let busiest = activity.iter().copied().fold(0.0, f64::max);
        let digits = format!("{busiest:.0}").len();
        let hottest = (heat.iter().take(shown.len().max(1)).flat_map(|row| &row.2))
            .fold(0.0, |a, &b| b.max(a));
        let mut rows: Vec<[Cell; 3]> = vec![[
            self.share(model.total_samples).into(),
            Tone::Strong.of("(all)"),
            strip(&activity, busiest, HEIGHTS, width, digits).into(),
        ]];
        rows.extend(heat.into_iter().map(|(samples, name, series)| {
            let strip = strip(&series, hottest, SHADES, width, digits);
            [self.share(samples).into(), name, Tone::Heat.of(strip)]
        }));
        let ruler = ruler(&groups, width);
        self.table(
            [
                ("Self", Number, 0),
                ("Function", Name, 0),
                (&ruler, Text, 0),
            ],
            rows,
        );

        let mut notes = vec![match columns.as_slice() {
            [first, .., last] => format!(
                "Columns run from {} to {}, and are not to scale in time.",
                first.label, last.label
            ),
            _ => "A profile has no timestamps: give several, and each gets a column.".to_owned(),
        }];
        let each = match per_cell {
            1 => "a column".to_owned(),
            _ => format!("a column, which is the mean of {per_cell} profiles"),
        };
        notes.push(format!(
            "{} show up to {} in {each}.",
            SHADES.0.concat(),
            counted(hottest.ceil() as u64, "sample")
        ));
        self.notes(&notes);
    }
}

/// A cell for each value, with the number too if there is room.
fn strip(
    values: &[f64],
    largest: f64,
    (glyphs, gamma): Scale,
    width: usize,
    digits: usize,
) -> String {
    let cell = |&value: &f64| {
        let level = (libm::pow(ratio(value, largest), gamma) * glyphs.len() as f64).ceil() as usize;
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

/// The files' names if they fit, or else the numbers of as many columns as do.
fn ruler(groups: &[&[Column]], width: usize) -> String {
    let fits = |group: &&[Column]| group.len() == 1 && group[0].label.width() < width;
    let has_names = groups.iter().all(fits);
    let (mut ruler, mut number) = (String::new(), 1);
    let step = ((groups.len() * groups[0].len()).to_string().len() + 1).div_ceil(width);
    let step = if step == 1 || has_names {
        1
    } else {
        step.next_multiple_of(5)
    };
    for (at, group) in groups.iter().enumerate() {
        let label = if has_names {
            group[0].label.clone()
        } else {
            number.to_string()
        };
        if at % step == 0 && at * width + label.width() <= groups.len() * width {
            ruler += &" ".repeat((at * width).saturating_sub(ruler.width()));
            ruler += &label;
        }
        number += group.len();
    }
    ruler
}

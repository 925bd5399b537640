//! Tables that fit the screen, by dropping their lesser columns and shortening one.

use anstyle::Style;
use comfy_table::{Attribute, CellAlignment, Color, presets};
use unicode_width::UnicodeWidthStr;

use super::text::{cut_end, cut_middle, printable, wrap_name};
use super::{Screen, Terminal};
use crate::view::names::Name;

const GAP: usize = 2;
/// Columns are dropped to give the main one this much, if it needs it.
const COMFORTABLE: usize = 40;
/// A column of this turn is dropped only to give the main one [`READABLE`].
pub(super) const LAST: u8 = u8::MAX;
const READABLE: usize = 24;
const NARROWEST: usize = 12;
/// The most that any column but the main one takes.
const WIDEST_SIDE_COLUMN: usize = 400;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Tone {
    #[default]
    Plain,
    Strong,
    Faint,
    Heat,
    Bad,
    Good,
}

impl Tone {
    /// For text outside a table.
    pub fn paint(self, text: &str, screen: Screen) -> String {
        let style = match self {
            Self::Strong if screen.has_color => Style::new().bold(),
            Self::Faint if screen.has_color => Style::new().dimmed(),
            _ => Style::new(),
        };
        format!("{style}{text}{style:#}")
    }

    pub fn of(self, text: impl AsRef<str>) -> Cell {
        Cell {
            lead: String::new(),
            text: printable(text.as_ref()),
            tone: self,
            is_mention: false,
        }
    }

    fn apply(self, cell: comfy_table::Cell) -> comfy_table::Cell {
        match self {
            Self::Plain => cell,
            Self::Strong => cell.add_attribute(Attribute::Bold),
            Self::Faint => cell.add_attribute(Attribute::Dim),
            Self::Heat => cell.fg(Color::DarkYellow),
            Self::Bad => cell.fg(Color::DarkRed),
            Self::Good => cell.fg(Color::DarkGreen),
        }
    }
}

#[derive(Debug, Clone, Default)]
pub(super) struct Cell {
    /// A tree's lines, which are never shortened.
    lead: String,
    text: String,
    tone: Tone,
    is_mention: bool,
}

impl Cell {
    pub fn after(self, lead: String) -> Self {
        Self { lead, ..self }
    }

    /// Its text names a function that the row is not about. It is shortened as a name, but need not
    /// be told from others, and never takes a second line.
    pub fn mention(self) -> Self {
        Self {
            is_mention: true,
            ..self
        }
    }

    fn width(&self) -> usize {
        self.lead.width() + self.text.width()
    }

    /// With its lead, in `room` columns. What must stay of a `name` may need more than one line.
    fn fitted(&self, room: usize, name: Option<&Name<'_>>, screen: Screen) -> String {
        let Self { lead, text, .. } = self;
        if self.width() <= room {
            return format!("{lead}{text}");
        }
        let for_text = room.saturating_sub(lead.width()).max(NARROWEST);
        let lines = match name {
            _ if self.is_mention => {
                let name = Name::alone(text);
                let short = Some(name.within(for_text)).filter(|it| it.width() <= for_text);
                let short = short.unwrap_or_else(|| name.own_word());
                return cut_end(&format!("{lead}{short}"), room);
            }
            Some(name) if screen.is_for_reading => wrap_name(&name.within(for_text), for_text),
            Some(name) => vec![name.within(for_text)],
            None => vec![cut_end(text, for_text)],
        };
        let stem = |c| {
            if matches!(c, '├' | '│') {
                '│'
            } else {
                ' '
            }
        };
        let below: String = ['\n'].into_iter().chain(lead.chars().map(stem)).collect();
        format!("{lead}{}", lines.join(&below))
    }
}

impl From<String> for Cell {
    fn from(text: String) -> Self {
        Tone::Plain.of(text)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum ColumnKind {
    Number,
    Text,
    /// The main column, shortened as [`Name`]s are unless `--full-names` is given.
    Name,
    /// The main column, shortened at the end.
    Source,
}

/// A heading, what is under it, and its turn to be dropped on a narrow screen: 1 first, 0 never.
pub(super) type TableColumn<'h> = (&'h str, ColumnKind, u8);

impl Terminal<'_, '_> {
    /// A column that has nothing in it is left out.
    pub(super) fn table<const N: usize>(
        &mut self,
        columns: [TableColumn<'_>; N],
        rows: Vec<[Cell; N]>,
    ) {
        let is_main = |at: usize| matches!(columns[at].1, ColumnKind::Name | ColumnKind::Source);
        let widths: [usize; N] = std::array::from_fn(|at| {
            let widest = rows.iter().map(|row| row[at].width()).max().unwrap_or(0);
            if widest == 0 {
                0
            } else {
                widest.max(columns[at].0.width())
            }
        });
        let mut shown: Vec<_> = (0..N).filter(|&at| widths[at] > 0).collect();
        let room_for_main = |shown: &[usize]| {
            let others = shown.iter().filter(|&&at| !is_main(at));
            let taken: usize = others.map(|&at| widths[at] + GAP).sum();
            self.screen.width.saturating_sub(taken)
        };
        let main = shown.iter().copied().find(|&at| is_main(at));
        let needed = main.map_or(0, |at| {
            comfortable_room(rows.iter().map(|row| &row[at])).max(columns[at].0.width())
        });
        let mut droppable = Vec::from_iter((0..N).filter(|&at| columns[at].2 > 0));
        droppable.sort_by_key(|&at| columns[at].2);
        for least in droppable {
            let needed = match columns[least].2 {
                LAST => needed.min(READABLE),
                _ => needed,
            };
            if room_for_main(&shown) < needed {
                shown.retain(|&at| at != least);
            }
        }
        let room = room_for_main(&shown).max(NARROWEST);
        // Whole names come last and unpadded, so that a long one disturbs no other row.
        let uncut =
            main.filter(|&at| columns[at].1 == ColumnKind::Name && self.model.options.full_names);
        shown.retain(|&at| Some(at) != uncut);

        let mut table = comfy_table::Table::new();
        table.load_style(presets::NOTHING).force_no_tty();
        if self.screen.has_color {
            table.enforce_styling().style_text_only();
        }
        let headings = columns.map(|(heading, ..)| Tone::Strong.of(heading));
        let rows = || [&headings].into_iter().chain(&rows);
        let too_wide = (shown.iter().copied())
            .find(|&at| columns[at].1 == ColumnKind::Name && widths[at] > room);
        let names = too_wide.map_or(Vec::new(), |at| names(rows().map(|row| &row[at])));
        for (number, row) in rows().enumerate() {
            table.add_row(shown.iter().map(|&at| {
                let cell = &row[at];
                let text = match is_main(at) {
                    true => cell.fitted(room, names.get(number), self.screen),
                    false => cut_middle(&cell.text, WIDEST_SIDE_COLUMN),
                };
                let tone = if text.is_empty() {
                    Tone::Plain
                } else {
                    cell.tone
                };
                tone.apply(comfy_table::Cell::new_owned(text))
            }));
        }
        for (column, &at) in table.column_iter_mut().zip(&shown) {
            column.set_padding((0, GAP as u16));
            if columns[at].1 == ColumnKind::Number {
                column.set_cell_alignment(CellAlignment::Right);
            }
        }
        let mut lines = Vec::from_iter(table.lines());
        if let Some(at) = uncut {
            lines.resize(rows().count(), String::new());
            for (line, cell) in lines.iter_mut().zip(rows().map(|row| &row[at])) {
                *line += &cell
                    .tone
                    .paint(&format!("{}{}", cell.lead, cell.text), self.screen);
            }
        }
        self.text
            .extend(lines.iter().flat_map(|line| [line.trim_end(), "\n"]));
    }
}

/// One for each cell. A mention has no part in telling the others apart.
fn names<'c>(cells: impl Iterator<Item = &'c Cell>) -> Vec<Name<'c>> {
    Name::among(cells.map(|it| if it.is_mention { "" } else { &*it.text }))
}

/// For the main column. A mention asks only for the narrowest room after its lead.
fn comfortable_room<'c>(cells: impl Iterator<Item = &'c Cell>) -> usize {
    let (mut widest, mut widest_lead) = (0, 0);
    for cell in cells {
        if cell.is_mention {
            widest = widest.max(cell.width().min(cell.lead.width() + NARROWEST));
        } else {
            widest = widest.max(cell.width());
            widest_lead = widest_lead.max(cell.lead.width());
        }
    }
    widest.min(COMFORTABLE + widest_lead / 2)
}

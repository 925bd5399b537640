//! A list's lines and their cells.

use std::borrow::Cow;
use std::fmt::Write;

use crate::import::fault::Fault;

/// What a list leaves open, and where.
pub(super) struct Flaw {
    pub line: usize,
    /// From 1, counting cells.
    pub column: usize,
    pub cause: String,
    pub cure: &'static str,
}

impl From<Flaw> for Fault {
    fn from(flaw: Flaw) -> Self {
        let Flaw {
            line,
            column,
            cause,
            cure,
        } = flaw;
        Self::Unusable(format!("line {line}, column {column}: {cause}"), cure)
    }
}

/// A line that is not blank, without its `[stamp]` and its `PC:`.
#[derive(Clone)]
pub(super) struct ListLine<'t> {
    /// From 1.
    pub number: usize,
    pub text: Cow<'t, str>,
}

impl ListLine<'_> {
    pub fn is_comment(&self) -> bool {
        self.text.starts_with('#')
    }
}

/// They may end in any way.
pub(super) fn lines(text: &str) -> impl Iterator<Item = ListLine<'_>> + Clone {
    let end = if text.contains('\n') { '\n' } else { '\r' };
    // A tab at either end parts off an empty cell.
    let is_padding =
        |it: char| it.is_whitespace() && it != '\t' || matches!(it, '\0' | '\x1a' | '\u{feff}');
    let is_blank = |line: &str| {
        line.chars()
            .all(|it| it.is_whitespace() || ",;\"".contains(it))
    };
    let lines = text.split(end).map(move |it| it.trim_matches(is_padding));
    (lines.zip(1..).filter(move |it| !is_blank(it.0))).map(|(line, number)| ListLine {
        number,
        text: without_label(line),
    })
}

/// What follows `PC:` is an address, with or without its `0x`.
fn without_label(line: &str) -> Cow<'_, str> {
    let stamp = line.strip_prefix('[').and_then(|it| it.split_once(']'));
    let line = stamp.map_or(line, |(_, rest)| rest.trim_start());
    let labelled = line
        .split_at_checked(2)
        .filter(|it| it.0.eq_ignore_ascii_case("pc"));
    let value = labelled.and_then(|(_, rest)| {
        let value = rest.trim_start_matches([' ', ':', '=']);
        let starts_number = value.starts_with(|it: char| it.is_ascii_digit());
        let has_sign = rest.trim_start().starts_with([':', '=']);
        (value.len() < rest.len() && (starts_number || has_sign)).then_some(value)
    });
    match value {
        Some(value) if matches!(value.get(..2), Some("0x" | "0X")) => value.into(),
        Some(value) => format!("0x{value}").into(),
        None => line.into(),
    }
}

/// The cells of some lines.
pub(super) struct Cells {
    /// Each line has its number in front, as a cell of its own.
    text: String,
    pub delimiter: u8,
}

impl Cells {
    pub fn new<'t>(lines: impl Iterator<Item = ListLine<'t>>, delimiter: u8) -> Self {
        let mut text = String::new();
        for line in lines {
            // Left open, a quote would swallow the lines after it.
            let cells = match line.text.matches('"').count() % 2 {
                0 => line.text,
                _ => line.text.replace('"', "\u{fffd}").into(),
            };
            let _ = writeln!(text, "{}{}{cells}", line.number, char::from(delimiter));
        }
        if delimiter == b' ' {
            text = text.replace('\t', " ");
        }
        Self { text, delimiter }
    }

    /// Hands `take` the number and the cells of each line. Spaces in a row part only two cells.
    pub fn for_each<E>(
        &self,
        mut take: impl FnMut(usize, &[&str]) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut reader = csv::ReaderBuilder::new()
            .delimiter(self.delimiter)
            .terminator(csv::Terminator::Any(b'\n'))
            .has_headers(false)
            .flexible(true)
            .from_reader(self.text.as_bytes());
        let mut record = csv::StringRecord::new();
        // Text in memory, of any width, gives the reader no cause to fail.
        while let Ok(true) = reader.read_record(&mut record) {
            let mut cells = record.iter().map(str::trim);
            let number = cells.next().and_then(|it| it.parse().ok()).unwrap_or(0);
            let cells = cells.filter(|it| self.delimiter != b' ' || !it.is_empty());
            take(number, &Vec::from_iter(cells))?;
        }
        Ok(())
    }

    /// The cells of one line.
    pub fn of(line: ListLine<'_>, delimiter: u8) -> Vec<String> {
        let mut all = Vec::new();
        let Ok(()) = Self::new([line].into_iter(), delimiter).for_each(|_, cells| {
            all.extend(cells.iter().map(|it| it.to_string()));
            Ok::<_, std::convert::Infallible>(())
        });
        all
    }
}

//! The lines of a list that were left out.

use crate::base::finding::{Finding, FindingCode, Severity};
use crate::base::wording::plural;

const MATERIAL_SHARE: f64 = 0.05;

#[derive(Default)]
pub(super) struct Skipped {
    pub rows: u64,
    has_counts: bool,
    /// The numbers of the lines, and how many of those came before a row.
    lines: Vec<usize>,
    among_rows: usize,
}

impl Skipped {
    /// Notes a row that was read, of `count` samples.
    pub fn pass_row(&mut self, count: u64) {
        self.rows += 1;
        self.has_counts |= count != 1;
        self.among_rows = self.lines.len();
    }

    /// Text before the first row is a title, and text after the last a closing word.
    pub fn add_text(&mut self, line: usize) {
        self.lines.extend((self.rows > 0).then_some(line));
    }

    pub fn add_row(&mut self, line: usize) {
        self.lines.push(line);
        self.among_rows = self.lines.len();
    }

    pub fn finding(&self) -> Option<Finding> {
        let lines = &self.lines[..self.among_rows];
        let message = format!(
            "left out {} with a different format from the rest of the list, from line {} on. If \
             they are samples, fix them or print the list again",
            plural(lines.len() as u64, "line"),
            lines.first()?
        );
        // A line with a count may have stood for any number of samples.
        let is_material =
            self.has_counts || lines.len() as f64 >= self.rows as f64 * MATERIAL_SHARE;
        Some(Severity::warning_if(is_material).of(FindingCode::LostSamples, message))
    }
}

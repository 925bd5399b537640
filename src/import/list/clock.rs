//! Notices a column of times or indices that a list without a heading has in place of counts.

use rustc_hash::FxHashSet;

use super::ListRow;
use super::cells::Flaw;
use super::plain::SOME_ROWS;

/// So many counts that all differ and come in order are no counts, even if no address repeats.
const MANY_ROWS: u64 = 100;

/// Such a column never falls, though addresses repeat. Counts that were sorted do not fall either,
/// but their addresses do not repeat.
#[derive(Default)]
pub(super) struct Clock {
    /// The line and the column of the first count.
    start: Option<(usize, usize)>,
    rows: u64,
    rises: u64,
    latest: u64,
    has_fallen: bool,
    has_repeats: bool,
    seen: FxHashSet<(u64, Vec<u64>)>,
}

impl Clock {
    pub fn look_at(&mut self, line: usize, row: &ListRow) {
        let Some(column) = row.count_column.filter(|_| !self.has_fallen) else {
            return;
        };
        self.start.get_or_insert((line, column));
        self.rows += 1;
        self.rises += u64::from(row.stack.count > self.latest);
        self.has_fallen = row.stack.count < std::mem::replace(&mut self.latest, row.stack.count);
        self.has_repeats = self.has_repeats
            || !self
                .seen
                .insert((row.stack.address, row.stack.callers.clone()));
    }

    pub fn check(&self) -> Result<(), Flaw> {
        let is_clock = self.rows >= SOME_ROWS && self.rises > 1 && self.has_repeats
            || self.rows >= MANY_ROWS && self.rises + 1 >= self.rows;
        match self.start.filter(|_| is_clock && !self.has_fallen) {
            Some((line, column)) => Err(Flaw {
                line,
                column,
                cause:
                    "this column only increases, so it looks like a time or an index, not a count"
                        .to_owned(),
                cure: "start the list with a heading such as Time,PC or PC,Count",
            }),
            None => Ok(()),
        }
    }
}

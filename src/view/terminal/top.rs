//! `--top`.

use super::Page;
use super::table::Content::{Name, Number, Text};
use super::table::{Cell, Tone};
use super::text::{bar, count, cut_middle};
use crate::view::top::{Entry, Ranking, Top};

const WIDEST_LOCATION: usize = 28;

impl Page<'_> {
    pub fn top(&mut self, top: &Top) {
        let title = match top.ranking {
            Ranking::SelfTime => "Functions by self time",
            Ranking::TotalTime => "Functions by total time",
            Ranking::Calls => "Functions by calls",
            Ranking::Lines => "Lines by self time",
            Ranking::Files => "Files by self time",
        };
        self.title(&format!("{title}: {}", self.whole()));
        if top.entries.is_empty() && top.rest.0 == 0 {
            return self.notes(&["There is nothing to rank; --check looks for the cause.".into()]);
        }
        let sizes = top.entries.iter().map(|entry| self.ranked_by(top, entry));
        let largest = sizes.fold(0.0, f64::max);
        let rows = top.entries.iter();
        let mut rows: Vec<_> = (rows.map(|entry| self.top_row(top, entry, largest))).collect();
        if let (more @ 1.., samples) = top.rest {
            let mut row: [Cell; 9] = Default::default();
            row[0] = Tone::Faint.of(self.share(samples));
            row[7] = Tone::Faint.of(format!("({} more)", count(more as u64)));
            rows.push(row);
        }

        let by_total = top.ranking == Ranking::TotalTime;
        let columns = [
            ("Self", Number, 0),
            ("", Text, 3),
            (self.time_heading(), Number, 5),
            ("Error", Number, 1),
            ("Total", Number, if by_total { 0 } else { 6 }),
            (
                "Calls",
                Number,
                if top.ranking == Ranking::Calls { 0 } else { 7 },
            ),
            ("Per call", Number, 2),
            (
                if top.ranking == Ranking::Files {
                    "File"
                } else {
                    "Function"
                },
                Name,
                0,
            ),
            (
                "Location",
                Text,
                if top.ranking == Ranking::Lines { 0 } else { 4 },
            ),
        ];
        if by_total {
            self.table(
                swap_shares(columns),
                rows.into_iter().map(swap_shares).collect(),
            );
        } else {
            self.table(columns, rows);
        }
        let notes = match top.ranking {
            Ranking::Lines | Ranking::Files if top.entries.iter().all(|e| e.location.is_none()) => {
                Some("The image has no source lines here; build with -g, or give --debug-file.")
            }
            Ranking::Lines | Ranking::Files => None,
            _ if self.model.edges.is_empty() || self.model.total_samples == 0.0 => None,
            _ => Some(
                "Total is an estimate: a function's time is shared among its callers by calls.",
            ),
        };
        self.notes(&Vec::from_iter(notes.map(String::from)));
    }

    fn ranked_by(&self, top: &Top, entry: &Entry) -> f64 {
        match (top.ranking, entry.row.map(|id| &self.model.rows[id])) {
            (Ranking::TotalTime, Some(row)) => row.total_samples,
            (Ranking::Calls, Some(row)) => row.calls.unwrap_or(0) as f64,
            _ => entry.samples,
        }
    }

    fn top_row(&self, top: &Top, entry: &Entry, largest: f64) -> [Cell; 9] {
        let row = entry.row.map(|id| &self.model.rows[id]);
        let function = row.filter(|_| top.ranking != Ranking::Lines);
        let location = (entry.location.as_ref()).map(|(path, line)| (path.as_str(), *line));
        let name = match (row, &entry.inlined, location) {
            (Some(row), Some(inlined), _) => format!("{inlined}, inlined in {}", row.name),
            (Some(row), None, _) => match function.and_then(|row| row.cycle) {
                Some(index) => format!("{} <cycle {}>", row.name, index + 1),
                None => row.name.clone(),
            },
            (None, _, Some((path, _))) => path.to_owned(),
            (None, _, None) => "(no source file)".to_owned(),
        };
        let place = row.and(location).map(|at| match self.screen.shows_paths {
            true => self.place(at),
            false => cut_middle(&self.place(at), WIDEST_LOCATION),
        });
        let by_total = top.ranking == Ranking::TotalTime;
        let samples = if by_total {
            self.ranked_by(top, entry)
        } else {
            entry.samples
        };
        let time = |samples: f64| (samples > 0.0).then(|| self.time(samples));
        let total = function.filter(|_| by_total || !self.model.edges.is_empty());
        let calls = function.and_then(|row| row.calls);
        let per_call = calls.filter(|&calls| calls > 0);
        let cell = |text: Option<String>| Cell::from(text.unwrap_or_default());
        [
            self.share(entry.samples).into(),
            Tone::Heat.of(bar(self.ranked_by(top, entry), largest)),
            cell(time(samples)),
            Tone::Faint.of(time(samples.sqrt()).map_or(String::new(), |error| format!("±{error}"))),
            cell(total.map(|row| self.share(row.total_samples))),
            cell(calls.map(count)),
            cell(per_call.and_then(|calls| time(samples / calls as f64))),
            name.into(),
            Tone::Faint.of(place.unwrap_or_default()),
        ]
    }
}

/// What is ranked by comes first, beside its bar and its time.
fn swap_shares<T>(mut row: [T; 9]) -> [T; 9] {
    row.swap(0, 4);
    row
}

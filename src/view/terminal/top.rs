//! `--top`.

use super::Terminal;
use super::table::ColumnKind::{Name, Number, Text};
use super::table::{Cell, TableColumn, Tone};
use super::text::{bar, cut_middle};
use crate::base::state::{ByState, State};
use crate::model::Row;
use crate::modules::ModuleId;
use crate::view::format::{count, percent};
use crate::view::processes::Distribution;
use crate::view::top::{NO_FILE, Ranking, Top, TopEntry};

const WIDEST_LOCATION: usize = 28;

impl Terminal<'_, '_> {
    pub fn top(&mut self, top: &Top<'_>) {
        let cost = self.model.quantity();
        let (title, heading) = match top.ranking {
            Ranking::SelfTime => (format!("Functions by self {cost}"), "Function"),
            Ranking::TotalTime => (format!("Functions by total {cost}"), "Function"),
            Ranking::Calls => ("Functions by calls".to_owned(), "Function"),
            Ranking::Lines => (format!("Lines by self {cost}"), "Function"),
            Ranking::Files => (format!("Files by self {cost}"), "File"),
            Ranking::Modules => (format!("Modules by self {cost}"), "Module"),
            Ranking::Threads => (format!("Threads by {cost}"), "Thread"),
            Ranking::Processes => (format!("Processes by {cost}"), "Process"),
            Ranking::States => (format!("States by {cost}"), "State"),
        };
        self.title(&format!("{title}: {}", self.whole()));
        if top.entries.is_empty() && top.rest.0 == 0 {
            return self.nothing_to("rank");
        }
        let sizes = top
            .entries
            .iter()
            .map(|entry| entry.size(self.model, top.ranking));
        let largest = sizes.fold(0.0, f64::max);
        let rows = top.entries.iter();
        let mut rows: Vec<_> =
            (rows.map(|entry| self.top_row(top.ranking, entry, largest))).collect();
        if let (more @ 1.., samples) = top.rest {
            let mut row: [Cell; 10] = Default::default();
            row[0] = Tone::Faint.of(self.share(samples));
            let or_more = if top.has_uncounted { "+" } else { "" };
            row[8] = Tone::Faint.of(format!("({}{or_more} more)", count(more as u64)));
            rows.push(row);
        }

        let turn = |ranking, turn| if top.ranking == ranking { 0 } else { turn };
        let columns = [
            ("Self", Number, 0),
            ("", Text, 3),
            (self.time_heading(), Number, 5),
            ("Error", Number, 1),
            ("Total", Number, turn(Ranking::TotalTime, 7)),
            ("Range", Number, turn(Ranking::TotalTime, 8)),
            ("Calls", Number, turn(Ranking::Calls, 6)),
            ("Per call", Number, 2),
            (heading, Name, 0),
            ("Location", Text, turn(Ranking::Lines, 4)),
        ];
        if top.ranking == Ranking::Threads {
            self.thread_table(top, columns, rows);
        } else if top.ranking == Ranking::TotalTime {
            self.table(
                total_first(columns),
                rows.into_iter().map(total_first).collect(),
            );
        } else {
            self.table(columns, rows);
        }
        self.notes(&self.top_notes(top));
    }

    /// A thread has an id and states in place of a function's total and calls.
    fn thread_table(
        &mut self,
        top: &Top<'_>,
        columns: [TableColumn<'_>; 10],
        rows: Vec<[Cell; 10]>,
    ) {
        let all_run = (top.entries.iter()).all(|it| it.states.of(State::Running) == it.samples);
        let details = top.entries.iter().map(|entry| {
            let id = entry.id.map(|id| id.to_string());
            let states = (!all_run).then(|| states_text(&entry.states));
            [id, states].map(|it| Cell::from(it.unwrap_or_default()))
        });
        let rows = rows
            .into_iter()
            .zip(details.chain(std::iter::repeat(Default::default())));
        let columns = with_details(columns, [("Id", Number, 4), ("State", Text, 0)]);
        self.table(
            columns,
            rows.map(|(row, details)| with_details(row, details))
                .collect(),
        );
    }

    fn top_row(&self, ranking: Ranking, entry: &TopEntry<'_>, largest: f64) -> [Cell; 10] {
        let row = entry.row.map(|id| &self.model.rows[id]);
        let place = entry
            .line
            .map(|line| self.place(line))
            .or_else(|| self.library_of(row?));
        let place = place.map(|place| match self.screen.shows_paths {
            true => place,
            false => cut_middle(&place, WIDEST_LOCATION),
        });
        let by_total = ranking == Ranking::TotalTime;
        let samples = if by_total {
            entry.size(self.model, ranking)
        } else {
            entry.samples
        };
        let time = |samples: f64| (samples > 0.0).then(|| self.time(samples));
        let error = time(samples.sqrt()).filter(|_| self.model.counts_samples());
        let total = row.filter(|_| by_total || !self.model.edges.is_empty());
        let calls = row.and_then(|row| row.calls);
        let per_call = calls.filter(|&calls| calls > 0);
        let cell = |text: Option<String>| Cell::from(text.unwrap_or_default());
        [
            format!(
                "{}{}",
                if entry.is_shared { "~" } else { "" },
                self.share(entry.samples)
            )
            .into(),
            Tone::Heat.of(bar(entry.size(self.model, ranking), largest)),
            cell(time(samples)),
            Tone::Faint.of(error.map_or(String::new(), |error| format!("±{error}"))),
            cell(total.map(|row| self.share(row.total_samples))),
            Tone::Faint.of(total
                .map(|row| self.range(row.bounds, row.total_samples))
                .unwrap_or_default()),
            cell(calls.map(count)),
            cell(per_call.and_then(|calls| time(samples / calls as f64))),
            entry.name.clone().into(),
            Tone::Faint.of(place.unwrap_or_default()),
        ]
    }

    /// Where a function without lines is, unless that goes without saying.
    fn library_of(&self, row: &Row) -> Option<String> {
        let id = row.routine.module.filter(|&id| id != ModuleId::MAIN)?;
        let name = self.model.program.modules[id].name();
        (!row.name.contains(name)).then(|| name.to_owned())
    }

    fn top_notes(&self, top: &Top<'_>) -> Vec<String> {
        let model = self.model;
        let any = |test: &dyn Fn(&TopEntry<'_>) -> bool| top.entries.iter().any(test);
        let no_lines = "The image has no source lines here; build with -g, or give --debug-file.";
        let note = match top.ranking {
            Ranking::Lines if !any(&|entry| entry.line.is_some()) => no_lines,
            Ranking::Files if !any(&|entry| entry.name != NO_FILE) => no_lines,
            Ranking::Lines if any(&|entry| entry.is_shared) => {
                "~ One histogram bin covers this line and another, so its samples are split \
                 evenly among their instructions."
            }
            Ranking::Processes => {
                return Distribution::new(model).map_or(Vec::new(), |it| self.spread_notes(&it));
            }
            Ranking::SelfTime | Ranking::TotalTime | Ranking::Calls
                if !model.edges.is_empty() || model.lacks_stacks() =>
            {
                let rows = || {
                    top.entries
                        .iter()
                        .filter_map(|entry| entry.row)
                        .map(|id| &model.rows[id])
                };
                return self.accuracy_notes("Total is", rows().any(|row| !model.is_certain(row)));
            }
            _ => return Vec::new(),
        };
        vec![note.to_owned()]
    }

    fn spread_notes(&self, spread: &Distribution) -> Vec<String> {
        let [least, mean, most] = [spread.least, spread.mean, spread.most].map(|it| self.time(it));
        let verdict = spread
            .outlier
            .as_ref()
            .map_or("None stands out.".to_owned(), |it| {
                format!(
                    "{} stands out: it has {} in {}, where the others have {} on average.",
                    it.process,
                    self.time(it.samples),
                    self.model.rows[it.row].label(),
                    self.time(it.mean_of_others)
                )
            });
        vec![
            format!(
                "{} processes: least {least}, mean {mean}, most {most}.",
                count(spread.processes as u64)
            ),
            verdict,
        ]
    }
}

fn with_details<T>([own, bar, time, error, .., name, _]: [T; 10], [id, state]: [T; 2]) -> [T; 7] {
    [own, bar, time, error, state, id, name]
}

/// One state, or how the time divides if there are several.
fn states_text(states: &ByState) -> String {
    let present: Vec<_> = states.among(&State::ALL).collect();
    match present[..] {
        [(only, _)] => only.to_string(),
        _ => {
            let each = present
                .iter()
                .map(|(state, samples)| format!("{} {state}", percent(*samples, states.total())));
            Vec::from_iter(each).join(", ")
        }
    }
}

/// What is ranked by comes first, with its range, beside its bar and its time.
fn total_first<T>(
    [
        own,
        bar,
        time,
        error,
        total,
        range,
        calls,
        per_call,
        name,
        place,
    ]: [T; 10],
) -> [T; 10] {
    [
        total, bar, range, time, error, own, calls, per_call, name, place,
    ]
}

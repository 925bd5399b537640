//! The functions and source paths of a page, each written once and known by its number.

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::hex;
use super::labels::{HtmlLabel, labels};
use crate::image::dwarf::Line;
use crate::model::{Row, RowId, Samples, Vertex};
use crate::program::places::{Nature, RoutineId};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct HtmlFunction {
    name: String,
    #[serde(flatten)]
    label: HtmlLabel,
    /// Where it says more than `name`.
    full_name: Option<String>,
    /// What `--focus` searches, where that says less than `name`.
    #[serde(skip_serializing_if = "Option::is_none")]
    short_name: Option<String>,
    kind: &'static str,
    /// Which of two that are equally hot comes first.
    order: u32,
    module: Option<u32>,
    address: String,
    size: u64,
    place: Option<HtmlPlace>,
}

/// The rows of the whole profile keep their numbers. Those that only a part has come after them.
pub(super) struct FunctionNumbers<'m, 's> {
    whole: &'m Samples<'s>,
    others: Vec<Row>,
    numbers: FxHashMap<Option<RoutineId>, usize>,
}

impl<'m, 's> FunctionNumbers<'m, 's> {
    pub fn new(whole: &'m Samples<'s>) -> Self {
        Self {
            whole,
            others: Vec::new(),
            numbers: FxHashMap::default(),
        }
    }

    pub fn number(&mut self, part: &Samples<'_>, row: RowId) -> i64 {
        let row = &part.rows[row];
        let known = row.id.and_then(|id| self.whole.row_of(id));
        let number = known.map(RowId::index).unwrap_or_else(|| {
            *self.numbers.entry(row.id).or_insert_with(|| {
                self.others.push(row.clone());
                self.whole.rows.len() + self.others.len() - 1
            })
        });
        number as i64
    }

    pub fn number_of_vertex(&mut self, part: &Samples<'_>, vertex: Vertex) -> i64 {
        match vertex {
            Vertex::Function(row) => self.number(part, row),
            Vertex::Cycle(index) => cycle_number(index),
        }
    }

    pub fn describe(&self, paths: &mut SourcePaths) -> Vec<HtmlFunction> {
        let describe = |(row, label): (&Row, _)| HtmlFunction {
            name: row.name.clone(),
            label,
            full_name: Some(&row.names().full)
                .filter(|full| **full != row.name)
                .cloned(),
            short_name: Some(row.names().shown(self.whole.options.full_names))
                .filter(|short| *short != row.name)
                .map(str::to_owned),
            kind: match row.routine.nature {
                Nature::Symbol(_) => "function",
                Nature::Inlined => "inlined",
                Nature::Mark => "mark",
            },
            order: row.id.map_or(u32::MAX, |id| id.0),
            module: row.routine.module.map(|id| id.0),
            address: hex(row.routine.addresses.start),
            size: row.size(),
            place: row.start().map(|line| paths.place(line)),
        };
        let rows = || self.whole.rows.iter().chain(&self.others);
        let labels = labels(&Vec::from_iter(rows().map(|row| &*row.name)));
        rows().zip(labels).map(describe).collect()
    }
}

/// Cycles count down from -1.
pub(super) fn cycle_number(index: u32) -> i64 {
    -1 - i64::from(index)
}

/// An index into the report's paths, and a line.
pub(super) type HtmlPlace = (usize, u32);

#[derive(Default)]
pub(super) struct SourcePaths {
    pub list: Vec<String>,
    numbers: FxHashMap<String, usize>,
}

impl SourcePaths {
    pub fn place(&mut self, line: &Line) -> HtmlPlace {
        (self.number(&line.path_text()), line.number)
    }

    pub fn number(&mut self, path: &str) -> usize {
        self.numbers.get(path).copied().unwrap_or_else(|| {
            self.numbers.insert(path.to_owned(), self.list.len());
            self.list.push(path.to_owned());
            self.list.len() - 1
        })
    }
}

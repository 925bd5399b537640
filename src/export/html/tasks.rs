//! A kernel's tasks and their stacks, in the terminal's words and figures.

use serde::Serialize;

use crate::model::Samples;
use crate::view::tasks::{STACK_HEADINGS, TaskReport, stack_figures, stack_notes};

#[derive(Serialize)]
pub(super) struct HtmlTasks {
    length: String,
    rows: Vec<HtmlTaskRow>,
    inversions: Vec<String>,
}

#[derive(Serialize)]
struct HtmlTaskRow {
    thread: usize,
    kind: &'static str,
    shares: [String; 3],
    text: String,
}

#[derive(Serialize)]
pub(super) struct HtmlStacks {
    headings: [&'static str; 4],
    rows: Vec<HtmlStack>,
    notes: Vec<String>,
}

#[derive(Serialize)]
struct HtmlStack {
    thread: Option<usize>,
    name: String,
    figures: [String; 4],
    warning: Option<&'static str>,
    frames: Vec<(String, u64)>,
}

impl HtmlTasks {
    pub fn new(model: &Samples<'_>) -> Option<Self> {
        let report = TaskReport::new(model)?;
        let rows = report.rows.into_iter().map(|it| HtmlTaskRow {
            thread: it.track,
            kind: it.kind.into(),
            shares: it.shares,
            text: it.text,
        });
        Some(Self {
            length: report.length,
            rows: rows.collect(),
            inversions: report.inversions,
        })
    }
}

impl HtmlStacks {
    pub fn new(model: &Samples<'_>) -> Option<Self> {
        let stacks = Some(model.stack_use()).filter(|it| !it.is_empty())?;
        let notes = stack_notes(model, &stacks);
        let rows = stacks.into_iter().map(|it| HtmlStack {
            thread: it.track,
            figures: stack_figures(&it),
            warning: it.warning(),
            name: it.name,
            frames: it.frames,
        });
        Some(Self {
            headings: STACK_HEADINGS,
            rows: rows.collect(),
            notes,
        })
    }
}

//! A kernel's tasks: why they waited, and `--stack-use`.

use super::Terminal;
use super::table::ColumnKind::{Name, Number, Source, Text};
use super::table::{Cell, Tone};
use super::text::{bar, wrap};
use crate::base::error::{Error, ErrorKind};
use crate::model::stack_use::StackRow;
use crate::view::format::count;
use crate::view::tasks::{RowKind, STACK_HEADINGS, TaskReport, stack_figures, stack_notes};

/// What the shares take of a line, with the indentation of a path.
const BEFORE_PATHS: usize = 32;
const NARROWEST_PATH: usize = 20;

impl Terminal<'_, '_> {
    /// Nothing, unless the recording has every task.
    pub fn tasks(&mut self) {
        let Some(report) = TaskReport::new(self.model) else {
            return;
        };
        self.title(&format!("What each task did in {}", report.length));
        let room = self
            .screen
            .width
            .saturating_sub(BEFORE_PATHS)
            .max(NARROWEST_PATH);
        let mut rows = Vec::new();
        for row in report.rows {
            let (tone, lines, leads) = match row.kind {
                RowKind::Task => (Tone::Strong, vec![row.text], ["", ""]),
                RowKind::Reason => (Tone::Plain, wrap(&row.text, room), ["  ", "    "]),
                RowKind::Path => (Tone::Faint, wrap(&row.text, room), ["    ", "       "]),
            };
            let mut shares = row.shares;
            for (number, line) in lines.into_iter().enumerate() {
                let [running, ready, blocked] = std::mem::take(&mut shares).map(|it| tone.of(it));
                let lead = leads[usize::from(number > 0)].to_owned();
                let text = match row.kind {
                    RowKind::Path => tone.of(line).mention(),
                    _ => tone.of(line),
                };
                rows.push([running, ready, blocked, text.after(lead)]);
            }
        }
        let columns = [
            ("Running", Number, 0),
            ("Ready", Number, 0),
            ("Blocked", Number, 0),
            ("Task", Source, 0),
        ];
        self.table(columns, rows);
        for inversion in &report.inversions {
            self.text.push('\n');
            self.paragraph(inversion, Tone::Strong);
        }
    }

    pub fn stack_use(&mut self) -> Result<(), Error> {
        let recording = self.model.observed.recording();
        if recording.is_none_or(|it| it.stack_use.is_empty()) {
            let cause = "this profile has no data on stack use";
            let cure = "build the image with -g, and record it with --record and --stack-use";
            return Err(Error::new(ErrorKind::Usage, "--stack-use", cause, cure));
        }
        let stacks = self.model.stack_use();
        self.title("Stacks, in bytes, over the whole recording");
        if stacks.is_empty() {
            self.nothing_to("show");
            return Ok(());
        }
        let [size, sampled, marked, used] = STACK_HEADINGS.map(|it| (it, Number, 0));
        let columns = [
            size,
            sampled,
            marked,
            used,
            ("", Text, 1),
            ("Stack", Name, 0),
            ("", Text, 0),
        ];
        self.table(columns, stacks.iter().map(stack_row).collect());
        self.notes(&stack_notes(self.model, &stacks));
        for stack in stacks.iter().filter(|it| !it.frames.is_empty()) {
            self.deepest_sample(stack);
        }
        Ok(())
    }

    fn deepest_sample(&mut self, stack: &StackRow<'_>) {
        self.title(&format!("Deepest sample of {}", stack.name));
        let mut depth = 0_u64;
        let rows = stack.frames.iter().map(|(name, bytes)| {
            depth = depth.saturating_add(*bytes);
            [
                count(*bytes).into(),
                Tone::Faint.of(count(depth)),
                name.clone().into(),
            ]
        });
        let columns = [
            ("Frame", Number, 0),
            ("Depth", Number, 0),
            ("Function", Name, 0),
        ];
        self.table(columns, rows.collect());
    }
}

fn stack_row(stack: &StackRow<'_>) -> [Cell; 7] {
    let [size, sampled, marked, used] = stack_figures(stack).map(Cell::from);
    [
        size,
        sampled,
        marked,
        used,
        Tone::Heat.of(bar(stack.share().unwrap_or(0.0), 1.0)),
        stack.name.clone().into(),
        Tone::Bad.of(stack.warning().unwrap_or_default()),
    ]
}

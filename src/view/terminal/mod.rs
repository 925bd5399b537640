//! The views as text for a terminal or a pipe.

mod code;
mod diff;
mod footnotes;
mod table;
mod tasks;
pub(super) mod text;
mod timeline;
mod top;
mod tree;

use super::{load, notes};
use crate::base::names::base_name;
use crate::base::state::State;
use crate::base::unit::Unit;
use crate::image::dwarf::Line;
use crate::model::Samples;
use crate::stacks::bounds::Bounds;
use crate::view::format;
use table::Tone;
pub(crate) use text::wrap;

/// What the text is written for.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Screen {
    pub width: usize,
    pub has_color: bool,
    /// Whole paths, not only file names (`-L`).
    pub shows_paths: bool,
    /// Trees are folded, and a name may take a second line. A script gets a line for each frame.
    pub is_for_reading: bool,
}

/// Views of one model, one after another.
pub(crate) struct Terminal<'m, 'a> {
    model: &'m Samples<'a>,
    screen: Screen,
    text: String,
}

impl<'m, 'a> Terminal<'m, 'a> {
    pub fn new(model: &'m Samples<'a>, screen: Screen) -> Self {
        Self {
            model,
            screen,
            text: String::new(),
        }
    }

    /// `forced` is a refusal that `--force` overruled. It goes before the first view, and so does
    /// the load.
    pub fn finish(mut self, forced: Option<&str>) -> String {
        let views = std::mem::take(&mut self.text);
        if views.is_empty() {
            return views;
        }
        if let Some(message) = forced {
            self.title(&format!("{message}."));
        }
        let load = load::lines(self.model);
        load.iter()
            .for_each(|line| self.paragraph(line, Tone::Plain));
        if !load.is_empty() {
            self.text.push('\n');
        }
        self.text += &views;
        self.notes(&notes::folding(self.model));
        self.text
    }

    fn title(&mut self, title: &str) {
        if !self.text.is_empty() {
            self.text.push('\n');
        }
        self.paragraph(title, Tone::Strong);
        self.text.push('\n');
    }

    /// What the reader should know about the view above. Each note starts a line.
    fn notes(&mut self, notes: &[String]) {
        if !notes.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
        for note in notes {
            self.paragraph(note, Tone::Faint);
        }
    }

    fn paragraph(&mut self, paragraph: &str, tone: Tone) {
        for line in wrap(&text::printable(paragraph), self.screen.width) {
            self.text += &tone.paint(&line, self.screen);
            self.text.push('\n');
        }
    }

    /// `5.34 s (534 samples at 100 Hz)`, and what the filters took.
    fn whole(&self) -> String {
        let (model, samples) = (self.model, self.model.total_samples);
        let counted = format::counted(samples.round() as u64, "sample");
        let mut whole = match (model.known_rate(), model.unit()) {
            _ if samples == 0.0 => "no samples".to_owned(),
            (None, _) => counted,
            (_, Unit::Seconds) if !model.counts_samples() => self.time(samples),
            (_, unit) if !model.counts_samples() => format!("{} {unit}", self.time(samples)),
            (Some(rate), Unit::Seconds) => format!(
                "{} ({counted} at {} Hz)",
                self.time(samples),
                (rate * 100.0).round() / 100.0
            ),
            (Some(_), unit) => format!("{} {unit} ({counted})", self.time(samples)),
        };
        if model.options.states.contains(&State::Waiting)
            && model.by_state().of(State::Waiting) > 0.0
        {
            whole += if model.options.states.len() == 1 {
                " of waiting"
            } else {
                " with waiting"
            };
        }
        if samples == 0.0 && model.unfiltered_samples() > 0.0 {
            whole += " that the filters keep";
        }
        whole.extend(notes::kept(model).map(|kept| format!(", {kept}")));
        whole
    }

    /// For a view that has nothing to show.
    fn nothing_to(&mut self, verb: &str) {
        let cure = match self.model.observed.samples() {
            0 => "run with --check to find the cause",
            _ if self.model.by_state().total() > 0.0 => "--state all shows the other states",
            _ => "loosen the filters",
        };
        self.notes(&[format!("There is nothing to {verb}; {cure}.")]);
    }

    fn time(&self, samples: f64) -> String {
        format::amount(samples / self.model.rate(), self.model.unit())
    }

    /// The heading for a column of [`Self::time`].
    fn time_heading(&self) -> &'static str {
        match self.model.unit() {
            Unit::Seconds => "Time",
            Unit::Samples => "Samples",
            _ => "Amount",
        }
    }

    /// A share of the whole; blank for none, so that what matters stands out.
    fn share(&self, samples: f64) -> String {
        format::percent(samples, self.model.total_samples)
    }

    /// Blank where the bounds confirm the estimate.
    fn range(&self, bounds: Bounds, estimate: f64) -> String {
        match bounds.confirm(estimate, self.model.total_samples) {
            true => String::new(),
            false => format::range(bounds, self.model.total_samples),
        }
    }

    fn path(&self, line: &Line) -> String {
        let path = line.path_text();
        if self.screen.shows_paths {
            &path
        } else {
            base_name(&path)
        }
        .to_owned()
    }

    fn place(&self, line: &Line) -> String {
        format!("{}:{}", self.path(line), line.number)
    }
}
